"""Word vectors: trained with gensim, or read from word2vec, GloVe and fastText files."""

import shutil
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from nnertk.data.text.normal_form import fold_case, normal_form
from nnertk.data.tokens import JOINER
from nnertk.errors import InputError, first_line
from nnertk.io.reading import is_gzipped, open_input, read_lines
from nnertk.io.scratch import scratch_file
from nnertk.io.writing import open_output

Floats = NDArray[np.float32]

_SKIP_GRAM = {"sg": 1, "window": 5, "workers": 1}
_MOST_STREAMED = 200_000
_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_FORMATS = "Give word2vec (text, or binary named .bin), GloVe or fastText (.vec or .bin) vectors."


class Vectors(NamedTuple):
    words: list[str]
    """Lower case, most frequent first."""
    values: Floats
    """[word, size]."""
    left_out: int = 0
    """How many of a file's words were past the limit, and not read."""


def train_vectors(sentences: Iterable[Sequence[str]], size: int, seed: int, epochs: int | None = None) -> Vectors:
    """Skip-gram on lower-cased words. One worker, so that a seed gives one result."""
    from gensim.models import Word2Vec
    from gensim.models.word2vec import MAX_WORDS_IN_BATCH

    text = []
    for sentence in sentences:
        for start in range(0, len(sentence), MAX_WORDS_IN_BATCH):  # gensim would silently cut a longer sentence.
            text.append([fold_case(word) for word in sentence[start : start + MAX_WORDS_IN_BATCH]])
    epochs = epochs or passes_over(sum(map(len, text)))
    model = Word2Vec(text, vector_size=size, min_count=1, epochs=epochs, seed=seed, **_SKIP_GRAM)
    return Vectors(model.wv.index_to_key, model.wv.vectors)


