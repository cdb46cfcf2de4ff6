"""Hand-crafted features as text, for people and for other learners."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from nnertk.config.feature_groups import SPAN_GROUPS
from nnertk.config.settings import Settings
from nnertk.data import Record
from nnertk.data.partial import coverage_of
from nnertk.errors import InputError, plural
from nnertk.evaluation.nesting import outermost
from nnertk.features.groups import choose_groups
from nnertk.features.paths import read_paths
from nnertk.features.templates import Anchor, Column, Templates
from nnertk.io.jsonl import encode_record
from nnertk.io.writing import open_output

_WIDTHS = 6
_CRFSUITE = str.maketrans({"\\": r"\\", ":": r"\:", "\t": r"\t", "\n": r"\n", "\r": r"\r"})


def _named(columns: Iterable[Column], size: int) -> list[list[str]]:
    features: list[list[str]] = [[] for _ in range(size)]
    for name, values in columns:
        for found, value in zip(features, values, strict=False):
            if value is not None:
                found.append(f"{name}={value}" if value else name)
    return features


def word_features(templates: Templates, sentence: Record) -> list[list[str]]:
    return _named(templates.of_words(sentence.words, sentence.pos), len(sentence.words))


def span_features(templates: Templates, sentence: Record, widths: int) -> list[dict[str, Any]]:
    """Every span of at most `widths` words, with the types that it has in the gold."""
    words, spans = sentence.words, []
    shared = [*templates.shared_by_spans(words)]
    first, last, bigrams, trigrams = (_named((c for a, c in shared if a is anchor), len(words)) for anchor in Anchor)
    own = [_named(columns, len(words)) for columns in templates.of_spans(words, widths)]
    gold = set(sentence.mentions)
    for start in range(len(words)):
        for end in range(start + 1, min(start + widths, len(words)) + 1):
            parts = [*(by_start[start] for by_start in own[end - start - 1 : end - start]), first[start], last[end - 1]]
            parts += bigrams[start : end - 1] + trigrams[start : max(start, end - 2)]
            types = sorted(type_ for *span, type_ in gold if span == [start, end])
            spans.append({"start": start, "end": end, "types": types, "features": [f for part in parts for f in part]})
    return spans


def bilou_tags(sentence: Record) -> list[str]:
    """The tags of the outermost mentions."""
    tags = ["O"] * len(sentence.words)
    for start, end, type_ in outermost(sentence.mentions):
        letters = "U" if end - start == 1 else f"B{'I' * (end - start - 2)}L"
        tags[start:end] = [f"{letter}-{type_}" for letter in letters]
    return tags


def to_crfsuite(templates: Templates, sentence: Record) -> str:
    """A line for each word, with its tag and its features, then a blank line."""
    rows = zip(bilou_tags(sentence), word_features(templates, sentence), strict=True)
    return "".join("\t".join(cell.translate(_CRFSUITE) for cell in (tag, *found)) + "\n" for tag, found in rows) + "\n"


def _widths(sentences: Sequence[Record], settings: Settings) -> int:
    if settings.spans.max_length == "none":
        return max((len(sentence.words) for sentence in sentences), default=1)
    return settings.spans.cap or _WIDTHS


def write_features(
    sentences: Sequence[Record], settings: Settings, path: Path, crfsuite: bool, report: Callable[[str], None]
) -> None:
    """Write JSONL with each token's and span's features, or CRFsuite's format, which has no spans."""
    if crfsuite and (partial := next((s for s in sentences if coverage_of(s).is_partial), None)):
        cause = "the record is only partly labelled, and CRFsuite's tags would say that the rest is no mention"
        raise InputError(partial.place, cause, "Write JSONL, or give records that are labelled in full.")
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
    if crfsuite and (lost := sum(len(set(s.mentions)) - len(outermost(s.mentions)) for s in sentences)):
        report(f"CRFsuite's tags are flat, and leave out {plural(lost, 'mention')} that a longer one overlaps.")
    if not crfsuite and has_spans and (lost := sum(m.end - m.start > widths for s in sentences for m in s.mentions)):
        report(f"The spans leave out {plural(lost, 'mention')} of over {widths} words. Raise max_length for them.")
