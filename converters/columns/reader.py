"""The one reader of files with a token a row: CoNLL, layered and ragged IOB, GermEval, NameTag, HIPE and CSV."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import accumulate, pairwise
from statistics import median_high
from typing import Literal

from nnertk.converters.columns.blocks import Block, blocks
from nnertk.converters.columns.colours import plain_lines
from nnertk.converters.columns.detection import layout_of
from nnertk.converters.columns.flags import layout_flags
from nnertk.converters.columns.hipe import apply_flags, coarsen_types, hipe_blocks
from nnertk.converters.columns.layout import Layout, tag_cells
from nnertk.converters.columns.numbered_spans import numbered_entities
from nnertk.converters.columns.rows import ColumnRow, column_of, split_rows
from nnertk.converters.columns.sheets import SHEETS_LEFT_OUT, sheets_as_csv
from nnertk.converters.columns.tags import (
    BARE,
    LETTER_ONLY,
    STACKED,
    UNTYPED,
    Tag,
    decode_tags,
    is_iob,
    is_tag,
    parse_tags,
)
from nnertk.converters.corpus.document_files import file_document_id
from nnertk.converters.options import Options
from nnertk.converters.scores import least_score
from nnertk.converters.standoff.documents import substitute, with_tokens
from nnertk.converters.standoff.mentions import validated
from nnertk.data import Account, Entity, Record, squeeze
from nnertk.data.records import at_tokens
from nnertk.errors import InputError
from nnertk.io.fields import Fields, note_flags
from nnertk.io.rows.delimited import unclosed_quote_error
from nnertk.io.rows.workbooks import is_workbook
from nnertk.io.source import Source

Layers = Literal["detected", "all", "last"]
"""Which of several tag columns are read when `--field` names none. `detected` refuses a file that is ambiguous."""

_UNWRITABLE_TYPE = rf"[\t\r\n|]|{STACKED.pattern}"
_UNWRITABLE_TOKEN = r"[\t\r\n]|^[ \ufeff]| $|(?i:^-(?=DOCSTART-$))"
_NOT_A_WORD = re.compile(r"\d+-\d+|\d+\.[1-9]\d*")
_ATTRIBUTE = re.compile(r"\w+=")
_SPELLING_NOTES = {
    BARE: "files with bare types, where a run of one type is one mention",
    LETTER_ONLY: f"files whose tags have no type, given the type {UNTYPED}",
}


def read_columns(sources: list[Source], options: Options, account: Account, layers: Layers = "all") -> Iterator[Record]:
    """The files' sentences. Those outside any marked document get the id that `file_document_id` gives."""
    tags_chosen = "tags" in dict(options.field)
    files = [file for source in sources for file in _files_in(source, options.field, account)]
    known_flags: dict[str, list[str]] = {}
    for source in files:
        layout = layout_of(source, options.field)
        if not tags_chosen:
            layout = _with_default_tags(layout, layers, source.name, account)
        if repr(layout) not in known_flags:
            known_flags[repr(layout)] = layout_flags(source, layout, options.field)
        note_flags(known_flags[repr(layout)], account)
        if layout.spelling in _SPELLING_NOTES:
            account.note_name(_SPELLING_NOTES[layout.spelling], source.name)

        stem = str(source.relative.with_suffix(""))
        file_id = file_document_id(source)
        rows = _rows(source, layout, account)
        if layout.hipe:
            found = hipe_blocks(rows, layout, source.name, stem, account)
        else:
            found = blocks(rows, layout, source.name, stem, account)
        for block in account.until_fault(found):
            account.note("sentences with a comment, which is not kept", bool(block.comment) and not layout.numbered)
            if layout.numbered_spans:
                records: Iterable[Record] = account.attempt(_numbered, block, layout, source.name, options, account)
            else:
                records = _sentence(block, layout, source.name, account)
            for record in records:
                if layout.hipe and not tags_chosen:
                    coarsen_types(record, account)
                record.doc_id = block.doc_id or file_id
                yield record


