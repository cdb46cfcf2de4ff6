"""XML whose elements mark mentions in running text, as `<ENAMEX TYPE="ORG">` or `<ORG>` does."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import takewhile

from lxml import etree

from nnertk.converters.markup.sgml import parse_sgml, parse_sgml_head
from nnertk.converters.markup.xml import Element, place_of, root_name
from nnertk.converters.options import Options
from nnertk.converters.roles import names_by_role
from nnertk.converters.scores import score_in
from nnertk.converters.standoff.blocks import Block, Document
from nnertk.data import Account, Entity, Record, squeeze
from nnertk.data.validation import trim
from nnertk.errors import InputError
from nnertk.io.source import Source

OPTIONS, ROLES = ("field",), ("type", "entities")


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


_SENTENCES = _names("s sent sentence")
_PARAGRAPHS = _names("p par para paragraph")
_STRUCTURE = _SENTENCES | _PARAGRAPHS | _names("div li post quote blockquote turn")
"""Never mentions. Each is a block of its own."""
_DOCUMENTS = _names("doc document article")
_IDS = _names("docno docid doc_id id")
_HEADINGS = _DOCUMENTS | _IDS | _names("title headline hl head header dateline author speaker text body abstract")
"""Structure, unless they stand inside a sentence, as in `said <TITLE>President</TITLE>`."""
_SEPARATE = _names("br lb w tok token word")
"""Each starts a new word, even with no space before it."""
_HIGHLIGHTS = _names("span mark em named-content")
"""Mentions if they have a type, and otherwise formatting."""
_STYLES = _names("a b i u strong italic bold underline emph sc small big tt monospace sub sup hi font foreign ext-link")
_FORMATTING = _SEPARATE | _HIGHLIGHTS | _STYLES | _names("img pb q c pc ref xref")
_TYPE_ATTRIBUTES = ["type", "label", "categ", "data-entity", "data-label", "content-type"]
_TEI_ROOTS = _names("tei teicorpus tei.2")
_TEI_MENTIONS = _names(
    "name rs persname forename surname rolename addname genname orgname placename geogname settlement region country "
    "district bloc objectname eventname date time num measure"
)
"""TEI's hundreds of other elements describe the page and its editing."""
_TEI_ASIDES = _names("del note fw")
_TEI_READINGS = _names("choice abbr expan sic corr orig reg subst add supplied unclear")
_GENERIC = _names("enamex timex numex ne entity ent mention")
"""Mentions wherever they stand, with the type in an attribute."""
_TYPES = _names("per person persname loc location placename org orgname organization organisation gpe misc")
"""Mentions wherever they stand. Their names are the types, and an attribute is a subtype."""
_OFFSETS = _names("start begin offset charoffset start_char char_start start_offset startoffset startnode span spans")
"""The attributes of standoff annotation, whose elements lie outside the text that they speak of."""
_STANDOFF_REMEDY = 'Standoff XML is read as bioc, ace or kbp; write any other kind as JSON with "text" and "spans".'
_OTHER_FORMATS = re.compile(r"<(cons|articleinfo|infon|offset|charseq|entity_mention|ORIGINAL_TEXT)[\s>]")


def fits(source: Source) -> bool:
    """Only a mention inside running text shows it, since any XML has elements."""
    if not (source.named or source.ends_with(".xml", ".sgml", ".name")):
        return False
    if (name := root_name(source)) is None:
        return source.ends_with(".xml", ".txt") and _starts_with_tagged_text(source.head)
    if name.lower() == "html":
        return False
    if _OTHER_FORMATS.search(source.head) or (root := parse_sgml_head(source)) is None:
        return False
    rules = Rules.of(root, [], [])
    mentions = (element for element in root.iter(etree.Element) if rules.is_mention(element, False))
    return any(_has_text(element) and _in_running_text(element) for element in mentions)


