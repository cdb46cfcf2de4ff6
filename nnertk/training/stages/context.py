"""What every stage is given."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import torch

from nnertk.config.settings import Settings
from nnertk.data import Record
from nnertk.data.supervision import Labelled
from nnertk.data.tokenizer import Tokenizer
from nnertk.training.fit import Materials
from nnertk.training.log import Listener
from nnertk.training.plan import Plan, Stage
from nnertk.training.prepare import check_inputs
from nnertk.training.request import Request
from nnertk.training.work import Work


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

    @cached_property
    def sentences(self) -> list[Record]:
        return [sentence for sentence, _ in self.gold]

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
        return Materials(self.tokenizer, self.gold, self.dev, taught, self.request.init, language_model)

    def check_inputs(self) -> None:
        """Refuse now what would stop the last stage."""
        if not self.request.init and self.plan.settings.encoder != "features":
            check_inputs(self.sentences, self.plan.settings)
