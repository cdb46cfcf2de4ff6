"""A seeded corpus that a tiny model learns in a second, but only in part, as with real text."""

from random import Random

from tests.helpers import TINY

NAMES = {"PER": ["Ana", "Tom", "Odile", "Bo"], "GPE": ["Velmora", "Ostravia", "Ulm"], "ORG": ["Acme", "Rovers"]}
AMBIGUOUS = {"Jordan": ["PER", "PER", "GPE"], "Lund": ["GPE", "ORG", None], "May": ["PER", None, None]}
DAYS = ["Monday", "Tuesday", "Friday"]
FILLERS = ["the", "met", "left", "in", "said", "with", "won", "a", "for", "today"]
QUICK = TINY | {"epochs": 3, "batch_size": 16}


def corpus(size, seed, types=("PER", "GPE", "ORG"), with_days=False):
    """Sentences that are labelled for these types alone. Half of the ORG labels are missing, so ORG stays unsure."""
    random = Random(seed)
    values = []
    for _ in range(size):
        words = [(word, None) for word in random.choices(FILLERS, k=5)]
        for type_ in random.choices(list(NAMES), k=2):
            is_missed = type_ == "ORG" and random.random() < 0.5
            words.append((random.choice(NAMES[type_]), None if is_missed else type_))
        name = random.choice(list(AMBIGUOUS))
        words.append((name, random.choice(AMBIGUOUS[name])))
        if with_days:
            words.append((random.choice(DAYS), "DAY"))
        random.shuffle(words)
        entities = [{"start": n, "end": n + 1, "type": type_} for n, (_, type_) in enumerate(words) if type_ in types]
        values.append({"tokens": [word for word, _ in words], "entities": entities})
    return values


def complete_for(types, values):
    return [value | {"nnertk": {"complete": list(types)}} for value in values]


def found(recognizer, values):
    """Each mention's score."""
    tagged = enumerate(recognizer.stream(values))
    return {(number, *entity.mention[:3]): entity.score for number, record in tagged for entity in record.entities}
