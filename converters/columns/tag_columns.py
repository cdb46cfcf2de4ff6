"""Which columns hold tags, how those are spelled, and whether several are layers or rival annotations."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import combinations
from statistics import median_low

from nnertk.converters.columns.header import MAX_SAMPLE_COLUMNS, columns_named
from nnertk.converters.columns.layout import Layout, tag_cells
from nnertk.converters.columns.rows import column_of
from nnertk.converters.columns.samples import (
    FILLERS,
    Table,
    counts_tokens,
    filler_of,
    marked_cells,
    most,
)
from nnertk.converters.columns.tags import (
    BARE,
    LETTER_ONLY,
    OUTSIDE,
    PREFIXED,
    decode_tags,
    is_iob,
    is_tag,
    parse_tags,
    spelling_of,
)
from nnertk.converters.scores import is_score_name

_SURE_CHUNKS = {"NP", "VP", "PP", "ADVP", "ADJP", "SBAR", "CONJP", "INTJ", "UCP", "NC", "VC", "CLS"}
_CHUNKS = _SURE_CHUNKS | {"PRT", "LST", "PC"}
_FRACTION = re.compile(r"0?[.,]\d+|1[.,]0+")


def find_tag_columns(table: Table, layout: Layout) -> list[int]:
    """The columns of prefixed tags, else those of bare types. The first column counts only if no other does."""
    width = min(max(map(len, table)), MAX_SAMPLE_COLUMNS)
    counts = [Counter(column_of(table, column)) for column in range(width)]
    named = columns_named(layout.header[1], "tags") if columns_named(layout.header[1], "tokens") else []

    def holds_tags(column: int) -> bool:
        tags = Counter({cell: count for cell, count in counts[column].items() if is_tag(cell)})
        if all(cell[-1].isdigit() and cell[0] not in "BI" for cell in tags):  # Ids, such as S-104.
            return False
        filler = filler_of(table, column, layout) if any(map(is_iob, tags)) else set()
        if filler:
            filled = sum(counts[column][cell] for cell in filler)
            return 2 * tags.total() > len(table) - filled
        return 2 * tags.total() >= len(table)

    def holds_types(column: int) -> bool:
        if 4 * counts[column]["O"] >= len(table) and len(counts[column]) > 1:
            return True
        if column in named and len(counts[column]) > 1 and (counts[column]["O"] or filler_of(table, column, layout)):
            return True
        marked = [cell for cell in counts[column] if cell not in OUTSIDE | FILLERS]
        has_affixes = spelling_of(marked) not in (PREFIXED, BARE, LETTER_ONLY)  # As PER_B has.
        return has_affixes and len(marked) < len(counts[column])

    if median_low(map(len, table)) < 2 and not layout.header[1]:
        return []
    tagged = [column for column in range(1, width) if holds_tags(column)]
    if tagged[:1] == [1] and tagged[1:] and counts_tokens(column_of(table, 0)) and not all(map(is_tag, counts[1])):
        del tagged[0]  # Numbered tokens, of which some look like tags.
    if any(PREFIXED.fullmatch(cell) for column in tagged for cell in counts[column]):
        return tagged
    bare = [column for column in range(1, width) if column in tagged or holds_types(column)]
    if not bare and width > 1 and (holds_tags(0) or holds_types(0)):
        return [0]
    return bare


def with_layers(layout: Layout, table: Table, header: list[str], found: list[int]) -> Layout:
    """The layout with the columns that hold mentions, which are those found but for phrase chunks."""
    named = columns_named(header, "chunks")
    chunks = [column for column in found if column in named or _are_chunks(marked_cells(table, column, OUTSIDE))]
    tags = [column for column in found if column not in chunks]
    ambiguity = ""
    if chunks and (not tags or (layout.pos is None and not header)):
        ambiguity = f"column {chunks[0] + 1} may hold phrase chunks or mentions"
        tags = found
        chunks = []
    elif chunks and len(tags) > 1:
        ambiguity = f"{_numbers(tags)} may be layers of nesting, or gold and predicted tags"
    elif tags[-1] - tags[0] >= len(tags):
        ambiguity = f"{_numbers(tags)} hold tags, and have other columns between them"
    layout = layout._replace(tags=tuple(tags), chunks=tuple(chunks), ambiguity=ambiguity)

    first = tags[0]
    tails = [tag_cells(cells, layout) for cells in table if first < len(cells)]
    # Rows outside mentions and inside them are judged apart, since a column of links may be filled for mentions alone.
    kinds = [[tail for tail in tails if (tail[0] in OUTSIDE) == outside] for outside in (True, False)]
    ends_in_tags = all(most(all(map(is_tag, tail[1:])) for tail in kind) for kind in kinds)
    if not ends_in_tags or first < max([layout.token, *chunks]) or len(header) > tags[-1] + 1:
        return layout._replace(open_ended=False)
    if any(len(tail) == 1 for tail in tails) and all(len(tail) == 1 or OUTSIDE.isdisjoint(tail) for tail in tails):
        return layout._replace(tags=(first,), width=first + 1)  # Flat, or ragged: its columns are not layers.
    depth = max((len(tail) for tail in tails if all(map(is_tag, tail))), default=0)
    return layout._replace(tags=tuple(range(first, max(first + depth, tags[-1] + 1))))


def _are_chunks(cells: list[str]) -> bool:
    types = {(cell[2:] if is_tag(cell) else cell).upper() for cell in cells}
    return {"NP", "VP"} <= types or (types <= _CHUNKS and not types.isdisjoint(_SURE_CHUNKS))


def _numbers(columns: Iterable[int]) -> str:
    *others, last = (str(column + 1) for column in columns)
    return f"columns {', '.join(others)} and {last}"


def with_spelling(layout: Layout, table: Table) -> Layout:
    """The layout with how its tags are written. One column with prefixes makes a bare word in another a fault."""
    outside = OUTSIDE.union(*(filler_of(table, column, layout) for column in layout.tags))
    marked = [marked_cells(table, column, outside) for column in layout.tags]
    spellings = [spelling_of(cells) for cells in marked if cells]
    spelling = PREFIXED if PREFIXED in spellings or not spellings else spellings[0]
    if spelling is not PREFIXED and len(spellings) > 1:
        layout = layout._replace(ambiguity=f"{_numbers(layout.tags)} may each hold tags")
    return layout._replace(outside=outside, spelling=spelling)


def with_types(layout: Layout, table: Table) -> Layout:
    """The layout with the column that gives a lone B or I its type: the one that has a word just where they stand."""
    letters = [
        column for column in layout.tags if spelling_of(marked_cells(table, column, layout.outside)) is LETTER_ONLY
    ]
    if len(letters) != 1:
        return layout
    inside = [cell not in layout.outside | {""} for cell in column_of(table, letters[0])]
    for column in (letters[0] + 1, letters[0] - 1):
        typed = [cell not in OUTSIDE and bool(BARE.fullmatch(cell)) for cell in column_of(table, column)]
        if column not in (-1, layout.token) and typed == inside and set(layout.tags) <= {column, *letters}:
            layout = layout._replace(tags=(letters[0],), types=column, spelling=PREFIXED, open_ended=False)
            return layout._replace(pos=None if layout.pos == column else layout.pos, spaced=False, ambiguity="")
    return layout


def rivalry(layout: Layout, table: Table, header: list[str]) -> str:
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


def score_column(layout: Layout, table: Table, header: list[str], found: list[int]) -> int | None:
    """The column named for scores, or with no header one of fractions after the tags.

    It belongs to the tags before it, so gold tags that stand beside predicted ones get no scores.
    """
    if header:
        columns = [column for column, name in enumerate(header) if is_score_name(name)]
    else:
        columns = _fraction_columns(layout, table)
    all_tags = sorted({*found, *layout.tags})
    for column in columns:
        owner = max((tags for tags in all_tags if tags < column), default=all_tags[0])
        if owner in layout.tags:
            return column
    return None


def _fraction_columns(layout: Layout, table: Table) -> list[int]:
    """The columns after the tags that have a fraction in most rows of mentions."""
    marked = [cells for cells in table if not layout.outside.issuperset(tag_cells(cells, layout))]
    if not marked:
        return []
    later = range(layout.tags[0] + 1, min(max(map(len, table)), MAX_SAMPLE_COLUMNS))
    return [column for column in later if most(bool(_FRACTION.fullmatch(cell)) for cell in column_of(marked, column))]
