"""GENIA 3.02: the term XML and the merged term-and-POS XML. docs/genia.md describes the variants."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from math import ceil
from typing import NamedTuple

from nnertk.converters.formats import inline_xml
from nnertk.converters.formats.base import Format
from nnertk.converters.markup.xml import Element, parse_xml, place_of, root_name
from nnertk.converters.options import Coordination, Options, Variant
from nnertk.converters.standoff.gaps import with_gaps_as_chosen
from nnertk.data import Account, Entity, Fragments, Mention, Record, Span
from nnertk.data.fragments import mention_in_text
from nnertk.data.raw import to_sentence
from nnertk.data.records import raw_entity
from nnertk.data.tokens import token_spans
from nnertk.errors import InputError
from nnertk.evaluation.nesting import contains
from nnertk.io.source import Source

TYPES = ("DNA", "RNA", "protein", "cell_line", "cell_type")
NO_TAG = "_"


class VariantRules(NamedTuple):
    """How a variant of the corpus is read and split."""

    coordination: Coordination
    keep_duplicates: bool
    one_type_a_span: bool
    held_out: Callable[[int], dict[str, int]]
    """From the number of sentences to the sizes of the parts that follow train."""


def _default_held_out(sentences: int) -> dict[str, int]:
    """The last tenth for test, and a tenth of the rest for dev."""
    test = ceil(sentences / 10)
    return {"dev": (sentences - test) // 10, "test": test}


def _wang_lu_held_out(sentences: int) -> dict[str, int]:
    return {"dev": ceil(sentences / 10), "test": ceil(sentences / 10)}


def _yan_song_held_out(sentences: int) -> dict[str, int]:
    return {"test": sentences // 10}


VARIANTS = {
    Variant.DEFAULT: VariantRules(
        Coordination.WHOLE, keep_duplicates=False, one_type_a_span=False, held_out=_default_held_out
    ),
    Variant.WANG_LU: VariantRules(
        Coordination.WHOLE, keep_duplicates=True, one_type_a_span=False, held_out=_wang_lu_held_out
    ),
    Variant.YAN_SONG: VariantRules(
        Coordination.SKIP, keep_duplicates=False, one_type_a_span=True, held_out=_yan_song_held_out
    ),
}


def split(sentences: list[Record], options: Options) -> dict[str, list[Record]]:
    """The parts, cut in file order as in both papers. An abstract can straddle two."""
    held_out = VARIANTS[options.variant].held_out(len(sentences))
    sizes = {"train": max(0, len(sentences) - sum(held_out.values())), **held_out}
    parts = {}
    start = 0
    for name, size in sizes.items():
        parts[name] = sentences[start : start + size]
        start += size
    return parts


def fits(source: Source) -> bool:
    """Whether it is GENIA's XML. The merged archive's POS file has no terms, and fits only if it is named."""
    if not source.named and (not source.ends_with(".xml") or source.ends_with(".pos.xml")):
        return False
    return root_name(source) in ("set", "article") and not inline_xml.fits(source)


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    first_seen: dict[str, Source] = {}
    copies: Counter[str] = Counter()
    for source in sources:
        for number, article in enumerate(account.attempt(_articles, source), 1):
            name = (article.findtext("articleinfo/bibliomisc") or "").strip() or f"{source.relative}:{number}"
            if first_seen.setdefault(name, source) is not source:
                cause = f"the abstract {name} is also in {first_seen[name].name}"
                raise InputError(place_of(article, source), cause, "Name only one of the two files.")
            copies[name] += 1
            if copies[name] > 1:
                account.note("repeated abstracts kept under an id of their own")
                name = f"{name}#{copies[name]}"
            origin = 0  # Offsets count in the abstract's sentences, joined by single spaces.
            for element in article.iter("sentence"):
                markup = SentenceMarkup.of(element)
                raw = Record(doc_id=name, text=markup.text, place=place_of(element, source))
                raw.entities = _entities(markup, options, account, raw.place)
                raw = with_gaps_as_chosen(raw, options, account)
                if markup.words:
                    tokens, pos = _tagged_tokens(markup, options, account)
                    yield to_sentence(raw, account, tokens, pos, origin)
                else:
                    yield to_sentence(raw, account, None, None, origin)
                origin += len(markup.text) + 1


def _articles(source: Source) -> list[Element]:
    root = parse_xml(source)
    articles = list(root.iter("article"))
    if not articles or root.find(".//sentence") is None:
        cause = "this is not GENIA: it has no <article> with a <sentence>"
        raise InputError(source.name, cause, "Give GENIAcorpus3.02.xml, the merged file, or their archive.")
    if root.find(".//cons") is None and root.find(".//w") is not None:
        cause = "this file has POS tags but no terms"
        raise InputError(source.name, cause, "Give GENIAcorpus3.02.xml or GENIAcorpus3.02.merged.xml.")
    for element in root.iter("cons", "sentence"):
        container = "sentence" if element.tag == "cons" else "article"
        if next(element.iterancestors(container), None) is None:
            cause = f"a <{element.tag}> stands outside any sentence or article, and would be lost"
            raise InputError(place_of(element, source), cause, "Move it inside one.")
    return articles


@dataclass
class SentenceMarkup:
    """A sentence's text, with the spans that its elements cover in it. Inner terms come first."""

    text: str = ""
    terms: dict[Element, Span] = field(default_factory=dict)
    words: list[tuple[Span, str]] = field(default_factory=list)
    """Each <w> of the merged file, with its POS tag."""

    @classmethod
    def of(cls, sentence: Element) -> "SentenceMarkup":
        markup = cls()
        markup._walk(sentence)
        return markup

    def _walk(self, element: Element) -> None:
        start = len(self.text)
        self.text += element.text or ""
        for child in element:
            self._walk(child)
            self.text += child.tail or ""
        if element.tag == "cons":
            self.terms[element] = start, len(self.text)
        elif element.tag == "w":
            self.words.append(((start, len(self.text)), element.get("c") or NO_TAG))


