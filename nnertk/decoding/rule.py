"""`Decoding`: all that decides which spans are mentions, apart from the weights."""

from collections.abc import Collection, Sequence

import numpy as np
from msgspec import Struct
from msgspec.structs import replace

from nnertk.config.settings import Settings
from nnertk.decoding.calibration import Calibration, Floats, logit, sigmoid

_ROUNDING = 5e-5
"""Scores are shown to four places. A mention whose shown score equals the threshold is kept."""


class Decoding(Struct, frozen=True, kw_only=True):
    """A model's `decode` reads the first group of fields, and `choose` applies the second to what it finds."""

    threshold: float | None = 0.5
    """The network's probability that a span must pass. With None, the model gives its best set of mentions."""
    prune_margin: float | None = None
    """None is exact."""
    mention_penalty: float = 0.0
    gap_penalty: float = 0.0
    decode_lambda: float = 1.5
    end_threshold: float = 0.2

    calibration: Calibration | None = None
    min_score: float = 0.0
    """The least score of any mention, on the scale that users see."""
    left_out: frozenset[str] = frozenset()
    """Types that the network has outputs for, and that are never marked."""

    @classmethod
    def of(
        cls, settings: Settings, calibration: Calibration | None = None, left_out: Collection[str] = ()
    ) -> "Decoding":
        """The rule that the settings describe. A number as their threshold takes the place of the types' own."""
        margin = settings.segmental.prune_margin
        threshold = settings.auto_threshold if settings.threshold_key else None
        if threshold is not None and calibration and calibration.search_threshold is not None:
            threshold = calibration.search_threshold
        decoding = cls(
            threshold=threshold,
            prune_margin=None if isinstance(margin, str) or not settings.uses("prune_margin") else margin,
            mention_penalty=0.0 if settings.mention_penalty == "auto" else settings.mention_penalty,
            gap_penalty=0.0 if settings.segmental.gap_penalty == "auto" else settings.segmental.gap_penalty,
            decode_lambda=settings.local.decode_lambda,
            end_threshold=settings.local.end_threshold,
            calibration=calibration,
            left_out=frozenset(left_out),
        )
        return decoding if settings.chosen_threshold is None else decoding.with_min_score(settings.chosen_threshold)

    def with_min_score(self, min_score: float) -> "Decoding":
        """The rule that gives every mention with this score or more, of any type, and no other.

        The network's threshold is never raised, because pruning follows it, and would then change the scores.
        """
        needed = max(0.0, min_score - _ROUNDING)
        calibration = self.calibration
        if calibration:
            calibration = replace(calibration, thresholds={})
            marked = calibration.curves.keys() - self.left_out
            needed = float(sigmoid(min(calibration.log_odds_for(type_, needed) for type_ in marked)))
        threshold = None if self.threshold is None else min(self.threshold, needed)
        return replace(self, threshold=threshold, calibration=calibration, min_score=min_score)

    def least_log_odds(self, type_: str) -> float:
        """Where the rule draws the line for a type, in the network's log odds."""
        lines = [float(logit(self.threshold or 0.0))]
        if self.calibration is None:
            lines.append(float(logit(self.min_score)))
        elif type_ in self.calibration.thresholds:
            lines.append(self.calibration.thresholds[type_])
        elif self.min_score:
            lines.append(self.calibration.log_odds_for(type_, self.min_score))
        return max(lines)

    def least_score(self, type_: str) -> float:
        """Where it draws that line on the scale that users see."""
        if self.min_score:
            return self.min_score
        line = self.least_log_odds(type_)
        return float(self.calibration.scores(type_, line) if self.calibration else sigmoid(line))

    def choose(self, rows: Floats, types: Sequence[str]) -> Floats:
        """From a backend's rows to those that are kept: sentence, start, end, type's number, score and any gaps."""
        numbers = rows[:, 3]
        scores = rows[:, 4].copy()
        is_kept = np.isin(numbers, [types.index(type_) for type_ in self.left_out], invert=True)
        if self.calibration:
            log_odds = self.calibration.log_odds(rows[:, 4], rows[:, 5])
            log_odds += self.calibration.gap_shift * rows[:, 6:].any(1)
            for number, type_ in enumerate(types):
                is_of_type = numbers == number
                scores[is_of_type] = self.calibration.scores(type_, log_odds[is_of_type])
                if type_ in self.calibration.thresholds:
                    is_kept[is_of_type] &= log_odds[is_of_type] >= self.calibration.thresholds[type_]
        is_kept &= scores >= self.min_score - _ROUNDING
        return np.column_stack([rows[:, :4], scores, rows[:, 6:]])[is_kept]
