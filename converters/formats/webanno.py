"""WebAnno TSV 3, which INCEpTION writes too: a token a row, and a column for each feature of each layer."""

import re
from collections.abc import Iterable, Iterator
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from nnertk.converters.options import Options
from nnertk.converters.roles import names_by_role
from nnertk.converters.scores import as_score, is_score_name
from nnertk.converters.standoff.blocks import lay_out
from nnertk.converters.standoff.mentions import Standoff, locate_all
from nnertk.data import Account, Entity, Record, Span
from nnertk.data.raw import to_sentence
from nnertk.data.validation import MAX_SENTENCE_TOKENS, check_length
from nnertk.errors import InputError, first_few
from nnertk.io.source import Source

OPTIONS, ROLES = ("field",), ("type", "tags")

_FORMAT = re.compile(r"\s*#FORMAT=WebAnno TSV 3", re.IGNORECASE)
_LAYER = re.compile(r"#T_(SP|CH|RL)=(.*)")
_ROW = re.compile(r"([0-9]+)-[0-9]+(\.[0-9]+)?\t([0-9]{1,12})-([0-9]{1,12})\t")
_STACKED = re.compile(r"(?:\\.|[^|])+")
_LABEL = re.compile(r"(.*?)(?:\[([0-9]+)\])?")
_ESCAPE = re.compile(r"\\(->|[\\\[\]|_;*tnrf])")
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "f": "\f"}
_LINGUISTIC = re.compile(r"\.dkpro\.core\.api\.(?!ner\.)")
_TYPE_FEATURES = ("value", "label", "type", "entity")


class Column(NamedTuple):
    position: int
    """Among a row's fields, from 0."""
    layer: str
    feature: str
    """Empty for a layer that has none, whose name is then the type."""
    may_hold_types: bool
    scores: int | None = None
    """The position of the layer's feature for a score, if it has one."""

    @property
    def layer_name(self) -> str:
        return self.layer.rpartition(".")[2]

    @property
    def name(self) -> str:
        return f"{self.layer_name}.{self.feature}" if self.feature else self.layer_name


class Label(NamedTuple):
    """An annotation as one row shows it. Rows with equal labels that have an id are one mention."""

    column: int
    id: str | None
    type: str
    score: float | None = None


class Row(NamedTuple):
    line: int
    start: int
    end: int
    token: str
    is_subtoken: bool
    pos: str
    labels: list[Label]


def fits(source: Source) -> bool:
    return bool(_FORMAT.match(source.head))


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    names = [name for names in names_by_role(options.field, ROLES, "webanno").values() for name in names]
    sources = [source for source in sources if source.relative.stem != "INITIAL_CAS"] or sources  # No annotator's.
    documents: dict[str, Source] = {}
    for source in sources:
        if (first := documents.setdefault(_document_name(source), source)) is not source and _in_project(source):
            cause = f"this and {first.name} annotate the same document"
            raise InputError(source.name, cause, "Name the curation folder, or the files of one annotator.")
    declared = {source: account.attempt(lambda source: [_columns(source)], source) for source in sources}
    # An export declares only the layers that its document uses, so the choice is made among those of all the files.
    every = {column.name: column for headers in declared.values() for columns in headers for column in columns}
    usual = set() if names else {column.name for column in _choose([*every.values()], [], sources[0])}
    for source, headers in declared.items():
        for columns in headers:
            chosen = _choose(columns, names, source) if names else [c for c in columns if c.name in usual]
            yield from _file(source, columns, chosen, options, account)


def _in_project(source: Source) -> bool:
    """Whether it lies as in a project's export: annotation/DOCUMENT/USER.tsv, or the same under curation."""
    folders = [*source.folders, "", ""]
    return folders[1] in ("annotation", "curation") and "." in folders[0]


def _document_name(source: Source) -> str:
    return Path(source.name).absolute().parent.name if _in_project(source) else str(source.relative.with_suffix(""))


