"""Which column of a file holds what. `--field` decides, then the header, then the first lines."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from itertools import combinations, islice, pairwise
from statistics import median_low
from typing import NamedTuple

from nnertk.converters.columns.header import MAX_SAMPLE_COLUMNS, chosen_columns, columns_named, find_header
from nnertk.converters.columns.rows import WHITESPACE, ColumnRow, cell_at, column_of, split_rows
from nnertk.converters.columns.sheets import sheets_as_csv
from nnertk.converters.columns.tags import (
    BARE,
    LETTER_ONLY,
    OUTSIDE,
    PREFIXED,
    STACKED,
    decode_tags,
    is_iob,
    is_tag,
    join_types,
    parse_tags,
    spelling_of,
)
from nnertk.converters.json.items import sample
from nnertk.converters.scores import is_score_name
from nnertk.converters.sources import Source
from nnertk.errors import InputError, normalize_name
from nnertk.io.fields import Fields
from nnertk.io.rows.workbooks import is_workbook

DOCUMENT_START = "-DOCSTART-"

_HIPE_TAGS = ("necoarselit", "nenested")
_SAMPLE_LINES, _LONG_SAMPLE_LINES = 1000, 60_000
_HEADER_LINES = 100
_SAMPLE_CHARACTERS, _LINE_CHARACTERS = 2**21, 2**15
_FILLERS = {"", "_", "-", "0"}
"""What may stand in place of O."""
_OUTSIDE_WORDS = {"none", "null", "nan", "na", "n/a", "out", "outside", "other", "o-o"}
"""The same, but only in a column that has no O."""
_SURE_CHUNKS = {"NP", "VP", "PP", "ADVP", "ADJP", "SBAR", "CONJP", "INTJ", "UCP", "NC", "VC", "CLS"}
_CHUNKS = _SURE_CHUNKS | {"PRT", "LST", "PC"}
_TOKEN_ID = re.compile(r"[a-z]?\d+([-_.:][a-z]?\d+)+|[wt]_?\d+")
_FRACTION = re.compile(r"0?[.,]\d+|1[.,]0+")
_OTHER_FORMATS = re.compile(r"\s*(#FORMAT=WebAnno|<\?xml|<!DOCTYPE|[^\s|]+\|t\||T\d+\t[^\t\n]+ \d+ \d+\t)")

Table = list[list[str]]


class Layout(NamedTuple):
    """How to read a file. Columns count from 0."""

    delimiter: str = WHITESPACE
    header: ColumnRow = (0, [])
    width: int = 2
    """Of a usual row."""
    token: int = 0
    tags: tuple[int, ...] = ()
    """A column for each layer. Empty when the file is not of this kind."""
    open_ended: bool = True
    """Every cell from the first tag on is a tag, so a row may have more or fewer of them."""
    spelling: re.Pattern[str] = PREFIXED
    outside: frozenset[str] = OUTSIDE
    spaced: bool = False
    """Spaces part the cells, and so also the words of a type."""
    types: int | None = None
    """The column of types, where the tags are only letters."""
    scores: int | None = None
    """The column of a tagger's score for each tag."""
    pos: int | None = None
    chunks: tuple[int, ...] = ()
    sentence: tuple[int, ...] = ()
    """A new value in one of these columns starts a sentence."""
    blank_lines: bool = True
    """A blank line ends a sentence. In a table with a named column of ids, it is only an empty row."""
    id: int | None = None
    hipe: bool = False
    misc: int | None = None
    """HIPE's column of flags."""
    numbered: bool = False
    """The first column holds numbers, and not the tokens."""
    ambiguity: str = ""
    """Why the tag columns cannot be taken for layers unless the user says so."""
    format: str = ""
    """The name under which the file is detected, if it is."""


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
        for number, line in islice(source.lines(), count):
            lines.append((number, line[:_LINE_CHARACTERS]))
            if (characters := characters + len(line)) > _SAMPLE_CHARACTERS:
                break
    return lines


def _shows_mentions(lines: list[tuple[int, str]], layout: Layout, name: str) -> bool:
    table = _body(_filled_rows(lines, layout.delimiter, name), layout.header)
    return any(_marked(table, column, layout.outside) for column in layout.tags)


