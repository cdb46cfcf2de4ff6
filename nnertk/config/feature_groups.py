"""The named groups of hand-crafted features."""

from nnertk.errors import InputError, suggest

WORD_GROUPS = ("words", "word-ngrams", "pos", "pos-ngrams", "bag", "patterns", "shape", "affixes", "clusters")
SPAN_GROUPS = ("span-pattern", "span-ngrams", "span-context", "span-text")
GROUPS = WORD_GROUPS + SPAN_GROUPS


def parse_groups(value: str) -> tuple[list[str], set[str]]:
    """The groups of `words,bag`, or of `auto,-bag` or `-bag`; and those among them that were asked for by name."""
    names = [name.replace("_", "-") for name in value.lower().replace(",", " ").split()]
    for name in names:
        if name != "auto" and name.removeprefix("-") not in GROUPS:
            raise InputError(f"features={value}", f"there is no group '{name}'", suggest(name.lstrip("-"), GROUPS))
    named = {name for name in names if name in GROUPS}
    wanted = named if named and "auto" not in names else GROUPS
    return [group for group in GROUPS if group in wanted and f"-{group}" not in names], named
