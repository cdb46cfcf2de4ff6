import json
from pathlib import Path

from nnertk.data.records import Entity, Mention, at_tokens
from nnertk.data.validation import parse_record

ROOT = Path(__file__).parent.parent
COMMAND_THAT_CANNOT_FORK = """
from nnertk.cli.main import main
from nnertk.inference import workers

if __name__ == "__main__":
    workers.can_fork = lambda _: False
    main()
"""


def sentence(text, *mentions, **keys):
    """Each mention is a `Mention`, or its start, end and type."""
    entities = [at_tokens(Entity(type=mention[2]), Mention(*mention)).as_dict() for mention in mentions]
    return {"tokens": text.split(), "entities": entities, **keys}


SENTENCES = [
    sentence("Bank of Velmora fell", (0, 3, "ORG"), (2, 3, "GPE"), doc_id="a"),
    sentence("the mayor of Velmora spoke to Ana Rue", (0, 4, "PER"), (3, 4, "GPE"), (6, 8, "PER"), doc_id="a"),
    sentence("nothing happened today", doc_id="a"),
    sentence("Ostravia", (0, 1, "GPE"), doc_id="b"),
    sentence("", doc_id="b"),
    sentence("Port Ansel Rovers won again", (0, 2, "GPE"), (1, 3, "ORG"), doc_id="b"),
    sentence("Tom Harl 's sister left", (0, 2, "PER"), (0, 4, "PER"), doc_id="b"),
]

TINY = {
    "word_dim": 12,
    "vectors": "random",
    "shape_dim": 2,
    "char_dim": 8,
    "hidden_dim": 24,
    "input_dropout": 0.0,
    "hidden_dropout": 0.0,
    "rare_word_dropout": 0.0,
    "lowercase_share": 0.0,
    "swap_share": 0.0,
    "learning_rate": 0.02,
    "batch_size": 8,
}
HAND_CRAFTED = {
    "optimizer": "adagrad",
    "learning_rate": 0.1,
    "weight_decay": 0,
    "clip": 0,
    "average": 0,
    "min_count": 1,
}
TINY_FLAGS = [part for key, value in TINY.items() for part in ("--set", f"{key}={value}")]


def records(values):
    return [parse_record(value, "test", number) for number, value in enumerate(values, 1)]


def write_jsonl(path, values):
    Path(path).write_text("".join(json.dumps(value) + "\n" for value in values), encoding="utf-8")
    return Path(path)


def parse_jsonl(text):
    return [json.loads(line) for line in text.split("\n") if line]


def read_jsonl(path):
    return parse_jsonl(Path(path).read_text(encoding="utf-8"))


def spans(value):
    return [(entity["start"], entity["end"], entity["type"]) for entity in value["entities"]]


def texts(values):
    return [(entity["type"], entity["text"]) for value in values for entity in value["entities"]]