def _starts_with_tagged_text(head: str) -> bool:
    """Whether a file with no root has a usual mention early on, and is neither JSON nor a table."""
    lines = head.lstrip().split("\n", 20)[:20]
    tags = (match[1].lower() for line in lines for match in re.finditer(r"<(\w+)[^<>]*>[^<>]+</\1>", line))
    return not re.match(r"[\[{]|.*(\t|\|t\|)", lines[0]) and not (_GENERIC | _TYPES).isdisjoint(tags)


def _in_running_text(element: Element) -> bool:
    if _has_text_beside(element) or any(_name(child) == "w" for child in element):
        return True
    is_usual = _name(element) in _GENERIC | _TYPES | _HIGHLIGHTS
    return _in_sentence(element) and is_usual and _OFFSETS.isdisjoint(_attributes(element))


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    given = names_by_role(options.field, ROLES, "inline-xml")
    attributes, elements = ([name.lower() for name in given[role]] for role in ("type", "entities"))
    unseen = {("type", name) for name in attributes} | {("entities", name) for name in elements}
    has_mentions = False
    for source in sources:
        for root, rules in account.attempt(_parsed, source, attributes, elements):
            for element in root.iter(etree.Element) if unseen else ():
                unseen -= {("entities", _name(element)), *(("type", key) for key in _attributes(element))}
            for record in Reader(source, rules, account).read(root):
                has_mentions = has_mentions or bool(record.entities)
                yield record
    if account.skipped and not has_mentions:
        raise InputError(account.skipped[0].place, account.skipped[0].cause, account.skipped[0].remedy)
    if unseen:
        role, name = min(unseen)
        cause = f"there is no such {'attribute' if role == 'type' else 'element'}"
        raise InputError(f"--field {role}={name}", cause, "Check its spelling.")
    if not has_mentions:
        remedy = f"Name the elements with --field entities=NAME. {_STANDOFF_REMEDY}"
        raise InputError(sources[0].name, "no element marks a mention in the text", remedy)


def _parsed(source: Source, attributes: list[str], elements: list[str]) -> Iterator[tuple[Element, "Rules"]]:
    """The file's tree and its rules. Standoff annotation is refused: its text would pass for having no mentions."""
    root = parse_sgml(source)
    rules = Rules.of(root, attributes, elements)
    if (element := next(filter(rules.is_standoff, root.iter(etree.Element)), None)) is not None:
        cause = f"<{_tag(element)}> points into the text by offsets, so this is standoff XML, and not inline"
        raise InputError(place_of(element, source), cause, _STANDOFF_REMEDY)
    yield root, rules


def _tag(element: Element) -> str:
    """The element's name without its namespace."""
    return str(element.tag).rpartition("}")[2]


def _name(element: Element) -> str:
    return _tag(element).lower()


def _attributes(element: Element) -> dict[str, str]:
    return {str(key).rpartition("}")[2].lower(): str(value).strip() for key, value in element.items()}


def _text_before(element: Element) -> str:
    if (previous := element.getprevious()) is not None:
        return previous.tail or ""
    parent = element.getparent()
    return "" if parent is None else parent.text or ""


def _has_text_beside(element: Element) -> bool:
    return bool(_text_before(element).strip() or (element.tail or "").strip())


def _has_text(element: Element) -> bool:
    return any(text.strip() for text in element.itertext())


def _is_inside_word(element: Element) -> bool:
    """Whether it is TEI's mark for a line or page that ends within a word."""
    return element.get("break") == "no"


def _in_sentence(element: Element) -> bool:
    parent = element.getparent()
    return parent is not None and _name(parent) in _SENTENCES | _PARAGRAPHS


