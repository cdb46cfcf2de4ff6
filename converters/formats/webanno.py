"""WebAnno TSV 3, which INCEpTION writes too: a token a row, and a column for each feature of each layer."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from nnertk.converters.formats.base import Format
from nnertk.converters.formats.webanno_header import (
    FIRST_LINE,
    FIXED_COLUMNS,
    FeatureColumn,
    choose_columns,
    declared_columns,
)
from nnertk.converters.options import Options
from nnertk.converters.roles import names_by_role
from nnertk.converters.scores import as_score
from nnertk.converters.standoff.blocks import lay_out
from nnertk.converters.standoff.mentions import Standoff, locate_all
from nnertk.data import Account, Entity, Record, Span
from nnertk.data.raw import to_sentence
from nnertk.data.validation import MAX_SENTENCE_TOKENS, check_length
from nnertk.errors import InputError
from nnertk.io.source import Source

_ROLES = ("type", "tags")
_ROW = re.compile(r"([0-9]+)-[0-9]+(\.[0-9]+)?\t([0-9]{1,12})-([0-9]{1,12})\t")
_STACKED = re.compile(r"(?:\\.|[^|])+")
_LABEL = re.compile(r"(.*?)(?:\[([0-9]+)\])?")
_ESCAPE = re.compile(r"\\(->|[\\\[\]|_;*tnrf])")
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}


class RowLabel(NamedTuple):
    """An annotation as one row shows it. Rows with equal labels that have an id are one mention."""

    column: int
    id: str | None
    type: str
    score: float | None = None


class TokenRow(NamedTuple):
    """A token or a sub-token. Its offsets count UTF-16 units from the start of the document."""

    line: int
    start: int
    end: int
    token: str
    is_subtoken: bool
    pos: str
    labels: list[RowLabel]


def fits(source: Source) -> bool:
    return bool(FIRST_LINE.match(source.head))


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    given = names_by_role(options.field, _ROLES, "webanno")
    names = [name for of_role in given.values() for name in of_role]
    annotated = [source for source in sources if source.relative.stem != "INITIAL_CAS"]  # That is the bare text.
    sources = annotated or sources
    _refuse_several_annotators(sources)
    declared: dict[Source, list[FeatureColumn]] = {}
    for source in sources:
        for columns in account.attempt(lambda source: [declared_columns(source)], source):
            declared[source] = columns
    if names:
        for source, columns in declared.items():
            yield from _file(source, columns, choose_columns(columns, names, source), options, account)
        return
    # An export declares only the layers that its document uses, so the choice is made among those of all the files.
    by_name = {column.name: column for columns in declared.values() for column in columns}
    chosen_names = {column.name for column in choose_columns(list(by_name.values()), [], sources[0])}
    for source, columns in declared.items():
        chosen = [column for column in columns if column.name in chosen_names]
        yield from _file(source, columns, chosen, options, account)


def _refuse_several_annotators(sources: list[Source]) -> None:
    documents: dict[str, Source] = {}
    for source in sources:
        first = documents.setdefault(_document_name(source), source)
        if first is not source and _in_project(source):
            cause = f"this and {first.name} annotate the same document"
            raise InputError(source.name, cause, "Name the curation folder, or the files of one annotator.")


def _in_project(source: Source) -> bool:
    """Whether it lies as in a project's export: annotation/DOCUMENT/USER.tsv, or the same under curation."""
    folders = [*source.folders, "", ""]
    return folders[1] in ("annotation", "curation") and "." in folders[0]


def _document_name(source: Source) -> str:
    if _in_project(source):
        return Path(source.name).absolute().parent.name
    return str(source.relative.with_suffix(""))


