"""What HIPE's TSV adds to columns of tags: documents named in comments, and flags in MISC."""

import re
from collections.abc import Iterable, Iterator

from nnertk.converters.columns.blocks import Block, too_long_error
from nnertk.converters.columns.layout import Layout
from nnertk.converters.columns.rows import ColumnRow, cell_at
from nnertk.data import Account, Record
from nnertk.data.validation import MAX_SENTENCE_TOKENS

_DOCUMENT_ID = re.compile(r"#\s*(?:hipe\d*:)?document_id\s*=\s*(.+)")
_PARTIAL = re.compile(r"Partial-(\d{1,5}):(\d{1,5})")


def _flags(cells: list[str], layout: Layout) -> str:
    return "" if layout.misc is None else cell_at(cells, layout.misc)


def hipe_blocks(rows: Iterable[ColumnRow], layout: Layout, name: str, stem: str, account: Account) -> Iterator[Block]:
    """The sentences. One ends at EndOfSentence unless a mention goes on, and a document ends at a blank line."""
    block = Block([], f"{stem}:1", [])
    documents = 1
    has_ids = False
    ended = False
    for number, cells in rows:
        is_comment = len(cells) == 1 and cells[0].startswith("#")
        named = _DOCUMENT_ID.fullmatch(cells[0]) if is_comment else None
        if named or (not cells and block.rows):
            if block.rows:
                yield block
            documents += 1
            has_ids = has_ids or bool(named)
            doc_id = block.doc_id if has_ids else f"{stem}:{documents}"
            block = Block([], named[1] if named else doc_id, [])
            ended = False
        elif cells and not is_comment:
            if ended and any(cell_at(cells, column).startswith("I-") for column in layout.tags):
                account.note("sentence ends removed because a mention crosses them")
            elif ended:
                yield block
                block = Block([], block.doc_id, [])
            block.rows.append((number, cells))
            ended = "EndOfSentence" in _flags(cells, layout)
            if len(block.rows) > MAX_SENTENCE_TOKENS:
                raise too_long_error(block, name)
    if block.rows:
        yield block


def apply_flags(record: Record, rows: list[ColumnRow], layout: Layout, account: Account) -> None:
    """Give the record its text, and cut each token that a mention covers only in part. There is a row a token."""
    tokens: list[str] = []
    text: list[str] = []
    starts = []
    ends = []
    for word, (_, cells) in zip(record.words, rows, strict=True):
        flags = _flags(cells, layout)
        match = _PARTIAL.search(flags)
        start, end = map(int, match.groups()) if match else (0, len(word))
        if not start < end <= len(word) or ("Partial" in flags and not match):
            account.note("tokens kept whole, since their Partial range is not inside them")
            start = 0
            end = len(word)
        pieces = [piece for piece in (word[:start], word[start:end], word[end:]) if piece]
        account.note("token cuts at a mention's boundary", len(pieces) - 1)
        starts.append(len(tokens) + bool(start))
        ends.append(starts[-1] + 1)
        tokens += pieces
        text.append(word if "NoSpaceAfter" in flags else f"{word} ")
    for entity in record.entities or ():
        entity.start = starts[entity.mention.start]
        entity.end = ends[entity.mention.end - 1]
    record.tokens = tokens
    record.text = "".join(text).rstrip()
    record.pos = None
    if all(cell_at(cells, column) == "_" for _, cells in rows for column in layout.tags):  # A masked test set.
        record.entities = None


def coarsen_types(record: Record, account: Account) -> None:
    """Cut types such as loc.adm.town, which NE-NESTED may have, to those of the coarse column."""
    for entity in record.entities or ():
        if "." in entity.type.strip("."):
            entity.type = entity.type.partition(".")[0]
            account.note("fine types of nested mentions, read as coarse ones")
