"""What a run of `train` will do: its settings and its stages, decided before anything is trained.

`make_plan` is a pure function of the user's choices and of a few counts. `run.py` carries the stages out in order,
and `train --dry-run` prints them. The stages, of which a run has only those that it needs:

    READ_RAW         --raw            cut the unlabelled text into tokens, once
    WORD_VECTORS     --raw            learn word vectors from it, for a new neural model
    CLUSTERS         --raw            or Brown clusters, for a new hand-crafted one
    LANGUAGE_MODEL   --raw            pretrain a small language model, whose states a new neural model reads
    FIRST_MODEL      --raw alone      self-training: on a small corpus, train a model to be the teacher
    DISTIL           --teacher        the teachers label the training sentences, any that they bring, and raw text
    MISSED_PHRASES   no scores        add the phrases that a term list or an LLM never gives, though they look right
    REPLAY           --init           the earlier model labels its own types where the new files say nothing
    TRAIN                             learn from the gold and from all those labels
    TUNE             --dev            choose the settings that are `auto` on dev
    CALIBRATE        --dev            map the model's probabilities to how often it is right on dev

With a --teacher, DISTIL and MISSED_PHRASES come straight after READ_RAW.

WORD_VECTORS needs `vectors=train`, and LANGUAGE_MODEL a `language_model_dim`. A neural model has both by default,
but `--preset fast` has no language model. `config/defaults.py` has the defaults that depend on the kind of run.

In distillation, a student learns the teachers' probabilities, and not only their best guesses. It sees a training
sentence both with those and with its gold. The gold is repeated until there is one gold sentence for every 12 that
were labelled. The epochs are then cut, to about the steps that the gold alone would have had, but to no fewer than 3.
"""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from nnertk.config.configure import Choice
from nnertk.config.defaults import Situation
from nnertk.config.resolve import Resolved, resolve
from nnertk.config.settings import FEW_SENTENCES, Settings
from nnertk.errors import InputError, first_few
from nnertk.io.tables import printable
from nnertk.models import model_class
from nnertk.storage.description import Description
from nnertk.taggers.base import Profile
from nnertk.training.counts import LabelCounts

FEWEST_TO_RETRAIN = 300
"""With fewer sentences, a new type cannot be worked into the whole network without harm to the old ones."""
OPEN_LENGTH_CAP = 12
"""The least length cap where nothing shows how long mentions get: with partial labels, or a teacher with no cap."""
GAP_WINDOWS = range(12, 49)
"""What `gap_window=auto` may come to, if there are any gaps."""
TEACHER_WORDS = 5_000_000
SELF_TRAINING_WORDS = 400_000
"""How many words of raw text are labelled, unless `raw_words` says."""
TAUGHT_FOR_EACH_GOLD = 12
STUDENT_EPOCHS = 3


class Stage(Enum):
    READ_RAW = auto()
    WORD_VECTORS = auto()
    CLUSTERS = auto()
    LANGUAGE_MODEL = auto()
    FIRST_MODEL = auto()
    DISTIL = auto()
    MISSED_PHRASES = auto()
    REPLAY = auto()
    TRAIN = auto()
    TUNE = auto()
    CALIBRATE = auto()


class Facts(NamedTuple):
    """All that a plan knows of a run's inputs."""

    train: LabelCounts
    dev: LabelCounts | None = None
    has_raw: bool = False
    base: Description | None = None
    """The model of `--init`."""
    teachers: Sequence[Profile] = ()


class FineTuning(NamedTuple):
    """What `--init` keeps of the earlier model, and how."""

    new_types: list[str]
    kept_types: list[str]
    """The earlier model's types that the new files never use."""
    freezes_base: bool
    """Whether only what the earlier model lacked is trained: the new types' outputs and the new words' vectors."""
    invents_text: bool
    """Whether replay also labels invented sentences, since the new ones may not hold the kept types."""


