"""An evaluation as one HTML page: its tables, its two plots and its errors."""

from collections.abc import Sequence
from html import escape

from nnertk.display.page import HEAD, Page
from nnertk.display.reports import confusion_table, evaluation_table
from nnertk.display.tables import as_html
from nnertk.evaluation.breakdowns import Evaluation
from nnertk.evaluation.calibration import precision_and_recall, reliability

_SIDE, _MARGIN, _MOST_POINTS = 260, 45, 300


def evaluation_page(evaluation: Evaluation, errors: Page) -> str:
    parts = [
        f"<h1>F1 {evaluation.total.f1:.2f}, with {evaluation.match} matching</h1>",
        as_html(evaluation_table(evaluation)),
        "<h2>Types on the same span</h2>",
        as_html(confusion_table(evaluation)),
        "<h2>Scores</h2>",
        _plots(evaluation),
        "<h2>Errors, by strict matching</h2>",
    ]
    return f'{HEAD}<div class="nnertk">{"".join(parts)}</div>\n{errors.fragment}'


def _plots(evaluation: Evaluation) -> str:
    if (error := evaluation.calibration_error) is None:
        return "<p>There is nothing to plot, since not every prediction has a score.</p>"
    mentions, gold = evaluation.judged, max(1, evaluation.total.gold)
    curve = [(recall, precision) for precision, recall in precision_and_recall(mentions, gold)]
    line = _line([*curve[:: 1 + len(curve) // _MOST_POINTS], curve[-1]], "curve")
    dots = "".join(
        '<circle cx="{}" cy="{}" r="{:.1f}"><title>{:,} mentions</title></circle>'.format(
            *_point(own.score, own.precision), 2 + 9 * (own.mentions / len(mentions)) ** 0.5, own.mentions
        )
        for own in reliability(mentions)
    )
    return (
        _plot("Precision and recall, as the least score falls", "recall", line)
        + _plot(
            f"Reliability: the expected error is {error:.1f} points", "score", _line([(0, 0), (1, 1)], "grid") + dots
        )
        + "<p>The curve ends where decoding stopped. For more of it, predict with a lower threshold.</p>"
    )


def _point(x: float, y: float) -> tuple[float, float]:
    return round(_MARGIN + _SIDE * min(max(x, 0), 1), 1), round(10 + _SIDE * (1 - y), 1)


def _line(points: Sequence[tuple[float, float]], kind: str) -> str:
    return f'<polyline class="{kind}" points="{" ".join("{},{}".format(*_point(*point)) for point in points)}"/>'


def _plot(title: str, x_label: str, marks: str) -> str:
    """Both axes run from 0 to 1, and precision is upwards."""
    parts = []
    for tick in (0, 0.25, 0.5, 0.75, 1):
        x, y = _point(tick, tick)
        parts += [_line([(tick, 0), (tick, 1)], "grid"), _line([(0, tick), (1, tick)], "grid")]
        parts += [f'<text x="{x}" y="{_SIDE + 26}">{tick:g}</text><text x="{_MARGIN - 16}" y="{y + 4}">{tick:g}</text>']
    x, y = _point(0.5, 0.5)
    parts += [f'<text x="{x}" y="{_SIDE + 42}">{x_label}</text>']
    parts += [f'<text transform="translate(10 {y}) rotate(-90)">precision</text>']
    size = f'width="{_SIDE + _MARGIN + 15}" height="{_SIDE + 50}"'
    return (
        f'<figure><figcaption>{escape(title)}</figcaption><svg {size} role="img">{"".join(parts)}{marks}</svg></figure>'
    )