def _file(
    source: Source, columns: list[Column], chosen: list[Column], options: Options, account: Account
) -> Iterator[Record]:
    layers = {column.layer_name for column in columns if column.may_hold_types}
    for layer in sorted(layers - {column.layer_name for column in chosen}):
        account.note(f"files with the layer {layer}, which is not read; see --field type=")
    pos = next((column for column in columns if column.name == "POS.PosValue"), None)
    sentences = (
        rows
        for lines in account.until_fault(_sentences(source))
        if (rows := account.attempt(_rows, lines, 3 + len(columns), chosen, pos, source.name))
    )
    doc_id, wide = _document_name(source), 0
    for rows in _joined(sentences, account):
        record = _record(rows, wide, source.name, options, account)
        record.doc_id, record.entities = doc_id, record.entities if chosen else None
        wide += sum(row.end - row.start - len(row.token) for row in rows if not row.is_subtoken)
        yield record


def _columns(source: Source) -> list[Column]:
    lines = (line.strip() for _, line in source.lines() if line.strip())
    if not _FORMAT.match(next(lines, "")):
        raise InputError(source.name, "the first line is not #FORMAT=WebAnno TSV 3", "Export it as WebAnno TSV v3.")
    columns: list[Column] = []
    for kind, declaration in (header.groups() for header in takewhile(bool, map(_LAYER.match, lines)) if header):
        layer, *features = declaration.rstrip("|").split("|")
        scores = next((place for place, name in enumerate(features, 3 + len(columns)) if is_score_name(name)), None)
        for feature in features or [""]:
            is_link = feature.startswith("ROLE_") or "." in feature  # A slot's role, and its target's layer.
            holds_types = kind == "SP" and not is_link and feature != "identifier" and not _LINGUISTIC.search(layer)
            columns.append(Column(3 + len(columns), layer, feature, holds_types, scores))
    return columns


def _choose(columns: list[Column], names: list[str], source: Source) -> list[Column]:
    """The columns of types: those named, else the named entity layer's, else the only one that could be."""
    candidates = [column for column in columns if column.may_hold_types]
    remedy = f"Choose with --field type=NAME from: {first_few([column.name for column in candidates or columns], 12)}."
    chosen = []
    for name in names:
        exact = [c for c in columns if name.lower() in (c.name.lower(), c.feature.lower(), str(c.position + 1))]
        found = exact or _likeliest([c for c in candidates if name.lower() in (c.layer.lower(), c.layer_name.lower())])
        if len(found) > 1:
            raise InputError(source.name, f"several columns are named '{name}'", remedy)
        chosen += found
    if names:
        # An export declares only the layers that its document uses.
        if candidates and not chosen:
            raise InputError(source.name, f"there is no layer or feature '{names[0]}'", remedy)
        return [*dict.fromkeys(chosen)]
    found = _likeliest([column for column in candidates if column.layer_name == "NamedEntity"] or candidates)
    if len(found) > 1:
        raise InputError(source.name, "several columns could hold the mentions' types", remedy)
    return found


def _likeliest(columns: list[Column]) -> list[Column]:
    """Of one layer's features, those that are named as types are, if any. Several layers stay as they are."""
    if len({column.layer for column in columns}) > 1:
        return columns
    return [column for column in columns if column.feature.lower() in _TYPE_FEATURES] or columns


def _sentences(source: Source) -> Iterator[list[tuple[int, str]]]:
    """Each sentence's rows. `#Text=` is not needed, since the tokens and their offsets spell it."""
    lines: list[tuple[int, str]] = []
    sentence = ""
    for number, line in source.lines():
        row = _ROW.match(line)
        if lines and (line.startswith("#") or (row and row[1] != sentence)):
            yield lines
            lines = []
        sentence = row[1] if row else sentence
        if line.strip() and not line.startswith("#"):
            lines.append((number, line))
            if len(lines) > MAX_SENTENCE_TOKENS:
                check_length(len(lines), f"{source.name}:{lines[0][0]}")
    if lines:
        yield lines


def _rows(
    lines: list[tuple[int, str]], width: int, chosen: list[Column], pos: Column | None, name: str
) -> Iterator[Row]:
    for index, (number, line) in enumerate(lines):
        fields, place = line.rstrip("\t ").split("\t"), f"{name}:{number}"
        if not (match := _ROW.match(line)) or (match[2] and not index):
            raise InputError(place, "this is not a row of WebAnno TSV", "Start it as in 1-1<tab>0-4<tab>Bank.")
        if len(fields) != width and (width, fields[3:]) != (3, ["_"]):
            cause = f"the row has {len(fields)} columns, and the header declares {width}"
            raise InputError(place, cause, "Mend it, or export the file again.")
        start, end = int(match[3]), int(match[4])
        labels = [label for column in chosen for label in _scored_labels(fields, column)]
        tag = next((label.type for label in _labels(fields[pos.position], pos)), "") if pos else ""
        yield Row(number, start, end, _token(fields[2], end - start, place), bool(match[2]), tag or "_", labels)