@dataclass(frozen=True)
class Rules:
    """Which elements of a file are mentions, and of what type."""

    attributes: list[str]
    elements: list[str]
    """Like `attributes`, from `--field`."""
    inline: set[str]
    """The names that have text beside them somewhere in the file."""
    containers: set[Element]
    """The elements that have structure inside them."""
    is_tei: bool

    @classmethod
    def of(cls, root: Element, attributes: list[str], elements: list[str]) -> "Rules":
        inline, containers = set(), {root}
        for element in root.iter(etree.Element):
            if _name(element) in _STRUCTURE:
                containers.update(takewhile(lambda outer: outer not in containers, element.iterancestors()))
            elif _has_text_beside(element):
                inline.add(_name(element))
        is_tei = any(_name(element) in _TEI_ROOTS for element in (root, *root))
        return cls(attributes, elements, inline, containers, is_tei)

    def is_mention(self, element: Element, in_sentence: bool) -> bool:
        name = _name(element)
        if self.elements:
            return name in self.elements
        if name in _GENERIC or name in _TYPES or (name in _HIGHLIGHTS and self._type_attribute(element)):
            return True
        if self.is_tei and name not in _TEI_MENTIONS:
            return False
        if name in _STRUCTURE or name in _FORMATTING or element in self.containers:
            return False
        if name in _HEADINGS:
            before = _text_before(element).rpartition("\n")[2]
            return bool(before.strip()) or (_in_sentence(element) and _has_text_beside(element))
        return in_sentence or name in self.inline or _in_sentence(element)

    def is_standoff(self, element: Element) -> bool:
        """Whether it gives a mention by its offsets, and does not enclose it in the text."""
        name = _name(element)
        if not any(key in _OFFSETS and value[:1].isdecimal() for key, value in _attributes(element).items()):
            return False
        if name in _STRUCTURE | _SEPARATE | _HEADINGS or (self.elements and name not in self.elements):
            return False
        if not _has_text(element):
            is_typed = name in _GENERIC | _TYPES or bool(self.elements or self._type_attribute(element))
            return is_typed or name not in self.inline
        parent = element.getparent()
        if parent is None or name in self.inline or len(element) or (parent.text or "").strip():
            return False
        if _in_sentence(element) and len(parent) == 1:  # The mention is a whole sentence.
            return False
        return any(self.is_mention(outer, False) for outer in (element, *element.iterancestors()))

    def is_left_out(self, element: Element) -> bool:
        """Whether it is TEI's header, or has no mention and is not part of the text as it should be read."""
        name, parent = _name(element), element.getparent()
        if not self.is_tei or parent is None:
            return False
        if name == "teiheader":
            return True
        if _name(parent) == "choice":
            return element is not next(filter(self._holds_mention, parent), parent[0])
        return name in _TEI_ASIDES and not self._holds_mention(element)

    def _holds_mention(self, element: Element) -> bool:
        return any(self.is_mention(inner, True) for inner in element.iter(etree.Element))

    def type_of(self, element: Element) -> str:
        """Its attribute, else its name. It is empty for an element such as ENAMEX, whose name is no type."""
        name = _name(element)
        has_subtype = name in _TYPES or (self.is_tei and name in _TEI_MENTIONS - {"name", "rs"})
        if has_subtype and not self.attributes:
            return _tag(element)
        return self._type_attribute(element) or ("" if name in _GENERIC else _tag(element))

    def _type_attribute(self, element: Element) -> str:
        values, usual = _attributes(element), _TYPE_ATTRIBUTES
        keys = self.attributes or ([*usual, "class", "category"] if _name(element) in _GENERIC else usual)
        return next(filter(None, map(values.get, keys)), "")


@dataclass
class Text:
    """A document, as far as it has been read."""

    place: str
    doc_id: str | None = None
    parts: list[str] = field(default_factory=list)
    length: int = 0
    blocks: list[Block] = field(default_factory=list)
    mentions: list[tuple[Entity, str]] = field(default_factory=list)

    def add(self, text: str | None) -> None:
        if text:
            self.parts.append(text)
            self.length += len(text)

    def separate(self, space: str) -> None:
        if self.parts and not self.parts[-1][-1].isspace():
            self.add(space)

    def end_block(self, is_sentence: bool = False) -> None:
        start = self.blocks[-1].end if self.blocks else 0
        self.separate("\n")
        if start < self.length:
            self.blocks.append(Block(start, self.length, is_sentence))


