"""The rows of a column file, grouped into sentences and documents."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from nnertk.converters.columns.layout import DOCUMENT_START, Layout, tag_cells
from nnertk.converters.columns.markers import ends_sentence, id_in, marker_in, starts_document
from nnertk.converters.columns.rows import ColumnRow, cell_at
from nnertk.converters.columns.tags import PREFIXED, is_tag
from nnertk.data import Account
from nnertk.data.validation import MAX_SENTENCE_TOKENS
from nnertk.errors import InputError

_DOCUMENT_COMMENT = re.compile(r"# ?newdoc(?:[ _]id ?= ?(.+))?|###MEDLINE:(\d+)")


class Block(NamedTuple):
    """A sentence."""

    rows: list[ColumnRow]
    doc_id: str | None
    """None until the file marks a document."""
    comment: list[str]


def blocks(rows: Iterable[ColumnRow], layout: Layout, name: str, stem: str, account: Account) -> Iterator[Block]:
    """The sentences. A document that is marked but has no id is numbered after `stem`."""
    block = Block([], None, [])
    documents = 0
    after_marker = False
    id_columns = layout.sentence if layout.id is None else (layout.id, *layout.sentence)
    for number, cells in rows:
        if not cells:
            if block.rows and layout.blank_lines:
                yield block
                block = Block([], block.doc_id, [])
        elif cells[0].upper() == DOCUMENT_START or (layout.token and DOCUMENT_START in cells):
            if block.rows:
                yield block
            documents += 1
            block = Block([], f"{stem}:{documents}", [])
        elif (marker := marker_in(cells)) and not (block.rows and "" in layout.outside):
            account.note("rows that only mark a section, left out")
            after_marker = after_marker or ends_sentence(marker)
            if starts_document(marker):
                if block.rows:
                    yield block
                documents += 1
                block = Block([], id_in(marker) or f"{stem}:{documents}", [])
        elif cells[0].startswith("#") and _is_comment(cells, layout, bool(block.rows)):
            mark = _DOCUMENT_COMMENT.fullmatch(" ".join(cells))
            if mark and not block.rows:
                documents += 1
                block = Block([], mark[1] or mark[2] or f"{stem}:{documents}", [])
            else:
                block.comment[:] = cells
        else:
            starts_section = after_marker and not _continues_mention(cells, layout)
            after_marker = False
            if block.rows and (starts_section or (id_columns and _has_new_id(cells, block.rows[-1][1], id_columns))):
                yield block
                block = Block([], block.doc_id, [])
            if layout.id is not None and not block.rows:
                block = block._replace(doc_id=cell_at(cells, layout.id) or block.doc_id)
            block.rows.append((number, cells))
            if len(block.rows) > MAX_SENTENCE_TOKENS:
                raise too_long_error(block, name)
    if block.rows:
        yield block


def too_long_error(block: Block, name: str) -> InputError:
    cause = f"the sentence has more tokens than the limit of {MAX_SENTENCE_TOKENS:,}"
    remedy = "Put a blank line after each sentence, or name a column of ids with --field sentence=NAME."
    return InputError(f"{name}:{block.rows[0][0]}", cause, remedy)


def _continues_mention(cells: list[str], layout: Layout) -> bool:
    return any(cell.startswith(("I-", "M-", "E-", "L-")) for cell in tag_cells(cells, layout))


def _has_new_id(cells: list[str], above: list[str], columns: tuple[int, ...]) -> bool:
    """An empty cell stands for the id above it."""
    return any(cell_at(cells, column) not in ("", cell_at(above, column)) for column in columns)


def _is_comment(cells: list[str], layout: Layout, in_sentence: bool) -> bool:
    """Whether a row that starts with `#` is a comment. A word may be `#`, or a hashtag."""
    if layout.delimiter:
        return len(cells) == 1 and ("" not in layout.outside or " " in cells[0])
    if in_sentence:
        return False
    if cells[0].startswith("## "):  # KLUE quotes the sentence after a tab, and that may start as a tag does.
        return True
    if layout.numbered or (cells[0] == "#" and "=" in cells):
        return True
    tag = cell_at(cells, layout.tags[0])
    if is_tag(cells[-1]) or (PREFIXED.fullmatch(tag) and tag[0].isupper()):
        return False
    is_worded = " " in cells[0] or "=" in cells[0] or cells[0] == "#"
    return len(cells) != layout.width or (is_worded and tag not in layout.outside)