def _layout(lines: list[tuple[int, str]], name: str, fields: Fields) -> Layout:
    """The layout under the first delimiter that shows a column of tags, or else under the likeliest."""
    filled = [line for _, line in lines if line.strip() and not line.startswith("#")]
    counts = Counter({mark: sum(mark in line for line in filled) for mark in "\t,;|"})
    marks = [mark for mark, count in counts.most_common() if 2 * count > len(filled)]
    spaced = "\t" not in marks
    tables = []
    for delimiter in [*(marks if spaced else ["\t"]), WHITESPACE]:
        header = find_header(_filled_rows(lines[:_HEADER_LINES], delimiter, name), delimiter, fields)
        if not header[1] and delimiter in ("\t", "|"):  # Without a header, tabs are CoNLL's and bars stack tags.
            continue
        if table := _body(_filled_rows(lines, delimiter, name), header):
            hipe = {"token", _HIPE_TAGS[0]} <= {*map(normalize_name, header[1])}
            start = Layout(delimiter, header, spaced=spaced and delimiter == WHITESPACE, hipe=hipe)
            tables.append((start, table, _tag_columns(table, start)))
    if not tables:
        return Layout()
    # Tags between spaces outrank commas, which may be tokens.
    tagged = sorted((entry for entry in tables if entry[2]), key=lambda entry: not _is_spaced(*entry[:2]))
    start, table, found = (tagged or tables)[0]
    return _with_roles(start, table, found, name, fields) if found or fields or start.hipe else Layout()


def _is_spaced(layout: Layout, table: Table) -> bool:
    """Whether spaces surely part the cells: the first row has a tag, and no delimiter comes before the spaces."""
    delimited = _most(any(len(cell) > 1 and cell[-1] in ",;" for cell in cells[-2:-1]) for cells in table)
    return layout.spaced and any(map(is_tag, table[0])) and not delimited


def _filled_rows(lines: list[tuple[int, str]], delimiter: str, name: str) -> list[ColumnRow]:
    rows: list[ColumnRow] = []
    with suppress(InputError):
        rows += (row for row in split_rows(lines, delimiter, name) if row[1])
    return rows


def _body(rows: list[ColumnRow], header: ColumnRow) -> Table:
    """The rows below the header, without document marks and what may be comments."""
    table = [cells for number, cells in rows if number > header[0] and cells != header[1]]
    widths = {len(cells) for cells in table if not cells[0].startswith("#")}

    def is_comment(cells: list[str]) -> bool:
        is_odd = cells[0] == "#" or " " in cells[0] or "=" in cells[0] or len(cells) not in widths
        return cells[0].startswith("#") and not is_tag(cells[-1]) and is_odd

    return [cells for cells in table if cells[0].upper() != DOCUMENT_START and not is_comment(cells)]


def _most(answers: Iterable[bool]) -> bool:
    """Whether at least half are true, so that a damaged row decides nothing."""
    counts = Counter(answers)
    return counts[True] >= counts[False]


def _marked(table: Table, column: int, outside: frozenset[str]) -> list[str]:
    """The column's cells that are inside a mention."""
    return [cell for cell in column_of(table, column) if cell and cell not in outside]


def _filler(table: Table, column: int, layout: Layout) -> set[str]:
    """What the column has in place of O, if anything. Only a table with delimiters has empty cells at a row's end."""
    cells = column_of(table, column) if layout.delimiter else [row[column] for row in table if column < len(row)]
    commonest = next((cell for cell, _ in Counter(cells).most_common() if not PREFIXED.fullmatch(cell)), "O")
    if commonest.lower() in _OUTSIDE_WORDS and OUTSIDE.isdisjoint(cells):
        return {commonest}
    return {commonest} & _FILLERS


