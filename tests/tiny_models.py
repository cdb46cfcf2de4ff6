"""Models small enough to train in a test."""

from dataclasses import replace

from nnertk.config.settings import Settings
from nnertk.data.supervision import Labelled
from nnertk.data.tokenizer import Tokenizer
from nnertk.decoding.rule import Decoding
from nnertk.inference.predictor import Predictor
from nnertk.inference.recognizer import Recognizer
from nnertk.inference.torch_backend import TorchBackend
from nnertk.storage.description import Description
from nnertk.storage.weights import save_model
from nnertk.training.counts import LabelCounts
from nnertk.training.engine.loop import Trainer, training_batch
from nnertk.training.engine.training_set import TrainingSet
from nnertk.training.log import Listener
from nnertk.training.prepare import prepare
from tests.helpers import HAND_CRAFTED, SENTENCES, TINY, records


class TinyPredictor(Predictor):
    @property
    def model(self):
        return self.backend.model

    def with_settings(self, **changes):
        """The same model under another decision rule."""
        return replace(self, decoding=Decoding.of(self.model.settings.changed(**changes)))

    def batch(self, examples):
        return training_batch(self.model, self.preprocessor, examples)

    def fit(self, examples, dev=()):
        return Trainer(self.model, self.preprocessor, TrainingSet(examples, self.model.settings), dev, Listener()).fit()

    def reloaded(self, folder):
        types = self.preprocessor.types
        version = self.preprocessor.tokenizer.version
        description = Description(types, version, own_tokens=True, data={}, settings=self.model.settings)
        save_model(self.model, self.preprocessor, description, [], folder)
        return Recognizer.load(folder, device="cpu").predictor


def untrained(values=SENTENCES, **changes):
    """A predictor, and the examples that it was made for."""
    sentences = records(values)
    changes = {"auto_threshold": 0.45} | changes if changes.get("model") == "local" else changes
    sparse = HAND_CRAFTED if changes.get("encoder") == "features" else {}
    settings = Settings.from_dict(
        {**TINY, "retokenize": False, "span_dim": 16, "generator_dim": 32, **sparse, **changes}
    )
    if settings.spans.max_length == "auto":
        settings = settings.changed(max_length=LabelCounts.of([Labelled.of(s) for s in sentences]).length_cap)
    model, preprocessor = prepare(sentences, [], settings, Listener())
    preprocessor = replace(preprocessor, tokenizer=Tokenizer(retokenizes=False))
    predictor = TinyPredictor(preprocessor, TorchBackend(model), Decoding.of(model.settings))
    return predictor, list(preprocessor.examples(sentences))


def trained(values=SENTENCES, **changes):
    predictor, examples = untrained(values, **{"epochs": 80, **changes})
    predictor.fit(examples)
    return predictor, examples
