"""Training and decoding speed of each model, encoder and precision on one device.

    python benchmarks/gpu.py CORPUS_FOLDER

CORPUS_FOLDER holds train.jsonl and dev.jsonl. Each row trains for two epochs and times the second. Then it
times decoding on the training text, since the local model's cost depends on its having learned.
"""

import argparse
import sys
import time
from itertools import product
from pathlib import Path

import torch

from nnertk.cli.console import Style, print_table
from nnertk.config.configure import configure, from_flags
from nnertk.data import Record
from nnertk.display.tables import Row, Table
from nnertk.errors import InputError
from nnertk.inference.predictor import Predictor
from nnertk.inference.torch_backend import TorchBackend
from nnertk.models import MODELS
from nnertk.nn.devices import choose_device
from nnertk.training.corpus import read_corpus
from nnertk.training.log import Listener
from nnertk.training.loop import Trainer, score
from nnertk.training.prepare import prepare


def measure(train: list[Record], dev: list[Record], assignments: list[str], device: torch.device) -> Row:
    model, preprocessor = prepare(train, dev, configure(from_flags(assignments)), Listener())
    predictor = Predictor(preprocessor, TorchBackend(model.to(device)))
    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(device)
    words = sum(len(record.words) for record in train)
    # An epoch and a decoded batch both end by reading from the device, so the clock needs no other wait.
    seconds = Trainer(model, preprocessor, list(preprocessor.examples(train)), Listener()).fit()[-1].seconds
    f1 = score(predictor, list(preprocessor.examples(dev))).f1
    began = time.perf_counter()
    for _ in predictor.predict(train):
        pass
    speed = words / (time.perf_counter() - began)
    peak = torch.cuda.max_memory_allocated(device) >> 20 if device.type == "cuda" else "-"
    return [round(words / seconds), round(speed), peak, f1]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--encoders", nargs="+", default=["lstm", "sentence-transformers/all-MiniLM-L6-v2"])
    parser.add_argument("--precisions", nargs="+", default=["fp32", "bf16"])
    parser.add_argument("--batch-tokens", type=int, default=4000)
    arguments = parser.parse_args()

    device = choose_device(arguments.device)
    train, dev = (read_corpus(arguments.corpus / f"{part}.jsonl").sentences for part in ("train", "dev"))
    common = ["epochs=2", "vectors=random", f"batch_tokens={arguments.batch_tokens}"]
    rows: list[Row] = []
    for model, encoder, precision in product(MODELS, arguments.encoders, arguments.precisions):
        assignments = [f"model={model}", f"encoder={encoder}", f"precision={precision}", *common]
        rows.append([f"{model}, {encoder}, {precision}", *measure(train, dev, assignments, device)])
    name = torch.cuda.get_device_name(device) if device.type == "cuda" else "CPU"
    header = [name, "words trained a second", "words decoded a second", "peak MB", "dev F1"]
    print_table(Table(header, {"": rows}), Style.MARKDOWN)


if __name__ == "__main__":
    try:
        main()
    except InputError as error:
        sys.exit(f"error: {error}")
