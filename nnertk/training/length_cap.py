"""Choosing `max_length=auto`: the longest span that a model scores."""

from collections.abc import Iterable, Sequence
from math import ceil

from nnertk.config.settings import Settings
from nnertk.data import Record
from nnertk.data.partial import coverage_of
from nnertk.errors import plural
from nnertk.storage.description import Description
from nnertk.training.log import Listener

_COVERAGE = 0.995
_OPEN_CAP = 12
"""The least cap if some type is labelled in part alone, so that the labels say nothing of how long its mentions get."""


def with_length_cap(
    settings: Settings,
    train: Sequence[Record],
    dev: Sequence[Record],
    taught: Sequence[Record],
    base: Description | None = None,
) -> Settings:
    """A cap that covers nearly all the mentions of each set of sentences, and is never under an earlier model's."""
    if settings.spans.max_length != "auto" or not settings.uses("max_length"):
        return settings
    if base and base.settings.spans.cap is None:
        return settings.changed(max_length="none")
    caps = [_covering(_lengths(sentences)) for sentences in (train, dev, taught)]
    caps.append(_covering(span.mention.end - span.mention.start for r in train for span in coverage_of(r).unknown))
    if base and base.settings.spans.cap:
        caps.append(base.settings.spans.cap)
    if _open_types(train).difference(base.types if base else ()):
        caps.append(_OPEN_CAP)
    return settings.changed(max_length=max(caps))


def report_hidden_mentions(settings: Settings, dev: Sequence[Record], listener: Listener) -> None:
    cap = settings.spans.cap if settings.uses("max_length") else None
    if cap and (longer := sum(length > cap for length in _lengths(dev))):
        listener.note(f"Dev has {plural(longer, 'mention')} of over {cap} tokens, which will count as missed.")


def _lengths(sentences: Iterable[Record]) -> Iterable[int]:
    """Of the mentions. A teacher's count if they are likelier than not."""
    for sentence in sentences:
        likely = {entity.mention for entity in sentence.entities or () if entity.score is None or entity.score >= 0.5}
        yield from (mention.end - mention.start for mention in likely)


def _covering(lengths: Iterable[int]) -> int:
    ordered = sorted(lengths)
    return ordered[ceil(_COVERAGE * len(ordered)) - 1] if ordered else 1


def _open_types(train: Sequence[Record]) -> set[str]:
    """Those that have no mention in a record that is complete for them."""
    labelled: set[str] = set()
    labelled_in_full: set[str] = set()
    for sentence in train:
        coverage = coverage_of(sentence)
        labelled.update(mention.type for mention in sentence.mentions)
        labelled_in_full.update(mention.type for mention in sentence.mentions if coverage.covers(mention.type))
    return labelled - labelled_in_full
