"""Which elements of inline XML are mentions, which are structure, and which are formatting."""

from dataclasses import dataclass

from lxml import etree

from nnertk.converters.markup.xml import Element


def _names(names: str) -> frozenset[str]:
    return frozenset(names.split())


SENTENCES = _names("s sent sentence")
PARAGRAPHS = _names("p par para paragraph")
STRUCTURE = SENTENCES | PARAGRAPHS | _names("div li post quote blockquote turn")
"""Never mentions. Each is a block of its own."""
DOCUMENTS = _names("doc document article")
IDS = _names("docno docid doc_id id")
HEADINGS = DOCUMENTS | IDS | _names("title headline hl head header dateline author speaker text body abstract")
"""Structure, unless they stand inside a sentence, as in `said <TITLE>President</TITLE>`."""
WORD_BREAKS = _names("br lb w tok token word")
"""Each starts a new word, even with no space before it."""
_HIGHLIGHTS = _names("span mark em named-content")
"""Mentions if they have a type, and otherwise formatting."""
_STYLES = _names("a b i u strong italic bold underline emph sc small big tt monospace sub sup hi font foreign ext-link")
FORMATTING = WORD_BREAKS | _HIGHLIGHTS | _STYLES | _names("img pb q c pc ref xref")
_TYPE_ATTRIBUTES = ["type", "label", "categ", "data-entity", "data-label", "content-type"]
_TEI_ROOTS = _names("tei teicorpus tei.2")
_TEI_MENTIONS = _names(
    "name rs persname forename surname rolename addname genname orgname placename geogname settlement region country "
    "district bloc objectname eventname date time num measure"
)
"""TEI's hundreds of other elements describe the page and its editing."""
_TEI_ASIDES = _names("del note fw")
TEI_READINGS = _names("choice abbr expan sic corr orig reg subst add supplied unclear")
GENERIC_MENTIONS = _names("enamex timex numex ne entity ent mention")
"""Mentions wherever they stand, with the type in an attribute."""
TYPED_MENTIONS = _names("per person persname loc location placename org orgname organization organisation gpe misc")
"""Mentions wherever they stand. Their names are the types, and an attribute is a subtype."""
_OFFSETS = _names("start begin offset charoffset start_char char_start start_offset startoffset startnode span spans")
"""The attributes of standoff annotation, whose elements lie outside the text that they speak of."""


def local_name(element: Element) -> str:
    """The element's name without its namespace, in the letter case of the file."""
    return str(element.tag).rpartition("}")[2]


def lower_name(element: Element) -> str:
    """The element's name without its namespace, in lower case."""
    return local_name(element).lower()


def attributes_of(element: Element) -> dict[str, str]:
    """The element's attributes, by their names without a namespace and in lower case."""
    return {str(key).rpartition("}")[2].lower(): str(value).strip() for key, value in element.items()}


def _text_before(element: Element) -> str:
    previous = element.getprevious()
    if previous is not None:
        return previous.tail or ""
    parent = element.getparent()
    if parent is not None:
        return parent.text or ""
    return ""


def _has_text_beside(element: Element) -> bool:
    return bool(_text_before(element).strip() or (element.tail or "").strip())


def has_text(element: Element) -> bool:
    return any(text.strip() for text in element.itertext())


def is_inside_word(element: Element) -> bool:
    """Whether it is TEI's mark for a line or page that ends within a word."""
    return element.get("break") == "no"


def _in_sentence(element: Element) -> bool:
    parent = element.getparent()
    return parent is not None and lower_name(parent) in SENTENCES | PARAGRAPHS


def is_in_running_text(element: Element) -> bool:
    """Whether a mention stands among words, and is not a field of some record."""
    if _has_text_beside(element) or any(lower_name(child) == "w" for child in element):
        return True
    is_usual = lower_name(element) in GENERIC_MENTIONS | TYPED_MENTIONS | _HIGHLIGHTS
    return _in_sentence(element) and is_usual and _OFFSETS.isdisjoint(attributes_of(element))