def passes_over(words: int) -> int:
    """The number of epochs for a corpus of this many words: 3 to 50, to see about six million words in all."""
    return min(50, max(3, 6_000_000 // words))


def stream_vectors(
    read: Callable[[], Iterable[Sequence[str]]],
    needed: Collection[str],
    size: int,
    seed: int,
    passes: int,
    progress: Callable[[int], None],
) -> Vectors:
    """As `train_vectors` in bounded memory, for the `needed` words and the commonest others.

    `read` gives the same short sentences each time. `progress` is told how many words have been trained on.
    """
    from gensim.models import Word2Vec
    from gensim.utils import RULE_DEFAULT, RULE_KEEP

    done = 0

    class Text:
        def __iter__(self) -> Iterator[list[str]]:
            nonlocal done
            for number, sentence in enumerate(read()):
                if number % 1000 == 0:
                    progress(done)
                done += len(sentence)
                yield [fold_case(word) for word in sentence]

    limits = {"min_count": 2, "max_final_vocab": _MOST_STREAMED, "max_vocab_size": 5 * _MOST_STREAMED}
    model = Word2Vec(vector_size=size, seed=seed, **limits, **_SKIP_GRAM)
    lowered = ([fold_case(word) for word in sentence] for sentence in read())
    model.build_vocab(lowered, trim_rule=lambda word, *_: RULE_KEEP if word in needed else RULE_DEFAULT)
    model.train(Text(), total_examples=model.corpus_count, epochs=passes)
    return Vectors(model.wv.index_to_key, model.wv.vectors)


def write_vectors(vectors: Vectors, path: Path) -> None:
    """word2vec's format: binary if the file is named .bin, else text."""
    with open_output(path) as stream:
        stream.writelines(vector_lines(vectors, _is_binary(path)))


def vector_lines(vectors: Vectors, is_binary: bool = False) -> Iterator[bytes]:
    yield f"{len(vectors.words)} {vectors.values.shape[1]}\n".encode()
    for word, row in zip(vectors.words, vectors.values, strict=True):
        values = row.tobytes() if is_binary else " ".join(map(str, row)).encode()
        without_spaces = "\xa0".join(word.split())  # A space would end the word.
        yield without_spaces.encode() + b" " + values + b"\n"


def read_vectors(path: Path, needed: Collection[str], limit: int) -> Vectors:
    """The `needed` words that the file has, and its first `limit` others.

    Words are put in normal form and folded case. Of several spellings the first is kept, which in
    these formats is the commonest.
    """
    rows: dict[str, Floats] = {}
    others = 0
    left_out = 0
    in_file = _binary_rows(path, needed) if _is_binary(path) else _text_rows(path)
    for word, row in in_file:
        word = fold_case(JOINER + normal_form(word) if word.startswith(JOINER) else normal_form(word))
        if word in needed:
            rows.setdefault(word, row)
        elif word not in rows and others < limit:
            rows[word] = row
            others += 1
        elif word not in rows:
            left_out += 1
    if not rows:
        raise InputError(path, "the file holds no vectors", _FORMATS)
    values = np.stack(list(rows.values()))
    if not np.isfinite(values).all():
        word = list(rows)[int(np.isfinite(values).all(1).argmin())]
        raise InputError(path, f"the vector of '{word}' is not finite", "Remove that word.")
    return Vectors(list(rows), values, left_out)


def _is_binary(path: Path) -> bool:
    return path.name.lower().endswith((".bin", ".bin.gz"))


def _binary_rows(path: Path, needed: Iterable[str]) -> Iterator[tuple[str, Floats]]:
    from gensim.models import KeyedVectors
    from gensim.models.fasttext import load_facebook_vectors

    with _unpacked(path) as local:
        with local.open("rb") as stream:
            is_fasttext = stream.read(4) == _FASTTEXT_MAGIC
        try:
            if is_fasttext:
                vectors = load_facebook_vectors(str(local))
            else:
                vectors = KeyedVectors.load_word2vec_format(str(local), binary=True, unicode_errors="replace")
        except Exception as error:  # gensim's readers fail with whatever the bytes lead them to.
            raise InputError(path, f"these are not binary word vectors ({first_line(error)})", _FORMATS) from None
    yield from zip(vectors.index_to_key, vectors.vectors, strict=True)
    if is_fasttext and vectors.bucket:  # Its character n-grams give a vector to any word.
        yield from ((word, vectors[word]) for word in needed)


@contextmanager
def _unpacked(path: Path) -> Iterator[Path]:
    """The file by its absolute path, or a temporary copy of what a `.gz` holds.

    gensim would take a name like s3://... for an address, and misreads a compressed fastText matrix.
    """
    with open_input(path) as stream:
        if not is_gzipped(path):
            yield path.resolve()
            return
        with scratch_file() as copy:
            with copy.open("wb") as target:
                shutil.copyfileobj(stream, target)
            yield copy


def _text_rows(path: Path) -> Iterator[tuple[str, Floats]]:
    """Each word and its vector. gensim's reader gives no line numbers, and fails on GloVe's words with a space."""
    size = 0
    promised = 0  # The number of words in the header, if there is one.
    seen = 0
    for number, line in read_lines(path):
        line = line.replace("\t", " ").rstrip(" ")
        if not line:
            continue
        if not size:
            first = line.split(" ")
            if len(first) == 2 and all(map(str.isdecimal, first)):
                promised, size = map(int, first)
                continue
            size = len(first) - 1
        word, *numbers = line.rsplit(" ", size)
        try:
            row = np.array(numbers, dtype=np.float32)
        except ValueError:
            row = np.empty(0, dtype=np.float32)
        if size == 0 or len(row) != size or _ends_in_number(word):
            cause = f"the line is not a word followed by {size or 'its'} numbers"
            raise InputError(f"{path}:{number}", cause, _FORMATS)
        seen += 1
        yield word, row
    if seen < promised:
        cause = f"the header promises {promised:,} words, but the file has {seen:,}"
        raise InputError(path, cause, "Copy it again, or correct its first line.")


def _ends_in_number(word: str) -> bool:
    """Whether a row's word has swallowed a value, because the row is too long."""
    _, space, last = word.rpartition(" ")
    return bool(space) and "." in last and last.lstrip("-").replace(".", "", 1).isdecimal()
