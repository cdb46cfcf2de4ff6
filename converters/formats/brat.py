"""brat standoff: `x.txt`, and `x.ann` with a `T` line for each mention."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from pathlib import Path, PurePosixPath
from unicodedata import combining, normalize
from zlib import crc32

from nnertk.converters.formats.base import Format
from nnertk.converters.options import Options
from nnertk.converters.standoff.byte_offsets import from_bytes_if_better
from nnertk.converters.standoff.documents import to_texts
from nnertk.converters.standoff.mentions import Standoff, best_reading, count_errors, locate_all
from nnertk.converters.standoff.text_files import TextFiles, path_beside
from nnertk.converters.standoff.units import Misfits, countings, fewest_errors, in_code_points
from nnertk.converters.suggestions import UNREVIEWED, is_suggestion
from nnertk.data import Account, Entity, Record, squeeze
from nnertk.errors import InputError
from nnertk.io.json import decode_json
from nnertk.io.reading import decode_utf8
from nnertk.io.source import Source

_MENTION = re.compile(
    r"(T\S*)\s+(\S+(?: \S+){0,9}?)\s+([0-9]{1,12}[ \t]+[0-9]{1,12}(?:; ?[0-9]{1,12} +[0-9]{1,12})*)(?:\s(.*))?"
)
_OTHER_LINES = "REAMN#*"
_LINE = re.compile(r"\S(?:[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029\t]*\S)?")
_PLAIN_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,100}")
# A mention's text keeps the CR of a CRLF in it, so in a file with LFs a CR ends a line only before another's id.
_LINE_END = re.compile(rf"\n|\r(?=[T{_OTHER_LINES}]\S*\t)")
_TYPE_NAME = re.compile(r"(?!-+$|SEPARATOR$)[A-Za-z0-9_-]+")
"""What annotation.conf allows. The exceptions draw a line in brat's menu."""
_SUGGESTED = re.compile(r"\bnnertk suggested this\b.*\(([0-9a-f]{8})\)")
_PLACEHOLDER = "nnertk-no-suggestion"
"""The type that carries the flag in a document with no suggestion, since an empty .ann would say that it is done."""
_FLAG = re.compile(r"^A\S*\s+Unreviewed\s", re.MULTILINE)
_OVERLAP_RULE = "<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"
"""Tells brat that mentions may nest."""
_RENAMED = re.compile(r'^# nnertk wrote (".*") as (\S+)', re.MULTILINE)


def fits(source: Source) -> bool:
    return source.ends_with(".ann")


def accepts(source: Source) -> bool:
    """Whether it is a BioNLP file whose text has an `.ann` too. Such a file is passed over."""
    return source.ends_with(".a1", ".a2") and source.beside(f"{source.stem}.ann") is not None


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    annotations = {source.name: source for source in sources if not source.ends_with(".txt")}
    texts = [source for source in sources if source.ends_with(".txt")]
    for text in texts:
        if text.named and (found := text.beside(f"{text.stem}.ann")):
            annotations.setdefault(found.name, found)
    expected = {path_beside(source, f"{source.stem}.txt") for source in annotations.values()}
    text_files = TextFiles(texts, [text for text in texts if path_beside(text, text.relative.name) in expected])
    types_by_folder: dict[Path, dict[str, str]] = {}
    for source in annotations.values():
        folder = Path(source.name).parent
        if folder not in types_by_folder:
            types_by_folder[folder] = _original_types(source.beside("visual.conf"))
        for record in account.attempt(_document, source, text_files, options, account):
            for entity in record.entities or ():
                entity.type = types_by_folder[folder].get(entity.type, entity.type)
            yield record
    for text in text_files.unused():
        account.note_name("text files without an .ann, left out", text.name)


def _original_types(visual_conf: Source | None) -> dict[str, str]:
    """The types that `write_folder` had to rename, by their names in brat."""
    if visual_conf is None:
        return {}
    renamed = _RENAMED.findall(visual_conf.read_bytes().decode("utf-8-sig", "replace"))
    remedy = "Mend nnertk's comments at the top of the file, or remove them."
    return {name: decode_json(quoted, visual_conf.name, remedy=remedy) for quoted, name in renamed}


