"""Training and tagging speed on one device, and a whole training of the default model. It downloads nothing.

    python benchmarks/gpu.py CORPUS_FOLDER

CORPUS_FOLDER holds train.jsonl, dev.jsonl and test.jsonl. The default model is trained as `nnertk train` would, and
scored on test. The others train for two epochs. Every epoch is timed, the first too. "Tagged" is a whole job,
from JSONL to JSONL, after its first block.
"""

import argparse
import os
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

import torch
from host import words_a_second
from tokenizers.implementations.bert_wordpiece import BertWordPieceTokenizer
from transformers import BertConfig, BertModel, BertTokenizer

import nnertk
from nnertk.cli.console import Style, print_table
from nnertk.data import Record
from nnertk.display.tables import Row, Table
from nnertk.errors import InputError
from nnertk.nn.devices import choose_device
from nnertk.training.corpus import read_corpus

_BLOCKS = 3
_PIECES = 1_000
"""So small a vocabulary cuts GENIA's words into 1.7 pieces each, and BERT's cuts them into 1.8."""


def save_random_bert(sentences: list[Record], folder: Path, **sizes: Any) -> str:
    """An encoder of BERT-base's size, with random weights. Returns its folder."""
    trained = BertWordPieceTokenizer(lowercase=False)
    trained.train_from_iterator((" ".join(record.words) for record in sentences), _PIECES, show_progress=False)
    BertTokenizer(vocab=trained.get_vocab(), do_lower_case=False).save_pretrained(folder)
    BertModel(BertConfig(**sizes)).save_pretrained(folder)
    return str(folder)


def measure(corpus: dict[str, list[Record]], settings: dict[str, Any], device: str, workers: int) -> Row:
    """Words trained a second, words tagged a second by one process and by `workers`, minutes of training, test F1."""
    epochs: list[nnertk.Epoch] = []
    train = corpus["train"]
    test = corpus["test"]
    with tempfile.TemporaryDirectory() as folder:
        began = time.perf_counter()
        recognizer = nnertk.train(
            train, Path(folder, "model"), dev=corpus["dev"], settings=settings, device=device, callback=epochs.append
        )
        minutes = (time.perf_counter() - began) / 60
        tagged = [round(words_a_second(recognizer, train, _BLOCKS, count)) for count in (1, workers)]
        f1 = "-" if "epochs" in settings else nnertk.evaluate(test, recognizer.stream(test)).total.f1
    words_trained = epochs[-1].number * sum(len(record.words) for record in train)
    return [round(words_trained / sum(epoch.seconds for epoch in epochs)), *tagged, minutes, f1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--workers", type=int, default=min(8, os.cpu_count() or 1))
    arguments = parser.parse_args()

    device = choose_device(arguments.device)
    corpus = {part: read_corpus(arguments.corpus / f"{part}.jsonl").sentences for part in ("train", "dev", "test")}
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type.upper()
    rows: list[Row] = []
    with tempfile.TemporaryDirectory() as folder:
        bert = save_random_bert(corpus["train"], Path(folder))
        brief = {"epochs": 2, "vectors": "random"}
        models: dict[str, dict[str, Any]] = {
            "the default model": {},
            "--model local": brief | {"model": "local"},
            "a BERT-size encoder": brief | {"encoder": bert},
        }
        for label, settings in models.items():
            rows.append([label, *measure(corpus, settings, arguments.device, arguments.workers)])
            print(rows[-1], file=sys.stderr)
    header = [name, "words trained a second", "tagged a second", f"with --workers {arguments.workers}"]
    print_table(Table([*header, "minutes to train", "test F1"], {"": rows}), Style.MARKDOWN)


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(f"error: {error}")
