"""Replay: an earlier model labels its own types wherever the new data does not, so that fine-tuning keeps them."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate
from random import Random

from msgspec.structs import replace

from nnertk.data import Record
from nnertk.data.supervision import Labelled, Supervision
from nnertk.decoding.rule import Decoding
from nnertk.inference.model_tagger import ModelTagger
from nnertk.inference.predictor import Predictor
from nnertk.inference.torch_backend import TorchBackend
from nnertk.inputs.preprocessor import Preprocessor
from nnertk.models.base import Model
from nnertk.taggers.base import LEAST_PROBABILITY

_INVENTED_SENTENCES = 2_000
_SHORTEST = 4
_LONGEST = 20
_MENTIONS_A_SENTENCE = 2
_CASES = {str.lower: 0.8, str.capitalize: 0.15, str.upper: 0.05}
"""How often an invented word is written in each way. A vocabulary is in lower case."""


class Replay:
    def __init__(self, base: Model, preprocessor: Preprocessor, new_types: Collection[str]) -> None:
        self._old_types = frozenset(preprocessor.types)
        self._new_types = frozenset(new_types)
        self._learns_from_partial = base.learns_from_partial
        self._vocabulary = preprocessor.lexicon.vocabulary.words
        # The network must go on giving its own probabilities, so there is no penalty and no calibration.
        decoding = Decoding.of(base.settings.with_auto_threshold().changed(mention_penalty=0.0))
        predictor = Predictor(preprocessor, TorchBackend(base), decoding)
        if base.learns_from_probabilities:
            predictor.decoding = replace(decoding, threshold=LEAST_PROBABILITY)
            self._tagger = ModelTagger(predictor)
        else:
            self._tagger = ModelTagger.of(predictor)

    def fill_in(self, sentences: Sequence[Labelled]) -> list[Labelled]:
        """The sentences, with the earlier model's labels for each of its types that they are not complete for."""
        if all(supervision.complete is True for _, supervision in sentences):
            return list(sentences)
        all_types = self._old_types | self._new_types
        guesses = self._tagger.tag([sentence for sentence, _ in sentences])
        return [
            Labelled(sentence, supervision.filled_in(guessed, self._old_types, all_types))
            for (sentence, supervision), guessed in zip(sentences, guesses, strict=True)
        ]

    def invent(self, gold: Sequence[Labelled], seed: int) -> list[Labelled]:
        """Labelled text that holds the old types, though no old data is at hand.

        Random words of the model's vocabulary make it mark some strings. Those strings are then set among other random
        words, each type as often as the next. It is nonsense, but a network that goes on answering the same on it has
        not moved far.
        """
        random = Random(seed)
        words = self._words_outside_new_mentions(gold)
        if not words:
            return []
        strings = self._marked_strings([Record(tokens=tokens) for tokens in _random_sentences(words, random)])
        types = sorted(strings)
        # Only a model that cannot leave the new types unknown is told that they do not occur.
        unlabelled = Supervision(complete=frozenset() if self._learns_from_partial else self._new_types)
        sentences = []
        for tokens in _random_sentences(words, random):
            for _ in range(_MENTIONS_A_SENTENCE if types else 0):
                place = random.randrange(len(tokens))
                tokens[place : place + 1] = random.choice(strings[random.choice(types)])
            sentences.append(Labelled(Record(tokens=tokens), unlabelled))
        return self.fill_in(sentences)

    def _words_outside_new_mentions(self, gold: Sequence[Labelled]) -> list[str]:
        inside = {
            word.lower()
            for sentence, supervision in gold
            for mention in supervision.likely
            if mention.type in self._new_types
            for word in mention.words_in(sentence.words)
        }
        return [word for word in self._vocabulary if word not in inside]

    def _marked_strings(self, sentences: Sequence[Record]) -> dict[str, list[list[str]]]:
        """By type."""
        strings = defaultdict(list)
        for sentence, guesses in zip(sentences, self._tagger.tag(sentences), strict=True):
            for (start, end, type_, gaps), probability in guesses.items():
                if not gaps and probability >= 0.5:
                    strings[type_].append(sentence.words[start:end])
        return strings


def _random_sentences(words: Sequence[str], random: Random) -> Iterator[list[str]]:
    """Words are drawn by Zipf's law, since a vocabulary has the commonest first."""
    weights = list(accumulate(1 / (rank + 3) for rank in range(len(words))))
    for _ in range(_INVENTED_SENTENCES):
        length = random.randint(_SHORTEST, _LONGEST)
        cases = random.choices(list(_CASES), list(_CASES.values()), k=length)
        drawn = random.choices(words, cum_weights=weights, k=length)
        yield [case(word) for case, word in zip(cases, drawn, strict=True)]
