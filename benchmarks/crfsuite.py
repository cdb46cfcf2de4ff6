"""nnertk's linear CRF beside python-crfsuite, on the same features, clusters and BILOU tags.

    python benchmarks/crfsuite.py CORPUS_FOLDER

CORPUS_FOLDER holds train.jsonl, dev.jsonl and test.jsonl. CRFsuite trains by L-BFGS, with its L2 weight chosen on
dev; its training time is of that one run. Both times include extracting the features, on one core.
"""

import argparse
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import pycrfsuite
import torch
from msgspec.structs import replace

from nnertk.cli.console import Style, print_table
from nnertk.config.configure import from_flags
from nnertk.config.settings import FeatureSettings
from nnertk.data import Mention, Record
from nnertk.data.supervision import Labelled
from nnertk.data.tokenizer import Tokenizer
from nnertk.decoding.rule import Decoding
from nnertk.display.tables import Row, Table
from nnertk.evaluation.breakdowns import Evaluation
from nnertk.features.brown import Bigrams, cluster
from nnertk.features.export import bilou_tags, word_features
from nnertk.features.paths import read_paths, write_paths
from nnertk.features.templates import Templates
from nnertk.training.corpus import read_corpus
from nnertk.training.counts import LabelCounts
from nnertk.training.fit import Materials, fit
from nnertk.training.log import Listener
from nnertk.training.plan import Facts, make_plan

L2_WEIGHTS = (0.01, 0.1, 1.0)

Parts = dict[str, list[Record]]


def row(name: str, test: list[Record], predictions: Iterator[Record], training_seconds: float) -> Row:
    began = time.perf_counter()
    predicted = list(predictions)
    speed = sum(len(record.words) for record in test) / (time.perf_counter() - began)
    counts = Evaluation.of(test, predicted).total
    return [name, counts.precision, counts.recall, counts.f1, round(training_seconds), round(speed)]


def run_nnertk(parts: Parts, paths: Path) -> tuple[list[Row], FeatureSettings]:
    choices = from_flags(["model=linear-crf", "encoder=features", "retokenize=false", f"clusters={paths}"])
    began = time.perf_counter()
    train = [Labelled.of(sentence) for sentence in parts["train"]]
    dev = [Labelled.of(sentence) for sentence in parts["dev"]]
    plan = make_plan(choices, None, Facts(LabelCounts.of(train), LabelCounts.of(dev)))
    fitted = fit(plan, Materials(Tokenizer(retokenizes=False), train, dev), torch.device("cpu"), Listener())
    seconds = time.perf_counter() - began
    rows = []
    for penalty in dict.fromkeys([fitted.settings.mention_penalty, 0.0]):
        predictor = fitted.predictor(Decoding.of(fitted.settings.changed(mention_penalty=penalty)))
        rows.append(row(f"nnertk, mention penalty {penalty}", parts["test"], predictor.predict(parts["test"]), seconds))
    return rows, fitted.settings.features


def mentions_of(tags: list[str]) -> Iterator[Mention]:
    """CRFsuite may give ill-formed tags. A run of one type is a mention all the same."""
    start = 0
    for end, (tag, following) in enumerate(zip(tags, [*tags[1:], "O"], strict=False), 1):
        if tag[0] in "OLU" or following[0] in "OBU" or tag[2:] != following[2:]:
            if tag != "O":
                yield Mention(start, end, tag[2:])
            start = end


def run_crfsuite(parts: Parts, templates: Templates, scratch: Path) -> Row:
    def tagged(records: list[Record], weight: float) -> Iterator[Record]:
        tagger = pycrfsuite.Tagger()
        tagger.open(str(scratch / str(weight)))
        for record in records:
            yield replace(
                record, entities=list(map(record.entity, mentions_of(tagger.tag(word_features(templates, record)))))
            )

    seconds = {}
    for weight in L2_WEIGHTS:
        began = time.perf_counter()
        trainer = pycrfsuite.Trainer(verbose=False)
        for record in parts["train"]:
            trainer.append(word_features(templates, record), bilou_tags(record))
        trainer.set_params({"c2": weight, "max_iterations": 200, "feature.possible_transitions": True})
        trainer.train(str(scratch / str(weight)))
        seconds[weight] = time.perf_counter() - began
    best = max(L2_WEIGHTS, key=lambda w: Evaluation.of(parts["dev"], list(tagged(parts["dev"], w))).total.f1)
    return row(f"CRFsuite, L2 {best}", parts["test"], tagged(parts["test"], best), seconds[best])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("corpus", type=Path)
    corpus = parser.parse_args().corpus

    torch.set_num_threads(1)
    parts = {part: read_corpus(corpus / f"{part}.jsonl").sentences for part in ("train", "dev", "test")}
    with TemporaryDirectory() as scratch:
        paths = Path(scratch, "paths")
        write_paths(
            cluster(Bigrams.of(record.words for record in parts["train"]), FeatureSettings().cluster_count), paths
        )
        rows, settings = run_nnertk(parts, paths)
        rows.append(run_crfsuite(parts, Templates(settings, read_paths(paths)), Path(scratch)))
    print_table(
        Table(["", "precision", "recall", "F1", "seconds to train", "words a second"], {"": rows}), Style.MARKDOWN
    )


if __name__ == "__main__":
    main()