def _document(source: Source, text_files: TextFiles, options: Options, account: Account) -> Iterator[Record]:
    text_file = text_files.find(f"{source.stem}.txt", source)
    content = source.read_text()
    lines = numbered_lines(content)
    mentions = parse_mentions(lines, source, account)
    is_unreviewed = _is_unreviewed(content, mentions) and options.suggestions is not False
    mentions = [mention for mention in mentions if mention.entity.type != _PLACEHOLDER]
    if is_unreviewed:
        account.read_and_drop((mention.entity for mention in mentions), UNREVIEWED, source.name)
        account.note_name("documents whose suggestions are untouched, left out", source.name)
        return
    yield from with_text(source, text_file, mentions, options, account)


def numbered_lines(content: str) -> list[tuple[int, str]]:
    """The lines of an annotation file, numbered from 1."""
    lines = _LINE_END.split(content) if "\n" in content else content.split("\r")
    return list(enumerate(lines, 1))


def parse_mentions(lines: list[tuple[int, str]], source: Source, account: Account) -> list[Standoff]:
    """The mentions of the `T` lines. Other kinds of line are counted in the account."""
    mentions = []
    for number, line in lines:
        mentions += account.attempt(_line, line, source, number, account)
    return mentions


def with_text(
    source: Source, text_file: Source | None, mentions: list[Standoff], options: Options, account: Account
) -> Iterator[Record]:
    """Yields the record of these mentions and their text, if that was found. `source` is their annotation file."""
    if text_file is None:
        cause = f"its text, {source.stem}.txt, is missing"
        account.tolerate(InputError(source.name, cause, "Put it in the same folder, or name its folder too."))
        account.read_and_drop((mention.entity for mention in mentions), "source document missing", source.name)
        return
    readings = _possible_texts(text_file, mentions)
    text = best_reading(readings, lambda text: count_errors(text, mentions))
    if count_errors(text, mentions):  # Tools written in Java count an emoji as two.
        text = best_reading(readings, lambda text: fewest_errors(text, mentions))
        mentions = in_code_points(text, mentions, countings(crlf=2), Misfits, account)
        mentions = from_bytes_if_better(text, mentions, account)
    entities = locate_all(text, mentions, options, account)
    yield Record(doc_id=str(source.relative.with_name(source.stem)), text=text, entities=entities, place=source.name)


def _possible_texts(text_file: Source, mentions: list[Standoff]) -> list[str]:
    """What the text may have been when it was annotated, the likeliest first.

    brat counts a CR and a byte order mark, but an editor may have added either since.
    """
    data = text_file.read_bytes()
    saved = decode_utf8(data, text_file.name)
    readings = [saved, saved.replace("\r\n", "\n")]
    if data.startswith(BOM_UTF8):
        readings.append(f"\ufeff{saved}")
    if "\r" not in saved and all(mention.entity.text for mention in mentions):  # Git may have removed each CR.
        readings.append(saved.replace("\n", "\r\n"))
    return readings


def _is_unreviewed(content: str, mentions: list[Standoff]) -> bool:
    """Whether the mentions are still those that were suggested, and each still has its flag."""
    note = _SUGGESTED.search(content)
    if note is None:
        return False
    return len(_FLAG.findall(content)) == len(mentions) and note[1] == _digest(content)


def _digest(content: str) -> str:
    """A checksum of the mentions' types and spans. Their order and their ids make no difference."""
    matches = [_MENTION.fullmatch(line.strip()) for line in _LINE_END.split(content)]
    types_and_spans = sorted(match.group(2, 3) for match in matches if match)
    return f"{crc32(ascii(types_and_spans).encode()):08x}"


def _line(line: str, source: Source, number: int, account: Account) -> Iterator[Standoff]:
    place = f"{source.name}:{number}"
    line = line.strip()
    if match := _MENTION.fullmatch(line):
        name, type_, numbers, spelling = match.groups()
        spans = [(int(start), int(end)) for start, end in map(str.split, numbers.split(";"))]
        yield Standoff(spans, Entity(type=type_, text=spelling), f"{place}, mention {name}")
    elif line and line[0] in _OTHER_LINES:
        account.note("relations, events, attributes and comments, which are not mentions")
    elif line:
        raise InputError(place, "this is not a line of brat standoff", "Write T1<tab>TYPE START END<tab>text.")


