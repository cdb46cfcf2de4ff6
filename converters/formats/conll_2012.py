"""CoNLL-2012, OntoNotes' columns: a token a row, with mentions as brackets such as `(PERSON*`, `*` and `*)`."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice, pairwise
from typing import NamedTuple

from nnertk.converters.columns.colours import plain_lines, without_colours
from nnertk.converters.columns.rows import ColumnRow, column_of
from nnertk.converters.columns.samples import Table, is_number, most
from nnertk.converters.corpus.document_files import file_document_id
from nnertk.converters.formats.base import Format
from nnertk.converters.options import Options
from nnertk.converters.roles import names_by_role
from nnertk.converters.standoff.mentions import validated
from nnertk.data import Account, Entity, Record
from nnertk.data.validation import MAX_SENTENCE_TOKENS, check_length
from nnertk.errors import InputError
from nnertk.io.source import Source

_ROLES = ("tokens", "entities", "tags")
_SAMPLE_LINES = 5000
_MASKED_WORD = "[WORD]"
_BLANKS = ("-", "_")

_DOCUMENT_START = re.compile(r"#\s*begin\s+document\s*(?:\((.*)\)|([^;]*))", re.IGNORECASE)
_DOCUMENT_END = re.compile(r"#\s*end\s+document", re.IGNORECASE)
_CELL = re.compile(r"((?:\([^\W\d][^()*]*+\*?)*+)\*?(\)*)")
_OPENING = re.compile(r"\(([^()*]+)")
_SYNTAX = re.compile(r"TOP|ROOT|S1?|SBAR|IP|NP|VP|PP|V|(?:[RC]-)?(?:ARG[0-9AM].*|A[0-9]|AM-.*)")
"""The labels of a parse, and of a predicate and its arguments."""


class BracketColumns(NamedTuple):
    """Where a file has what. Columns count from 0."""

    token: int
    layers: tuple[int, ...]
    pos: int | None = None
    doc_id: int | None = None


_STANDARD = BracketColumns(token=3, layers=(10,), pos=4, doc_id=0)


class Sentence(NamedTuple):
    rows: list[ColumnRow]
    doc_id: str | None


def fits(source: Source) -> bool:
    marks_documents = bool(_DOCUMENT_START.match(without_colours(source.head).lstrip()))
    if "*" not in source.head and not marks_documents:
        return False
    if source.ends_with("_skel") and not source.named:
        return False
    table = _first_rows(enumerate(without_colours(source.head).split("\n"), 1))
    if not table:
        return False
    if _is_standard(table) and (marks_documents or _bracket_columns(table)):
        return most(cell in _BLANKS or bool(_CELL.fullmatch(cell)) for cell in column_of(table, 10))
    return bool(_mention_columns(table))


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    given = names_by_role(options.field, _ROLES, "conll-2012")
    tokens = [_column_number("tokens", name) for name in given["tokens"]]
    layers = [_column_number(role, name) for role in ("entities", "tags") for name in given[role]]
    names = {source.name for source in sources}
    for source in sources:
        if source.ends_with("auto_conll") and source.name.removesuffix("auto_conll") + "gold_conll" in names:
            account.note_name("auto_conll files, left out for their gold_conll", source.name)
            continue
        file_id = file_document_id(source)
        for columns in account.attempt(_columns, source, tokens, layers):
            for sentence in account.until_fault(_sentences(source)):
                for record in account.attempt(_record, sentence, columns, source.name, account):
                    record.doc_id = record.doc_id or file_id
                    yield record


def _column_number(role: str, name: str) -> int:
    if not re.fullmatch("[1-9][0-9]{0,3}", name):
        raise InputError(f"--field {role}={name}", "the columns have no names", "Give the column's number, from 1.")
    return int(name) - 1


def _cells(line: str) -> list[str]:
    """Tabs part the cells of a line that has any, since its word may have a space. Otherwise spaces do."""
    cells = line.split("\t") if "\t" in line.strip() else line.split(" ")
    return [cell.strip() for cell in cells if cell.strip()]


def _is_comment(cells: list[str]) -> bool:
    """A word may be `#`, but its row has brackets too."""
    return cells[0].startswith("#") and not any(map(_CELL.fullmatch, cells[1:]))


def _first_rows(lines: Iterable[tuple[int, str]]) -> Table:
    rows = (_cells(line) for _, line in islice(lines, _SAMPLE_LINES))
    return [cells for cells in rows if cells and not _is_comment(cells)]


def _is_standard(table: Table) -> bool:
    """Whether rows start with a document, its part and the word's number, and reach the column of mentions."""
    if not most(len(cells) > 10 and is_number(cells[1]) and is_number(cells[2]) for cells in table):
        return False
    return _mention_columns(table)[:1] in ([], [10]) or 10 in _bracket_columns(table)


def _bracket_columns(table: Table) -> list[int]:
    columns = []
    for column in range(1, min(len(table[0]), 64)):
        cells = column_of(table, column)
        if most(bool(_CELL.fullmatch(cell)) and bool(cell) for cell in cells):
            columns.append(column)
    return columns


