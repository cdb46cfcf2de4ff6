"""The stage in which teachers label the training sentences and raw text, and what a student takes from that."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain, islice

from nnertk.data import Record
from nnertk.data.supervision import Labelled, Supervision
from nnertk.errors import InputError, plural
from nnertk.inference.model_tagger import ModelTagger
from nnertk.models import model_class
from nnertk.taggers.voting import Poll, Verdict
from nnertk.taggers.weighing import weighed
from nnertk.training.answers import ask, read_answers, read_voters
from nnertk.training.corrections import Corrections
from nnertk.training.plan import Stage
from nnertk.training.stages.context import Context


def label(context: Context) -> None:
    device = str(context.device)
    teachers = [teacher.load(device) for teacher in context.teachers]
    teachers = teachers or [ModelTagger.load(context.work.artefact(Stage.FIRST_MODEL), device)]
    sentences = context.sentences_to_label
    context.listener.note(f"Labelling {_words(sentences)}.")
    for teacher in teachers:
        teacher.announce(sentences)
    unfinished = context.work.checkpoint(Stage.DISTIL).path
    ask(teachers, sentences, unfinished, context.listener)
    unfinished.rename(context.work.artefact(Stage.DISTIL))


def taught_sentences(context: Context) -> list[Labelled]:
    """The sentences that a teacher answered for, with what the teachers together say of them."""
    plan = context.plan
    types = frozenset(plan.types).difference(plan.left_out)
    allows_unknown = model_class(plan.settings.model).learns_from_partial
    taught = []
    for sentence, verdict in zip(context.sentences_to_label, _verdicts(context), strict=True):
        labels = supervision_of(verdict, types)
        if not plan.leaves_inside_unknown:
            labels = labels._replace(open_inside=())
        if labels.guessed_types and (allows_unknown or not labels.silent_types):
            taught.append(Labelled(sentence, labels))
    if not context.gold and not any(labels.likely for _, labels in taught):
        cause = f"the teachers marked no mention, in the {plural(len(taught), 'sentence')} that they labelled"
        raise InputError("--teacher", cause, "Try them on some of the text with `nnertk predict`.")
    sources = "the gold, and from those labels" if context.gold else "the teachers' labels"
    context.listener.note(f"The student learns from {sources} on {_words([sentence for sentence, _ in taught])}.")
    return taught


def supervision_of(verdict: Verdict, types: frozenset[str]) -> Supervision:
    """For a student that has these types."""
    return _blank(types, tuple(verdict.types))._replace(
        probabilities={mention: p for mention, p in verdict.probabilities.items() if mention.type in types},
        open_inside=tuple(span for span in verdict.open_inside if span.type in types),
        unknown=verdict.unknown,
    )


@cache
def _blank(types: frozenset[str], answered: tuple[str, ...]) -> Supervision:
    """Sentences share its sets."""
    return Supervision(guessed_types=types.intersection(answered), silent_types=types.difference(answered))


def _verdicts(context: Context) -> Iterator[Verdict]:
    """The gold sentences come first. They set the weights of the vote, and show which phrases to correct."""
    last_stage = Stage.MISSED_PHRASES if Stage.MISSED_PHRASES in context.plan.stages else Stage.DISTIL
    path = context.work.artefact(last_stage)
    answers = read_answers(path)
    on_gold = list(islice(answers, len(context.gold)))
    voters, disputes = weighed(read_voters(path), zip(on_gold, (labels for _, labels in context.gold), strict=True))
    if disputes:
        weights = "; ".join(
            f"{teacher.profile.name} {voter.weight_for:.2f} for and {voter.weight_against:.2f} against"
            for teacher, voter in zip(context.teachers, voters, strict=True)
        )
        context.listener.note(f"By {plural(disputes, 'dispute')} on the gold, the votes weigh: {weights}.")
    corrections = Corrections(context.gold, [Poll(voters, given).verdict() for given in on_gold])
    if corrections:
        context.listener.note(f"The gold overrules the teachers on {plural(len(corrections), 'phrase')}.")
    for sentence, given in zip(context.sentences_to_label, chain(on_gold, answers), strict=True):
        verdict = Poll(voters, given).verdict()
        probabilities = corrections.corrected(sentence.words, verdict.probabilities)
        yield verdict._replace(probabilities={m: p for m, p in probabilities.items() if m.type in verdict.types})


def _words(sentences: Sequence[Record]) -> str:
    return plural(sum(len(sentence.words) for sentence in sentences), "word")
