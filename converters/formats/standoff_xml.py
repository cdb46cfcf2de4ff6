"""XML that holds a text, and elements that point into it by offsets: i2b2's, DDI's, MAE's, GATE's and the like."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby

from lxml import etree

from nnertk.converters.formats import inline_xml
from nnertk.converters.formats.base import Format
from nnertk.converters.markup.counting import MarkedText, has_inclusive_ends, in_characters
from nnertk.converters.markup.elements import local_name
from nnertk.converters.markup.passages import Passage, Passages
from nnertk.converters.markup.pointers import (
    OWN_NAME,
    Names,
    Pointer,
    as_pointer,
    attribute_values,
    entity_of,
    find_pointers,
    is_mention,
    name_of,
    spans_of,
)
from nnertk.converters.markup.sgml import parse_sgml, parse_sgml_head
from nnertk.converters.markup.xml import Element, place_of, root_name
from nnertk.converters.options import Options
from nnertk.converters.roles import names_by_role
from nnertk.converters.standoff.blocks import Block, Document
from nnertk.converters.standoff.mentions import Standoff, locate_all
from nnertk.data import Account, Entity, Record
from nnertk.data.records import at_characters
from nnertk.errors import InputError, normalize_name
from nnertk.io.fields import Fields
from nnertk.io.source import HEAD_BYTES, Source

_ROLES = Names._fields
_OTHER_FORMATS = re.compile(r"<(cons|articleinfo|infon|charseq|entity_mention|ORIGINAL_TEXT|html|xmi:XMI)[\s>]")
_USUAL_START = re.compile(r"<TEXT>.*<TAGS[\s/>]|<sentence\s[^<>]*\btext=|<TextWithNodes[\s>]", re.DOTALL)
_LONG_TEXT = re.compile(r"<text>\s*<!\[CDATA\[(?:(?!\]\]>).)*+\Z", re.DOTALL | re.IGNORECASE)
_NAME_THEM = "Name the elements and their attributes with --field entities=NAME, start=NAME and end=NAME."


def fits(source: Source) -> bool:
    """Whether the first bytes have a text and a mention that points into it, or start as i2b2's or DDI's files do."""
    if not (source.named or source.ends_with(".xml")) or root_name(source) is None:
        return False
    head = source.head
    if _OTHER_FORMATS.search(head) or (root_name(source) == "collection" and "<offset>" in head):
        return False
    if inline_xml.fits(source):
        return False
    if _USUAL_START.search(head):
        return True
    with suppress(InputError):
        fills_head = len(source.first_bytes) == HEAD_BYTES and _LONG_TEXT.search(head)
        root = parse_sgml(source) if fills_head else parse_sgml_head(source)
        if root is not None:
            mentions = _mentions_in(root, Names())
            if mentions:
                spans_of(mentions[0], source.name)  # Dates and times are called start and end too.
                return bool(Passages(root, mentions, Names()).all)
    return False


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    names = _names(options.field)
    # A file with no mention is a negative example only if another has some.
    is_annotated = any(_has_mentions(source, names) for source in sources)
    for source in sources:
        yield from account.attempt(_file, source, names, is_annotated, options, account)


def _names(fields: Fields) -> Names:
    given = names_by_role(fields, _ROLES, "standoff-xml")
    return Names(*([name if name == OWN_NAME else normalize_name(name) for name in given[role]] for role in _ROLES))


def _mentions_in(root: Element, names: Names) -> list[Pointer]:
    return [pointer for pointer in find_pointers(root, names) if is_mention(pointer, names)]


def _has_mentions(source: Source, names: Names) -> bool:
    with suppress(InputError):  # The second reading reports it.
        return bool(_mentions_in(parse_sgml(source), names))
    return False


def _file(source: Source, names: Names, is_annotated: bool, options: Options, account: Account) -> Iterator[Record]:
    root = parse_sgml(source)
    pointers = list(find_pointers(root, names))
    mentions = [pointer for pointer in pointers if is_mention(pointer, names)]
    passages = Passages(root, mentions, names)
    if not passages.all:
        remedy = "Name the element or the attribute that has it with --field text=NAME."
        raise InputError(place_of(root, source), "the file shows no text for offsets to count in", remedy)
    if not is_annotated:
        _refuse_unread_mentions(root, names, source)
    _account_for_others(root, pointers, mentions, passages, names, source, account)

    marked = {passage: MarkedText(passage.text, [], _origin(passage)) for passage in passages.all}
    for pointer in mentions:
        for passage, mention in _located(pointer, passages, names, source, account):
            marked[passage].mentions.append(mention)
    has_lengths = all(pointer.has_length for pointer in mentions)
    inclusive = not has_lengths and has_inclusive_ends(list(marked.values()), options, source.name, account)
    account.note("files whose ends are inclusive", inclusive)

    stem = str(source.relative.with_suffix(""))
    groups = [(element, list(group)) for element, group in groupby(passages.all, passages.document_of)]
    for number, (element, group) in enumerate(groups, 1):
        texts = [in_characters(marked[passage], inclusive, options, account) for passage in group]
        document = _document(group, texts, options, account)
        document.doc_id = passages.id_of(element) or (f"{stem}:{number}" if len(groups) > 1 else stem)
        document.place = place_of(element, source)
        if not is_annotated:
            document.entities = None
        yield document


def _refuse_unread_mentions(root: Element, names: Names, source: Source) -> None:
    """No file has a mention. That is a fault if the user named some, or an element looks like one."""
    if names.entities or names.start or names.end:
        raise InputError(source.name, "no element has the name and the offsets that --field gives", _NAME_THEM)
    for element in root.iter(etree.Element):
        values = attribute_values(element)
        is_typed = "type" in values or "label" in values
        if name_of(element) in ("entity", "mention", "annotation") or (is_typed and "start" in values):
            cause = f"<{local_name(element)}> looks like a mention, but shows no start and end"
            raise InputError(place_of(element, source), cause, _NAME_THEM)


def _account_for_others(
    root: Element,
    pointers: list[Pointer],
    mentions: list[Pointer],
    passages: Passages,
    names: Names,
    source: Source,
    account: Account,
) -> None:
    """Count what is not read: other elements with offsets, and those with none that stand beside mentions."""
    known = {mention.element for mention in mentions} | {passage.element for passage in passages.all}
    mention_names = {name_of(mention.element) for mention in mentions}
    with_offsets = {pointer.element for pointer in pointers}
    lists = {mention.element.getparent() for mention in mentions}
    for element in root.iterdescendants(etree.Element):
        if element in known or element in lists:
            continue
        if element in with_offsets:
            account.note(f"<{local_name(element)}> with offsets, not read as mentions; see --field entities=")
        elif name_of(element) in mention_names:
            entity = entity_of(element, attribute_values(element), names)
            account.read_and_drop([entity], "no offsets", place_of(element, source))
        elif element.getparent() in lists and element.attrib:
            account.note(f"<{local_name(element)}> with no offsets, which are not mentions")


def _origin(passage: Passage) -> int:
    """Where the passage says that it starts in its document, or 0."""
    pointer = as_pointer(passage.element, Names())
    value = pointer.values[pointer.start] if pointer else attribute_values(passage.element).get("offset", "")
    digits = re.match(r"\s*([0-9]{1,12})", value)
    return int(digits[1]) if digits else 0


def _located(
    pointer: Pointer, passages: Passages, names: Names, source: Source, account: Account
) -> Iterator[tuple[Passage, Standoff]]:
    """The mention and its text. One that is faulty, or that marks no words, is counted as dropped."""
    place = place_of(pointer.element, source)
    entity = entity_of(pointer.element, pointer.values, names)
    try:
        spans = spans_of(pointer, place)
    except InputError as error:
        _reject(entity, "faulty span or type", error, account)
        return
    passage = passages.of(pointer)
    if not spans:
        account.read_and_drop([entity], "no offsets", place)
    elif not entity.type:
        remedy = f"Name its attribute with --field type=NAME, or give --field type={OWN_NAME} for the element's name."
        cause = f"<{local_name(pointer.element)}> has no type"
        _reject(entity, "no type", InputError(place, cause, remedy), account)
    elif passage is None:
        cause = f"<{local_name(pointer.element)}> does not show which of the file's texts it points into"
        remedy = "Give it an attribute with that text's id, or name the right text with --field text=NAME."
        _reject(entity, "source document missing", InputError(place, cause, remedy), account)
    else:
        yield passage, Standoff(spans, entity, place)


def _reject(entity: Entity, reason: str, error: InputError, account: Account) -> None:
    account.read += 1
    account.reject(entity, reason, error)


def _document(passages: list[Passage], texts: list[MarkedText], options: Options, account: Account) -> Document:
    """One text of the passages, with a line end between them."""
    entities = []
    blocks = []
    start = 0
    for passage, marked in zip(passages, texts, strict=True):
        for entity in locate_all(marked.text, marked.mentions, options, account):
            entities.append(at_characters(entity, entity.char_mention.shifted(start)))
        blocks.append(Block(start, start + len(marked.text), passage.is_sentence))
        start += len(marked.text) + 1
    return Document(text="\n".join(marked.text for marked in texts), entities=entities, blocks=blocks)


FORMAT = Format(name="standoff-xml", fits=fits, read=read, options=("field", "ends", "offsets", "crlf"), roles=_ROLES)