class Plan(NamedTuple):
    settings: Settings
    origins: dict[str, str]
    """Why each setting has its value, for those that are not at their base default."""
    stages: dict[Stage, str]
    """In order, each with what it does in this run."""
    types: list[str]
    left_out: list[str]
    """Types that the earlier model did not mark, and that the new one will not."""
    raw_words_to_label: int
    leaves_inside_unknown: bool
    """Whether the spans inside a flat teacher's mentions are unknown. If not, they are no mentions."""
    dev_chooses_epoch: bool
    holds_out_taught: bool
    """Whether some of the teachers' sentences stand in for a dev file, to say when to stop."""
    fine_tuning: FineTuning | None
    teaching: Sequence[str] = ()
    """What each teacher will and will not teach, and where it sends text."""

    def __str__(self) -> str:
        """The stages, and then each setting that is not at its base default, with the reason."""
        lines = ["Stages:"]
        lines += [f"  {number}. {action}" for number, action in enumerate(self.stages.values(), 1)]
        if self.teaching:
            lines += ["Teachers:", *(f"  {line}" for line in self.teaching)]
        values = self.settings.as_dict()
        changed = {
            f"{key}={_as_typed(values[key])}": origin
            for key, origin in sorted(self.origins.items())
            if self.settings.uses(key)
        }
        if changed:
            width = max(map(len, changed))
            lines.append("Settings that are not at their base default:")
            lines += [f"  {assignment:<{width}}  {origin}" for assignment, origin in changed.items()]
        return "\n".join(map(printable, lines))


