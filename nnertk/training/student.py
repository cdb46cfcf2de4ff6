"""How a student's sentences are divided and repeated, and how long it trains."""

from collections.abc import Sequence

from msgspec.structs import replace

from nnertk.config.settings import FEW_SENTENCES
from nnertk.data.supervision import Labelled
from nnertk.training.log import Listener
from nnertk.training.plan import STUDENT_EPOCHS, TAUGHT_FOR_EACH_GOLD, Plan, Stage

SENTENCES_IN_PLACE_OF_GOLD = 20_000
_HELD_OUT_SHARE = 0.05
_MOST_HELD_OUT = 1_500
_RUN = 10
"""Sentences are held out in runs, so that most keep their neighbours."""


def hold_out(taught: Sequence[Labelled], listener: Listener) -> tuple[Sequence[Labelled], Sequence[Labelled]]:
    """The sentences to train on, and those that stand in for dev, with the teachers' likely mentions as their gold."""
    if len(taught) < FEW_SENTENCES:
        return taught, ()
    period = round(max(1 / _HELD_OUT_SHARE, len(taught) / _MOST_HELD_OUT))
    kept = []
    held_out = []
    for number, (sentence, labels) in enumerate(taught):
        if number // _RUN % period == period - 1:
            entities = [sentence.entity(mention) for mention in sorted(labels.likely)]
            held_out.append(Labelled(replace(sentence, entities=entities), labels))
        else:
            kept.append(Labelled(sentence, labels))
    listener.note(
        f"With no --dev, {len(held_out):,} sentences are held out. "
        "The scores below show how well the student agrees with their labels, and not how often it is right."
    )
    return kept, held_out


def oversampled(gold: Sequence[Labelled], taught: int) -> list[Labelled]:
    """Gold sentences are repeated, to one for every 12 that the teachers labelled."""
    weight = max(1, round(taught / TAUGHT_FOR_EACH_GOLD / max(1, len(gold))))
    return [Labelled(sentence, supervision._replace(weight=weight)) for sentence, supervision in gold]


def with_student_epochs(plan: Plan, gold: Sequence[Labelled], taught: int) -> Plan:
    """A student takes about as many steps as its gold alone would have had, or three epochs if that is more.

    With teachers, which know more than a little gold does, that counts as at least 20,000 sentences.
    """
    is_self_taught = Stage.FIRST_MODEL in plan.stages
    worth = len(gold) if is_self_taught or plan.fine_tuning else max(len(gold), SENTENCES_IN_PLACE_OF_GOLD)
    share = min(1.0, worth / (sum(supervision.weight for _, supervision in gold) + taught))
    epochs = plan.settings.loop.min_epochs
    fewest = min(STUDENT_EPOCHS, epochs)
    return plan._replace(settings=plan.settings.changed(min_epochs=max(round(epochs * share), fewest)))
