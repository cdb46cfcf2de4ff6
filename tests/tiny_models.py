"""Models small enough to train in a test."""

from nnertk.config.settings import Settings
from nnertk.inference.predictor import Predictor
from nnertk.inference.recognizer import Recognizer
from nnertk.inference.torch_backend import TorchBackend
from nnertk.storage.description import Description
from nnertk.storage.weights import save_model
from nnertk.training.log import Listener
from nnertk.training.loop import Trainer, training_batch
from nnertk.training.prepare import prepare
from tests.helpers import HAND_CRAFTED, SENTENCES, TINY, records


class TinyPredictor(Predictor):
    @property
    def model(self):
        return self.backend.model

    def batch(self, examples):
        return training_batch(self.model, self.preprocessor, examples)

    def fit(self, examples, dev=()):
        return Trainer(self.model, self.preprocessor, examples, Listener()).fit(dev)

    def reloaded(self, folder):
        types, version = self.preprocessor.types, self.preprocessor.tokenizer_version
        description = Description(types, version, own_tokens=True, data={}, settings=self.model.settings)
        save_model(self.model, self.preprocessor, description, [], folder)
        return Recognizer.load(folder, device="cpu").predictor


def untrained(values=SENTENCES, **changes):
    """A predictor, and the examples that it was made for."""
    sentences = records(values)
    sparse = HAND_CRAFTED if changes.get("encoder") == "features" else {}
    settings = Settings.from_dict({**TINY, "span_dim": 16, "generator_dim": 32, **sparse, **changes})
    model, preprocessor = prepare(sentences, [], settings, Listener())
    return TinyPredictor(preprocessor, TorchBackend(model)), list(preprocessor.examples(sentences))


def trained(values=SENTENCES, **changes):
    predictor, examples = untrained(values, **{"epochs": 80, **changes})
    predictor.fit(examples)
    return predictor, examples
