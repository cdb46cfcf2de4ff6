"""The usual file of Brown clusters: a path of bits, a word and its count on each line."""

import re
from collections.abc import Iterable
from pathlib import Path

from nnertk.data.tokens import without_ignorables
from nnertk.errors import InputError
from nnertk.features.brown import Clustered
from nnertk.features.groups import CLUSTER_COMMAND
from nnertk.io.reading import read_lines
from nnertk.io.writing import open_output

_LINE_WITH_TABS = re.compile(r"([01]+) *\t *([^\t]+?) *(?:\t *[0-9]+)?")
_LINE_WITH_SPACES = re.compile(r"([01]+) +([^ \t]+)(?: +[0-9]+)?")


def write_paths(entries: Iterable[Clustered], path: Path) -> None:
    with open_output(path) as stream:
        for bits, word, times in entries:
            writable = re.sub(r"[\t\r\n]|^ | $", "\xa0", word)
            stream.write(f"{bits}\t{writable}\t{times}\n".encode())


def read_paths(path: Path) -> dict[str, str]:
    """Each word's path. Spaces may stand for the tabs, and the counts may be missing."""
    if not path.exists():
        raise InputError(path, "the file of clusters is missing", f"Check the path, or make it: {CLUSTER_COMMAND}")
    clusters: dict[str, str] = {}
    for number, line in read_lines(path):
        line = line.strip(" \t")
        if not line:
            continue
        pattern = _LINE_WITH_TABS if "\t" in line else _LINE_WITH_SPACES
        match = pattern.fullmatch(line)
        if match is None:
            remedy = "Write a path of 0s and 1s, a word and its count, with tabs between them."
            raise InputError(f"{path}:{number}", f"{line[:80]!r} is not a line of a paths file", remedy)
        bits, word = match.groups()
        if clusters.setdefault(word, bits) != bits:
            raise InputError(f"{path}:{number}", f"{word[:80]!r} already has another path", "List each word once.")
    if not clusters:
        raise InputError(path, "the file has no clusters", f"Make it again: {CLUSTER_COMMAND}")
    # A model looks words up without their ignorable characters. Of several spellings, the plain one wins.
    return {without_ignorables(word): bits for word, bits in clusters.items()} | clusters