def _as_typed(value: object) -> str:
    """As `--set` takes it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def make_plan(choices: Sequence[Choice], preset: str | None, facts: Facts) -> Plan:
    base_settings = facts.base.settings if facts.base else None
    sentences = facts.train.sentences + sum(teacher.sentences for teacher in facts.teachers)
    situation = Situation(is_small=sentences < FEW_SENTENCES, has_init=bool(facts.base), has_raw=facts.has_raw)
    raw_words = _raw_words_to_label(resolve(choices, preset, situation, base_settings).settings, facts)
    situation = situation._replace(
        is_student=bool(raw_words or facts.teachers),
        has_unscored_teacher=any(not teacher.has_scores for teacher in facts.teachers),
    )
    resolved = resolve(choices, preset, situation, base_settings)
    resolved = _with_gap_window(_with_length_cap(resolved, facts), facts)
    if not facts.base and not _trains_language_model(resolved.settings, facts):
        resolved = resolved.changed("no language model is trained", language_model_dim=0)

    if resolved.settings.mention_penalty == "auto" and not facts.dev:
        resolved = resolved._replace(origins=resolved.origins | {"mention_penalty": "not tuned, as there is no --dev"})

    fine_tuning = _fine_tuning(facts.base, facts) if facts.base else None
    if fine_tuning and fine_tuning.freezes_base:
        resolved = resolved.changed("decay would move the frozen weights", weight_decay=0.0)
    if facts.base and fine_tuning:
        types = facts.base.types + fine_tuning.new_types
        left_out = [type_ for type_ in facts.base.left_out if type_ in fine_tuning.kept_types]
    else:
        listed = (teacher.types for teacher in facts.teachers if teacher.is_term_list)
        types = sorted(facts.train.types.union(*listed) if facts.train.types else _taught_types(facts))
        left_out = []
    settings = resolved.settings
    marked_types = set(types) - set(left_out)
    _check_teachers(facts, marked_types, settings)
    if not facts.train.sentences:
        _check_without_gold(facts, settings, raw_words)
    plan = Plan(
        settings=settings,
        origins=resolved.origins,
        stages={},
        types=types,
        left_out=left_out,
        raw_words_to_label=raw_words,
        leaves_inside_unknown=_leaves_inside_unknown(facts, settings),
        dev_chooses_epoch=_dev_chooses_epoch(facts.dev, fine_tuning),
        holds_out_taught=bool(facts.teachers) and not facts.dev and not facts.base,
        fine_tuning=fine_tuning,
        teaching=list(_teaching(facts, marked_types, settings)),
    )
    raw_stages = _raw_stages(plan, facts)
    # A teacher that fails should do so before any pretraining. A first model needs that pretraining.
    before = raw_stages[:1] if facts.teachers else raw_stages
    stages = [*before, *_labelling_stages(plan, facts), *raw_stages[len(before) :], *_fit_stages(plan, facts)]
    return plan._replace(stages=dict(stages))


def _raw_stages(plan: Plan, facts: Facts) -> list[tuple[Stage, str]]:
    """The model of `--init` has learned its words already, so for it raw text can only be labelled."""
    if not facts.has_raw:
        return []
    settings = plan.settings
    stages = [(Stage.READ_RAW, f"Cut the raw text into tokens, up to {settings.raw.max_raw_words:,} of them.")]
    if not facts.base and settings.encoder == "features" and settings.features.clusters == "train":
        stages.append((Stage.CLUSTERS, "Learn Brown clusters from the training text and the raw text most like it."))
    if not facts.base and settings.trains_vectors:
        stages.append((Stage.WORD_VECTORS, "Learn word vectors from the raw text and any training text."))
    if _trains_language_model(settings, facts):
        words = settings.raw.pretrain_words
        stages.append((Stage.LANGUAGE_MODEL, f"Pretrain a language model on up to {words:,} words, and freeze it."))
    if len(stages) == 1 and not plan.raw_words_to_label:
        cause = "it would have no effect: this run learns no vectors, clusters or language model, and labels none"
        if facts.teachers and not any(teacher.tags_any_text for teacher in facts.teachers):
            raise InputError("--raw", cause, "Leave it out, or add a --teacher that can tag new text.")
        raise InputError("--raw", cause, f"Leave it out, or add --set raw_words={SELF_TRAINING_WORDS}.")
    return stages


def _labelling_stages(plan: Plan, facts: Facts) -> Iterator[tuple[Stage, str]]:
    if plan.raw_words_to_label and not facts.teachers:
        yield Stage.FIRST_MODEL, "Train a first model on the labels alone, to be the teacher."
    if plan.raw_words_to_label or facts.teachers:
        parts = ["the training sentences"] if facts.train.sentences else []
        parts += [f"the sentences of {teacher.name}" for teacher in facts.teachers if not teacher.tags_any_text]
        if plan.raw_words_to_label:
            which = " that is most like them" if parts else ", spread evenly over it"
            parts.append(f"up to {plan.raw_words_to_label:,} words of the raw text{which}")
        labelled = ", and ".join(parts)
        teachers = "teachers, by a vote," if len(facts.teachers) > 1 else "teacher"
        if facts.teachers and not any(teacher.tags_any_text for teacher in facts.teachers):
            yield Stage.DISTIL, f"Take the guesses of the {teachers} as probabilities."
        else:
            yield Stage.DISTIL, f"Have the {teachers} give probabilities to {labelled}."
    if unscored := [teacher.name for teacher in facts.teachers if not teacher.has_scores]:
        yield (
            Stage.MISSED_PHRASES,
            f"Judge each distinct phrase, and add the likely ones that {' or '.join(unscored)} misses.",
        )
    if plan.fine_tuning:
        labelled = "the new sentences, wherever those do not"
        if plan.fine_tuning.invents_text:
            kept = first_few(plan.fine_tuning.kept_types, 10)
            labelled += f", and in invented text, since the new files never use {kept}"
        yield Stage.REPLAY, f"Have the earlier model label its own types in {labelled}."


def _fit_stages(plan: Plan, facts: Facts) -> Iterator[tuple[Stage, str]]:
    settings = plan.settings
    if not plan.fine_tuning:
        action = f"Train a new {settings.model} model"
    elif plan.fine_tuning.freezes_base:
        action = f"Freeze the earlier model, and learn {first_few(plan.fine_tuning.new_types, 10)} and the new words"
    else:
        action = "Fine-tune the whole of the earlier model"
    is_taught = facts.teachers or plan.raw_words_to_label
    labels = (
        f"those probabilities and the gold, oversampled to 1 sentence in {TAUGHT_FOR_EACH_GOLD + 1}"
        if is_taught
        else "the training sentences"
    )
    if not facts.train.sentences:
        labels = "those probabilities alone, with no gold"
    epoch = "the epoch that is best on dev" if plan.dev_chooses_epoch else "the last epoch"
    if plan.holds_out_taught:
        epoch = f"the epoch that best fits held-out labels, if the teachers label {FEW_SENTENCES:,} sentences or more"
    yield Stage.TRAIN, f"{action} on {labels}. Keep {epoch}."
    if not facts.dev:
        return
    values = settings.as_dict()
    keys = ["mention_penalty", "prune_margin"]
    if settings.segmental.window:
        keys.append("gap_penalty")
    if tuned := [key for key in keys if values[key] == "auto" and settings.uses(key)]:
        yield Stage.TUNE, f"Choose {' and '.join(tuned)} on dev."
    if settings.loop.calibrate:
        yield Stage.CALIBRATE, "Calibrate the probabilities on dev."


def _trains_language_model(settings: Settings, facts: Facts) -> bool:
    if not facts.has_raw or facts.base:
        return False
    return bool(settings.language_model_dim and settings.raw.pretrain_words and settings.embedding.reads_forms)


def _raw_words_to_label(settings: Settings, facts: Facts) -> int:
    if not facts.has_raw or (facts.teachers and not any(teacher.tags_any_text for teacher in facts.teachers)):
        return 0
    if settings.raw.raw_words != "auto":
        words = settings.raw.raw_words
    elif facts.teachers:
        words = TEACHER_WORDS
    elif settings.encoder == "lstm" and facts.train.sentences < FEW_SENTENCES:
        words = SELF_TRAINING_WORDS
    else:
        words = 0
    if words and settings.transformer.cache:
        raise InputError("raw_words", "the cache has no vectors of the raw text", "Leave out embeddings.")
    return words


def _with_length_cap(resolved: Resolved, facts: Facts) -> Resolved:
    """`max_length=auto` is the longest that any of the run's sources needs."""
    if resolved.settings.spans.max_length != "auto" or not resolved.settings.uses("max_length"):
        return resolved
    caps = {"it covers the training mentions": facts.train.length_cap} if facts.train.sentences else {}
    if facts.dev:
        caps["it covers dev's mentions"] = facts.dev.length_cap
    if facts.train.open_types.difference(facts.base.types if facts.base else ()):
        caps["partial labels leave longer mentions open"] = OPEN_LENGTH_CAP
    if facts.teachers:
        caps["it covers the teachers' mentions"] = max(teacher.length_cap or 0 for teacher in facts.teachers)
    if any(teacher.length_cap is None for teacher in facts.teachers):
        caps["a teacher does not say how long its mentions get"] = OPEN_LENGTH_CAP
    if facts.base:
        if facts.base.settings.spans.cap is None:
            return resolved.changed("--init", max_length="none")
        caps["--init"] = facts.base.settings.spans.cap
    reason = max(caps, key=caps.__getitem__)
    return resolved.changed(reason, max_length=caps[reason])


