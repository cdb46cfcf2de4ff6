"""An invented corpus in which a name's ending and its context show its type."""

from itertools import product
from random import Random

from tests.helpers import sentence

STEMS = ["".join(parts) for parts in product("bdfgklmnprst", "aeo", "lr")]
NAMES = {f"{stem}{ending}": type_ for stem in STEMS for ending, type_ in (("azole", "DRUG"), ("itis", "ILLNESS"))}
PLAIN_WORDS = [f"{stem}ness" for stem in STEMS]
HIDDEN = sorted(Random(1).sample(list(NAMES), len(NAMES) // 4))
"""A quarter of the names."""


def pharmacy(copies=4):
    """Each name stands in `copies` sentences, with its gold."""
    random = Random(0)
    values = []
    for name, type_ in [*NAMES.items()] * copies:
        lead = random.choice(["they took", "a dose of"] if type_ == "DRUG" else ["ill with", "a case of"])
        start = len(lead.split())
        values.append(sentence(f"{lead} {name} , with some {random.choice(PLAIN_WORDS)} .", (start, start + 1, type_)))
    random.shuffle(values)
    return values


def name_in(value):
    return value["tokens"][value["tokens"].index(",") - 1]


def without_hidden(values):
    return [value | {"entities": []} if name_in(value) in HIDDEN else value for value in values]


def as_matches(values):
    return [value | {"nnertk": {"complete": False}} for value in values]
