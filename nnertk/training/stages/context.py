"""What every stage is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch
from msgspec.structs import replace

from nnertk.config.settings import Settings
from nnertk.data import Record
from nnertk.data.supervision import Labelled
from nnertk.data.tokenizer import Tokenizer
from nnertk.training.fit import Materials
from nnertk.training.log import Listener
from nnertk.training.plan import Plan, Stage
from nnertk.training.prepare import check_inputs
from nnertk.training.request import Request
from nnertk.training.stages.passages import closest_sentences, sampled_sentences
from nnertk.training.teachers import Teacher
from nnertk.training.work import Work

_SAMPLE_WORDS = 200_000


@dataclass
class Context:
    request: Request
    plan: Plan
    tokenizer: Tokenizer
    gold: Sequence[Labelled]
    dev: Sequence[Labelled]
    work: Work
    device: torch.device
    listener: Listener
    teachers: Sequence[Teacher] = ()

    @cached_property
    def given_sentences(self) -> list[Record]:
        """Those of the gold, and then those that a teacher brings and that neither the gold nor an earlier one has."""
        sentences = [sentence for sentence, _ in self.gold]
        for teacher in self.teachers:
            known = {tuple(sentence.words) for sentence in sentences} if teacher.sentences else set()
            sentences += [sentence for sentence in teacher.sentences if tuple(sentence.words) not in known]
        return sentences

    @cached_property
    def sentences(self) -> list[Record]:
        """The text that the model is for. If only raw text is given, a sample of that stands in, once it is read."""
        return self.given_sentences or sampled_sentences(self.work.artefact(Stage.READ_RAW), _SAMPLE_WORDS)

    @property
    def vocabulary_sentences(self) -> list[Record]:
        """The language model and the model both take their characters from these. Only gold is sure to have tags."""
        if self.gold and self.plan.settings.has_pos:
            return self.sentences[: len(self.gold)]
        return self.sentences

    @cached_property
    def sentences_to_label(self) -> list[Record]:
        """The given sentences, from the gold ones, and then any of the raw text."""
        sentences = [replace(sentence, entities=None, extra={}) for sentence in self.given_sentences]
        words = self.plan.raw_words_to_label
        if not words:
            return sentences
        passages = self.work.artefact(Stage.READ_RAW)
        if not sentences:
            return sampled_sentences(passages, words)
        return sentences + closest_sentences(passages, sentences, words)

    @property
    def settings(self) -> Settings:
        """The plan's, naming the files of the vectors or clusters that its stages learn."""
        settings = self.plan.settings
        if Stage.WORD_VECTORS in self.plan.stages:
            settings = settings.changed(vectors=str(self.work.artefact(Stage.WORD_VECTORS)))
        if Stage.CLUSTERS in self.plan.stages:
            settings = settings.changed(clusters=str(self.work.artefact(Stage.CLUSTERS)))
        return settings

    def materials(self, taught: Sequence[Labelled] = ()) -> Materials:
        has_language_model = Stage.LANGUAGE_MODEL in self.plan.stages
        language_model = self.work.artefact(Stage.LANGUAGE_MODEL) if has_language_model else None
        further = self.vocabulary_sentences[len(self.gold) :]
        return Materials(self.tokenizer, self.gold, self.dev, taught, self.request.init, language_model, further)

    def check_inputs(self) -> None:
        """Refuse now what would stop the last stage."""
        if not self.request.init and self.plan.settings.encoder != "features":
            check_inputs([sentence for sentence, _ in self.gold] or self.given_sentences, self.plan.settings)
