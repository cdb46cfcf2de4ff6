"""spaCy's spancat, the peer of the tagging benchmark: train it on nnertk's files, and tag with it.

python benchmarks/spancat.py train CORPUS_FOLDER MODEL_FOLDER MOST_STEPS
python benchmarks/spancat.py predict MODEL_FOLDER INPUT.jsonl OUTPUT.jsonl PROCESSES
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path

import spacy
from spacy.tokens import Doc, DocBin, Span
from spacy.vocab import Vocab

LONGEST_NGRAM = 8


def read_docs(path: Path, vocab: Vocab, *, gold: bool) -> Iterator[Doc]:
    """The file's sentences with nnertk's tokens, so that both tools see the same input."""
    with path.open(encoding="utf-8") as lines:
        for record in map(json.loads, lines):
            doc = Doc(vocab, words=record["tokens"])
            if gold:
                doc.spans["sc"] = [Span(doc, e["start"], e["end"], e["type"]) for e in record["entities"]]
            yield doc


def train(corpus: Path, model: Path, steps: int) -> None:
    from spacy.cli.init_config import init_config
    from spacy.cli.train import train as run_training

    model.mkdir(parents=True, exist_ok=True)
    config = init_config(lang="en", pipeline=["spancat"], optimize="efficiency", silent=True)
    config["components"]["spancat"]["suggester"]["sizes"] = list(range(1, LONGEST_NGRAM + 1))
    config["training"]["max_steps"] = steps
    for part in ("train", "dev"):
        docs = read_docs(corpus / f"{part}.jsonl", spacy.blank("en").vocab, gold=True)
        DocBin(docs=docs).to_disk(model / f"{part}.spacy")
        config["paths"][part] = str(model / f"{part}.spacy")
        # Without this, spaCy would cut the text again with its own tokeniser.
        config["corpora"][part]["gold_preproc"] = True
    config.to_disk(model / "config.cfg")
    run_training(model / "config.cfg", model)
    (model / "finished").touch()


def predict(model: Path, source: Path, target: Path, processes: int) -> None:
    nlp = spacy.load(model / "model-best")
    with target.open("w", encoding="utf-8") as output:
        for doc in nlp.pipe(read_docs(source, nlp.vocab, gold=False), n_process=processes):
            entities = [{"start": s.start, "end": s.end, "type": s.label_} for s in doc.spans["sc"]]
            output.write(json.dumps({"tokens": [token.text for token in doc], "entities": entities}) + "\n")


if __name__ == "__main__":
    if sys.argv[1] == "train":
        train(*map(Path, sys.argv[2:4]), int(sys.argv[4]))
    else:
        predict(Path(sys.argv[2]), Path(sys.argv[3]), Path(sys.argv[4]), int(sys.argv[5]))