def _mention_columns(table: Table) -> list[int]:
    """The columns of brackets that are neither a parse nor a predicate's arguments."""
    columns = []
    for column in _bracket_columns(table):
        cells = column_of(table, column)
        labels = {label for cell in cells for label in _OPENING.findall(cell)}
        if labels and "*" in "".join(cells) and not any(map(_SYNTAX.fullmatch, labels)):
            columns.append(column)
    return columns


def _columns(source: Source, tokens: list[int], layers: list[int]) -> Iterator[BracketColumns]:
    """The file's columns: those that the user gave, else the standard ones, else those that its first rows show."""
    table = _first_rows(plain_lines(source))
    if not table or _is_standard(table):
        columns = _STANDARD
    else:
        columns = BracketColumns(_word_column(table), tuple(_mention_columns(table)))
    columns = columns._replace(token=tokens[-1] if tokens else columns.token, layers=tuple(layers) or columns.layers)
    if not columns.layers:
        cause = "no column has mentions as brackets, such as (PERSON*"
        raise InputError(source.name, cause, "Give its number with --field entities=N.")
    if table and most(word == _MASKED_WORD for word in column_of(table, columns.token)):
        remedy = "Fill them in from OntoNotes with the shared task's skeleton2conll, and convert the _conll files."
        raise InputError(source.name, f"every word is {_MASKED_WORD}, so this is a skeleton", remedy)
    yield columns


def _word_column(table: Table) -> int:
    """The first column that is neither a number nor an id that repeats down the rows."""
    for column in range(len(table[0])):
        cells = column_of(table, column)
        repeats = sum(cell == above for above, cell in pairwise(cells))
        if not most(map(is_number, cells)) and 2 * repeats < len(cells):
            return column
    return 0


def _sentences(source: Source) -> Iterator[Sentence]:
    """The parts of a document share its id."""
    rows: list[ColumnRow] = []
    doc_id = None
    for number, line in plain_lines(source):
        cells = _cells(line)
        start = _DOCUMENT_START.match(line.strip())
        is_boundary = start or not cells or _DOCUMENT_END.match(line.strip())
        if is_boundary and rows:
            yield Sentence(rows, doc_id)
            rows = []
        if start:
            doc_id = (start[1] or start[2] or "").strip() or f"{source.relative}:{number}"
        if not is_boundary and (rows or not _is_comment(cells)):
            rows.append((number, cells))
            if len(rows) > MAX_SENTENCE_TOKENS:
                check_length(len(rows), f"{source.name}:{rows[0][0]}")
    if rows:
        yield Sentence(rows, doc_id)


def _record(sentence: Sentence, columns: BracketColumns, name: str, account: Account) -> Iterator[Record]:
    rows = sentence.rows
    _check_widths(rows, max(columns.token, *columns.layers) + 1, name)
    table = [cells for _, cells in rows]
    record = Record(doc_id=sentence.doc_id, tokens=column_of(table, columns.token), place=f"{name}:{rows[0][0]}")
    if record.doc_id is None and columns.doc_id is not None:
        record.doc_id = table[0][columns.doc_id]
    if columns.pos is not None and any(tag not in _BLANKS for tag in column_of(table, columns.pos)):
        record.pos = column_of(table, columns.pos)
    if any(cells[column] not in _BLANKS for cells in table for column in columns.layers):
        record.entities = [entity for column in columns.layers for entity in _entities(rows, column, name)]
    yield validated(record, account)


def _check_widths(rows: list[ColumnRow], needed: int, name: str) -> None:
    """Sentences differ in width, but a sentence's rows do not. A missing cell would shift another into its place."""
    width = max(needed, *(len(cells) for _, cells in rows))
    for number, cells in rows:
        if len(cells) < width:
            remedy = "Give a sentence's rows the same columns, with - for an empty cell, and a blank line after it."
            raise InputError(f"{name}:{number}", f"the line has {len(cells)} of {width} columns", remedy)


def _entities(rows: list[ColumnRow], column: int, name: str) -> list[Entity]:
    """The mentions of one column. They may nest, as in `(ORG(GPE*)`."""
    entities = []
    opened: list[Entity] = []
    for index, (number, cells) in enumerate(rows):
        cell = cells[column]
        if cell in _BLANKS:
            continue
        match = _CELL.fullmatch(cell)
        if match is None:
            remedy = "Write (TYPE*, *, *) or (TYPE). --field entities=N names their column."
            raise InputError(f"{name}:{number}", f"{cell[:80]!r} is not a bracket of a mention", remedy)
        opened += [Entity(start=index, type=type_) for type_ in _OPENING.findall(match[1])]
        for _ in match[2]:
            if not opened:
                raise InputError(f"{name}:{number}", f"{cell[:80]!r} closes no mention", "Open it, as in (PERSON*.")
            entity = opened.pop()
            entity.end = index + 1
            entities.append(entity)
    if opened:
        number, _ = rows[opened[0].start or 0]
        cause = f"the mention of type {opened[0].type} is not closed in its sentence"
        raise InputError(f"{name}:{number}", cause, "Write *) on its last word.")
    return entities


FORMAT = Format(name="conll-2012", fits=fits, read=read, options=("field",), roles=_ROLES)
