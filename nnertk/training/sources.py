"""The stages that come before the saved model is trained, when a run has raw text or teachers."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from nnertk.config.settings import Settings
from nnertk.data import Record
from nnertk.decoding.rule import Decoding
from nnertk.errors import plural
from nnertk.inference.uncertain import Uncertain
from nnertk.io.texts import InputOptions
from nnertk.models import model_class
from nnertk.storage.lineage import DataFile
from nnertk.training.checkpoints import Checkpoints
from nnertk.training.fitting import Fitter
from nnertk.training.prepare import check_inputs
from nnertk.training.raw import RAW_FILES, RawText
from nnertk.training.teaching import check_teachers, unlabelled, with_labels, write_labels

_SOME_LABELS, _ALL_LABELS = "nnertk.some-labels", "nnertk.labels"
WORK_FILES = (*RAW_FILES, _SOME_LABELS, _ALL_LABELS)


class Sources(NamedTuple):
    raw: Sequence[str]
    raw_options: InputOptions
    teachers: Sequence[Path]


def learn_from(
    sources: Sources, fitter: Fitter, checkpoints: Checkpoints, settings: Settings, types: set[str]
) -> tuple[Settings, list[Record], dict[str, DataFile]]:
    """The settings to train with, the sentences that a teacher has labelled, and what was read.

    The fitter is given the language model, if there is one.
    """
    if not sources.raw and not sources.teachers:
        return settings, [], {}
    listener, folder = fitter.listener, checkpoints.path.parent
    is_new, has_teacher = not fitter.fine_tuning, bool(sources.teachers)
    raw = RawText(fitter.train, settings, is_new, has_teacher, folder, listener) if sources.raw else None
    if is_new:
        check_inputs(fitter.train, settings)
    if has_teacher:
        check_teachers(sources.teachers, types, listener)
    teachers = [Uncertain.load(teacher, str(fitter.device)) for teacher in sources.teachers]
    if not checkpoints.is_own:
        for name in (checkpoints.path.name, *WORK_FILES):  # Whatever another run left.
            (folder / name).unlink(missing_ok=True)
        if raw:
            raw.read(sources.raw, sources.raw_options)
        checkpoints.save({})
    sentences, summaries = [], {}
    if raw:
        settings, summaries["raw"] = raw.with_word_features(), raw.summary(sources.raw)
        fitter.language_model = raw.language_model(settings, fitter.device, checkpoints)
        sentences = raw.closest_sentences(raw.words_to_label)
    if not (teachers or sentences):
        return settings, [], summaries
    return (
        settings,
        _taught(teachers, [*unlabelled(fitter.train), *sentences], fitter, checkpoints, settings, types),
        summaries,
    )


def _taught(
    teachers: list[Uncertain],
    sentences: list[Record],
    fitter: Fitter,
    checkpoints: Checkpoints,
    settings: Settings,
    types: set[str],
) -> list[Record]:
    """The sentences with the teachers' labels. Without a teacher, a first model is trained to be one."""
    some, everything = (checkpoints.path.with_name(name) for name in (_SOME_LABELS, _ALL_LABELS))
    words = plural(sum(len(sentence.words) for sentence in sentences), "word")
    if not everything.exists():
        if not teachers:
            fitter.listener.note("A first model learns from the labels alone, and then teaches a second.")
            untuned = {"mention_penalty": 0.0} if settings.mention_penalty == "auto" else {}  # The student's is tuned.
            first = fitter.fit(settings.changed(**untuned))
            teachers = [Uncertain.of(first.model, first.preprocessor, Decoding.of(first.settings))]
        fitter.listener.note(f"Labelling {words}.")
        write_labels(teachers, sentences, some, fitter.listener)
        checkpoints.save({})  # Before the labels are whole, so that the student never resumes as the teacher.
        some.rename(everything)
    fitter.listener.note(f"The student learns from the gold, and from those labels on {words}.")
    return with_labels(sentences, everything, types, model_class(settings.model).learns_from_probabilities)
