"""Pairing gold and predicted mentions one to one, under a looser rule than the strict one."""

from collections.abc import Set
from enum import StrEnum

from nnertk.data import Fragments, Mention
from nnertk.evaluation.nesting import overlapping_groups


class Match(StrEnum):
    """What a prediction must share with a gold mention to be correct."""

    STRICT = "strict"
    """The same span, gaps and type."""
    TYPE = "type"
    """The same type, and a token in common."""
    BOUNDARY = "boundary"
    """The same span and gaps."""
    OVERLAP = "overlap"
    """A token in common."""

    def allows(self, gold: Mention, predicted: Mention) -> bool:
        if self in (Match.STRICT, Match.TYPE) and gold.type != predicted.type:
            return False
        if self in (Match.STRICT, Match.BOUNDARY):
            return gold.fragments == predicted.fragments
        return gold.overlaps(predicted)


def assign(gold: Set[Mention], predicted: Set[Mention], match: Match) -> dict[Mention, Mention]:
    """The gold mention of each prediction that has one.

    The assignment has as many pairs as possible, then the most exact pairs, and then the closest ones. Greedy pairing
    would be wrong under nesting, where an outer mention can use up an inner one's only partner.
    """
    if match in (Match.STRICT, Match.BOUNDARY):
        return _assign_equal_spans(gold, predicted, match)
    pairs: dict[Mention, Mention] = {}
    for group in overlapping_groups(sorted(gold | predicted)):
        group_gold = [mention for mention in group if mention in gold]
        group_predicted = [mention for mention in group if mention in predicted]
        if group_gold == group_predicted:
            pairs.update(zip(group_predicted, group_gold, strict=True))
        elif group_gold and group_predicted:
            pairs.update(_best_assignment(group_gold, group_predicted, match))
    return pairs


def _assign_equal_spans(gold: Set[Mention], predicted: Set[Mention], match: Match) -> dict[Mention, Mention]:
    pairs = {mention: mention for mention in gold & predicted}
    if match is Match.BOUNDARY:
        unpaired_gold: dict[Fragments, list[Mention]] = {}
        for mention in sorted(gold - predicted):
            unpaired_gold.setdefault(mention.fragments, []).append(mention)
        for mention in sorted(predicted - gold):
            if partners := unpaired_gold.get(mention.fragments):
                pairs[mention] = partners.pop(0)
    return pairs


def _best_assignment(gold: list[Mention], predicted: list[Mention], match: Match) -> dict[Mention, Mention]:
    """The maximum-weight bipartite matching."""
    from scipy.optimize import linear_sum_assignment

    # Each of these two rewards is more than all the lesser ones together.
    exact_reward = 3 * len(gold)
    pair_reward = exact_reward**2

    def reward(target: Mention, prediction: Mention) -> float:
        if not match.allows(target, prediction):
            return 0
        intersection = target.shared_length(prediction)
        union = target.length + prediction.length - intersection
        total = pair_reward
        if target == prediction:
            total += exact_reward
        if target.type == prediction.type:
            total += 1
        return total + intersection / union

    rewards = [[reward(target, prediction) for prediction in predicted] for target in gold]
    rows, columns = linear_sum_assignment(rewards, maximize=True)
    pairs = zip(rows, columns, strict=True)
    return {predicted[column]: gold[row] for row, column in pairs if match.allows(gold[row], predicted[column])}
