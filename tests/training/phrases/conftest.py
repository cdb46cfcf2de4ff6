import pytest

from nnertk.training.phrases import classifier


@pytest.fixture(autouse=True)
def short_training(monkeypatch):
    monkeypatch.setattr(classifier, "_FEWEST_STEPS", 30)
    monkeypatch.setattr(classifier, "_LEARNING_RATE", 0.03)