def write_folder(records: Iterable[Record], account: Account) -> Iterator[tuple[str, bytes]]:
    """Each document's `.txt` and `.ann`, and then the configuration that brat needs to edit them."""
    file_names: set[str] = set()
    types = _TypeNames()
    has_suggestions = False
    for number, document in enumerate(to_texts(records), 1):
        name = _file_name(document, number, file_names, account)
        file_names.add(name.lower())
        account.note("unannotated documents, whose empty .ann reads as no mentions", document.entities is None)
        has_suggestions = has_suggestions or is_suggestion(document)
        annotations = _annotations(document, types, account)
        yield f"{name}.txt", (document.text or "").encode()
        yield f"{name}.ann", annotations.encode()

    lines = ["[entities]", *sorted(types.used), "[relations]", _OVERLAP_RULE, "[events]", "[attributes]"]
    if has_suggestions:
        lines.append("Unreviewed\tArg:<ENTITY>")
    yield "annotation.conf", ("\n".join(lines) + "\n").encode()
    renamed = {name: type_ for type_, name in types.by_type.items() if name != type_}
    if renamed:
        account.note("types that brat does not allow, renamed as visual.conf lists", len(renamed))
        yield "visual.conf", _visual_conf(renamed).encode()


def _file_name(document: Record, number: int, taken: set[str], account: Account) -> str:
    """The document's id, or the name of its text file, if that is plain and not taken. Otherwise its number."""
    if document.doc_id is not None:
        name = str(document.doc_id)
        if name.lower().endswith(".txt"):
            name = PurePosixPath(name).stem
        if _PLAIN_NAME.fullmatch(name) and name.lower() not in taken:
            return name
        account.note("documents whose id is no plain file name, numbered instead")
    return f"_{number:06}"


class _TypeNames:
    """Gives each type a name that annotation.conf allows and no other type has."""

    def __init__(self) -> None:
        self.by_type: dict[str, str] = {}
        self.used: set[str] = set()

    def name_of(self, type_: str) -> str:
        if type_ not in self.by_type:
            legal = _legal_name(type_)
            name = legal
            number = 1
            while name in self.used:
                number += 1
                name = f"{legal}_{number}"
            self.by_type[type_] = name
            self.used.add(name)
        return self.by_type[type_]


def _legal_name(type_: str) -> str:
    """The type, or the nearest name that annotation.conf allows."""
    if _TYPE_NAME.fullmatch(type_):
        return type_
    unaccented = "".join(character for character in normalize("NFKD", type_) if not combining(character))
    name = re.sub("[^A-Za-z0-9_-]+", "_", unaccented).strip("_-")
    return name if _TYPE_NAME.fullmatch(name) else "type"


def _annotations(document: Record, types: _TypeNames, account: Account) -> str:
    """The content of a document's `.ann` file."""
    text = document.text or ""
    lines = []
    scores: dict[int, float | None] = {}
    for number, entity in enumerate(document.entities or (), 1):
        # A line cannot hold a line end, so a fragment that has one is written as several.
        fragments = [line for span in entity.char_mention.fragments for line in _LINE.finditer(text, *span)]
        if not fragments:
            account.drop(entity, "no visible text", document.place)
            continue
        spans = ";".join(f"{fragment.start()} {fragment.end()}" for fragment in fragments)
        spelling = " ".join(fragment[0] for fragment in fragments)
        lines.append(f"T{number}\t{types.name_of(entity.type)} {spans}\t{spelling}\n")
        scores[number] = entity.score
    if not is_suggestion(document):
        return "".join(lines)

    first_word = re.search(r"\S{1,40}", text)
    if not lines and first_word:
        types.used.add(_PLACEHOLDER)
        lines.append(f"T1\t{_PLACEHOLDER} {first_word.start()} {first_word.end()}\t{first_word[0]}\n")
        scores[1] = None
    digest = _digest("".join(lines))
    for number in scores:
        lines.append(f"A{number}\tUnreviewed T{number}\n")
    for number, score in scores.items():
        remark = "" if score is None else f", with a score of {score}"
        lines.append(f"#{number}\tAnnotatorNotes T{number}\tnnertk suggested this{remark} ({digest})\n")
    return "".join(lines)


def _visual_conf(renamed: dict[str, str]) -> str:
    """Labels that show each type as it was, and comments by which the reader restores it."""
    comments = [f"# nnertk wrote {json.dumps(type_)} as {name}" for name, type_ in renamed.items()]
    labels = [f"{name} | {squeeze(type_.replace('|', '/'))}" for name, type_ in renamed.items()]
    return "\n".join([*comments, "[labels]", *labels, "[drawing]", ""])


FORMAT = Format(
    name="brat",
    fits=fits,
    read=read,
    write_folder=write_folder,
    accepts=accepts,
    holds_text=True,
    holds_gaps=True,
    package=(".ann", ".txt"),
    marks_suggestions=True,
)
