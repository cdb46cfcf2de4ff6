"""The texts of standoff XML, and which of them each mention points into."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from lxml import etree

from nnertk.converters.markup.elements import DOCUMENTS, SENTENCES, has_text, lower_name
from nnertk.converters.markup.pointers import TOKENS, Names, Pointer, attribute_values, name_of
from nnertk.converters.markup.xml import Element

_TEXT_ELEMENTS = (
    *("text", "textwithnodes", "content", "rawtext", "originaltext", "fulltext", "documenttext", "body"),
    *("sentence", "sent", "s", "passage", "paragraph", "p", "section", "abstract"),
)
_TEXT_ATTRIBUTES = ("text", "content", "sentence")
_DOCUMENTS = DOCUMENTS | {"review", "record", "note"}
_IDS = ("id", "docid", "documentid", "rid")


class TextHolder(NamedTuple):
    """The kind of element that holds a file's texts."""

    element: str
    attribute: str | None = None
    """None if the text is the element's content."""


class Passage(NamedTuple):
    """One text that offsets count in."""

    element: Element
    text: str

    @property
    def is_sentence(self) -> bool:
        parent = self.element.getparent()
        return lower_name(self.element) in SENTENCES or (parent is not None and lower_name(parent) in SENTENCES)


class Passages:
    """A file's texts. Of the elements that could hold one, only the kind nearest to the mentions counts."""

    def __init__(self, root: Element, mentions: list[Pointer], names: Names) -> None:
        self._names = names
        self._in_mentions = {inner for mention in mentions for inner in mention.element.iter(etree.Element)}
        holder = self._holder_near(mentions[0].element) if mentions else self._holder_anywhere(root)
        self.all = list(self._passages(root, holder)) if holder else []
        self._below: defaultdict[Element, list[Passage]] = defaultdict(list)
        for passage in self.all:
            for outer in (passage.element, *passage.element.iterancestors()):
                self._below[outer].append(passage)

    def of(self, mention: Pointer) -> Passage | None:
        """The text nearest to it, or among several the one whose id it names. None if that is unclear."""
        nearest = next((self._below[outer] for outer in mention.element.iterancestors() if outer in self._below), [])
        if len(nearest) == 1:
            return nearest[0]
        references = {value.strip() for key, value in mention.values.items() if _may_refer(key, mention)}
        named = [passage for passage in nearest if self._passage_id(passage) in references]
        return named[0] if len(named) == 1 else None

    def document_of(self, passage: Passage) -> Element:
        """The element of its document. Outside any, it is the outermost that has no other text."""
        document = passage.element
        for outer in passage.element.iterancestors():
            if lower_name(outer) in _DOCUMENTS:
                return outer
            if len(self._below[outer]) == 1:
                document = outer
        return document

    def id_of(self, element: Element) -> str | None:
        """From an attribute, or a child."""
        values = attribute_values(element)
        for name in self._names.id or _IDS:
            children = (child.text for child in element.iterchildren(etree.Element) if name_of(child) == name)
            found = (values.get(name) or next(children, None) or "").strip()
            if found:
                return found
        return None

    def _passage_id(self, passage: Passage) -> str | None:
        parent = passage.element.getparent()
        return self.id_of(passage.element) or (None if parent is None else self.id_of(parent))

    def _holder_near(self, mention: Element) -> TextHolder | None:
        for outer in mention.iterancestors():
            holder = self._attribute_holder([outer]) or self._element_holder(outer)
            if holder:
                return holder
        return None

    def _holder_anywhere(self, root: Element) -> TextHolder | None:
        return self._element_holder(root) or self._attribute_holder(root.iter(etree.Element))

    def _attribute_holder(self, elements: Iterable[Element]) -> TextHolder | None:
        for element in elements:
            if element not in self._in_mentions and lower_name(element) not in TOKENS:
                values = attribute_values(element)
                for name in self._names.text or _TEXT_ATTRIBUTES:
                    if name in values and not values[name].isdecimal():
                        return TextHolder(name_of(element), name)
        return None

    def _element_holder(self, scope: Element) -> TextHolder | None:
        wanted = self._names.text or _TEXT_ELEMENTS
        present = set()
        for element in scope.iter(etree.Element):
            name = name_of(element)
            if name in wanted and name not in present and element not in self._in_mentions:
                has_sections = name == "text" and has_text(element)
                if has_sections or self._content(element).strip():
                    present.add(name)
        return next((TextHolder(name) for name in wanted if name in present), None)

    def _passages(self, root: Element, holder: TextHolder) -> Iterator[Passage]:
        for element in root.iter(etree.Element):
            if name_of(element) != holder.element or element in self._in_mentions:
                continue
            if holder.attribute:
                text = attribute_values(element).get(holder.attribute)
                if text is not None:
                    yield Passage(element, text)
            elif self._content(element).strip() or not has_text(element):
                yield Passage(element, self._content(element))
            else:  # It only wraps its sections.
                for child in element.iterchildren(etree.Element):
                    if child not in self._in_mentions and self._content(child).strip():
                        yield Passage(child, self._content(child))

    def _content(self, element: Element) -> str:
        """Its running text, with that of any formatting in it. Empty if it has only elements."""
        children = list(element.iterchildren(etree.Element))
        if not any((text or "").strip() for text in (element.text, *(child.tail for child in children))):
            return ""
        parts = [element.text or ""]
        for child in children:
            if self._in_mentions.isdisjoint(child.iter()):
                parts += map(str, child.itertext())
            parts.append(child.tail or "")
        return "".join(parts)


def _may_refer(key: str, mention: Pointer) -> bool:
    return key not in ("id", "text", "type", mention.start, mention.end)
