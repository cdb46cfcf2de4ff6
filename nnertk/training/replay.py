"""Replay: an earlier model labels its own types wherever the new data does not, so that training keeps them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate
from random import Random

from msgspec.structs import replace as replace_fields

from nnertk.data import Mention, Record
from nnertk.data.partial import Coverage, coverage_of, with_coverage
from nnertk.decoding.rule import Decoding
from nnertk.inference.predictor import Predictor
from nnertk.inference.torch_backend import TorchBackend
from nnertk.inference.uncertain import LEAST_PROBABILITY
from nnertk.inputs.preprocessor import Preprocessor
from nnertk.models.base import Model
from nnertk.training.soft_labels import with_probabilities

_INVENTED_SENTENCES = 2_000
_SHORTEST = 4
_LONGEST = 20
_MENTIONS_A_SENTENCE = 2
_CASES = {str.lower: 0.8, str.capitalize: 0.15, str.upper: 0.05}
"""A vocabulary is in lower case."""


class Replay:
    """The earlier model as a teacher. Its probabilities are the network's own, with no penalty and no calibration."""

    def __init__(self, model: Model, preprocessor: Preprocessor, new_types: Collection[str]) -> None:
        self._is_soft = model.learns_from_probabilities
        self._learns_from_partial = model.learns_from_partial
        self._old_types = frozenset(preprocessor.types)
        self._all_types = self._old_types.union(new_types)
        self._words = preprocessor.lexicon.vocabulary.words
        decoding = Decoding.of(model.settings.changed(threshold="auto", merge_threshold="auto", mention_penalty=0.0))
        if self._is_soft:
            decoding = replace_fields(decoding, threshold=LEAST_PROBABILITY)
        self._predictor = Predictor(replace(preprocessor, cache=None), TorchBackend(model), decoding)

    def complete(self, sentences: Sequence[Record]) -> list[Record]:
        """The sentences, with the earlier model's labels for each of its types that they are not complete for."""
        if all(coverage_of(sentence).complete is True for sentence in sentences):
            return list(sentences)
        return list(map(self._completed, sentences, self._label(sentences)))

    def invent(self, seed: int, avoided: Collection[str]) -> list[Record]:
        """Labelled text that holds the old types, though no old data is at hand.

        Random words of the model's vocabulary, less the `avoided` ones, make it mark some strings. Those strings are
        then set among other random words, each type as often as the next. It is nonsense, but a network that goes on
        answering the same on it has not moved far.
        """
        words = [word for word in self._words if word not in avoided]
        if not words:  # Hand-crafted features, of which training changes only those that the new text has.
            return []
        random = Random(seed)
        strings: dict[str, list[list[str]]] = defaultdict(list)
        probes = [Record(tokens=tokens) for tokens in _random_sentences(words, random)]
        for probe, labels in zip(probes, self._label(probes), strict=True):
            for (start, end, type_), probability in labels.items():
                if probability >= 0.5:
                    strings[type_].append(probe.words[start:end])
        types = sorted(strings)
        sentences = []
        for tokens in _random_sentences(words, random):
            for type_ in random.choices(types, k=_MENTIONS_A_SENTENCE) if types else ():
                place = random.randrange(len(tokens))
                tokens[place : place + 1] = random.choice(strings[type_])
            # Only a model that cannot leave the new types unknown is told that they do not occur.
            complete = frozenset() if self._learns_from_partial else self._all_types - self._old_types
            sentences.append(with_coverage(Record(tokens=tokens, entities=[]), Coverage(complete)))
        return self.complete(sentences)

    def _label(self, sentences: Sequence[Record]) -> Iterator[dict[Mention, float]]:
        for record in self._predictor.predict(sentences):
            yield {entity.mention: entity.score or 0.0 for entity in record.entities or ()}

    def _completed(self, sentence: Record, labels: dict[Mention, float]) -> Record:
        coverage = coverage_of(sentence)
        if coverage.complete is True:
            return sentence
        taught = frozenset(type_ for type_ in self._old_types if not coverage.covers(type_))
        rejected = {span.mention for span in coverage.rejected}
        labels = {
            mention: probability if self._is_soft else 1.0
            for mention, probability in labels.items()
            if mention.type in taught and mention not in rejected
        }
        complete = taught.union(coverage.complete or ())
        coverage = coverage._replace(complete=True if complete >= self._all_types else complete)
        return with_probabilities(with_coverage(sentence, coverage), labels, taught, self._is_soft)


def _random_sentences(words: Sequence[str], random: Random) -> Iterator[list[str]]:
    """Words are drawn by Zipf's law, since a vocabulary has the commonest first."""
    weights = list(accumulate(1 / (rank + 3) for rank in range(len(words))))
    for _ in range(_INVENTED_SENTENCES):
        length = random.randint(_SHORTEST, _LONGEST)
        cases = random.choices(list(_CASES), list(_CASES.values()), k=length)
        drawn = random.choices(words, cum_weights=weights, k=length)
        yield [case(word) for case, word in zip(cases, drawn, strict=True)]
