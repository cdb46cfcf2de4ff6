"""A model's own scores on annotated sentences, with whether each mention is right."""

from collections.abc import Sequence

from nnertk.data import Example
from nnertk.data.examples import known_mentions
from nnertk.evaluation.calibration import Judged
from nnertk.inference.predictor import Predictor


def judged_mentions(predictor: Predictor, examples: Sequence[Example]) -> list[Judged]:
    """Those that a partial record says nothing of are left out."""
    judged = []
    for example, found in zip(examples, predictor.decode(examples), strict=True):
        gold = set(example.record.mentions)
        judged += [Judged(m.type, found[m], m in gold) for m in sorted(known_mentions(example, set(found)))]
    return judged
