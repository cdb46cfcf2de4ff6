"""The taggers of `--teacher`, of every kind, behind one face."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

from nnertk.data import Record
from nnertk.data.renaming import Renaming
from nnertk.data.supervision import Labelled
from nnertk.data.tokenizer import Tokenizer
from nnertk.errors import InputError, plural, valid_utf8
from nnertk.inference.model_tagger import ModelTagger
from nnertk.models import model_class
from nnertk.storage.description import Description, ancestors_of, model_id, read_description
from nnertk.storage.hub import hub_name
from nnertk.storage.lineage import Ancestor, sketch_of
from nnertk.taggers.base import Profile, Tagger
from nnertk.taggers.guesses import GuessesTagger
from nnertk.taggers.loading import is_outside_tagger, load_outside_tagger, outside_profile
from nnertk.taggers.renamed import RenamedTagger
from nnertk.training.corpus import Corpus
from nnertk.training.counts import LabelCounts
from nnertk.training.phrases.matches import MatchesTagger
from nnertk.training.phrases.nesting import Nesting
from nnertk.training.plan import OPEN_LENGTH_CAP

_ROLE = "--teacher"


class Guesses(NamedTuple):
    """A file of guesses, once `convert`'s readers have read it."""

    path: Path
    corpus: Corpus


class Teacher(NamedTuple):
    profile: Profile
    load: Callable[[str], Tagger]
    """It takes the device."""
    ancestors: Sequence[Ancestor]
    """Itself, and all that it descends from."""
    sentences: Sequence[Record] = ()
    """Text that it brings along, in the student's words."""


def read_teachers(given: Sequence[Path | Guesses], tokenizer: Tokenizer, renaming: Renaming) -> list[Teacher]:
    """No weights are loaded yet."""
    teachers = [_read_teacher(source, tokenizer) for source in given]
    if not renaming:
        return teachers
    renaming.check({type_ for teacher in teachers for type_ in teacher.profile.types})
    return [_renamed(teacher, renaming) for teacher in teachers]


def model_profile(description: Description, name: str, fingerprint: str) -> Profile:
    settings = description.settings
    return Profile(
        name=name,
        kind="an nnertk model",
        types=description.marked_types,
        can_nest=model_class(settings.model).can_nest,
        fingerprint=fingerprint,
        length_cap=settings.spans.cap,
        gap_window=settings.segmental.window,
    )


def _read_teacher(source: Path | Guesses, tokenizer: Tokenizer) -> Teacher:
    if isinstance(source, Guesses):
        return _of_guesses(source.corpus, tokenizer)
    if is_outside_tagger(source):
        profile = outside_profile(source)
        ancestor = Ancestor(_ROLE, profile.fingerprint, data={}, name=profile.title)
        return Teacher(profile, partial(load_outside_tagger, source), [ancestor])
    name = hub_name(source) or valid_utf8(source.resolve().name)
    profile = model_profile(read_description(source), name, model_id(source))
    ancestors = ancestors_of([(_ROLE, source)])
    ancestors[0].name = profile.title
    return Teacher(profile, partial(ModelTagger.load, source), ancestors)


def _of_guesses(corpus: Corpus, tokenizer: Tokenizer) -> Teacher:
    labelled = corpus.read_by(tokenizer)
    tagger = GuessesTagger(labelled)
    if not tagger.types:
        raise InputError(corpus.place, "every guess starts or ends inside a word", "Correct their offsets.")
    counts = LabelCounts.of(labelled)
    profile = Profile(
        name=corpus.summary.name,
        kind="a file of guesses",
        types=tagger.types,
        can_nest=tagger.can_nest,
        fingerprint=corpus.digest[:12],
        length_cap=counts.length_cap,
        gap_window=counts.gap_window,
        has_scores=any(labels.probabilities for _, labels in labelled),
        tags_any_text=False,
        sentences=len(labelled),
    )
    data = {"guesses": corpus.summary}
    ancestor = Ancestor(_ROLE, profile.fingerprint, data, sketch=sketch_of(corpus.sentences), name=profile.title)
    return Teacher(profile, lambda _: tagger, [ancestor], [sentence for sentence, _ in labelled])


def teacher_of_matches(corpus: Corpus, matches: Sequence[Labelled], nesting_of_gold: Nesting | None) -> Teacher:
    """Of a training file that `match` marked. It has no ancestor, since the model's card names that file already."""
    tagger = MatchesTagger(matches, nesting_of_gold)
    inner = f"It leaves out {plural(tagger.left_out, 'term')} inside longer ones, which would seldom be mentions there."
    profile = Profile(
        name=corpus.summary.name,
        kind="a term list's matches",
        types=tagger.types,
        can_nest=tagger.can_nest,
        fingerprint=corpus.digest[:12],
        length_cap=max(LabelCounts.of(matches).length_cap, OPEN_LENGTH_CAP),
        has_scores=False,
        tags_any_text=False,
        sentences=len(matches),
        is_term_list=True,
        notice=inner if tagger.left_out else "",
    )
    return Teacher(profile, lambda _: tagger, [], [sentence for sentence, _ in matches])


def _renamed(teacher: Teacher, renaming: Renaming) -> Teacher:
    profile = teacher.profile._replace(types=renaming.types(teacher.profile.types))
    return teacher._replace(profile=profile, load=lambda device: RenamedTagger(teacher.load(device), renaming))
