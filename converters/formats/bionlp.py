"""The BioNLP shared tasks' standoff: `x.txt`, with brat's lines in `x.a1` (what was given) and `x.a2` (the answers)."""

import re
from collections.abc import Iterator

from nnertk.converters.formats import brat
from nnertk.converters.formats.base import Format
from nnertk.converters.options import Options
from nnertk.converters.standoff.mentions import Standoff
from nnertk.converters.standoff.text_files import TextFiles
from nnertk.data import Account, Record
from nnertk.io.source import Source

_STRUCTURE = ("Title", "Paragraph")
"""The Bacteria Biotope tasks mark the parts of a text with T lines too."""
_TRIGGER = re.compile(r"E\S*\s+[^\s:]+:(T\S*)")
_HEAD = re.compile(r"\t[0-9]+ [0-9]+\t.*")
"""The coreference task gives an expression's head after its text."""


def fits(source: Source) -> bool:
    return source.ends_with(".a1", ".a2")


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    documents: dict[str, list[Source]] = {}
    paired = []
    for source in sources:
        neighbours = [source.beside(source.stem + ending) for ending in (".a1", ".a2")]
        files = [file for file in neighbours if file]
        if files:
            documents.setdefault(files[0].name, files)
            paired.append(source)
        elif not source.ends_with(".txt"):
            documents.setdefault(source.name, [source])
    text_files = TextFiles([source for source in sources if source.ends_with(".txt")], paired)
    for files in documents.values():
        yield from account.attempt(_document, files, text_files, options, account)
    for text in text_files.unused():
        account.note_name("text files without an .a1 or .a2, left out", text.name)


def _document(files: list[Source], text_files: TextFiles, options: Options, account: Account) -> Iterator[Record]:
    text_file = text_files.find(f"{files[0].stem}.txt", files[0])
    mentions = [mention for file in files for mention in _mentions(file, account)]
    has_answers = any(file.ends_with(".a2") for file in files)
    for record in brat.with_text(files[0], text_file, mentions, options, account):
        entities = record.entities or []
        for entity in entities:
            if entity.type in _STRUCTURE:
                account.drop(entity, "a title or a paragraph", record.place)
        record.entities = [entity for entity in entities if entity.type not in _STRUCTURE]
        if entities and not record.entities and not has_answers:  # A test set, whose mentions are withheld.
            record.entities = None
        yield record


def _mentions(file: Source, account: Account) -> list[Standoff]:
    """The mentions of the `T` lines, except those that an `E` line names as its event's trigger."""
    lines = [(number, _HEAD.sub("", line).strip()) for number, line in brat.numbered_lines(file.read_text())]
    matches = [_TRIGGER.match(line) for _, line in lines]
    trigger_ids = {match[1] for match in matches if match}
    others = [(number, line) for number, line in lines if not line or line.split()[0] not in trigger_ids]
    account.note("event triggers, which are not mentions", len(lines) - len(others))
    return brat.parse_mentions(others, file, account)


FORMAT = Format(name="bionlp", fits=fits, read=read, package=(".a1", ".a2", ".txt"))
