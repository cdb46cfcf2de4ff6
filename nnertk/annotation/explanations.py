"""A finding as the audit's page shows it: with its evidence, and drawn among the other labels of its sentence."""

from collections.abc import Mapping

from nnertk.annotation.doubts import Finding, Strings
from nnertk.data import Mention, Record
from nnertk.display.audit_page import Evidence, ExplainedDoubt
from nnertk.display.excerpts import sentence_excerpt
from nnertk.display.marks import Mark, as_pair, in_order, marks_of
from nnertk.evaluation.verdicts import Verdict


def verdict_of(finding: Finding) -> Verdict:
    """A model misses a mention, but from a file it is missing."""
    return Verdict.MISSING if finding.verdict is Verdict.MISSED else finding.verdict


def explain(
    finding: Finding, sentence: Record, probabilities: Mapping[Mention, float], strings: Strings
) -> ExplainedDoubt:
    """`probabilities` are those of a model that was not trained on the sentence."""

    def evidence(mention: Mention) -> Evidence:
        types, places = strings.elsewhere(sentence, mention)
        return Evidence(
            words=sentence.entity(mention).text or "",
            type=mention.type,
            probability=probabilities.get(mention),
            labelled_elsewhere=dict(types.most_common()),
            unlabelled_elsewhere=max(0, places - types.total()),
        )

    return ExplainedDoubt(
        verdict=verdict_of(finding),
        score=finding.score,
        mention=evidence(finding.mention),
        suggestion=evidence(finding.suggestion) if finding.suggestion else None,
        excerpt=sentence_excerpt(sentence, _marks(finding, sentence)),
    )


def _marks(finding: Finding, sentence: Record) -> list[Mark]:
    labels = {mark.mention: mark._replace(score=None) for mark in marks_of([sentence], "tokens")}
    doubted = labels.pop(finding.mention, _mark_of(finding.mention))
    doubted = doubted._replace(verdict=verdict_of(finding))
    if finding.suggestion is None:
        return in_order([*labels.values(), doubted])
    suggested = _mark_of(finding.suggestion)._replace(verdict=Verdict.SUGGESTED)
    return in_order([*labels.values(), *as_pair(doubted, suggested, 0)])


def _mark_of(mention: Mention) -> Mark:
    return Mark(mention.fragments, mention.type)
