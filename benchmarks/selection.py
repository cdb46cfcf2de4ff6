"""Simulate labelling with `select`, against labelling at random, and plot test F1 by the words labelled.

    python benchmarks/selection.py CORPUS_FOLDER... -o plot.png

The training file is the pool, and its gold stands in for an annotator. Both ways start from the same random sentences.
`select` then adds sentences in rounds, up to three quarters of the words of 2,000 random ones. Each model is
`--preset fast`, trained anew, with no dev file, and with word vectors from the whole pool.
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from itertools import accumulate, takewhile
from pathlib import Path
from random import Random
from statistics import fmean, stdev
from tempfile import TemporaryDirectory

from matplotlib.figure import Figure

import nnertk
from nnertk import Record
from nnertk.cli.console import Style, print_table
from nnertk.display.tables import Row, Spread, Table
from nnertk.features.vectors import train_vectors, write_vectors

FIRST = 250
MOST = 2000
SELECTED_SHARES = (0.3, 0.5, 0.75)
RANDOM_SHARES = (0.5, 0.75, 1.0)
"""Of the words in the `MOST` random sentences."""
SETTINGS = {"min_epochs": 10, "min_steps": 300, "input_dropout": 0.3}

Point = tuple[str, float, int, float]
"""The way of choosing, the share, the words labelled and the test F1."""


def words(sentences: Sequence[Record]) -> int:
    return sum(len(sentence.words) for sentence in sentences)


def within(sentences: Sequence[Record], budget: float) -> list[Record]:
    totals = accumulate(len(sentence.words) for sentence in sentences)
    return list(sentences[: len(list(takewhile(lambda total: total <= budget, totals)))])


def simulate(pool: list[Record], test: list[Record], seed: int, work: Path) -> Iterator[Point]:
    def f1(labelled: list[Record]) -> float:
        settings = SETTINGS | {"seed": seed, "vectors": work / "vectors.bin"}
        model = nnertk.train(labelled, work / "model", preset="fast", settings=settings, overwrite=True)
        return nnertk.evaluate(test, model.stream(test)).total.f1

    drawn = Random(seed).sample(pool, MOST)
    budget = words(drawn)
    labelled = drawn[:FIRST]
    start = words(labelled), f1(labelled)
    yield from ((way, 0.0, *start) for way in ("select", "random"))
    unlabelled = [{"tokens": record.tokens, "number": number} for number, record in enumerate(pool)]
    for share in SELECTED_SHARES:
        chosen = nnertk.select(work / "model", unlabelled, MOST, labelled=labelled)
        labelled += within([pool[record.extra["number"]] for record in chosen], share * budget - words(labelled))
        yield "select", share, words(labelled), f1(labelled)
    for share in RANDOM_SHARES:
        yield "random", share, words(chosen := within(drawn, share * budget)), f1(chosen)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--seeds", type=int, default=3)
    arguments = parser.parse_args()

    figure = Figure((4.5 * len(arguments.corpora), 3.3), layout="constrained")
    sections = dict[str, list[Row]]()
    for corpus, axes in zip(
        arguments.corpora, figure.subplots(1, len(arguments.corpora), squeeze=False)[0], strict=True
    ):
        pool, test = (list(nnertk.read(corpus / f"{part}.jsonl")) for part in ("train", "test"))
        points: dict[str, dict[float, list[tuple[int, float]]]] = {"select": {}, "random": {}}
        with TemporaryDirectory() as work:
            write_vectors(train_vectors((record.words for record in pool), 100, 1), Path(work, "vectors.bin"))
            for seed in range(1, arguments.seeds + 1):
                for way, share, labelled, f1 in simulate(pool, test, seed, Path(work)):
                    points[way].setdefault(share, []).append((labelled, f1))
                    print(f"{corpus.name}, seed {seed}, {way}: {labelled:,} words, F1 {f1:.2f}", file=sys.stderr)
        for way, shares in points.items():
            sizes = [round(fmean(size for size, _ in runs)) for runs in shares.values()]
            scores = [[f1 for _, f1 in runs] for runs in shares.values()]
            spreads = [Spread(fmean(runs), stdev(runs) if len(runs) > 1 else None) for runs in scores]
            sections.setdefault(corpus.name, []).extend([way, *pair] for pair in zip(sizes, spreads, strict=True))
            axes.errorbar(sizes, [s.mean for s in spreads], [s.deviation or 0 for s in spreads], fmt="o-", label=way)
        axes.axhline(spreads[-1].mean, color="0.6", linestyle=":", label=f"{MOST:,} random sentences")
        axes.set(title=corpus.name, xlabel="words labelled", ylabel="test F1")
        axes.legend()
    figure.savefig(arguments.output, dpi=110)
    print_table(Table(["", "words labelled", "test F1"], sections), Style.MARKDOWN)


if __name__ == "__main__":
    main()
