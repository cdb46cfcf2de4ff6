"""Whether an exported folder finds what its model does."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from msgspec.structs import replace as replace_rule

from nnertk.data import Record
from nnertk.decoding.rule import Decoding
from nnertk.inference.predictor import Predictor
from nnertk.inputs.lexicon import Vocabulary

TOLERANCE = 1e-4
_LENGTHS = (1, 2, 3, 5, 8, 8, 13, 21, 34, 55, 600)
_STRANGE_WORDS = ["Zqx-7", "\u6771\u4eac", "[SEP]", "y" * 40]
_MOST_DIFFERENT = 0.01
"""Rounding may tip a choice that is almost a tie. A graph that is wrong changes most mentions."""


def probe_sentences(vocabulary: Vocabulary) -> list[Record]:
    """Runs of the model's own words and of others, from one word to more than a transformer reads at once."""
    random = Random(0)
    words = vocabulary.words[:2000] + _STRANGE_WORDS
    return [Record(tokens=random.choices(words, k=length), place="a probe") for length in _LENGTHS]


def lenient(decoding: Decoding) -> Decoding:
    """A rule under which any sentence has mentions to compare."""
    threshold = None if decoding.threshold is None else 1e-3
    return Decoding(threshold=threshold, mention_penalty=-10.0, gap_penalty=-3.0, decode_lambda=4.0, end_threshold=0.0)


def difference(original: Predictor, exported: Predictor, sentences: Sequence[Record]) -> str | None:
    """How the two disagree, if they do: as they will be used, or with many more mentions."""
    # Calibration is no part of the graph.
    as_used = replace_rule(original.decoding, calibration=None, min_score=0.0, left_out=frozenset())
    for decoding in (as_used, lenient(as_used)):
        fault = _difference(replace(original, decoding=decoding), replace(exported, decoding=decoding), sentences)
        if fault:
            return fault
    return None


def _difference(original: Predictor, exported: Predictor, sentences: Sequence[Record]) -> str | None:
    ours = _scores(original, sentences)
    theirs = _scores(exported, sentences)
    mentions = ours.keys() | theirs.keys()
    different = [key for key in mentions if abs(ours.get(key, -1) - theirs.get(key, -1)) > TOLERANCE]
    if len(different) > _MOST_DIFFERENT * len(mentions):
        return f"{len(different):,} of {len(mentions):,} mentions differ"
    return None


def _scores(predictor: Predictor, sentences: Sequence[Record]) -> dict[object, float]:
    """Each mention's score, by sentence. They are decoded in batches, and the shortest sentence also alone."""
    examples = list(predictor.preprocessor.examples(sentences))
    found = predictor.decode(examples) + predictor.decode(examples[:1])
    return {(number, mention): score for number, scores in enumerate(found) for mention, score in scores.items()}