def _token(written: str, length: int, place: str) -> str:
    """The token, with escapes or without, whichever has its length. The format has them, and some exports do not."""
    for token in (written, _unescaped(written)):
        if length in (len(token), _units(token)):
            return token
    cause = f"the offsets cover {length} characters, but the token is {written[:80]!r}"
    raise InputError(place, cause, "Mend it, or export the file again.")


def _units(text: str) -> int:
    return len(text.encode("utf-16-le")) // 2


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: _CONTROLS.get(match[1], match[1]), text) if "\\" in text else text


def _labels(cell: str, column: Column) -> Iterator[Label]:
    for stacked in _STACKED.findall(cell) if cell != "_" else ():
        match = _LABEL.fullmatch(stacked)
        assert match
        type_ = "" if match[1] in ("*", "_") else _unescaped(match[1])
        yield Label(column.position, match[2], type_ if column.feature else column.layer_name)


def _scored_labels(fields: list[str], column: Column) -> list[Label]:
    """A layer stacks its annotations in the same order in each feature's column."""
    labels = [*_labels(fields[column.position].strip(), column)]
    scores = [] if column.scores is None else [*_labels(fields[column.scores].strip(), column)]
    if len(scores) != len(labels):
        return labels
    return [label._replace(score=as_score(score.type)) for label, score in zip(labels, scores, strict=True)]


def _joined(sentences: Iterable[list[Row]], account: Account) -> Iterator[list[Row]]:
    """The sentences, each joined to the next if a mention runs from its last token into that."""
    joined: list[Row] = []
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


def _record(rows: list[Row], wide: int, name: str, options: Options, account: Account) -> Record:
    """The sentence, with offsets in code points. `wide` is how many characters before it were counted twice."""
    tokens, pieces, shift = [row for row in rows if not row.is_subtoken], [], rows[0].start
    for row in tokens:
        pieces.append((row.start - shift, row.token))
        shift += row.end - row.start - len(row.token)
    text, starts = lay_out(pieces, " ", account)
    mentions: dict[object, Standoff] = {}
    index = -1
    for row in rows:
        index += 0 if row.is_subtoken else 1
        whole = starts[index], starts[index] + len(tokens[index].token)
        span = _subtoken_span(row, tokens[index], whole[0]) if row.is_subtoken else whole
        for label in row.labels:
            new = Standoff([], Entity(type=label.type, score=label.score), f"{name}:{row.line}")
            spans = mentions.setdefault(label if label.id else object(), new).spans
            if row.is_subtoken and whole in spans[-1:]:  # The sub-token says how much of its token is meant.
                spans.pop()
            spans.append(span)
    kept = []
    for spans, entity, place in mentions.values():
        if (visible := [(start, end) for start, end in spans if text[start:end].strip()]) and entity.type:
            kept.append(Standoff(visible, entity, place))
        else:
            entity.text = text[spans[0][0] : spans[-1][1]]
            account.read_and_drop([entity], "no type" if visible else "no visible text", place)
    raw = Record(text=text, entities=locate_all(text, kept, options, account), place=f"{name}:{rows[0].line}")
    filled = [(start, row) for start, row in zip(starts, tokens, strict=True) if row.token]
    pos = [row.pos for _, row in filled]
    spans = [(start, start + len(row.token)) for start, row in filled]
    return to_sentence(raw, account, spans, pos if set(pos) - {"_"} else None, max(0, rows[0].start - wide))


def _subtoken_span(subtoken: Row, token: Row, token_start: int) -> Span:
    before = max(0, subtoken.start - token.start)
    if token.end - token.start > len(token.token):
        before = len(token.token.encode("utf-16-le")[: 2 * before].decode("utf-16-le", "ignore"))
    return token_start + before, token_start + before + len(subtoken.token)