def _tag_columns(table: Table, layout: Layout) -> list[int]:
    """The columns of prefixed tags, else those of bare types. The first column counts only if no other does."""
    width = min(max(map(len, table)), MAX_SAMPLE_COLUMNS)
    counts = [Counter(column_of(table, column)) for column in range(width)]
    named = columns_named(layout.header[1], "tags") if columns_named(layout.header[1], "tokens") else []

    def holds_tags(column: int) -> bool:
        tags = Counter({cell: count for cell, count in counts[column].items() if is_tag(cell)})
        if all(cell[-1].isdigit() and cell[0] not in "BI" for cell in tags):  # Ids, such as S-104.
            return False
        if any(map(is_iob, tags)) and (filler := _filler(table, column, layout)):
            filled = sum(counts[column][cell] for cell in filler)
            return 2 * tags.total() > len(table) - filled
        return 2 * tags.total() >= len(table)

    def holds_types(column: int) -> bool:
        if 4 * counts[column]["O"] >= len(table) and len(counts[column]) > 1:
            return True
        if column in named and len(counts[column]) > 1 and (counts[column]["O"] or _filler(table, column, layout)):
            return True
        marked = [cell for cell in counts[column] if cell not in OUTSIDE | _FILLERS]
        has_affixes = spelling_of(marked) not in (PREFIXED, BARE, LETTER_ONLY)  # As PER_B has.
        return has_affixes and len(marked) < len(counts[column])

    if median_low(map(len, table)) < 2 and not layout.header[1]:
        return []
    tagged = [column for column in range(1, width) if holds_tags(column)]
    if tagged[:1] == [1] and tagged[1:] and _counts_tokens(column_of(table, 0)) and not all(map(is_tag, counts[1])):
        del tagged[0]  # Numbered tokens, of which some look like tags.
    if any(PREFIXED.fullmatch(cell) for column in tagged for cell in counts[column]):
        return tagged
    bare = [column for column in range(1, width) if column in tagged or holds_types(column)]
    return bare or ([0] if width > 1 and (holds_tags(0) or holds_types(0)) else [])


def _with_roles(layout: Layout, table: Table, found: list[int], name: str, fields: Fields) -> Layout:
    """The whole layout, given its delimiter, its header and the columns that look like tags."""
    header, width = layout.header[1], median_low(map(len, table))
    if layout.spaced and len(header) != width:  # A name with a space in it has shifted the others.
        header = []
    chosen = chosen_columns(fields, header, max(map(len, table)), name)
    found = [column for column in found if column not in chosen["tokens"]]
    layout = layout._replace(width=max(width, len(header)))
    layout = _with_tokens(layout, table, header, sorted({*found, *chosen["tags"]}), chosen)
    if layout.hipe:
        return _with_hipe_columns(layout, chosen["tags"])
    if found:
        layout = _with_layers(layout, table, header, found)
    from_the_first_on = layout.open_ended and layout.tags == (min(chosen["tags"], default=None),)
    if chosen["tags"] and not from_the_first_on and tuple(chosen["tags"]) != layout.tags:
        layout = layout._replace(tags=tuple(chosen["tags"]), open_ended=False)
    if not layout.tags:
        return layout
    layout = _with_types(_with_spelling(layout, table), table)
    layout = layout._replace(ambiguity="" if chosen["tags"] else layout.ambiguity or _rivalry(layout, table, header))
    layout = layout._replace(scores=_score_column(layout, table, header, found))
    layout = layout._replace(format=_format_name(layout, table, header))
    if layout.spelling is BARE and layout.delimiter == WHITESPACE and not layout.spaced:
        return layout._replace(delimiter="\t")  # Or else a line of two words would pass for a token and a type.
    return layout


def _score_column(layout: Layout, table: Table, header: list[str], found: list[int]) -> int | None:
    """The column named for scores, or with no header one of fractions after the tags.

    It belongs to the tags before it, so gold tags that stand beside predicted ones get no scores.
    """
    if header:
        columns = [column for column, name in enumerate(header) if is_score_name(name)]
    else:
        marked = [cells for cells in table if not layout.outside.issuperset(tag_cells(cells, layout))]
        later = range(layout.tags[0] + 1, min(max(map(len, table)), MAX_SAMPLE_COLUMNS)) if marked else ()
        columns = [column for column in later if _most(map(bool, map(_FRACTION.fullmatch, column_of(marked, column))))]
    every = sorted({*found, *layout.tags})
    return next(
        (c for c in columns if max((tags for tags in every if tags < c), default=every[0]) in layout.tags), None
    )


def _with_hipe_columns(layout: Layout, chosen: list[int]) -> Layout:
    """The fine and metonymic columns repeat the spans of the coarse one, so they are read only if chosen."""
    columns = {normalize_name(name): column for column, name in enumerate(layout.header[1])}
    tags = tuple(chosen or [columns[name] for name in _HIPE_TAGS if name in columns])
    outside, misc = OUTSIDE | {"_"}, columns.get("misc")
    return layout._replace(tags=tags, open_ended=False, outside=outside, misc=misc, format="columns")


