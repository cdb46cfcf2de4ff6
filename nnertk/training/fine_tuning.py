"""What `--init` keeps of the earlier model, and how: decided from the types that the new files use."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from nnertk.data import Record
from nnertk.data.partial import coverage_of, with_coverage
from nnertk.decoding.calibration import Calibration
from nnertk.errors import first_few
from nnertk.models import model_class
from nnertk.storage.description import Description, read_description

FEWEST_TO_RETRAIN = 300
"""With fewer sentences, a new type cannot be worked into the whole network without harm to the old ones."""


@dataclass
class FineTuning:
    folder: Path
    base: Description
    new_types: list[str]
    kept_types: list[str]
    """The earlier model's types of which the new files say nothing."""
    freezes_base: bool
    """Whether only what the earlier model lacked is trained: the new types' outputs and the new words' vectors."""
    words_of_new_types: set[str]

    @classmethod
    def of(cls, folder: Path, train: Sequence[Record]) -> "FineTuning":
        base = read_description(folder)
        used = used_types(train)
        new_types = sorted({mention.type for sentence in train for mention in sentence.mentions} - set(base.types))
        kept_types = [type_ for type_ in base.types if type_ not in used]
        only_adds = kept_types == base.types or len(train) < FEWEST_TO_RETRAIN
        can_freeze = model_class(base.settings.model).has_outputs_by_type
        words = {
            word.lower()
            for sentence in train
            for start, end, type_ in sentence.mentions
            if type_ in new_types
            for word in sentence.words[start:end]
        }
        return cls(folder, base, new_types, kept_types, bool(new_types) and only_adds and can_freeze, words)

    @property
    def types(self) -> list[str]:
        return self.base.types + self.new_types

    @property
    def needs_invented_text(self) -> bool:
        return bool(self.kept_types) and not self.freezes_base

    @property
    def left_out(self) -> list[str]:
        """A type that the earlier model did not mark stays so, unless the new files use it."""
        return [type_ for type_ in self.base.left_out if type_ in self.kept_types]

    def describe(self) -> str:
        if self.freezes_base:
            frozen = f"The earlier model is frozen, so it keeps {first_few(self.base.types, 10)} as they are"
            return f"{frozen}. Training adds {first_few(self.new_types, 10)}."
        if self.kept_types:
            kept = first_few(self.kept_types, 10)
            return f"The whole model is fine-tuned. The new files never use {kept}, so it replays its own labels."
        return "The whole model is fine-tuned."

    def for_training(self, sentences: Sequence[Record]) -> list[Record]:
        """One file's sentences, which say nothing of a type that the file never uses."""
        learns_from_partial = model_class(self.base.settings.model).learns_from_partial
        unused = set(self.types if learns_from_partial else self.base.types) - used_types(sentences)
        return _silent_on(sentences, unused, self.types)

    def for_dev(self, sentences: Sequence[Record]) -> list[Record]:
        """Likewise. A type that dev never uses would otherwise count against the model each time that it is right."""
        used = used_types(sentences)
        return _silent_on(sentences, set(self.types) - used, used.union(self.types))

    def can_be_judged_on(self, dev: Sequence[Record]) -> bool:
        """Whether dev can choose the epoch. With none of the new types, it would choose the least trained."""
        return not self.new_types or not used_types(dev).isdisjoint(self.new_types)

    def calibration(self, fitted: Calibration | None, threshold: float | None) -> Calibration | None:
        """Frozen types keep their scores and thresholds. The others have those that were `fitted` on dev, if any."""
        if self.freezes_base and self.base.calibration:
            return self.base.calibration.with_types(self.new_types, fitted, threshold)
        return fitted


def used_types(sentences: Sequence[Record]) -> set[str]:
    """The types that the sentences have a mention of, reject a span for, or call themselves complete for by name."""
    types: set[str] = set()
    for sentence in sentences:
        coverage = coverage_of(sentence)
        types.update(mention.type for mention in sentence.mentions)
        types.update(span.type for span in coverage.rejected)
        types.update(() if isinstance(coverage.complete, bool) else coverage.complete)
    return types


def _silent_on(sentences: Sequence[Record], unused: set[str], types: Collection[str]) -> list[Record]:
    if not unused:
        return list(sentences)
    complete = frozenset(types) - unused
    silent = []
    for sentence in sentences:
        coverage = coverage_of(sentence)
        is_plain = coverage.complete is True
        silent.append(with_coverage(sentence, coverage._replace(complete=complete)) if is_plain else sentence)
    return silent