def _with_gap_window(resolved: Resolved, facts: Facts) -> Resolved:
    """A model finds mentions with gaps if its training data has any, or if a model that it learns from finds them."""
    settings = resolved.settings
    if not model_class(settings.model).learns_gaps or not settings.uses("gap_window"):
        return resolved
    of_base = facts.base.settings.segmental.window if facts.base else 0
    if settings.segmental.gap_window != "auto":
        if of_base and not settings.segmental.window:
            raise InputError("gap_window=0", "the model of --init finds gaps, and that cannot change", "Leave it out.")
        return resolved
    needed = max(facts.train.gap_window, of_base, *(teacher.gap_window for teacher in facts.teachers))
    if not needed:
        return resolved
    window = min(max(needed, GAP_WINDOWS[0]), max(GAP_WINDOWS[-1], of_base))
    return resolved.changed("it covers the mentions with gaps", gap_window=window)


def _fine_tuning(base: Description, facts: Facts) -> FineTuning:
    new_types = sorted(facts.train.types.difference(base.types))
    kept_types = [type_ for type_ in base.types if type_ not in facts.train.used_types]
    only_adds_types = kept_types == base.types or facts.train.sentences < FEWEST_TO_RETRAIN
    can_freeze = model_class(base.settings.model).has_outputs_by_type
    freezes_base = bool(new_types) and only_adds_types and can_freeze
    # A teacher's labels hold the kept types. Hand-crafted features change only where the new text has them.
    can_forget = bool(kept_types) and not freezes_base and not facts.teachers and base.settings.encoder != "features"
    return FineTuning(new_types, kept_types, freezes_base, invents_text=can_forget)


