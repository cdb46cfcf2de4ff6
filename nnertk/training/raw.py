"""What training takes from unlabelled text: word vectors or clusters, a language model, and sentences to label.

Each stage leaves a whole file in the work folder, so a resumed run goes on from the stage that it was in.
"""

import math
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

import torch

from nnertk.config.settings import FEW_SENTENCES, Settings
from nnertk.data import Record
from nnertk.errors import InputError, first_few, plural, valid_utf8
from nnertk.features.brown import Bigrams, cluster
from nnertk.features.paths import write_paths
from nnertk.features.vectors import passes_over, stream_vectors, write_vectors
from nnertk.io.texts import InputOptions, raise_errors, read_items
from nnertk.storage.lineage import DataFile
from nnertk.training.checkpoints import Checkpoints
from nnertk.training.log import Listener
from nnertk.training.passages import closest_passages, read_passages, write_passages
from nnertk.training.pretraining import Pretraining

RAW_FILES = ("nnertk.passages", "nnertk.vectors.bin", "nnertk.paths", "nnertk.language-model")

_MOST_NAMED = 20
_READING_SHARE, _VECTORS_SHARE, _LANGUAGE_MODEL_SHARE = 0.1, 0.35, 0.55
"""Of `raw_minutes`."""
_CLUSTER_WORDS, _SELF_TRAINING_WORDS, _TEACHER_WORDS = 2_000_000, 400_000, 5_000_000


class RawText:
    """The raw text of one run. `is_new` is false with `--init`, whose model has learned its words already."""

    def __init__(
        self,
        train: Sequence[Record],
        settings: Settings,
        is_new: bool,
        has_teacher: bool,
        folder: Path,
        listener: Listener,
    ) -> None:
        self._train, self._settings, self._listener = train, settings, listener
        self._passages, self._vectors, self._paths, self._language_model = (folder / name for name in RAW_FILES)
        is_neural, embedding = settings.encoder != "features", settings.embedding
        self._learns_vectors = is_new and is_neural and embedding.vectors == "train" and embedding.word_dim > 0
        self._learns_clusters = is_new and not is_neural and settings.features.clusters == "train"
        reads_forms = embedding.word_dim or embedding.shape_dim or embedding.char_dim
        self._pretrains = is_new and all((reads_forms, settings.language_model_dim, settings.raw.pretrain_words))
        if is_new and not self._pretrains:
            self._settings = settings.changed(language_model_dim=0)
        gains = settings.encoder == "lstm" and len(train) < FEW_SENTENCES
        auto = _TEACHER_WORDS if has_teacher else _SELF_TRAINING_WORDS * gains
        self.words_to_label = auto if settings.raw.raw_words == "auto" else settings.raw.raw_words
        if not (self._learns_vectors or self._learns_clusters or self._pretrains or self.words_to_label):
            cause = "it would have no effect: this run learns no vectors, clusters or language model, and labels none"
            raise InputError("--raw", cause, f"Leave it out, or add --set raw_words={_SELF_TRAINING_WORDS}.")
        if self.words_to_label and settings.transformer.cache:
            raise InputError("raw_words", "the cache has no vectors of the raw text", "Leave out embeddings.")

    def read(self, files: Sequence[str], options: InputOptions) -> None:
        records = raise_errors(read_items(files, options, self._listener.warn))
        write_passages(records, self._passages, first_few(files), self._seconds(_READING_SHARE), self._listener)

    def summary(self, files: Sequence[str]) -> DataFile:
        return DataFile(valid_utf8(_named_in_full(files)), None, sum(map(len, read_passages(self._passages))), 0)

    def with_word_features(self) -> Settings:
        """The settings, naming the vectors or clusters that are learned from the raw and the training text."""
        if self._learns_vectors:
            if not self._vectors.exists():
                self._learn_vectors()
            return self._settings.changed(vectors=str(self._vectors))
        if self._learns_clusters:
            if not self._paths.exists():
                self._learn_clusters()
            return self._settings.changed(clusters=str(self._paths))
        return self._settings

    def language_model(self, settings: Settings, device: torch.device, checkpoints: Checkpoints) -> Path | None:
        """The file of its weights, if the model has one."""
        saved = (checkpoints.resumed or {}).pop("pretraining", None)
        if self._pretrains and not self._language_model.exists():
            words = math.ceil(settings.raw.pretrain_words / 2)  # The closer half, to be read twice.
            chosen = closest_passages(self._passages, self._train, words)
            pretraining = Pretraining(self._passages, chosen, self._train, settings, device)
            self._listener.note(f"Training a language model on {plural(pretraining.words, 'word')}.")
            pretraining.run(self._seconds(_LANGUAGE_MODEL_SHARE), checkpoints, saved, self._listener)
            pretraining.save(self._language_model)
        return self._language_model if self._pretrains else None

    def closest_sentences(self, words: int) -> list[Record]:
        """About this many words that are most like the training text, less the sentences that training has."""
        chosen = closest_passages(self._passages, self._train, words) if words else []
        labelled, forms = {tuple(record.words) for record in self._train}, dict[str, str]()
        return [
            # One copy of each form saves most of the memory.
            Record(doc_id=number, tokens=[*map(forms.setdefault, sentence, sentence)], file="--raw")
            for number, passage in enumerate(read_passages(self._passages, [passage.offset for passage in chosen]))
            for sentence in passage
            if tuple(sentence) not in labelled
        ]

    def _seconds(self, share: float) -> float:
        return 60 * self._settings.raw.raw_minutes * share

    def _sentences(self) -> Iterator[Sequence[str]]:
        return chain(chain.from_iterable(read_passages(self._passages)), (record.words for record in self._train))

    def _learn_vectors(self) -> None:
        settings, words = self._settings, sum(map(len, self._sentences()))
        self._listener.note(f"Training word vectors on {plural(words, 'word')} of raw and training text.")
        passes, needed = passes_over(words), {word.lower() for record in self._train for word in record.words}
        deadline = time.monotonic() + self._seconds(_VECTORS_SHARE)

        def may_go_on(done: int) -> bool:
            self._listener.preparing("word vectors", done, passes * words)
            return time.monotonic() < deadline

        size, seed = settings.embedding.word_dim, settings.seed
        vectors, done = stream_vectors(self._sentences, needed, size, seed, passes, may_go_on)
        if done < passes * words:
            self._listener.warn(f"raw_minutes allows only {done / words:.1f} of the word vectors' {passes} passes.")
        write_vectors(vectors, self._vectors)

    def _learn_clusters(self) -> None:
        raw = [record.words for record in self.closest_sentences(_CLUSTER_WORDS)]
        words = plural(sum(map(len, raw)), "word")
        self._listener.note(f"Learning Brown clusters from the training text, and the {words} most like it.")
        # Given twice, every training word passes the count that keeps rare raw words out.
        bigrams = Bigrams.of([*raw, *2 * [record.words for record in self._train]], min_count=2)
        progress = partial(self._listener.preparing, "clustering")
        write_paths(cluster(bigrams, self._settings.features.cluster_count, progress), self._paths)


def _named_in_full(files: Sequence[str]) -> str:
    """Every file's name, or for many files of one folder that folder's."""
    by_folder: dict[Path, list[str]] = defaultdict(list)
    for file in map(Path, files):
        by_folder[file.absolute().parent].append(file.name)
    return ", ".join(
        ", ".join(names) if len(names) <= _MOST_NAMED else f"{plural(len(names), 'file')} in {folder.name}/"
        for folder, names in by_folder.items()
    )