def _file(
    source: Source, columns: list[FeatureColumn], chosen: list[FeatureColumn], options: Options, account: Account
) -> Iterator[Record]:
    layers = {column.layer_name for column in columns if column.may_hold_types}
    for layer in sorted(layers - {column.layer_name for column in chosen}):
        account.note(f"files with the layer {layer}, which is not read; see --field type=")
    pos = next((column for column in columns if column.name == "POS.PosValue"), None)

    def sentences() -> Iterator[list[TokenRow]]:
        for lines in account.until_fault(_sentences(source)):
            rows = account.attempt(_rows, lines, FIXED_COLUMNS + len(columns), chosen, pos, source.name)
            if rows:
                yield rows

    doc_id = _document_name(source)
    wide = 0  # How many characters so far took two UTF-16 units.
    for rows in _joined(sentences(), account):
        record = _record(rows, wide, source.name, options, account)
        record.doc_id = doc_id
        if not chosen:
            record.entities = None
        wide += sum(row.end - row.start - len(row.token) for row in rows if not row.is_subtoken)
        yield record


def _sentences(source: Source) -> Iterator[list[tuple[int, str]]]:
    """Each sentence's rows. `#Text=` is not needed, since the tokens and their offsets spell it."""
    lines: list[tuple[int, str]] = []
    sentence = ""
    for number, line in source.lines():
        row = _ROW.match(line)
        if lines and (line.startswith("#") or (row and row[1] != sentence)):
            yield lines
            lines = []
        if row:
            sentence = row[1]
        if line.strip() and not line.startswith("#"):
            lines.append((number, line))
            if len(lines) > MAX_SENTENCE_TOKENS:
                check_length(len(lines), f"{source.name}:{lines[0][0]}")
    if lines:
        yield lines


def _rows(
    lines: list[tuple[int, str]], width: int, chosen: list[FeatureColumn], pos: FeatureColumn | None, name: str
) -> Iterator[TokenRow]:
    for index, (number, line) in enumerate(lines):
        fields = line.rstrip("\t ").split("\t")
        place = f"{name}:{number}"
        match = _ROW.match(line)
        is_subtoken = bool(match and match[2])
        if match is None or (is_subtoken and index == 0):
            raise InputError(place, "this is not a row of WebAnno TSV", "Start it as in 1-1<tab>0-4<tab>Bank.")
        has_no_layers = width == FIXED_COLUMNS and fields[FIXED_COLUMNS:] == ["_"]
        if len(fields) != width and not has_no_layers:
            cause = f"the row has {len(fields)} columns, and the header declares {width}"
            raise InputError(place, cause, "Mend it, or export the file again.")
        start = int(match[3])
        end = int(match[4])
        labels = [label for column in chosen for label in _scored_labels(fields, column)]
        tags = _labels(fields[pos.position], pos) if pos else []
        tag = tags[0].type if tags else ""
        yield TokenRow(number, start, end, _token(fields[2], end - start, place), is_subtoken, tag or "_", labels)


def _token(written: str, length: int, place: str) -> str:
    """The token, with escapes or without, whichever has its length. The format has them, and some exports do not."""
    for token in (written, _unescaped(written)):
        if length in (len(token), _utf_16_length(token)):
            return token
    cause = f"the offsets cover {length} characters, but the token is {written[:80]!r}"
    raise InputError(place, cause, "Mend it, or export the file again.")


def _utf_16_length(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: _CONTROLS.get(match[1], match[1]), text) if "\\" in text else text


def _labels(cell: str, column: FeatureColumn) -> list[RowLabel]:
    """The annotations that are stacked in one cell."""
    if cell == "_":
        return []
    labels = []
    for stacked in _STACKED.findall(cell):
        match = _LABEL.fullmatch(stacked)
        assert match
        value, id_ = match.groups()
        if not column.feature:
            type_ = column.layer_name
        elif value in ("*", "_"):
            type_ = ""
        else:
            type_ = _unescaped(value)
        labels.append(RowLabel(column.position, id_, type_))
    return labels