def _files_in(source: Source, fields: Fields, account: Account) -> list[Source]:
    """The file itself, or a workbook's sheets that have tags. If none has, reading the first shows why."""
    if not is_workbook(source):
        return [source]
    return account.attempt(_tagged_sheets, source, fields, account)


def _tagged_sheets(workbook: Source, fields: Fields, account: Account) -> list[Source]:
    sheets, hidden = sheets_as_csv(workbook)
    tagged = []
    for sheet in sheets:
        with suppress(InputError):  # It lacks a column that the user named.
            if layout_of(sheet, fields).tags:
                tagged.append(sheet)
    chosen = tagged or sheets[:1]
    for name in hidden + [sheet.name for sheet in sheets if sheet not in chosen]:
        account.note_name(SHEETS_LEFT_OUT, name)
    return [replace(chosen[0], named=workbook.named)] if len(chosen) == 1 else chosen


def _with_default_tags(layout: Layout, layers: Layers, name: str, account: Account) -> Layout:
    """The layout with the tag columns that the format reads. If none were found, reading will show the faulty line."""
    if not layout.tags:
        return layout._replace(tags=(layout.token + 1,))
    if layers == "detected" and layout.ambiguity:
        flag = f"--field tags={layout.tags[0] + 1}"
        if len(layout.tags) == 1:
            remedy = f"To read it as mentions all the same, give {flag} or --from conll."
            raise InputError(name, f"{layout.ambiguity}, and no other column has tags", remedy)
        remedy = (
            f"Name each column to read, as in {flag}. Or give --from conll for the last alone, or --from iob for all."
        )
        raise InputError(name, f"{layout.ambiguity}, so the file fits both iob and conll", remedy)
    if layers == "last" and len(layout.tags) > 1 and not layout.hipe:
        account.note_name("files with more tag columns than the last, which alone is read", name)
        return layout._replace(tags=layout.tags[-1:], open_ended=False)
    return layout


def _rows(source: Source, layout: Layout, account: Account) -> Iterator[ColumnRow]:
    """The rows below the header. Files that were joined repeat it, which ends a sentence as a blank line does."""
    header_line, header = layout.header
    for number, cells in split_rows(plain_lines(source), layout.delimiter, source.name, layout.width):
        if number > header_line:
            only_its_number = layout.delimiter and layout.numbered and len(cells) == 1 and cells[0].isdecimal()
            is_break = cells == header or (only_its_number and not layout.sentence)
            yield number, [] if is_break else cells
        elif number < header_line and cells:
            account.note("lines above a header, left out")


def _sentence(block: Block, layout: Layout, name: str, account: Account) -> Iterator[Record]:
    """The block's record. If it is broken and skipped, the mentions that its sound tags mark are counted as dropped."""
    rows = block.rows
    place = f"{name}:{block.rows[0][0]}"
    if layout.numbered:
        rows = _words(rows, layout)
    table = [cells for _, cells in rows]
    tokens = column_of(table, layout.token)
    tags = [tag_cells(cells, layout) for cells in table]
    if layout.numbered and layout.width == 10:
        tags = [list(map(_without_attributes, cells)) for cells in tags]
    _refuse_whole_sentences(rows, tokens, tags, name)
    ragged = _is_ragged(tags, layout)
    entities, errors = _entities(tags, ragged, rows, layout, name)
    faults = [_quote_error(rows, tokens, name), _shape_error(rows, tags, ragged, layout, name), *errors]
    error = next(filter(None, faults), None)
    if error:
        account.tolerate(error)
        account.skipped.append(error)
        for entity in entities:
            entity.text = " ".join(tokens[entity.start : entity.end])
        account.read_and_drop(entities, "sentence with a broken line", place)
        return
    record = Record(tokens=tokens, entities=entities, place=place)
    if layout.scores is not None:
        scores = column_of(table, layout.scores)
        for entity in entities:
            entity.score = least_score(scores[entity.start : entity.end])
    if layout.pos is not None:
        record.pos = column_of(table, layout.pos)
    if layout.numbered and block.comment[1:]:
        record.extra = {"source": " ".join(block.comment[1:])}
    if layout.spaced:
        account.note("mentions whose type is read as several words", sum(" " in entity.type for entity in entities))
    if not layout.open_ended:
        account.note("sentences with tags in another column, which is not read", _has_other_tags(rows, layout))
    if layout.characters:
        record.text = squeeze("".join(token or " " for token in tokens))
        record.tokens = tokens = [token.strip() for token in tokens]
    if "" in tokens:
        rows = [row for row, token in zip(rows, tokens, strict=True) if token]
        what = "rows read as the spaces of the text" if layout.characters else "rows with an empty token, left out"
        account.note(what, tokens.count(""))
        _remove_empty_tokens(record, account)
    if layout.hipe:
        apply_flags(record, rows, layout, account)
    if record.tokens:
        yield validated(record, account)