def _with_tokens(
    layout: Layout, table: Table, header: list[str], tags: list[int], chosen: dict[str, list[int]]
) -> Layout:
    """The layout with the columns of the tokens, their POS tags, and the ids of sentences and documents."""
    taken = {*tags, *(column for columns in chosen.values() for column in columns)}

    def named(role: str) -> list[int]:
        return chosen.get(role) or [column for column in columns_named(header, role) if column not in taken]

    sentence, ids = named("sentence"), named("id")[:1]
    others = [column for column in range(layout.width) if column not in {*tags, *sentence, *ids}][:MAX_SAMPLE_COLUMNS]
    candidates = [column for column in others if tags and column < tags[0]] or others or [0]
    words = (column for column in candidates if not _is_index(table, column, bool(header)))
    token = next(iter(named("tokens") or named("text") or words), candidates[-1])
    repeating = [column for column in others if column < token and _repeats(column_of(table, column), bool(header))]
    before_tags = [tags[0] - 1] if tags and tags[0] - 1 > token and tags[0] - 1 in others else []
    return layout._replace(
        token=token,
        pos=next(iter(named("pos") if layout.header[1] else before_tags), None),
        sentence=tuple(sentence or repeating),
        blank_lines=not (sentence and layout.delimiter),
        id=next(iter(ids), None),
        numbered=token > 0 and _most(map(_is_number, column_of(table, 0))),
    )


def _is_number(cell: str) -> bool:
    return cell.removesuffix(".0").isdecimal()  # A spreadsheet may add the `.0`.


def _counts_tokens(cells: list[str]) -> bool:
    numbers = [cell.removesuffix(".0") for cell in cells if _is_number(cell)]
    return 2 * len(numbers) > len(cells) and not {"1", "2"}.isdisjoint(numbers)


def _is_index(table: Table, column: int, has_header: bool) -> bool:
    """Whether the column counts tokens or characters, or names sentences."""
    cells = column_of(table, column)
    rises = sum(float(above) < float(cell) for above, cell in pairwise(filter(_is_number, cells)))
    counts = rises > 2 and 2 * rises > len(cells)
    has_ids = 10 * sum(bool(_TOKEN_ID.fullmatch(cell)) for cell in cells) >= 9 * len(cells)
    return counts or has_ids or (column == 0 and _counts_tokens(cells)) or _repeats(cells, has_header)


def _repeats(cells: list[str], has_header: bool) -> bool:
    """Whether the column has a sentence's id on each of its rows, or on the first alone."""
    like_an_id = has_header or any(map(str.isdigit, cells[0]))
    return like_an_id and len(cells) > 2 and _most(cell in ("", above) for above, cell in pairwise(cells))


def _with_layers(layout: Layout, table: Table, header: list[str], found: list[int]) -> Layout:
    """The layout with the columns that hold mentions, which are those found but for phrase chunks."""
    named = columns_named(header, "chunks")
    chunks = [column for column in found if column in named or _are_chunks(_marked(table, column, OUTSIDE))]
    tags = [column for column in found if column not in chunks]
    ambiguity = ""
    if chunks and (not tags or (layout.pos is None and not header)):
        ambiguity = f"column {chunks[0] + 1} may hold phrase chunks or mentions"
        tags, chunks = found, []
    elif chunks and len(tags) > 1:
        ambiguity = f"{_numbers(tags)} may be layers of nesting, or gold and predicted tags"
    elif tags[-1] - tags[0] >= len(tags):
        ambiguity = f"{_numbers(tags)} hold tags, and have other columns between them"
    layout = layout._replace(tags=tuple(tags), chunks=tuple(chunks), ambiguity=ambiguity)

    first = tags[0]
    tails = [tag_cells(cells, layout) for cells in table if first < len(cells)]
    # Rows outside mentions and inside them are judged apart, since a column of links may be filled for mentions alone.
    kinds = [[tail for tail in tails if (tail[0] in OUTSIDE) == outside] for outside in (True, False)]
    ends_in_tags = all(_most(all(map(is_tag, tail[1:])) for tail in kind) for kind in kinds)
    if not ends_in_tags or first < max([layout.token, *chunks]) or len(header) > tags[-1] + 1:
        return layout._replace(open_ended=False)
    if any(len(tail) == 1 for tail in tails) and all(len(tail) == 1 or OUTSIDE.isdisjoint(tail) for tail in tails):
        return layout._replace(tags=(first,), width=first + 1)  # Flat, or ragged: its columns are not layers.
    depth = max((len(tail) for tail in tails if all(map(is_tag, tail))), default=0)
    return layout._replace(tags=tuple(range(first, max(first + depth, tags[-1] + 1))))