def _entities(markup: SentenceMarkup, options: Options, account: Account, place: str) -> list[Entity]:
    rules = VARIANTS[options.variant]
    policy = options.coordination or rules.coordination
    entities: list[Entity] = []
    for term, span in markup.terms.items():
        sem = term.get("sem", "").strip()
        if not sem:
            account.note("terms without a class (fragments of coordinations), which are not mentions")
            continue
        classes = re.findall(r"G#([^\s()]+)", sem) or [sem]
        coordinated = sem.startswith("(")
        candidates = [Mention(*span, min(classes, key=_rank))]
        stretches = coordinated and policy is Coordination.CONJUNCTS
        if stretches:
            candidates = [conjunct._replace(gaps=()) for conjunct in _conjuncts(term, classes, markup)] or candidates
        elif coordinated and policy is Coordination.GAPS:
            conjuncts = _conjuncts(term, classes, markup)
            account.note("coordinations whose conjuncts cannot be told apart, read whole", not conjuncts)
            candidates = conjuncts or candidates
        for candidate in candidates:
            account.read += 1
            type_ = candidate.type if options.fine_grained else _coarse(candidate.type)
            entity = raw_entity(markup.text, candidate._replace(type=type_ or candidate.type))
            if type_ is None:
                account.drop(entity, "class outside the five types", place)
            elif coordinated and policy is Coordination.SKIP:
                account.drop(entity, "coordination skipped", place)
            elif stretches and candidate[:2] != span and _inside_another(candidate, candidates):
                account.drop(entity, "conjunct that overlaps a longer one", place)
            else:
                entities.append(entity)
    return _one_type_a_span(entities, account, place) if rules.one_type_a_span else entities


def _one_type_a_span(entities: list[Entity], account: Account, place: str) -> list[Entity]:
    """One entity a span. Protein wins, as in the local paper's test set, and otherwise the inner term."""
    chosen: dict[Fragments, str] = {}
    proteins_first = sorted(entities, key=lambda entity: _coarse(entity.type) != "protein")
    for entity in proteins_first:
        if chosen.setdefault(entity.char_mention.fragments, entity.type) != entity.type:
            account.drop(entity, "second type on one span", place)
    return [entity for entity in entities if entity.type == chosen[entity.char_mention.fragments]]


def _coarse(class_: str) -> str | None:
    """The one of the five types that a class belongs to, as `DNA_molecule` does to `DNA`."""
    return next((type_ for type_ in TYPES if class_ == type_ or class_.startswith(f"{type_}_")), None)


def _rank(class_: str) -> int:
    """The class's place among the five types. A coordination of mixed classes takes the first."""
    type_ = _coarse(class_)
    return TYPES.index(type_) if type_ else len(TYPES)


def _conjuncts(term: Element, classes: list[str], markup: SentenceMarkup) -> list[Mention]:
    """Each conjunct with the fragments that it shares, typed by its class. Empty when they cannot be told apart."""
    children = list(term.iterchildren("cons"))
    shared: list[Span] = []
    if len(children) > len(classes):
        # A star in `lex` stands where the rest of a term is missing, as in "human*", "*T cells".
        if children[0].get("lex", "").endswith("*") and children[1].get("lex", "").startswith("*"):
            shared.append(markup.terms[children.pop(0)])
        if len(children) > len(classes):
            shared.append(markup.terms[children.pop()])
    if len(children) != len(classes):
        return []
    return [
        mention_in_text(markup.text, [markup.terms[child], *shared], class_)
        for child, class_ in zip(children, classes, strict=True)
    ]


def _inside_another(conjunct: Mention, conjuncts: list[Mention]) -> bool:
    return any(contains(other, conjunct) for other in conjuncts)


def _tagged_tokens(markup: SentenceMarkup, options: Options, account: Account) -> tuple[list[Span], list[str]]:
    """The merged file's words and tags. Text outside any word is tokenised, and has no tag."""
    text = markup.text
    end_of_text = ((len(text), len(text)), NO_TAG)
    words = [*markup.words, end_of_text]
    for index in reversed(range(len(markup.words))):
        span, tag = words[index]
        if tag == "*":  # A piece of a word that a term cuts: the last piece has the word's tag.
            _, next_tag = words[index + 1]
            words[index] = (span, next_tag)

    tokens: list[Span] = []
    tags: list[str] = []
    position = 0
    for (start, end), tag in words:
        untagged = token_spans(text, position, start)
        account.note(f"tokens outside any <w>, tagged {NO_TAG}", len(untagged))
        pieces = token_spans(text, start, end) if options.retokenize else _split_at_spaces(text, start, end)
        tokens += untagged + pieces
        tags += [NO_TAG] * len(untagged) + [tag] * len(pieces)
        position = end
    return tokens, tags


def _split_at_spaces(text: str, start: int, end: int) -> list[Span]:
    return [match.span() for match in re.compile(r"\S+").finditer(text, start, end)]


FORMAT = Format(name="genia", fits=fits, read=read, options=("variant", "coordination", "fine_grained"))
