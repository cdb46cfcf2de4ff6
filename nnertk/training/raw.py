"""What training takes from unlabelled text: word vectors or clusters, and a first model's labels for a second.

Each stage leaves a whole file in the work folder, so a resumed run goes on from the stage that it was in.
"""

import time
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from nnertk.config.settings import FEW_SENTENCES, Settings
from nnertk.data import Record
from nnertk.errors import InputError, first_few, plural, valid_utf8
from nnertk.features.brown import Bigrams, cluster
from nnertk.features.paths import write_paths
from nnertk.features.vectors import passes_over, stream_vectors, write_vectors
from nnertk.inference.predictor import Predictor
from nnertk.io.jsonl import read_records, write_records
from nnertk.io.texts import InputOptions, raise_errors, read_items
from nnertk.storage.description import DataFile
from nnertk.training.log import Listener
from nnertk.training.passages import closest_passages, read_passages, write_passages

WORK_FILES = ("nnertk.passages", "nnertk.vectors.bin", "nnertk.paths", "nnertk.labels.jsonl")

_READING_SHARE = 0.2
"""Of `raw_minutes`. The rest is for word vectors, which take about four times as long."""
_CLUSTER_WORDS, _LABELLED_WORDS = 2_000_000, 400_000
_LABELLED_TO_GOLD, _STUDENT_EPOCHS = 12, 3


class RawText:
    """The raw text of one run. `has_words` says that the model's words are already learned, as with `--init`."""

    def __init__(
        self, train: Sequence[Record], settings: Settings, has_words: bool, folder: Path, listener: Listener
    ) -> None:
        self._train, self._settings, self._listener = train, settings, listener
        self._passages, self._vectors, self._paths, self._labels = (folder / name for name in WORK_FILES)
        is_neural, embedding = settings.encoder != "features", settings.embedding
        self._learns_vectors = not has_words and is_neural and embedding.vectors == "train" and embedding.word_dim > 0
        self._learns_clusters = not has_words and not is_neural and settings.features.clusters == "train"
        gains = settings.encoder == "lstm" and len(train) < FEW_SENTENCES
        self._words = _LABELLED_WORDS * gains if settings.raw.raw_words == "auto" else settings.raw.raw_words
        if not (self._learns_vectors or self._learns_clusters or self._words):
            cause = "it would have no effect: this run learns no word vectors or clusters, and labels no raw text"
            raise InputError("--raw", cause, f"Leave it out, or add --set raw_words={_LABELLED_WORDS}.")
        if self._words and settings.transformer.cache:
            raise InputError("raw_words", "the cache has no vectors of the raw text", "Leave out embeddings.")

    def read(self, files: Sequence[str], options: InputOptions) -> None:
        """Cut the files into tokens, in place of whatever another run left."""
        for path in (self._passages, self._vectors, self._paths, self._labels):
            path.unlink(missing_ok=True)
        records = raise_errors(read_items(files, options, self._listener.warn))
        seconds = 60 * self._settings.raw.raw_minutes * _READING_SHARE
        write_passages(records, self._passages, first_few(files), seconds, self._listener)

    def summary(self, files: Sequence[str]) -> DataFile:
        names = valid_utf8(first_few([Path(file).name for file in files]))
        return DataFile(names, None, sum(map(len, read_passages(self._passages))), 0)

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

    @property
    def needs_teacher(self) -> bool:
        return bool(self._words) and not self._labels.exists()

    def labelled_by(self, teacher: Predictor) -> list[Record]:
        """The raw text that is most like the training text, with the teacher's mentions."""
        passages, tagger = closest_passages(self._passages, self._train, self._words), teacher.preprocessor.pos_tagger
        sentences = [
            Record(doc_id=f"raw passage {number}", tokens=words, pos=tagger(words) if tagger else None)
            for number, passage in enumerate(passages, 1)
            for words in passage
        ]
        labelled = []
        for done, record in enumerate(teacher.predict(sentences), 1):
            labelled.append(record)
            self._listener.preparing("labelling raw text", done, len(sentences))
        return labelled

    def keep(self, labelled: Sequence[Record]) -> None:
        write_records(labelled, self._labels)

    def for_student(self, settings: Settings) -> tuple[list[Record], Settings]:
        """What the saved model learns from, and its settings. The gold is repeated, so that it is not drowned."""
        labelled = [*read_records(self._labels)] if self._words else []
        if not labelled:
            return [*self._train], settings
        self._listener.note(f"A second model learns from those labels too, on {plural(len(labelled), 'sentence')}.")
        copies = max(1, round(len(labelled) / _LABELLED_TO_GOLD / len(self._train)))
        gold = [replace(r, doc_id=r.doc_id and f"{r.doc_id}#{copy}") for copy in range(copies) for r in self._train]
        # It takes about as many steps as the first did, or three epochs if that is more.
        share = len(self._train) / (len(gold) + len(labelled))
        epochs = max(min(_STUDENT_EPOCHS, settings.loop.min_epochs), round(settings.loop.min_epochs * share))
        return gold + labelled, settings.changed(min_epochs=epochs)

    def _sentences(self) -> Iterator[Sequence[str]]:
        return chain(chain.from_iterable(read_passages(self._passages)), (record.words for record in self._train))

    def _learn_vectors(self) -> None:
        settings, words = self._settings, sum(map(len, self._sentences()))
        self._listener.note(f"Training word vectors on {plural(words, 'word')} of raw and training text.")
        passes, needed = passes_over(words), {word.lower() for record in self._train for word in record.words}
        deadline = time.monotonic() + 60 * settings.raw.raw_minutes * (1 - _READING_SHARE)

        def may_go_on(done: int) -> bool:
            self._listener.preparing("word vectors", done, passes * words)
            return time.monotonic() < deadline

        size, seed = settings.embedding.word_dim, settings.seed
        vectors, done = stream_vectors(self._sentences, needed, size, seed, passes, may_go_on)
        if done < passes * words:
            self._listener.warn(f"raw_minutes allows only {done / words:.1f} of the word vectors' {passes} passes.")
        write_vectors(vectors, self._vectors)

    def _learn_clusters(self) -> None:
        raw = [*chain.from_iterable(closest_passages(self._passages, self._train, _CLUSTER_WORDS))]
        words = plural(sum(map(len, raw)), "word")
        self._listener.note(f"Learning Brown clusters from the training text, and the {words} most like it.")
        # Given twice, every training word passes the count that keeps rare raw words out.
        bigrams = Bigrams.of([*raw, *2 * [record.words for record in self._train]], min_count=2)
        progress = partial(self._listener.preparing, "clustering")
        write_paths(cluster(bigrams, self._settings.features.cluster_count, progress), self._paths)