def _scored_labels(fields: list[str], column: FeatureColumn) -> list[RowLabel]:
    """A column's labels with their scores. A layer stacks its annotations in the same order in each column."""
    labels = _labels(fields[column.position].strip(), column)
    if column.scores is None:
        return labels
    scores = _labels(fields[column.scores].strip(), column)
    if len(scores) != len(labels):
        return labels
    return [label._replace(score=as_score(score.type)) for label, score in zip(labels, scores, strict=True)]


def _joined(sentences: Iterable[list[TokenRow]], account: Account) -> Iterator[list[TokenRow]]:
    """The sentences, each joined to the next if a mention runs from its last token into that."""
    joined: list[TokenRow] = []
    for rows in sentences:
        if joined:
            last = next(index for index in reversed(range(len(joined))) if not joined[index].is_subtoken)
            open_labels = {label for row in joined[last:] for label in row.labels if label.id}
            first = [rows[0], *takewhile(lambda row: row.is_subtoken, rows[1:])]
            if any(label in open_labels for row in first for label in row.labels):
                account.note("sentence ends removed because a mention crosses them")
            else:
                yield joined
                joined = []
        joined += rows
    if joined:
        yield joined


def _record(rows: list[TokenRow], wide: int, name: str, options: Options, account: Account) -> Record:
    """The sentence, with offsets in code points. `wide` is how many characters before it were counted twice."""
    tokens = [row for row in rows if not row.is_subtoken]
    pieces = []
    shift = rows[0].start
    for row in tokens:
        pieces.append((row.start - shift, row.token))
        shift += row.end - row.start - len(row.token)
    text, starts = lay_out(pieces, " ", account)

    mentions = []
    for spans, entity, place in _mentions(rows, tokens, starts, name):
        visible = [(start, end) for start, end in spans if text[start:end].strip()]
        if visible and entity.type:
            mentions.append(Standoff(visible, entity, place))
        else:
            entity.text = text[spans[0][0] : spans[-1][1]]
            account.read_and_drop([entity], "no type" if visible else "no visible text", place)
    raw = Record(text=text, entities=locate_all(text, mentions, options, account), place=f"{name}:{rows[0].line}")

    filled = [(start, row) for start, row in zip(starts, tokens, strict=True) if row.token]
    pos = [row.pos for _, row in filled]
    spans = [(start, start + len(row.token)) for start, row in filled]
    has_pos = any(tag != "_" for tag in pos)
    origin = max(0, rows[0].start - wide)
    return to_sentence(raw, account, spans, pos if has_pos else None, origin)


def _mentions(rows: list[TokenRow], tokens: list[TokenRow], starts: list[int], name: str) -> list[Standoff]:
    """The mentions, with a span for each of their rows. `starts` has each token's offset in the sentence."""
    mentions: dict[object, Standoff] = {}
    index = -1
    for row in rows:
        if not row.is_subtoken:
            index += 1
        whole = starts[index], starts[index] + len(tokens[index].token)
        span = _subtoken_span(row, tokens[index], whole[0]) if row.is_subtoken else whole
        for label in row.labels:
            key = label if label.id else object()  # A label with no id is a mention of one row.
            new = Standoff([], Entity(type=label.type, score=label.score), f"{name}:{row.line}")
            spans = mentions.setdefault(key, new).spans
            if row.is_subtoken and whole in spans[-1:]:  # The sub-token says how much of its token is meant.
                spans.pop()
            spans.append(span)
    return list(mentions.values())


def _subtoken_span(subtoken: TokenRow, token: TokenRow, token_start: int) -> Span:
    """The sub-token's span in code points."""
    before = max(0, subtoken.start - token.start)
    if token.end - token.start > len(token.token):
        before = len(token.token.encode("utf-16-le")[: 2 * before].decode("utf-16-le", "ignore"))
    return token_start + before, token_start + before + len(subtoken.token)


FORMAT = Format(name="webanno", fits=fits, read=read, options=("field",), roles=_ROLES)