def _dev_chooses_epoch(dev: LabelCounts | None, fine_tuning: FineTuning | None) -> bool:
    """A dev file with none of the new types would choose the epoch that has learned them least."""
    if dev and fine_tuning and fine_tuning.new_types:
        return not dev.used_types.isdisjoint(fine_tuning.new_types)
    return dev is not None


def _taught_types(facts: Facts) -> set[str]:
    return {type_ for teacher in facts.teachers for type_ in teacher.types}


def _check_teachers(facts: Facts, types: set[str], settings: Settings) -> None:
    """A student that cannot leave a type unknown would learn from a teacher that lacks it that it never occurs."""
    for teacher in facts.teachers:
        if types.isdisjoint(teacher.types):
            cause = f"{teacher.name} knows none of the student's types, {first_few(sorted(types), 10)}"
            remedy = f"Map its types with --rename OLD=NEW. They are: {first_few(teacher.types, 10) or 'all left out'}."
            raise InputError("--teacher", cause, remedy)
    missing = sorted(types - _taught_types(facts))
    if facts.teachers and missing and not model_class(settings.model).learns_from_partial:
        cause = f"no teacher knows {first_few(missing)}, and the {settings.model} model cannot leave a type unknown"
        raise InputError("--teacher", cause, "Use --model segmental, or add a --teacher that does.")


def _check_without_gold(facts: Facts, settings: Settings, raw_words: int) -> None:
    if facts.base:
        remedy = "Name a file of labels, or give the earlier model as another --teacher."
        raise InputError("--init", "fine-tuning needs some labelled sentences", remedy)
    if not raw_words and all(teacher.tags_any_text for teacher in facts.teachers):
        remedy = "Leave out raw_words=0." if facts.has_raw else "Add --raw FILE, or a file of labels."
        raise InputError("--teacher", "there is no text for it to label", remedy)
    brings_text = any(teacher.sentences for teacher in facts.teachers)
    if settings.embedding.pos_dim and settings.encoder != "features" and not brings_text:
        raise InputError("pos_dim", "POS tags are learned from a training file, and there is none", "Set it to 0.")


def _leaves_inside_unknown(facts: Facts, settings: Settings) -> bool:
    """Only if gold or another teacher can show what lies inside a mention. Otherwise the student would guess."""
    is_shown = bool(facts.train.sentences) or any(teacher.can_nest for teacher in facts.teachers)
    return is_shown and model_class(settings.model).learns_from_partial


def _teaching(facts: Facts, types: set[str], settings: Settings) -> Iterator[str]:
    for teacher in facts.teachers:
        yield f"{teacher.title} teaches {first_few(sorted(types.intersection(teacher.types)), 20)}."
        if lacking := sorted(types.difference(teacher.types)):
            yield f"  It is silent on {first_few(lacking, 20)}."
        if not teacher.tags_any_text and not teacher.is_term_list:
            yield "  It labels only its own sentences."
        if teacher.is_term_list:
            yield "  It teaches only the terms that the text holds. To find the others too, use predict --rules."
        if not teacher.has_scores:
            yield "  It has no scores, so each of its mentions has probability 1."
        if not teacher.can_nest and _leaves_inside_unknown(facts, settings):
            yield "  It is flat, so it leaves the spans inside its mentions unknown."
        elif not teacher.can_nest:
            yield "  It is flat, and the student takes the spans inside its mentions for no mention."
        if teacher.notice:
            yield f"  {teacher.notice}"
