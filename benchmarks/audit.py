"""Drop or retype 5% of the mentions in some sentences, and count how many of `audit`'s first doubts are those.

python benchmarks/audit.py TRAIN.jsonl [--sentences 2000] [--first 0] [--seed 1]
"""

import argparse
import time
from itertools import islice
from pathlib import Path
from random import Random

from msgspec.structs import replace

import nnertk
from nnertk import Record
from nnertk.annotation.doubts import WORTH_A_LOOK

SHARE = 0.05


def corrupt(sentences: list[Record], seed: int) -> set[tuple[int, int, int]]:
    """Change the sentences, half by dropping and half by retyping. Gives each change's line, start and end."""
    random = Random(seed)
    planted = set()
    mentions = [(record, entity) for record in sentences for entity in record.entities or ()]
    types = sorted({entity.type for _, entity in mentions})
    for number, (record, entity) in enumerate(random.sample(mentions, round(SHARE * len(mentions)))):
        others = [other for other in record.entities or () if other is not entity]
        retyped = replace(entity, type=random.choice([type_ for type_ in types if type_ != entity.type]))
        record.entities = [*others, retyped] if number % 2 else others
        planted.add((record.line, entity.mention.start, entity.mention.end))
    return planted


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("train", type=Path)
    parser.add_argument("--sentences", type=int, default=2000)
    parser.add_argument("--first", type=int, default=0, help="how many sentences to pass over")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()

    sentences = list(islice(nnertk.read(arguments.train), arguments.first, arguments.first + arguments.sentences))
    planted = corrupt(sentences, arguments.seed)
    began = time.perf_counter()
    doubts = nnertk.audit(sentences, min_score=0).doubts
    hits = [(doubt.line, doubt.start, doubt.end) in planted for doubt in doubts]
    print(f"{len(planted)} errors were planted. The audit took {time.perf_counter() - began:.0f} s.")
    for first in (50, 100, 300):
        print(f"{sum(hits[:first])} of the first {first} doubts are those.")
    reported = sum(doubt.score >= WORTH_A_LOOK for doubt in doubts)
    print(f"{sum(hits[:reported])} are among the {reported} doubts that are reported by default.")
    print(f"{sum(hits[reported:])} are among the {len(hits) - reported} weaker ones.")


if __name__ == "__main__":
    main()
