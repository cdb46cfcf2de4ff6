"""Hand-crafted features as text, for people and for other learners."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from nnertk.config.feature_groups import SPAN_GROUPS
from nnertk.config.settings import Settings
from nnertk.data import Mention, Record
from nnertk.data.partial import coverage_of
from nnertk.errors import InputError, plural
from nnertk.evaluation.nesting import outermost
from nnertk.features.groups import choose_groups
from nnertk.features.paths import read_paths
from nnertk.features.templates import Anchor, Column, Templates
from nnertk.io.jsonl import encode_record
from nnertk.io.writing import open_output

_DEFAULT_WIDTHS = 6
_CRFSUITE_ESCAPES = str.maketrans({"\\": r"\\", ":": r"\:", "\t": r"\t", "\n": r"\n", "\r": r"\r"})


def _feature_strings(columns: Iterable[Column], size: int) -> list[list[str]]:
    """The features that fire at each of `size` positions, as `name=value`."""
    features: list[list[str]] = [[] for _ in range(size)]
    for name, values in columns:
        for found, value in zip(features, values, strict=False):
            if value is not None:
                found.append(f"{name}={value}" if value else name)
    return features


def _continuous(sentence: Record) -> set[Mention]:
    """Its mentions with no gap. No span or run of tags can stand for the others."""
    return {mention for mention in sentence.mentions if not mention.gaps}


def word_features(templates: Templates, sentence: Record) -> list[list[str]]:
    return _feature_strings(templates.of_words(sentence.words, sentence.pos), len(sentence.words))


def span_features(templates: Templates, sentence: Record, widths: int) -> list[dict[str, Any]]:
    """Every span of at most `widths` words, with the types that it has in the gold."""
    words = sentence.words
    shared = {anchor: _feature_strings(columns, len(words)) for anchor, columns in templates.by_anchor(words).items()}
    by_width = [_feature_strings(columns, len(words)) for columns in templates.of_spans(words, widths)]
    gold = _continuous(sentence)
    spans = []
    for start in range(len(words)):
        for end in range(start + 1, min(start + widths, len(words)) + 1):
            features = []
            if end - start <= len(by_width):
                features += by_width[end - start - 1][start]
            features += shared[Anchor.FIRST][start]
            features += shared[Anchor.LAST][end - 1]
            for position in range(start, end - 1):
                features += shared[Anchor.BIGRAM][position]
            for position in range(start, end - 2):
                features += shared[Anchor.TRIGRAM][position]
            types = sorted(mention.type for mention in gold if mention.start == start and mention.end == end)
            spans.append({"start": start, "end": end, "types": types, "features": features})
    return spans


def bilou_tags(sentence: Record) -> list[str]:
    """The tags of the outermost mentions."""
    tags = ["O"] * len(sentence.words)
    for start, end, type_, _ in outermost(_continuous(sentence)):
        letters = "U" if end - start == 1 else f"B{'I' * (end - start - 2)}L"
        tags[start:end] = [f"{letter}-{type_}" for letter in letters]
    return tags


def to_crfsuite(templates: Templates, sentence: Record) -> str:
    """A line for each word, with its tag and its features, then a blank line."""
    lines = []
    for tag, features in zip(bilou_tags(sentence), word_features(templates, sentence), strict=True):
        cells = [cell.translate(_CRFSUITE_ESCAPES) for cell in (tag, *features)]
        lines.append("\t".join(cells) + "\n")
    return "".join(lines) + "\n"


def _widths(sentences: Sequence[Record], settings: Settings) -> int:
    if settings.spans.max_length == "none":
        return max((len(sentence.words) for sentence in sentences), default=1)
    return settings.spans.cap or _DEFAULT_WIDTHS


def write_features(
    sentences: Sequence[Record], settings: Settings, path: Path, crfsuite: bool, report: Callable[[str], None]
) -> None:
    """Write JSONL with each token's and span's features, or CRFsuite's format, which has no spans."""
    if crfsuite:
        _refuse_partial(sentences)
    if settings.features.clusters == "train":  # Clusters learned from each file apart would not agree with each other.
        settings = settings.changed(clusters="none")
    groups = choose_groups(settings.features, sentences, spans=not crfsuite)
    clusters = read_paths(settings.files["clusters"]) if "clusters" in groups else {}
    templates = Templates(replace(settings.features, groups=groups), clusters)
    widths = _widths(sentences, settings)
    has_spans = not templates.groups.isdisjoint(SPAN_GROUPS)
    with open_output(path) as stream:
        for record in sentences:
            if crfsuite:
                stream.write(to_crfsuite(templates, record).encode())
                continue
            record.extra["token_features"] = word_features(templates, record)
            record.extra["span_features"] = span_features(templates, record, widths) if has_spans else []
            stream.write(encode_record(record))
    report(f"Wrote the groups {groups.replace(',', ', ')} for {plural(len(sentences), 'sentence')}.")
    with_gaps = sum(entity.has_gaps for record in sentences for entity in record.entities or ())
    if with_gaps and (crfsuite or has_spans):
        report(f"The {'tags' if crfsuite else 'spans'} leave out {plural(with_gaps, 'mention')} with gaps.")
    if crfsuite:
        lost = sum(len(_continuous(record)) - len(outermost(_continuous(record))) for record in sentences)
        if lost:
            report(f"CRFsuite's tags are flat, and leave out {plural(lost, 'mention')} that a longer one overlaps.")
    elif has_spans:
        lost = sum(mention.length > widths for record in sentences for mention in _continuous(record))
        if lost:
            report(f"The spans leave out {plural(lost, 'mention')} of over {widths} words. Raise max_length for them.")


def _refuse_partial(sentences: Sequence[Record]) -> None:
    for record in sentences:
        if coverage_of(record).is_partial:
            cause = "the record is only partly labelled, and CRFsuite's tags would say that the rest is no mention"
            raise InputError(record.place, cause, "Write JSONL, or give records that are labelled in full.")
