"""Which column of a file holds what. `--field` decides, then the header, then the first lines."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from statistics import median_low
from typing import NamedTuple
from unicodedata import normalize

from nnertk.converters.columns.colours import plain_lines
from nnertk.converters.columns.header import (
    MAX_SAMPLE_COLUMNS,
    chosen_columns,
    columns_named,
    declared_names,
    find_header,
)
from nnertk.converters.columns.layout import DOCUMENT_START, Layout, tag_cells
from nnertk.converters.columns.markers import marker_in
from nnertk.converters.columns.numbered_spans import OUTSIDE_SPANS, holds_numbered_spans
from nnertk.converters.columns.rows import WHITESPACE, ColumnRow, column_of, split_rows
from nnertk.converters.columns.samples import (
    Table,
    counts_tokens,
    is_index,
    is_number,
    marked_cells,
    most,
    repeats_ids,
)
from nnertk.converters.columns.sheets import sheets_as_csv
from nnertk.converters.columns.tag_columns import (
    find_tag_columns,
    rivalry,
    score_column,
    with_layers,
    with_spelling,
    with_types,
)
from nnertk.converters.columns.tags import (
    BARE,
    OUTSIDE,
    PREFIXED,
    STACKED,
    is_tag,
)
from nnertk.converters.json.items import sample
from nnertk.errors import InputError, normalize_name
from nnertk.io.fields import Fields
from nnertk.io.rows.workbooks import is_workbook
from nnertk.io.source import Source

_HIPE_TAGS = ("necoarselit", "nenested")
_SAMPLE_LINES = 1000
_LINGUISTIC = ("ID", "FORM", "LEMMA", "UPOS", "XPOS", "FEATS", "HEAD", "DEPREL", "DEPS")
"""The columns of CoNLL-U that never hold mentions."""
_LONG_SAMPLE_LINES = 60_000
_HEADER_LINES = 100
_SAMPLE_CHARACTERS = 2**21
_LINE_CHARACTERS = 2**15
_OTHER_FORMATS = re.compile(r"\s*(#FORMAT=WebAnno|<\?xml|<!DOCTYPE|[^\s|]+\|t\||T\d+\t[^\t\n]+ \d+ \d+\t)")


@lru_cache(maxsize=1)
def layout_of(source: Source, fields: Fields = ()) -> Layout:
    """How to read the file. A workbook shows the layout of its first sheet that has tags."""
    if is_workbook(source):
        return _workbook_layout(source)
    if "\0" in source.head or sample(source):
        return Layout()
    lines = _first_lines(source, _SAMPLE_LINES)
    layout = _layout(lines, source.name, fields)
    if layout.tags and len(lines) == _SAMPLE_LINES and not _shows_mentions(lines, layout, source.name):
        layout = _layout(_first_lines(source, _LONG_SAMPLE_LINES), source.name, fields)
    return layout._replace(format="") if _OTHER_FORMATS.match(source.head) else layout


def _workbook_layout(workbook: Source) -> Layout:
    with suppress(InputError):  # A reader reports it.
        sheets, _ = sheets_as_csv(workbook)
        for sheet in sheets:
            layout = layout_of(sheet)
            if layout.format:
                return layout
    return Layout()


def _first_lines(source: Source, count: int) -> list[tuple[int, str]]:
    """The starts of the first lines, so that prose with very long ones is passed over quickly."""
    lines: list[tuple[int, str]] = []
    characters = 0
    with suppress(InputError):  # A reader reports it.
        for number, line in islice(plain_lines(source), count):
            lines.append((number, line[:_LINE_CHARACTERS]))
            characters += len(line)
            if characters > _SAMPLE_CHARACTERS:
                break
    return lines


def _shows_mentions(lines: list[tuple[int, str]], layout: Layout, name: str) -> bool:
    table = _body(_filled_rows(lines, layout.delimiter, name), layout.header)
    return any(marked_cells(table, column, layout.outside) for column in layout.tags)


class _Candidate(NamedTuple):
    """The first rows under one delimiter."""

    layout: Layout
    table: Table
    tag_columns: list[int]


def _layout(lines: list[tuple[int, str]], name: str, fields: Fields) -> Layout:
    """The layout under the first delimiter that shows a column of tags, or else under the likeliest."""
    candidates = list(_candidates(lines, name, fields))
    if not candidates:
        return Layout()
    tagged = [candidate for candidate in candidates if candidate.tag_columns]
    # Tags between spaces outrank commas, which may be tokens.
    spaced = [candidate for candidate in tagged if _is_spaced(candidate.layout, candidate.table)]
    best = (spaced or tagged or candidates)[0]
    declared = [] if best.layout.header[1] else declared_names(lines)
    if not (best.tag_columns or fields or best.layout.hipe or _numbered_columns(declared, best.table)):
        return Layout()
    layout = _with_roles(best.layout, best.table, best.tag_columns, declared, name, fields)
    table = best.table
    if layout.spaced:  # Only the width shows that a line which starts with a space has no token.
        table = _body(_filled_rows(lines, layout.delimiter, name, layout.width), layout.header)
    return layout._replace(characters=_are_characters(column_of(table, layout.token)))


def _are_characters(tokens: list[str]) -> bool:
    """Whether some are spaces, and nearly all of the others are one character."""
    words = [normalize("NFC", token) for token in tokens if token.strip()]
    return len(words) < len(tokens) and 10 * sum(len(word) == 1 for word in words) >= 9 * len(words) > 0


def _candidates(lines: list[tuple[int, str]], name: str, fields: Fields) -> Iterator[_Candidate]:
    """One for each delimiter that most lines have, the commonest first, and then one for whitespace."""
    filled = [line for _, line in lines if line.strip() and not line.startswith("#") and not marker_in(line.split())]
    counts = Counter({mark: sum(mark in line for line in filled) for mark in "\t,;|"})
    delimiters = [mark for mark, count in counts.most_common() if 2 * count > len(filled)]
    has_tabs = "\t" in delimiters
    if has_tabs:
        delimiters = ["\t"]
    for delimiter in [*delimiters, WHITESPACE]:
        header = find_header(_filled_rows(lines[:_HEADER_LINES], delimiter, name), delimiter, fields)
        _, names = header
        if not names and delimiter in ("\t", "|"):  # Without a header, tabs are CoNLL's and bars stack tags.
            continue
        table = _body(_filled_rows(lines, delimiter, name), header)
        if table:
            is_hipe = {"token", _HIPE_TAGS[0]} <= set(map(normalize_name, names))
            layout = Layout(delimiter, header, spaced=not has_tabs and delimiter == WHITESPACE, hipe=is_hipe)
            yield _Candidate(layout, table, find_tag_columns(table, layout))


def _is_spaced(layout: Layout, table: Table) -> bool:
    """Whether spaces surely part the cells: the first row has a tag, and no delimiter comes before the spaces."""
    delimited = most(any(len(cell) > 1 and cell[-1] in ",;" for cell in cells[-2:-1]) for cells in table)
    return layout.spaced and any(map(is_tag, table[0])) and not delimited


def _filled_rows(lines: list[tuple[int, str]], delimiter: str, name: str, width: int = 0) -> list[ColumnRow]:
    rows: list[ColumnRow] = []
    with suppress(InputError):
        rows += (row for row in split_rows(lines, delimiter, name, width) if row[1] and not marker_in(row[1]))
    return rows


def _body(rows: list[ColumnRow], header: ColumnRow) -> Table:
    """The rows below the header, without document marks and what may be comments."""
    table = [cells for number, cells in rows if number > header[0] and cells != header[1]]
    widths = {len(cells) for cells in table if not cells[0].startswith("#")}

    def is_comment(cells: list[str]) -> bool:
        is_odd = cells[0] == "#" or " " in cells[0] or "=" in cells[0] or len(cells) not in widths
        return cells[0].startswith("## ") or (cells[0].startswith("#") and not is_tag(cells[-1]) and is_odd)

    return [cells for cells in table if cells[0].upper() != DOCUMENT_START and not is_comment(cells)]


def _with_roles(
    layout: Layout, table: Table, found: list[int], declared: list[str], name: str, fields: Fields
) -> Layout:
    """The whole layout, given its delimiter, its header, the columns that look like tags, and any declared names."""
    header = layout.header[1]
    width = median_low(map(len, table))
    if layout.spaced and len(header) != width:  # A name with a space in it has shifted the others.
        header = []
    chosen = chosen_columns(fields, header or declared, max(map(len, table)), name)
    standard = {label.upper(): column for column, label in enumerate(declared) if label.upper() in _LINGUISTIC}
    if "FORM" in standard and not chosen["tokens"]:
        chosen["tokens"] = [standard["FORM"]]
    found = [column for column in found if column not in standard.values()]
    found = [column for column in found if column not in chosen["tokens"]]
    layout = layout._replace(width=max(width, len(header)))
    layout = _with_tokens(layout, table, header, sorted({*found, *chosen["tags"]}), chosen)
    if declared:
        layout = layout._replace(pos=_declared_pos(standard, table), sentence=tuple(chosen["sentence"]))
    numbered = _numbered_columns(declared, table)
    tags = tuple(chosen["tags"] or found or numbered)
    if tags and set(tags) <= set(numbered):
        layout = layout._replace(tags=tags, open_ended=False, outside=OUTSIDE_SPANS)
        return layout._replace(numbered_spans=True, format="columns")
    if layout.hipe:
        return _with_hipe_columns(layout, chosen["tags"])
    if found:
        layout = with_layers(layout, table, header, found)
    from_the_first_on = layout.open_ended and layout.tags == (min(chosen["tags"], default=None),)
    if chosen["tags"] and not from_the_first_on and tuple(chosen["tags"]) != layout.tags:
        layout = layout._replace(tags=tuple(chosen["tags"]), open_ended=False)
    if not layout.tags:
        return layout
    layout = with_types(with_spelling(layout, table), table)
    if chosen["tags"]:
        layout = layout._replace(ambiguity="")
    elif not layout.ambiguity:
        layout = layout._replace(ambiguity=rivalry(layout, table, header))
    layout = layout._replace(scores=score_column(layout, table, header, found))
    layout = layout._replace(format=_format_name(layout, table, header))
    if layout.spelling is BARE and layout.delimiter == WHITESPACE and not layout.spaced:
        return layout._replace(delimiter="\t")  # Or else a line of two words would pass for a token and a type.
    return layout


def _numbered_columns(declared: list[str], table: Table) -> list[int]:
    added = [column for column, label in enumerate(declared) if label.upper() not in _LINGUISTIC]
    return [column for column in added if holds_numbered_spans(table, column)]


def _declared_pos(standard: dict[str, int], table: Table) -> int | None:
    """UPOS, or XPOS if only that is filled."""
    columns = [standard[name] for name in ("UPOS", "XPOS") if name in standard]
    return next((column for column in columns if set(column_of(table, column)) - {"_", "*", ""}), None)


def _with_hipe_columns(layout: Layout, chosen: list[int]) -> Layout:
    """The fine and metonymic columns repeat the spans of the coarse one, so they are read only if chosen."""
    columns = {normalize_name(name): column for column, name in enumerate(layout.header[1])}
    tags = tuple(chosen or [columns[name] for name in _HIPE_TAGS if name in columns])
    outside = OUTSIDE | {"_"}
    misc = columns.get("misc")
    return layout._replace(tags=tags, open_ended=False, outside=outside, misc=misc, format="columns")


def _with_tokens(
    layout: Layout, table: Table, header: list[str], tags: list[int], chosen: dict[str, list[int]]
) -> Layout:
    """The layout with the columns of the tokens, their POS tags, and the ids of sentences and documents."""
    taken = {*tags, *(column for columns in chosen.values() for column in columns)}

    def named(role: str) -> list[int]:
        return chosen.get(role) or [column for column in columns_named(header, role) if column not in taken]

    sentence = named("sentence")
    ids = named("id")[:1]
    others = [column for column in range(layout.width) if column not in {*tags, *sentence, *ids}][:MAX_SAMPLE_COLUMNS]
    candidates = [column for column in others if tags and column < tags[0]] or others or [0]
    words = (column for column in candidates if not is_index(table, column, bool(header)))
    token = next(iter(named("tokens") or named("text") or words), candidates[-1])
    repeating = [column for column in others if column < token and repeats_ids(column_of(table, column), bool(header))]
    before_tags = [tags[0] - 1] if tags and tags[0] - 1 > token and tags[0] - 1 in others else []
    return layout._replace(
        token=token,
        pos=next(iter(named("pos") if layout.header[1] else before_tags), None),
        sentence=tuple(sentence or repeating),
        blank_lines=not (sentence and layout.delimiter),
        id=next(iter(ids), None),
        numbered=token > 0 and most(map(is_number, column_of(table, 0))),
    )


def _format_name(layout: Layout, table: Table, header: list[str]) -> str:
    """The name that the file is detected under, or none if it is CoNLL-U or a table of something else."""
    ten_columns = layout.width == 10 and not layout.spaced and not header and counts_tokens(column_of(table, 0))
    has_heads = most(cell == "_" or cell.isdecimal() for cell in column_of(table, 6))
    if ten_columns and has_heads and layout.tags[-1] < 9:  # CoNLL-U's last column never holds a tag alone.
        return ""
    if layout.delimiter:
        named = layout.spelling is PREFIXED or not set(layout.tags).isdisjoint(columns_named(header, "tags"))
        has_words = most(" " not in cell and not is_tag(cell) for cell in column_of(table, layout.token))
        return "columns" if named and has_words else ""
    plain = layout.open_ended and layout.spelling is PREFIXED and layout.token == int(layout.numbered)
    if layout.ambiguity or layout.header[1] or not plain:
        return "columns"
    if layout.numbered:
        return "germeval"
    tails = [tag_cells(cells, layout) for cells in table]
    if len(layout.tags) > 1 or any(len(tail) > 1 and all(map(is_tag, tail)) for tail in tails):
        return "iob"
    return "nametag" if any(STACKED.search(cell) for tail in tails for cell in tail) else "conll"
