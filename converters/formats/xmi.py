"""UIMA CAS XMI, as INCEpTION, WebAnno, DKPro and cTAKES write it: a file, its zip, or a whole project."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise

from nnertk.converters.formats.base import Format
from nnertk.converters.markup.xml import root_name
from nnertk.converters.options import Options, Unit
from nnertk.converters.roles import names_by_role
from nnertk.converters.scores import score_in
from nnertk.converters.standoff.blocks import Block, Document
from nnertk.converters.standoff.mentions import Standoff, locate_all
from nnertk.converters.standoff.units import Misfits, countings, in_code_points
from nnertk.converters.uima.cas import Annotation, Sofa, is_xmi, read_sofas
from nnertk.converters.uima.layers import Choice, Layers, add_layers, choose_layers, layer_name, short_name, types_of
from nnertk.converters.uima.project import Version, chosen_versions, is_original, xmi_members
from nnertk.data import Account, Entity, Record, Span, squeeze, tokens_touched, visible
from nnertk.data.raw import split_tokens, to_sentence
from nnertk.errors import InputError
from nnertk.io.source import Source

_ROLES = ("type", "entities")
_UTF_16 = countings(Unit.UTF_16, 2)


def fits(source: Source) -> bool:
    if not source.ends_with(".zip"):
        return is_xmi(source)
    with suppress(InputError):
        return any(map(is_xmi, xmi_members(source)))
    return False


def read(sources: list[Source], options: Options, account: Account) -> Iterator[Record]:
    given = names_by_role(options.field, _ROLES, "xmi")
    files = [file for source in sources for file in account.attempt(_files_in, source, account)]
    versions = chosen_versions(files, options, account)
    # A file shows only the layers that its document uses, so the choice is made among those of all the files.
    layers: Layers = {}
    readable = []
    for version in versions:
        sofas = account.attempt(read_sofas, version.source)
        for sofa in sofas:
            add_layers(layers, sofa.annotations)
        if sofas:
            readable.append(version)
    choice = choose_layers(layers, given["type"], given["entities"], sources[0].name)
    for version in readable:
        yield from account.attempt(_file, version, choice, options, account)


def _files_in(source: Source, account: Account) -> list[Source]:
    if root_name(source) == "typeSystemDescription":
        return []
    files = list(xmi_members(source)) if source.ends_with(".zip") else [source]
    if not files:
        account.note_name("files of other kinds, left out", source.name)
    return files


def _file(version: Version, choice: Choice, options: Options, account: Account) -> Iterator[Record]:
    """A record for each text that has mentions, or else for the first. Other views may hold a path or a copy."""
    sofas = read_sofas(version.source)
    present = {layer_name(annotation) for sofa in sofas for annotation in sofa.annotations}
    for layer in sorted(filter(None, present - choice.keys())):
        account.note(f"files with the layer {layer}, which is not read; see --field type=")
    annotated = [sofa for sofa in sofas if any(layer_name(annotation) in choice for annotation in sofa.annotations)]
    chosen = annotated or sofas[:1]
    account.note("further views with no mentions, left out", len(sofas) - len(chosen))
    for sofa in chosen:
        doc_id = f"{version.document}:{sofa.name}" if len(chosen) > 1 else version.document
        raw = Record(doc_id=doc_id, text=sofa.text, place=version.source.name)
        if choice:
            raw.entities = _entities(sofa, choice, options, account)
        yield from _segmented(raw, sofa, account)


def _entities(sofa: Sofa, choice: Choice, options: Options, account: Account) -> list[Entity]:
    annotations = []
    mentions = []
    for annotation in sofa.annotations:
        layer = layer_name(annotation)
        if layer is None or layer not in choice:
            continue
        score = score_in({name: values[0] for name, values in annotation.features.items()})
        for type_ in types_of(annotation, choice[layer]):
            annotations.append(annotation)
            span = (annotation.begin, annotation.end)
            mentions.append(Standoff([span], Entity(type=type_, score=score), annotation.place))

    kept = []
    mentions = in_code_points(sofa.text, mentions, _UTF_16, Misfits, account)
    for annotation, mention in zip(annotations, mentions, strict=True):
        start, end = mention.spans[0]
        if not annotation.is_indexed:
            reason = "not among its view's members"
        elif 0 <= start <= end <= len(sofa.text) and not sofa.text[start:end].strip():
            reason = "no visible text"
        elif not mention.entity.type:
            reason = "no type"
        else:
            kept.append(mention)
            continue
        mention.entity.text = sofa.text[start:end]
        account.read_and_drop([mention.entity], reason, mention.place)
    return locate_all(sofa.text, kept, options, account)


def _segmented(raw: Record, sofa: Sofa, account: Account) -> Iterator[Record]:
    """The text in the file's own sentences and tokens, as far as it has them."""
    text = sofa.text
    indexed = [annotation for annotation in sofa.annotations if annotation.is_indexed]
    sentences = _spans(text, [annotation for annotation in indexed if short_name(annotation) == "Sentence"])
    tokens = _spans(text, [annotation for annotation in indexed if short_name(annotation) == "Token"])
    if not sentences:
        yield raw
    elif _covers(text, tokens):
        whole = to_sentence(raw, account, tokens, _pos_tags(text, tokens, indexed))
        yield from _sentences(whole, text, sentences, account)
    else:
        blocks = _blocks(sentences, len(text))
        yield Document(doc_id=raw.doc_id, text=text, entities=raw.entities, blocks=blocks, place=raw.place)


