"""Invented records for the pages."""

from tests.helpers import sentence

HOSTILE = "</style></script><script>document.title='run'</script><img/src=x/onerror=alert(1)>\"'&{{7*7}}"


def marked(text, *mentions):
    """A raw record. A mention is its words, with | for a gap, then its type and perhaps its score."""
    entities = []
    for words, type_, *score in mentions:
        fragments = []
        end = 0
        for fragment in words.split("|"):
            start = text.index(fragment, end)
            end = start + len(fragment)
            fragments.append([start, end])
        entity = {"char_start": fragments[0][0], "char_end": end, "type": type_}
        if len(fragments) > 1:
            entity["char_fragments"] = fragments
        if score:
            entity["score"] = score[0]
        entities.append(entity)
    return {"text": text, "entities": entities}


def scored(text, *mentions):
    """A sentence whose mentions are each a start, an end, a type and a score."""
    value = sentence(text, *(mention[:3] for mention in mentions))
    for entity, mention in zip(value["entities"], mentions, strict=True):
        entity["score"] = mention[3]
    return value


NEWS = marked(
    "The mayor of Velmora met the head of the Ostravian Institute for Coastal Research at Port Ansel Rovers' ground.",
    ("The mayor of Velmora", "PER", 0.98),
    ("Velmora", "GPE", 0.9975),
    ("the head of the Ostravian Institute for Coastal Research", "PER", 0.91),
    ("the Ostravian Institute for Coastal Research", "ORG", 0.87),
    ("Ostravian", "GPE", 0.42),
    ("Port Ansel", "GPE", 0.85),
    ("Ansel Rovers", "ORG", 0.93),
)

GOLD = [
    sentence("Bank of Velmora fell", (0, 3, "ORG"), (2, 3, "GPE")),
    sentence("the mayor of Velmora spoke", (0, 4, "PER"), (3, 4, "GPE")),
    sentence("Ana Rue left Ulm", (0, 2, "PER"), (3, 4, "GPE")),
    sentence("Ostravia won", (0, 1, "ORG")),
    sentence("nothing happened today"),
    sentence("a quiet day"),
]
PREDICTED = [
    scored("Bank of Velmora fell", (0, 3, "ORG", 0.9), (2, 3, "GPE", 0.95)),
    scored("the mayor of Velmora spoke", (1, 4, "PER", 0.6), (3, 4, "GPE", 0.8)),
    scored("Ana Rue left Ulm", (0, 2, "PER", 0.4)),
    scored("Ostravia won", (0, 1, "GPE", 0.7)),
    scored("nothing happened today", (2, 3, "PER", 0.3)),
    scored("a quiet day"),
]
