"""spaCy's spancat, the peer of the tagging benchmark: train it on nnertk's files, and tag with it.

python benchmarks/spancat.py train CORPUS_FOLDER MODEL_FOLDER MOST_STEPS
python benchmarks/spancat.py predict MODEL_FOLDER INPUT.jsonl OUTPUT.jsonl BATCH_SIZE N_PROCESS blis|numpy
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import orjson
import spacy
from spacy.tokens import Doc, DocBin, Span
from spacy.vocab import Vocab
from thinc.api import NumpyOps, set_current_ops

LONGEST_NGRAM = 8
THRESHOLDS = [step / 20 for step in range(2, 19)]


def read_docs(path: Path, vocab: Vocab, *, gold: bool) -> Iterator[Doc]:
    """The file's sentences with nnertk's tokens, so that both tools see the same input."""
    with path.open("rb") as lines:
        for record in map(orjson.loads, lines):
            doc = Doc(vocab, words=record["tokens"])
            if gold:
                doc.spans["sc"] = [Span(doc, e["start"], e["end"], e["type"]) for e in record["entities"]]
            yield doc


def train(corpus: Path, model: Path, steps: int) -> None:
    """spaCy's `efficiency` configuration, with longer n-grams and averaged weights."""
    from spacy.cli.init_config import init_config
    from spacy.cli.train import train as run_training

    model.mkdir(parents=True, exist_ok=True)
    config = init_config(lang="en", pipeline=["spancat"], optimize="efficiency", silent=True)
    config["components"]["spancat"]["suggester"]["sizes"] = list(range(1, LONGEST_NGRAM + 1))
    config["nlp"]["batch_size"] = 32
    config["training"]["optimizer"]["use_averages"] = True
    config["training"]["max_steps"] = steps
    for part in ("train", "dev"):
        docs = read_docs(corpus / f"{part}.jsonl", spacy.blank("en").vocab, gold=True)
        DocBin(docs=docs).to_disk(model / f"{part}.spacy")
        config["paths"][part] = str(model / f"{part}.spacy")
        # Without this, spaCy would cut the text again with its own tokeniser.
        config["corpora"][part]["gold_preproc"] = True
    config.to_disk(model / "config.cfg")
    run_training(model / "config.cfg", model)
    (model / "threshold").write_text(str(tune_threshold(model, corpus / "dev.jsonl")))


def load(model: Path, threshold: float) -> spacy.Language:
    nlp = spacy.load(model / "model-best")
    nlp.get_pipe("spancat").cfg["threshold"] = threshold
    return nlp


def tune_threshold(model: Path, dev: Path) -> float:
    """The threshold with the best F1 on dev."""
    nlp = load(model, min(THRESHOLDS))
    gold = [{(s.start, s.end, s.label_) for s in doc.spans["sc"]} for doc in read_docs(dev, nlp.vocab, gold=True)]
    candidates = [
        (score, (span.start, span.end, span.label_) in mentions)
        for doc, mentions in zip(nlp.pipe(read_docs(dev, nlp.vocab, gold=False)), gold, strict=True)
        for span, score in zip(doc.spans["sc"], doc.spans["sc"].attrs.get("scores", ()), strict=True)
    ]

    def f1(threshold: float) -> float:
        correct = [is_correct for score, is_correct in candidates if score >= threshold]
        return 200 * sum(correct) / (len(correct) + sum(map(len, gold)))

    best = max(THRESHOLDS, key=f1)
    print(f"spancat's dev F1 is {f1(best):.2f} at a threshold of {best}, and {f1(0.5):.2f} at the default 0.5.")
    return best


def predict(model: Path, source: Path, target: Path, batch_size: int, n_process: int) -> None:
    nlp = load(model, float((model / "threshold").read_text()))
    with target.open("wb") as output:
        for doc in nlp.pipe(read_docs(source, nlp.vocab, gold=False), batch_size=batch_size, n_process=n_process):
            entities = [{"start": s.start, "end": s.end, "type": s.label_} for s in doc.spans["sc"]]
            output.write(orjson.dumps({"tokens": [token.text for token in doc], "entities": entities}) + b"\n")


if __name__ == "__main__":
    command, *arguments = sys.argv[1:]
    if command == "train":
        train(Path(arguments[0]), Path(arguments[1]), int(arguments[2]))
    else:
        set_current_ops(NumpyOps(use_blis=arguments[5] == "blis"))
        predict(Path(arguments[0]), Path(arguments[1]), Path(arguments[2]), int(arguments[3]), int(arguments[4]))
