"""What the user asks of `train`, and its inputs once they are read."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

from nnertk import __version__
from nnertk.config.configure import Choice
from nnertk.config.defaults import Situation
from nnertk.config.resolve import resolve
from nnertk.data import Record
from nnertk.data.reading import learn_tokenizer
from nnertk.data.renaming import NO_RENAMING, Renaming
from nnertk.data.supervision import Labelled
from nnertk.data.tokenizer import Tokenizer
from nnertk.errors import InputError, first_few, plural
from nnertk.evaluation.leaks import shared_sentences
from nnertk.io.datasets import Data
from nnertk.io.reading import checksum
from nnertk.io.texts import InputOptions
from nnertk.models import model_class
from nnertk.models.gap_finder import can_represent
from nnertk.storage.description import model_id, read_description
from nnertk.structures.gaps import MOST_FRAGMENTS
from nnertk.training.advice import small_corpus_advice
from nnertk.training.corpus import Corpus, check_labels, describe, read_dev, read_training_files
from nnertk.training.counts import LabelCounts
from nnertk.training.log import Listener
from nnertk.training.phrases.matches import split_matches
from nnertk.training.phrases.nesting import Nesting
from nnertk.training.plan import Facts, Plan, make_plan
from nnertk.training.teachers import Guesses, Teacher, read_teachers, teacher_of_matches


@dataclass(frozen=True)
class Request:
    train: Sequence[Data]
    dev: Data | None = None
    choices: Sequence[Choice] = ()
    preset: str | None = None
    init: Path | None = None
    raw: Sequence[str] = ()
    raw_options: InputOptions = field(default_factory=InputOptions)
    teachers: Sequence[Path | Guesses] = ()
    renaming: Renaming = NO_RENAMING
    """Of the teachers' types."""