def tag_cells(cells: list[str], layout: Layout) -> list[str]:
    """A row's cells that should be tags. Fewer than the layout has, if the row ends early."""
    first = layout.tags[0]
    if layout.types is not None and (letter := cell_at(cells, first)) and letter not in layout.outside:
        return [f"{letter}-{cell_at(cells, layout.types)}"]
    if layout.spaced and len(cells) > first + 1:
        if cells[first - 2 : first] == ["-X-", "_"]:  # Label Studio writes one tag, whatever its words look like.
            return [" ".join(cells[first:])]
        if layout.open_ended:
            return join_types(cells[first:])
        if len(layout.tags) == 1 and (more := len(cells) - layout.width) > 0:
            return join_types(cells[first : first + more + 1])[:1]
    return cells[first:] if layout.open_ended else [cells[column] for column in layout.tags if column < len(cells)]


def _are_chunks(cells: list[str]) -> bool:
    types = {(cell[2:] if is_tag(cell) else cell).upper() for cell in cells}
    return {"NP", "VP"} <= types or (types <= _CHUNKS and not types.isdisjoint(_SURE_CHUNKS))


def _numbers(columns: Iterable[int]) -> str:
    *others, last = (str(column + 1) for column in columns)
    return f"columns {', '.join(others)} and {last}"


def _with_spelling(layout: Layout, table: Table) -> Layout:
    """The layout with how its tags are written. One column with prefixes makes a bare word in another a fault."""
    outside = OUTSIDE.union(*(_filler(table, column, layout) for column in layout.tags))
    marked = [cells for column in layout.tags if (cells := _marked(table, column, outside))]
    spellings = [spelling_of(cells) for cells in marked]
    spelling = PREFIXED if PREFIXED in spellings or not spellings else spellings[0]
    if spelling is not PREFIXED and len(spellings) > 1:
        layout = layout._replace(ambiguity=f"{_numbers(layout.tags)} may each hold tags")
    return layout._replace(outside=outside, spelling=spelling)


def _with_types(layout: Layout, table: Table) -> Layout:
    """The layout with the column that gives a lone B or I its type: the one that has a word just where they stand."""
    letters = [column for column in layout.tags if spelling_of(_marked(table, column, layout.outside)) is LETTER_ONLY]
    if len(letters) != 1:
        return layout
    inside = [cell not in layout.outside | {""} for cell in column_of(table, letters[0])]
    for column in (letters[0] + 1, letters[0] - 1):
        typed = [cell not in OUTSIDE and bool(BARE.fullmatch(cell)) for cell in column_of(table, column)]
        if column not in (-1, layout.token) and typed == inside and {*layout.tags} <= {column, *letters}:
            layout = layout._replace(tags=(letters[0],), types=column, spelling=PREFIXED, open_ended=False)
            return layout._replace(pos=None if layout.pos == column else layout.pos, spaced=False, ambiguity="")
    return layout


def _rivalry(layout: Layout, table: Table, header: list[str]) -> str:
    """The ambiguity of two columns that annotate the same text twice. Layers of nesting seldom share a mention."""
    cause = "look like gold and predicted tags, and not like layers of nesting"
    if len(layout.tags) < 2:
        return ""
    if not set(layout.tags).isdisjoint(columns_named(header, "rivals")):
        return f"{_numbers(layout.tags)} {cause}"
    mentions = {}
    for column in layout.tags[:MAX_SAMPLE_COLUMNS]:
        cells = ((token, cell) for token, cell in enumerate(column_of(table, column)) if cell not in layout.outside)
        tags = (tag for token, cell in cells if cell for tag in parse_tags(token, cell, layout.spelling) if tag)
        mentions[column] = {entity.mention for entity in decode_tags(tags)}
    most = max(map(len, mentions.values()))
    for pair in combinations(mentions, 2):
        one, other = (mentions[column] for column in pair)
        if one != other and 10 * len(one & other) >= most:
            return f"{_numbers(pair)} {cause}"
    return ""


def _format_name(layout: Layout, table: Table, header: list[str]) -> str:
    """The name that the file is detected under, or none if it is CoNLL-U or a table of something else."""
    ten_columns = layout.width == 10 and not layout.spaced and not header and _counts_tokens(column_of(table, 0))
    has_heads = _most(cell == "_" or cell.isdecimal() for cell in column_of(table, 6))
    if ten_columns and has_heads and layout.tags[-1] < 9:  # CoNLL-U's last column never holds a tag alone.
        return ""
    if layout.delimiter:
        named = layout.spelling is PREFIXED or not set(layout.tags).isdisjoint(columns_named(header, "tags"))
        has_words = _most(" " not in cell and not is_tag(cell) for cell in column_of(table, layout.token))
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
