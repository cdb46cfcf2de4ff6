"""XML whose elements mark mentions in running text, as `<ENAMEX TYPE="ORG">` or `<ORG>` does."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from lxml import etree

from nnertk.converters.formats.base import Format
from nnertk.converters.markup.elements import (
    DOCUMENTS,
    FORMATTING,
    GENERIC_MENTIONS,
    HEADINGS,
    IDS,
    PARAGRAPHS,
    SENTENCES,
    STRUCTURE,
    TEI_READINGS,
    TYPED_MENTIONS,
    WORD_BREAKS,
    ElementRules,
    attributes_of,
    has_text,
    is_in_running_text,
    is_inside_word,
    local_name,
    lower_name,
)
from nnertk.converters.markup.sgml import parse_sgml, parse_sgml_head
from nnertk.converters.markup.xml import Element, place_of, root_name
from nnertk.converters.options import Options
from nnertk.converters.roles import names_by_role
from nnertk.converters.scores import score_in
from nnertk.converters.standoff.blocks import Block, Document
from nnertk.data import Account, Entity, Record, squeeze
from nnertk.data.records import trim
from nnertk.errors import InputError
from nnertk.io.source import Source

_ROLES = ("type", "entities")
_STANDOFF_REMEDY = "For mentions that are given by offsets, use --from standoff-xml."
_OTHER_FORMATS = re.compile(r"<(cons|articleinfo|infon|offset|charseq|entity_mention|ORIGINAL_TEXT)[\s>]")


def fits(source: Source) -> bool:
    """Whether the first bytes have a mention inside running text. Having elements is not enough: all XML does."""
    if not (source.named or source.ends_with(".xml", ".sgml", ".name")):
        return False
    name = root_name(source)
    if name is None:
        return source.ends_with(".xml", ".txt") and _starts_with_tagged_text(source.head)
    if name.lower() == "html" or _OTHER_FORMATS.search(source.head):
        return False
    root = parse_sgml_head(source)
    if root is None:
        return False
    rules = ElementRules.of(root, attributes=[], elements=[])
    mentions = (element for element in root.iter(etree.Element) if rules.is_mention(element, in_sentence=False))
    return any(has_text(element) and is_in_running_text(element) for element in mentions)


def _starts_with_tagged_text(head: str) -> bool:
    """Whether a file with no root has a usual mention early on, and is neither JSON nor a table."""
    lines = head.lstrip().split("\n", 20)[:20]
    if re.match(r"[\[{]|.*(\t|\|t\|)", lines[0]):
        return False
    tags = (match[1].lower() for line in lines for match in re.finditer(r"<(\w+)[^<>]*>[^<>]+</\1>", line))
    return any(tag in GENERIC_MENTIONS or tag in TYPED_MENTIONS for tag in tags)


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    given = names_by_role(options.field, _ROLES, "inline-xml")
    attributes = [name.lower() for name in given["type"]]
    elements = [name.lower() for name in given["entities"]]
    # What --field names and no file has had so far.
    unseen = {("type", name) for name in attributes} | {("entities", name) for name in elements}
    has_mentions = False
    for source in sources:
        for root, rules in account.attempt(_parsed, source, attributes, elements):
            if unseen:
                for element in root.iter(etree.Element):
                    unseen.discard(("entities", lower_name(element)))
                    unseen -= {("type", key) for key in attributes_of(element)}
            for record in TreeReader(source, rules, account).read(root):
                has_mentions = has_mentions or bool(record.entities)
                yield record
    if account.skipped and not has_mentions:
        first = account.skipped[0]
        raise InputError(first.place, first.cause, first.remedy)
    if unseen:
        role, name = min(unseen)
        cause = f"there is no such {'attribute' if role == 'type' else 'element'}"
        raise InputError(f"--field {role}={name}", cause, "Check its spelling.")
    if not has_mentions:
        remedy = f"Name the elements with --field entities=NAME. {_STANDOFF_REMEDY}"
        raise InputError(sources[0].name, "no element marks a mention in the text", remedy)


def _parsed(source: Source, attributes: list[str], elements: list[str]) -> Iterator[tuple[Element, ElementRules]]:
    """The file's tree and its rules. Standoff annotation is refused: its text would pass for having no mentions."""
    root = parse_sgml(source)
    rules = ElementRules.of(root, attributes, elements)
    for element in root.iter(etree.Element):
        if rules.is_standoff(element):
            cause = f"<{local_name(element)}> points into the text by offsets, so this is standoff XML, and not inline"
            raise InputError(place_of(element, source), cause, _STANDOFF_REMEDY)
    yield root, rules