@dataclass
class Inputs:
    """A request with its labelled files read and checked, and its plan."""

    request: Request
    train_files: dict[str, Corpus]
    """By the names "train", "train 2" and so on."""
    dev_file: Corpus | None
    tokenizer: Tokenizer
    labelled: dict[str, list[Labelled]]
    """Each file's sentences, in the words that the tokeniser gives."""
    gold: dict[str, list[Labelled]]
    """The training files' sentences, less those that a term list marked, which come with one of the `teachers`."""
    facts: Facts
    plan: Plan
    teachers: Sequence[Teacher]

    @classmethod
    def read(cls, request: Request, listener: Listener) -> "Inputs":
        base = read_description(request.init) if request.init else None
        if base and base.export:
            cause = "an exported model cannot be trained further"
            raise InputError(request.init, cause, "Give the one that it came from.")
        # A mistyped setting should not wait for a large corpus to be read.
        situation = Situation(has_init=bool(base), has_raw=bool(request.raw))
        settings = resolve(request.choices, request.preset, situation, base.settings if base else None).settings

        train_files = read_training_files(request.train, listener.warn)
        dev_file = None if request.dev is None else read_dev(request.dev, listener.warn)
        if base and base.cuts:
            tokenizer = base.tokenizer
        else:
            guesses = [source.corpus for source in request.teachers if isinstance(source, Guesses)]
            sentences = [sentence for file in train_files.values() or guesses for sentence in file.sentences]
            tokenizer = learn_tokenizer(sentences, settings.retokenize)
        teachers = read_teachers(request.teachers, tokenizer, request.renaming)
        labelled = {part: file.read_by(tokenizer) for part, file in train_files.items()}
        if train_files and not any(LabelCounts.of(sentences).types for sentences in labelled.values()):
            cause = "every mention starts or ends inside a word, and they are too few to learn where to cut"
            raise InputError(train_files["train"].place, cause, "Give more of them, or correct their boundaries.")
        dev = dev_file.read_by(tokenizer) if dev_file else []
        gold = labelled
        if not base and model_class(settings.model).learns_from_partial:
            gold, term_lists = _without_term_lists(train_files, labelled, dev)
            teachers += term_lists
        train = list(chain.from_iterable(gold.values()))
        profiles = [teacher.profile for teacher in teachers]
        facts = Facts(LabelCounts.of(train), LabelCounts.of(dev) if dev else None, bool(request.raw), base, profiles)
        plan = make_plan(request.choices, request.preset, facts)
        check_labels(train, dev, plan.types)
        return cls(request, train_files, dev_file, tokenizer, labelled | {"dev": dev}, gold, facts, plan, teachers)

    @property
    def source_sentences(self) -> list[Record]:
        """Those of the training files, with the files' tokens."""
        return [sentence for file in self.train_files.values() for sentence in file.sentences]

    @property
    def files(self) -> dict[str, Corpus]:
        return self.train_files | ({"dev": self.dev_file} if self.dev_file else {})

    def training_sentences(self) -> list[Labelled]:
        """With `--init`, a file says nothing of a type that it never uses."""
        types = self.plan.types
        if self.facts.base and not model_class(self.plan.settings.model).learns_from_partial:
            open_types = self.facts.base.types  # Replay fills these in. A new type could not be left unknown.
        else:
            open_types = types if self.facts.base else []
        return [sentence for file in self.gold.values() for sentence in _silent_on_unused(file, open_types, types)]

    def dev_sentences(self) -> list[Labelled]:
        """Likewise. A type that dev never uses would otherwise count against the model each time that it is right."""
        if not self.dev_file:
            return []
        return _silent_on_unused(self.labelled["dev"], self.plan.types if self.facts.base else [], self.plan.types)

    def report(self, listener: Listener) -> None:
        """Say what was read, and what the model will not be able to find."""
        settings = self.plan.settings
        for part, file in self.files.items():
            listener.note(describe(part, file, self.labelled[part], self.plan.types))
        self._report_gaps(listener)
        if self.tokenizer.cuts:
            listener.note(f"As the mentions need it, the model cuts words {self.tokenizer.cuts}.")
        if self.dev_file:
            for shared in shared_sentences({"train": self.source_sentences, "dev": self.dev_file.sentences}):
                listener.note(shared)
            cap = settings.spans.cap if settings.uses("max_length") else None
            lengths = [m.length for _, labels in self.labelled["dev"] for m in labels.true if not m.gaps]
            if cap and (longer := sum(length > cap for length in lengths)):
                listener.note(f"Dev has {plural(longer, 'mention')} of over {cap} tokens, which will count as missed.")
        taught = {type_ for teacher in self.facts.teachers for type_ in teacher.types}
        if unlearned := sorted(taught.difference(self.plan.types)):
            listener.warn(f"Training has no mention of {first_few(unlearned)}, so the student does not learn that.")
        if settings.transformer.freeze and self.plan.origins["freeze"].startswith("default"):
            listener.note("With so few sentences the transformer stays frozen, unless you set freeze=false.")
        advice = small_corpus_advice(self.facts.train.sentences, settings, self.facts.has_raw)
        if advice and not self.facts.base and not self.facts.teachers:
            listener.note(advice)

    def _report_gaps(self, listener: Listener) -> None:
        """Say how many mentions with gaps the model cannot represent."""
        settings = self.plan.settings
        window = settings.segmental.window
        lost: Counter[str] = Counter()
        for part, sentences in self.labelled.items():
            with_gaps = (mention for _, labels in sentences for mention in labels.likely if mention.gaps)
            lost[part] = sum(not can_represent(mention.fragments, window) for mention in with_gaps)
        if in_training := sum(lost[part] for part in self.train_files):
            limit = "This model does not learn mentions with gaps."
            if window:
                limit = f"A mention with gaps may have {MOST_FRAGMENTS} fragments, within gap_window={window}."
            listener.note(f"{limit} Training leaves out {plural(in_training, 'mention')} with gaps.")
        if lost["dev"]:
            listener.note(f"Dev has {plural(lost['dev'], 'mention')} with gaps that will count as missed.")

    def fingerprint(self, processes: int) -> dict[str, Any]:
        """All that the run's result depends on, by the names that a message would use."""
        request = self.request
        settings = self.plan.settings
        facts: dict[str, Any] = {f"the {part} data": file.digest for part, file in self.files.items()}
        facts |= settings.as_dict()
        if request.init:  # It holds whatever it once read from other files.
            facts["the model of --init"] = model_id(request.init)
        else:
            facts |= {f"the file of {key}": checksum(path) for key, path in settings.files.items()}
            encoder_files = sorted(Path(settings.encoder).glob("*.*")) if settings.has_transformer else []
            facts["the encoder's folder"] = [checksum(file) for file in encoder_files]
        if request.raw:
            facts["the raw text"] = [ascii(request.raw_options), *(checksum(Path(file)) for file in request.raw)]
        if request.teachers:
            facts["the teachers"] = [(teacher.kind, teacher.fingerprint) for teacher in self.facts.teachers]
            facts["--rename"] = request.renaming.pairs
        return facts | {"the number of processes": processes, "the version of nnertk": __version__}


def _without_term_lists(
    files: dict[str, Corpus], labelled: dict[str, list[Labelled]], dev: Sequence[Labelled]
) -> tuple[dict[str, list[Labelled]], list[Teacher]]:
    """Each file's gold sentences, and a teacher for each file that has a term list's matches."""
    gold = {}
    matches = {}
    for part, sentences in labelled.items():
        gold[part], matches[part] = split_matches(sentences)
    nesting = Nesting.of_gold(list(chain(*gold.values(), dev)))
    return gold, [teacher_of_matches(files[part], matches[part], nesting) for part in files if matches[part]]


def _silent_on_unused(sentences: Sequence[Labelled], open_types: Sequence[str], types: Sequence[str]) -> list[Labelled]:
    """One file's sentences, which are no longer complete for those `open_types` that the file never uses."""
    used = LabelCounts.of(sentences).used_types if open_types else frozenset()
    unused = set(open_types) - used
    if not unused:
        return list(sentences)
    complete = used.union(types) - unused
    return [Labelled(sentence, supervision.complete_only_for(complete)) for sentence, supervision in sentences]
