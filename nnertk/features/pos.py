"""NLTK's perceptron POS tagger, trained on the user's own tags and stored as plain data."""

import random
from collections.abc import Iterable

from msgspec import Struct

INSTALL_NLTK_TAGGER = "python -m nltk.downloader averaged_perceptron_tagger_eng"


class PosTaggerData(Struct):
    weights: dict[str, dict[str, float]]
    fixed: dict[str, str]
    """Frequent words that always have one tag."""
    tags: list[str]


class PosTagger:
    def __init__(self, data: PosTaggerData) -> None:
        from nltk.tag.perceptron import PerceptronTagger

        self.data = data
        self._tagger = PerceptronTagger(load=False)
        self._tagger.model.weights, self._tagger.tagdict = data.weights, data.fixed
        self._tagger.classes = self._tagger.model.classes = set(data.tags)

    def __call__(self, words: list[str]) -> list[str]:
        return [tag for _, tag in self._tagger.tag(words)]


def train_pos_tagger(sentences: Iterable[tuple[list[str], list[str]]], seed: int) -> PosTaggerData:
    from nltk.tag.perceptron import PerceptronTagger

    tagger = PerceptronTagger(load=False)
    state = random.getstate()
    random.seed(seed)  # NLTK shuffles with the global generator.
    try:
        tagger.train([list(zip(words, tags, strict=True)) for words, tags in sentences if words], nr_iter=5)
    finally:
        random.setstate(state)
    weights = {feature: row for feature, row in tagger.model.weights.items() if row}
    return PosTaggerData(weights, tagger.tagdict, sorted(tagger.classes))


def nltk_pos_tagger() -> PosTaggerData | None:
    """NLTK's English model, if the user has installed it. It is never downloaded."""
    from nltk.tag.perceptron import PerceptronTagger

    try:
        tagger = PerceptronTagger()
    except LookupError:
        return None
    return PosTaggerData(tagger.model.weights, tagger.tagdict, sorted(tagger.classes))