def _in_code_points(text: str, annotations: list[Annotation]) -> list[Span]:
    spans = [(annotation.begin, annotation.end) for annotation in annotations]
    (recounted,) = in_code_points(text, [Standoff(spans, Entity(type="span"), "")], _UTF_16, Misfits, Account())
    return recounted.spans


def _spans(text: str, annotations: list[Annotation]) -> list[Span]:
    """Their spans in order, but for those that are blank."""
    spans = {(start, end) for start, end in _in_code_points(text, annotations) if 0 <= start < end <= len(text)}
    return sorted((start, end) for start, end in spans if text[start:end].strip())


def _covers(text: str, tokens: list[Span]) -> bool:
    """Whether the tokens leave nothing out, and do not overlap."""
    edges = [(0, 0), *tokens, (len(text), len(text))]
    return all(end <= start and not visible(text[end:start]) for (_, end), (start, _) in pairwise(edges))


def _pos_tags(text: str, tokens: list[Span], annotations: list[Annotation]) -> list[str] | None:
    tagged = [annotation for annotation in annotations if "PosValue" in annotation.features]
    if not tagged:
        return None
    tags = dict(zip(_in_code_points(text, tagged), tagged, strict=True))
    return [tags[token].features["PosValue"][0] if token in tags else "_" for token in tokens]


def _sentences(whole: Record, text: str, sentences: list[Span], account: Account) -> Iterator[Record]:
    offsets = whole.offsets or []
    firsts = {tokens_touched(offsets, *span)[0] for span in sentences}
    for sentence in split_tokens(whole, sorted(firsts - {0, len(offsets)}), account):
        if sentence.offsets:
            sentence.text = squeeze(text[sentence.offsets[0][0] : sentence.offsets[-1][1]])
        yield sentence


def _blocks(sentences: list[Span], length: int) -> list[Block]:
    """The sentences, and the text between them, which nnertk cuts itself."""
    blocks = []
    position = 0
    for start, end in sentences:
        if start >= position:
            blocks += [Block(position, start), Block(start, end, is_sentence=True)]
            position = end
    return [*blocks, Block(position, length)]


FORMAT = Format(name="xmi", fits=fits, read=read, accepts=is_original, options=("field", "annotator"), roles=_ROLES)
