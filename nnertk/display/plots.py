"""The marks of the report's two plots, on a square of 100 units whose origin is at the top left, as in SVG."""

from collections.abc import Sequence
from typing import NamedTuple

from nnertk.evaluation.calibration import Judged, precision_and_recall, reliability

_MOST_POINTS = 300
_SMALLEST_RADIUS = 1.2
_LARGEST_RADIUS = 5.0


class Dot(NamedTuple):
    x: float
    y: float
    radius: float
    mentions: int


def curve_points(mentions: Sequence[Judged], gold: int) -> str:
    """Precision by recall, as the `points` of a polyline."""
    curve = precision_and_recall(mentions, max(1, gold))
    stride = 1 + len(curve) // _MOST_POINTS
    points = [_position(recall, precision) for precision, recall in [*curve[::stride], curve[-1]]]
    return " ".join(f"{x},{y}" for x, y in points)


def reliability_dots(mentions: Sequence[Judged]) -> list[Dot]:
    """Precision by score. A dot grows with its share of the mentions."""
    dots = []
    for bin_ in reliability(mentions):
        x, y = _position(bin_.score, bin_.precision)
        share = bin_.mentions / len(mentions)
        radius = _SMALLEST_RADIUS + (_LARGEST_RADIUS - _SMALLEST_RADIUS) * share**0.5
        dots.append(Dot(x, y, round(radius, 2), bin_.mentions))
    return dots


def _position(across: float, up: float) -> tuple[float, float]:
    return round(100 * across, 2), round(100 * (1 - up), 2)