def _numbered(block: Block, layout: Layout, name: str, options: Options, account: Account) -> Iterator[Record]:
    """The record of a block whose mentions are numbered spans."""
    rows = _words(block.rows, layout) if layout.numbered else block.rows
    table = [cells for _, cells in rows]
    record = Record(tokens=column_of(table, layout.token), place=f"{name}:{rows[0][0]}")
    if layout.pos is not None:
        record.pos = column_of(table, layout.pos)
    record.entities = []
    for column in layout.tags:
        record.entities += numbered_entities(record, rows, column, name, options, account)
    yield validated(record, account)


def _words(rows: list[ColumnRow], layout: Layout) -> list[ColumnRow]:
    """The rows but CoNLL-U's multiword tokens (`3-4`) and empty nodes (`5.1`), unless one alone holds a tag."""

    def is_tagged(cells: list[str]) -> bool:
        return any(cell not in layout.outside and cell != "_" for cell in tag_cells(cells, layout))

    return [
        (number, cells)
        for (number, cells), (_, below) in pairwise([*rows, (0, [])])
        if not _NOT_A_WORD.fullmatch(cells[0]) or (is_tagged(cells) and not is_tagged(below))
    ] or rows


def _without_attributes(cell: str) -> str:
    """The tags in CoNLL-U's last column, which they share with the likes of SpaceAfter=No."""
    if "=" not in cell:
        return cell
    return "|".join(part for part in cell.split("|") if not _ATTRIBUTE.match(part)) or "O"


def _refuse_whole_sentences(rows: list[ColumnRow], tokens: list[str], tags: list[list[str]], name: str) -> None:
    """A row of several words and as many tags would pass for one token whose type has spaces."""
    if " " not in "".join(tokens):
        return
    for (number, _), token, cells in zip(rows, tokens, tags, strict=True):
        words = cells[0].replace(",", " ").split() if cells else []
        if len(words) == len(token.split()) > 1 and "O" in words and all(map(is_tag, words)):
            cause = "the row has a whole sentence, and a tag for each of its words"
            raise InputError(f"{name}:{number}", cause, 'Write a token a row, or JSON with "tokens" and "ner_tags".')


def _is_ragged(tags: list[list[str]], layout: Layout) -> bool:
    """Whether a row has a tag for each mention over its token, or one O. Otherwise each column is a layer."""
    if layout.spelling is BARE or (len(layout.tags) > 1 and len(set(map(len, tags))) == 1):
        return False
    return all(len(cells) == 1 or layout.outside.isdisjoint(cells) for cells in tags)


def _entities(
    tags: list[list[str]], ragged: bool, rows: list[ColumnRow], layout: Layout, name: str
) -> tuple[list[Entity], list[InputError]]:
    """The entities that the tags mark, and the fault of the first cell that is no tag, if there is one."""
    layers: dict[int, list[Tag]] = {}
    errors: list[InputError] = []
    for token, cells in enumerate(tags):
        if layout.outside.issuperset(cells):
            continue
        for layer, cell in enumerate(cells):
            if cell in layout.outside:
                continue
            for tag in parse_tags(token, cell, layout.spelling):
                if tag:
                    layers.setdefault(0 if ragged else layer, []).append(tag)
                elif not errors:
                    remedy = "A tag is O, or a letter and a type, as in B-ORG. --field tags=N names their column."
                    errors.append(InputError(f"{name}:{rows[token][0]}", f"{cell[:80]!r} is not a tag", remedy))
    return [entity for layer in sorted(layers) for entity in decode_tags(layers[layer])], errors