@dataclass(frozen=True)
class ElementRules:
    """Which elements of a file are mentions, and of what type.

    Args:
        attributes: The attributes that `--field type=` names.
        elements: The elements that `--field entities=` names.
        inline: The names of the elements that have text beside them somewhere in the file.
        containers: The elements that have structure inside them.
        is_tei: Whether the file is TEI.
    """

    attributes: list[str]
    elements: list[str]
    inline: set[str]
    containers: set[Element]
    is_tei: bool

    @classmethod
    def of(cls, root: Element, attributes: list[str], elements: list[str]) -> "ElementRules":
        inline = set()
        containers = {root}
        for element in root.iter(etree.Element):
            if lower_name(element) in STRUCTURE:
                for outer in element.iterancestors():
                    if outer in containers:
                        break
                    containers.add(outer)
            elif _has_text_beside(element):
                inline.add(lower_name(element))
        is_tei = any(lower_name(element) in _TEI_ROOTS for element in (root, *root))
        return cls(attributes, elements, inline, containers, is_tei)

    def is_mention(self, element: Element, in_sentence: bool) -> bool:
        name = lower_name(element)
        if self.elements:
            return name in self.elements
        if (
            name in GENERIC_MENTIONS
            or name in TYPED_MENTIONS
            or (name in _HIGHLIGHTS and self._type_attribute(element))
        ):
            return True
        if self.is_tei and name not in _TEI_MENTIONS:
            return False
        if name in STRUCTURE or name in FORMATTING or element in self.containers:
            return False
        if name in HEADINGS:
            before = _text_before(element).rpartition("\n")[2]
            return bool(before.strip()) or (_in_sentence(element) and _has_text_beside(element))
        return in_sentence or name in self.inline or _in_sentence(element)

    def is_standoff(self, element: Element) -> bool:
        """Whether it gives a mention by its offsets, and does not enclose it in the text."""
        name = lower_name(element)
        if not any(key in _OFFSETS and value[:1].isdecimal() for key, value in attributes_of(element).items()):
            return False
        if name in STRUCTURE | WORD_BREAKS | HEADINGS or (self.elements and name not in self.elements):
            return False
        if not has_text(element):
            is_typed = name in GENERIC_MENTIONS | TYPED_MENTIONS or bool(self.elements or self._type_attribute(element))
            return is_typed or name not in self.inline
        parent = element.getparent()
        if parent is None or name in self.inline or len(element) or (parent.text or "").strip():
            return False
        if _in_sentence(element) and len(parent) == 1:  # The mention is a whole sentence.
            return False
        return any(self.is_mention(outer, in_sentence=False) for outer in (element, *element.iterancestors()))

    def is_left_out(self, element: Element) -> bool:
        """Whether it is TEI's header, or has no mention and is not part of the text as it should be read."""
        name = lower_name(element)
        parent = element.getparent()
        if not self.is_tei or parent is None:
            return False
        if name == "teiheader":
            return True
        if lower_name(parent) == "choice":  # Of its alternatives, the first with a mention is read, or else the first.
            chosen = next(filter(self._holds_mention, parent), parent[0])
            return element is not chosen
        return name in _TEI_ASIDES and not self._holds_mention(element)

    def _holds_mention(self, element: Element) -> bool:
        return any(self.is_mention(inner, in_sentence=True) for inner in element.iter(etree.Element))

    def type_of(self, element: Element) -> str:
        """Its attribute, else its name. It is empty for an element such as ENAMEX, whose name is no type."""
        name = lower_name(element)
        has_subtype = name in TYPED_MENTIONS or (self.is_tei and name in _TEI_MENTIONS - {"name", "rs"})
        if has_subtype and not self.attributes:
            return local_name(element)
        if type_ := self._type_attribute(element):
            return type_
        return "" if name in GENERIC_MENTIONS else local_name(element)

    def _type_attribute(self, element: Element) -> str:
        if self.attributes:
            keys = self.attributes
        elif lower_name(element) in GENERIC_MENTIONS:
            keys = [*_TYPE_ATTRIBUTES, "class", "category"]
        else:
            keys = _TYPE_ATTRIBUTES
        values = attributes_of(element)
        return next((values[key] for key in keys if values.get(key)), "")