@dataclass
class DocumentBuilder:
    """A document, as far as it has been read."""

    place: str
    doc_id: str | None = None
    parts: list[str] = field(default_factory=list)
    length: int = 0
    blocks: list[Block] = field(default_factory=list)
    mentions: list[tuple[Entity, str]] = field(default_factory=list)
    """Each with its place in the file."""

    def add(self, text: str | None) -> None:
        if text:
            self.parts.append(text)
            self.length += len(text)

    def separate(self, space: str) -> None:
        """Add `space`, unless the text is empty or ends in whitespace."""
        if self.parts and not self.parts[-1][-1].isspace():
            self.add(space)

    def end_block(self, is_sentence: bool = False) -> None:
        start = self.blocks[-1].end if self.blocks else 0
        self.separate("\n")
        if start < self.length:
            self.blocks.append(Block(start, self.length, is_sentence))


class TreeReader:
    """Walks a file's tree, and gathers its documents."""

    def __init__(self, source: Source, rules: ElementRules, account: Account) -> None:
        self._source = source
        self._rules = rules
        self._account = account
        self._texts = [DocumentBuilder(f"{source.name}:1")]

    def read(self, root: Element) -> Iterator[Record]:
        self._walk(root, in_sentence=False, in_mention=False)
        texts = [text for text in self._texts if text.mentions or "".join(text.parts).strip()]
        name = str(self._source.relative.with_suffix(""))
        for number, text in enumerate(texts, 1):
            document = self._document(text)
            unnamed = f"{name}:{number}" if len(texts) > 1 else name
            document.doc_id = text.doc_id or unnamed
            yield document

    def _walk(self, element: Element, in_sentence: bool, in_mention: bool) -> None:
        name = lower_name(element)
        text = self._texts[-1]
        is_mention = self._rules.is_mention(element, in_sentence or in_mention)
        if self._rules.is_left_out(element):
            self._account.note(f"<{local_name(element)}> of TEI, left out of the text")
        elif name in IDS and not is_mention and not in_mention and text.doc_id is None and not len(element):
            text.doc_id = squeeze(element.text or "")
        elif is_mention:
            start = text.length
            self._content(element, in_sentence, in_mention=True)
            entity = Entity(type=self._rules.type_of(element), char_start=start, char_end=text.length)
            entity.score = score_in(attributes_of(element))
            text.mentions.append((entity, place_of(element, self._source)))
        elif name in DOCUMENTS and not in_mention:
            attributes = attributes_of(element)
            doc_id = next((attributes[key] for key in sorted(IDS) if attributes.get(key)), None)
            self._texts.append(DocumentBuilder(place_of(element, self._source), doc_id))
            self._content(element, in_sentence=False, in_mention=False)
            self._texts.append(DocumentBuilder(place_of(element, self._source)))
        elif name in WORD_BREAKS and not is_inside_word(element):
            text.separate(" ")
            self._content(element, in_sentence, in_mention)
        elif name in FORMATTING or not self._is_block(element, in_sentence or in_mention):
            self._content(element, in_sentence, in_mention)
        else:
            if name not in STRUCTURE | HEADINGS and not len(element) and has_text(element):
                self._account.note(f"<{local_name(element)}> outside running text, read as text; see --field entities=")
            text.end_block()
            self._content(element, name in SENTENCES | PARAGRAPHS, in_mention)
            self._texts[-1].end_block(name in SENTENCES)

    def _is_block(self, element: Element, in_sentence: bool) -> bool:
        """Whether an element that is no mention ends a sentence. Those that `--field` passes over do not."""
        name = lower_name(element)
        if name in STRUCTURE or element in self._rules.containers:
            return True
        if self._rules.is_tei and name in TEI_READINGS:
            return False
        return not in_sentence and (name in HEADINGS or name not in self._rules.inline)

    def _content(self, element: Element, in_sentence: bool, in_mention: bool) -> None:
        """Read an element's text and children."""
        text = element.text or ""
        for child in element:
            tail = child.tail or ""
            if is_inside_word(child):  # The two halves of the word are joined.
                text = text.rstrip()
                tail = tail.lstrip()
            self._texts[-1].add(text)
            self._walk(child, in_sentence, in_mention)
            text = tail
        self._texts[-1].add(text)

    def _document(self, text: DocumentBuilder) -> Document:
        text.end_block()
        whole = "".join(text.parts)
        entities = []
        self._account.read += len(text.mentions)
        for entity, place in text.mentions:
            start, end = trim(whole, *entity.char_span)
            entity.char_start = start
            entity.char_end = end
            entity.text = squeeze(whole[start:end])
            if not entity.text:
                self._account.drop(entity, "no visible text", place)
            elif not entity.type:
                remedy = "Give it a type attribute, or name its attribute with --field type=NAME."
                self._account.reject(entity, "no type", InputError(place, "the mention has no type", remedy))
            else:
                entities.append(entity)
        return Document(text=whole, entities=entities, blocks=text.blocks, place=text.place)


FORMAT = Format(name="inline-xml", fits=fits, read=read, options=("field",), roles=_ROLES)
