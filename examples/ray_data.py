"""Tag texts on a Ray cluster, with a copy of the model in each worker.

    pip install "ray[data]"
    python examples/ray_data.py MODEL TEXTS.txt OUTPUT_FOLDER [WORKERS]

TEXTS.txt has a text a line. MODEL is hf://owner/name, or a folder that every worker can read.
"""

import json
import os
import sys
from pathlib import Path
from typing import Any

import ray.data

import nnertk


class Tag:
    def __init__(self, folder: str) -> None:
        self.recognizer = nnertk.Recognizer.load(folder)

    def __call__(self, batch: dict[str, Any]) -> dict[str, Any]:
        """Mentions go out as JSON text, so that a batch with none has the same column types as any other."""
        records = self.recognizer.stream(batch["text"])
        return batch | {"entities": [json.dumps(list(map(as_row, record.entities or ()))) for record in records]}


def as_row(entity: nnertk.Entity) -> dict[str, Any]:
    return {"char_start": entity.char_start, "char_end": entity.char_end, "type": entity.type, "score": entity.score}


def for_workers(model: str) -> str:
    """A worker may run in another folder, so a path is made absolute. A hub's name is no path."""
    return str(Path(model).resolve()) if Path(model).exists() else model


def main(model: str, texts: str, output: str, workers: str = "1") -> None:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    tagged = ray.data.read_text(texts).map_batches(
        Tag,
        fn_constructor_args=[for_workers(model)],
        compute=ray.data.ActorPoolStrategy(size=int(workers)),
        batch_size=256,
    )
    tagged.write_parquet(output)


if __name__ == "__main__":
    main(*sys.argv[1:])
