"""The road of a text needs nothing of a backend but its protocol."""

import numpy as np

from nnertk.data import Record
from nnertk.inference.predictor import Predictor
from nnertk.storage.description import read_description
from nnertk.storage.folder import load_preprocessor


class WholeSentences:
    batch_tokens = 4

    def decode(self, batches, decoding):
        batches = list(batches)
        assert len(batches) > 1
        assert all(type(array) is np.ndarray for batch in batches for array in batch.values())
        return [np.array([[row, 0, n, 1, 0.25, 0.75] for row, n in enumerate(batch["lengths"])]) for batch in batches]


def test_a_backend_gets_numpy_arrays_and_its_rows_become_entities(model_folder):
    description = read_description(model_folder)
    predictor = Predictor(
        load_preprocessor(model_folder, description.settings, description), WholeSentences(), description.decoding
    )
    (record,) = predictor.predict([Record(text="Bank of Velmora fell. Ana left.")])
    found = [(entity.text, entity.type, entity.score) for entity in record.entities]
    assert found == [("Bank of Velmora fell.", "ORG", 0.25), ("Ana left.", "ORG", 0.25)]