def _shape_error(
    rows: list[ColumnRow], tags: list[list[str]], ragged: bool, layout: Layout, name: str
) -> InputError | None:
    """The fault of the first row that has too few cells or too many."""
    if "" in layout.outside:
        fewest = 0
    elif layout.open_ended and layout.spelling is not BARE:
        # Layered files may give each sentence only the columns that it needs.
        fewest = 1 if ragged else max(1, median_high(map(len, tags)))
    else:
        fewest = len(layout.tags)
    may_be_longer = ragged or not fewest
    wrong = {count for count in set(map(len, tags)) if count < fewest or (count > fewest and not may_be_longer)}
    if not wrong:
        return None
    number, cells = next(row for row, row_tags in zip(rows, tags, strict=True) if len(row_tags) in wrong)
    width = layout.tags[0] + fewest if layout.open_ended else max(layout.width, max(layout.tags) + 1)
    remedy = "Write a token and its tags on each line, with tabs between them."
    if layout.delimiter:
        remedy = "Give each row a token and its tags, and quote a cell that holds the delimiter."
    return InputError(f"{name}:{number}", f"the line has {len(cells)} of {width} columns", remedy)


def _quote_error(rows: list[ColumnRow], tokens: list[str], name: str) -> InputError | None:
    """The fault of the first token with a line end in it: a stray quotation mark has swallowed the rows below."""
    if "\n" not in "".join(tokens):
        return None
    number = next(number for (number, _), token in zip(rows, tokens, strict=True) if "\n" in token)
    return unclosed_quote_error(f"{name}:{number}", ", and runs over several lines")


def _has_other_tags(rows: list[ColumnRow], layout: Layout) -> bool:
    known = {layout.token, *layout.tags, *layout.chunks}
    return any(is_iob(cell) and column not in known for _, cells in rows for column, cell in enumerate(cells))


def _remove_empty_tokens(record: Record, account: Account) -> None:
    """Take them out of the record, and shift its entities. One that covers nothing else is dropped."""
    words = record.words
    kept_before = [0, *accumulate(map(bool, words))]
    entities = []
    for entity in record.entities or ():
        mention = entity.mention.moved(lambda start, end: (kept_before[start], kept_before[end]))
        if mention.start < mention.end:
            entities.append(at_tokens(entity, mention))
        else:
            account.read_and_drop([entity], "only empty tokens", record.place)
    record.pos = record.pos and [tag for tag, word in zip(record.pos, words, strict=True) if word]
    record.tokens = [word for word in words if word]
    record.entities = entities


def decode_column(cells: list[str], rows: list[ColumnRow], name: str) -> list[Entity]:
    """The entities of one column of prefixed tags. `rows` gives each cell's line, for a message."""
    entities, errors = _entities([[cell] for cell in cells], False, rows, Layout(), name)
    if errors:
        raise errors[0]
    return entities


def encode_tags(entities: Iterable[Entity], length: int) -> list[str]:
    """IOB2, for mentions that do not overlap."""
    tags = ["O"] * length
    for start, end, type_, _ in (entity.mention for entity in entities):
        tags[start:end] = [f"B-{type_}"] + [f"I-{type_}"] * (end - start - 1)
    return tags


def writable(sentences: Iterable[Record], account: Account) -> Iterator[Record]:
    """The sentences, without the characters that would part columns or lines."""
    for sentence in with_tokens(sentences, account):
        yield substitute(sentence, account, types=_UNWRITABLE_TYPE, tokens=_UNWRITABLE_TOKEN)