class Reader:
    """Walks a file's tree, and gathers its documents."""

    def __init__(self, source: Source, rules: Rules, account: Account) -> None:
        self._source, self._rules, self._account = source, rules, account
        self._texts = [Text(f"{source.name}:1")]

    def read(self, root: Element) -> Iterator[Record]:
        self._walk(root, in_sentence=False, in_mention=False)
        texts = [text for text in self._texts if text.mentions or "".join(text.parts).strip()]
        name = str(self._source.relative.with_suffix(""))
        for number, text in enumerate(texts, 1):
            document = self._document(text)
            document.doc_id = text.doc_id or (f"{name}:{number}" if len(texts) > 1 else name)
            yield document

    def _walk(self, element: Element, in_sentence: bool, in_mention: bool) -> None:
        name, text = _name(element), self._texts[-1]
        is_mention = self._rules.is_mention(element, in_sentence or in_mention)
        if self._rules.is_left_out(element):
            self._account.note(f"<{_tag(element)}> of TEI, left out of the text")
        elif name in _IDS and not is_mention and not in_mention and text.doc_id is None and not len(element):
            text.doc_id = squeeze(element.text or "")
        elif is_mention:
            start = text.length
            self._content(element, in_sentence, True)
            entity = Entity(type=self._rules.type_of(element), char_start=start, char_end=text.length)
            entity.score = score_in(_attributes(element))
            text.mentions.append((entity, place_of(element, self._source)))
        elif name in _DOCUMENTS and not in_mention:
            attributes = _attributes(element)
            doc_id = next(filter(None, (attributes.get(key) for key in sorted(_IDS))), None)
            self._texts.append(Text(place_of(element, self._source), doc_id))
            self._content(element, False, False)
            self._texts.append(Text(place_of(element, self._source)))
        elif name in _SEPARATE and not _is_inside_word(element):
            text.separate(" ")
            self._content(element, in_sentence, in_mention)
        elif name in _FORMATTING or not self._is_block(element, in_sentence or in_mention):
            self._content(element, in_sentence, in_mention)
        else:
            if name not in _STRUCTURE | _HEADINGS and not len(element) and _has_text(element):
                self._account.note(f"<{_tag(element)}> outside running text, read as text; see --field entities=")
            text.end_block()
            self._content(element, name in _SENTENCES | _PARAGRAPHS, in_mention)
            self._texts[-1].end_block(name in _SENTENCES)

    def _is_block(self, element: Element, in_sentence: bool) -> bool:
        """Whether an element that is no mention ends a sentence. Those that `--field` passes over do not."""
        name = _name(element)
        if name in _STRUCTURE or element in self._rules.containers:
            return True
        if self._rules.is_tei and name in _TEI_READINGS:
            return False
        return not in_sentence and (name in _HEADINGS or name not in self._rules.inline)

    def _content(self, element: Element, in_sentence: bool, in_mention: bool) -> None:
        text = element.text or ""
        for child in element:
            joins = _is_inside_word(child)
            self._texts[-1].add(text.rstrip() if joins else text)
            self._walk(child, in_sentence, in_mention)
            text = (child.tail or "").lstrip() if joins else child.tail or ""
        self._texts[-1].add(text)

    def _document(self, text: Text) -> Document:
        text.end_block()
        whole, entities = "".join(text.parts), []
        self._account.read += len(text.mentions)
        for entity, place in text.mentions:
            entity.char_start, entity.char_end = start, end = trim(whole, *entity.char_span)
            entity.text = squeeze(whole[start:end])
            if not entity.text:
                self._account.drop(entity, "no visible text", place)
            elif not entity.type:
                remedy = "Give it a type attribute, or name its attribute with --field type=NAME."
                self._account.reject(entity, "no type", InputError(place, "the mention has no type", remedy))
            else:
                entities.append(entity)
        return Document(text=whole, entities=entities, blocks=text.blocks, place=text.place)
