"""The stage that adds the phrases that a teacher with no scores has missed, and corrects those that it mistypes."""

from collections.abc import Sequence
from itertools import count

from nnertk.data import Record
from nnertk.errors import first_few, plural
from nnertk.taggers.base import Answer, Profile
from nnertk.taggers.voting import Voter
from nnertk.training.answers import read_answers, read_voters, write_answers
from nnertk.training.phrases.completion import STEPS, Completion
from nnertk.training.phrases.nesting import Nesting
from nnertk.training.phrases.places import phrase_of
from nnertk.training.plan import Stage
from nnertk.training.stages.context import Context
from nnertk.training.targets import ASSUMED_RECALL

_EXAMPLES = 5


def add_missed(context: Context) -> None:
    path = context.work.artefact(Stage.DISTIL)
    voters = read_voters(path)
    by_teacher = [list(answers) for answers in zip(*read_answers(path), strict=True)]
    for number, teacher in enumerate(context.teachers):
        if not teacher.profile.has_scores:
            voters[number] = _complete(context, teacher.profile, voters[number], by_teacher[number])
    write_answers(voters, zip(*by_teacher, strict=True), context.work.artefact(Stage.MISSED_PHRASES))


def _complete(context: Context, profile: Profile, voter: Voter, answers: list[Answer]) -> Voter:
    """Change the answers in place. Among several voters, this one's silence then counts as much as its recall."""
    sentences: Sequence[Record] = context.sentences_to_label
    answered = {number: answer for number, answer in enumerate(answers) if answer is not None}
    completion = Completion([sentences[number].words for number in answered], list(answered.values()), voter.types)
    if not completion.is_possible:
        context.listener.note(f"{profile.name} gives too few distinct phrases to show which others it misses.")
        return voter
    gold = [*context.gold, *context.dev]
    nesting = Nesting.of_gold(gold) or Nesting.of(completion.marked)
    steps = count(1)
    completed = completion.complete(
        _known_recall(context, profile, completion),
        nesting,
        may_retype=not profile.is_term_list,  # People chose a list's types.
        seed=context.plan.settings.seed,
        on_step=lambda: context.listener.preparing("judging phrases", next(steps), STEPS),
    )
    for number, answer in zip(answered, completed.answers, strict=True):
        answers[number] = answer
    note = f"{profile.name} is taken to know {completed.recall:.0%} of the distinct mentions (label_recall). "
    note += f"Added {plural(len(completed.added), 'likely phrase')}"
    examples = first_few([" ".join(phrase) for phrase in completed.added], _EXAMPLES)
    context.listener.note(f"{note}: {examples}." if examples else f"{note}.")
    if completed.retyped:
        context.listener.note(f"Gave {plural(completed.retyped, 'phrase')} a likelier type than {profile.name} does.")
    return voter._replace(weight_against=completed.recall) if len(context.teachers) > 1 else voter


def _known_recall(context: Context, profile: Profile, completion: Completion) -> float | None:
    """A list knows the most typical phrases best, so those cannot show how many it lacks."""
    setting = context.plan.settings.segmental.label_recall
    if setting != "auto":
        return setting
    phrases = {
        phrase_of(mention, sentence.words)
        for sentence, labels in (*context.gold, *context.dev)
        for mention in labels.true
        if mention.type in profile.types and not mention.gaps
    }
    in_gold = completion.recall_of(phrases)
    if in_gold is None and profile.is_term_list:
        return ASSUMED_RECALL
    return in_gold
