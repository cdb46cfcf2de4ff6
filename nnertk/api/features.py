"""Preparing the inputs that training settings read: vectors, clusters, POS tags, features and embeddings."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import StrEnum
from functools import partial
from pathlib import Path

from nnertk.api.arguments import Paths, as_member, as_paths, check_range
from nnertk.api.reporting import LOG, Progress, no_progress
from nnertk.api.settings import SettingValues, as_choices
from nnertk.config.configure import Choice
from nnertk.config.resolve import configure
from nnertk.converters.detection import require_records
from nnertk.data import Record
from nnertk.data.raw import as_sentences
from nnertk.data.reading import Reading, learn_tokenizer
from nnertk.data.tokenizer import Tokenizer
from nnertk.errors import InputError, plural
from nnertk.features import vectors
from nnertk.features.brown import Bigrams, cluster
from nnertk.features.export import write_features
from nnertk.features.paths import write_paths
from nnertk.features.pos import add_pos, choose_pos_tagger
from nnertk.inputs.cache import INDEX_FILE
from nnertk.io.datasets import StrPath
from nnertk.io.destination import Destination, Kind, starts_with
from nnertk.io.jsonl import read_records
from nnertk.io.outputs import JSONL_ENDINGS
from nnertk.io.reading import check_readable, is_stream, read_lines
from nnertk.io.staging import has_signature
from nnertk.io.texts import TEXT_ENDINGS


class FeatureFormat(StrEnum):
    JSONL = "jsonl"
    CRFSUITE = "crfsuite"


def _has_key(key: str) -> Callable[[Path], bool]:
    """A test of whether a file's first record has this key."""

    def has_key(path: Path) -> bool:
        with suppress(InputError):
            return key in next(read_records(path)).as_dict()
        return False

    return has_key


def _is_cache(folder: Path) -> bool:
    return has_signature(folder / INDEX_FILE, b'{"encoder":')


_VECTORS = Kind("a file of word vectors", starts_with(rb"[0-9]+ [0-9]+\n"))
_PATHS = Kind("a file of clusters", starts_with(rb"[01]+\t[^\t\n]+\t[0-9]+\n"), (".tsv",))
_WITH_POS = Kind("a file of records with POS tags", _has_key("pos"), JSONL_ENDINGS)
_WITH_FEATURES = Kind("a file of features", _has_key("token_features"), JSONL_ENDINGS)
_CRFSUITE = Kind("a file of CRFsuite's features", starts_with(rb"[^\t\n]+\tbias\b"), (".crfsuite", ".tsv"))
_CACHE = Kind("a cache of embeddings", _is_cache, is_folder=True)


def train_vectors(files: Paths, output: StrPath, *, dim: int = 100, epochs: int | None = None, seed: int = 1) -> Path:
    """Train skip-gram word vectors, for the setting `vectors`.

    Args:
        files: JSONL records, or plain text in files named `.txt`.
        output: The file to write, in word2vec's format. It is binary if it is named `.bin`.
        dim: The size of a vector.
        epochs: How many passes to make. By default the size of the text decides.
        seed: The random seed.

    Returns:
        The path of the output.

    Example:
        >>> vectors = nnertk.train_vectors("abstracts.txt", "vectors.bin")
        >>> nnertk.train("train.jsonl", "model", settings={"vectors": vectors})
    """
    check_range("dim", dim, 1, 4096)
    check_range("epochs", epochs, 1)
    check_range("seed", seed, 0, 2**31)
    paths = as_paths(files, "files")
    destination = Destination.checked(Path(output), _VECTORS, paths)
    lines = [words for words in _lines_of_words(paths) if words]
    if not lines:
        raise _no_words_error(paths, "Give files that hold some text.")
    trained = vectors.train_vectors(lines, dim, seed, epochs)
    vectors.write_vectors(trained, destination.path)
    tokens = sum(map(len, lines))
    LOG.info(f"{output}: vectors for {plural(len(trained.words), 'word')}, from {plural(tokens, 'token')}.")
    return destination.path


def train_clusters(
    files: Paths, output: StrPath, *, clusters: int = 100, min_count: int = 1, progress: Progress | None = None
) -> Path:
    """Learn Brown clusters, for the setting `clusters` of the `features` encoder.

    Args:
        files: JSONL records, or plain text in files named `.txt`.
        output: The paths file to write.
        clusters: How many clusters to make.
        min_count: How often a word must occur to be clustered.
        progress: Hears how far clustering has come.

    Returns:
        The path of the output.

    Example:
        >>> paths = nnertk.train_clusters("abstracts.txt", "clusters.tsv")
        >>> nnertk.train("train.jsonl", "model", settings={"encoder": "features", "clusters": paths})
    """
    check_range("clusters", clusters, 2, 2000)
    check_range("min_count", min_count, 1)
    paths = as_paths(files, "files")
    destination = Destination.checked(Path(output), _PATHS, paths)
    bigrams = Bigrams.of(_lines_of_words(paths), min_count)
    if not bigrams.words:
        raise _no_words_error(paths, "Give files that hold some text, or lower --min-count.")
    entries = cluster(bigrams, clusters, partial(progress or no_progress, "clustering"))
    write_paths(entries, destination.path)
    made = len({entry.path for entry in entries})
    LOG.info(f"{output}: {plural(len(entries), 'word')} in {plural(made, 'cluster')}.")
    return destination.path


def tag_pos(files: Paths, output: StrPath, *, train: StrPath | None = None, seed: int = 1) -> list[Path]:
    """Give sentences POS tags with NLTK's perceptron tagger, in place of any that they have.

    Args:
        files: JSONL files of sentences.
        output: A JSONL file, or a folder that gets a file for each input.
        train: A JSONL file of tagged sentences to learn from. By default NLTK's English model is used.
        seed: The random seed of training.

    Returns:
        For each input, the path that it was written to.

    Example:
        >>> nnertk.tag_pos(["train.jsonl", "test.jsonl"], "tagged", train="treebank.jsonl")
    """
    check_range("seed", seed, 0, 2**31)
    paths = as_paths(files, "files")
    output = Path(output)
    train_file = Path(train) if train else None
    is_folder = not is_stream(output) and (output.is_dir() or not output.suffix)
    targets = [output / path.name if is_folder else output for path in paths]
    if is_folder and len(set(targets)) < len(paths):
        raise InputError(output, "two of the files have the same name", "Tag them in separate commands.")
    inputs = [*paths, train_file] if train_file else paths
    require_records(inputs)
    for path, target in zip(paths, targets, strict=True):
        check_readable(path)
        Destination.checked(target, _WITH_POS, inputs)
    add_pos(choose_pos_tagger(train_file, seed, LOG.info), paths, targets, LOG.info)
    return targets


def extract_features(
    files: Paths,
    output: StrPath,
    *,
    to: str = "jsonl",
    preset: str | None = None,
    settings: SettingValues | None = None,
) -> Path:
    """Write the hand-crafted features of each token and span as text.

    Args:
        files: JSONL files of sentences.
        output: The file to write.
        to: `jsonl`, or `crfsuite`, which has no spans.
        preset: A paper's features, such as `features-genia`.
        settings: Feature settings. Spans have up to 6 words unless `max_length` is set, and there are clusters only
            if `clusters` names a file.

    Returns:
        The path of the output.

    Example:
        >>> nnertk.extract_features("train.jsonl", "train.crfsuite", to="crfsuite")
    """
    paths = as_paths(files, "files")
    for_crfsuite = as_member(to, FeatureFormat, "format") is FeatureFormat.CRFSUITE
    chosen = configure([*as_choices(settings), Choice("encoder", "features", "features extract")], preset)
    require_records(paths)
    kind = _CRFSUITE if for_crfsuite else _WITH_FEATURES
    destination = Destination.checked(Path(output), kind, [*paths, *chosen.files.values()])
    sentences = [sentence for path in paths for sentence in _sentences(path)]
    write_features(sentences, chosen, destination.path, for_crfsuite, LOG.info)
    return destination.path


def cache_embeddings(
    files: Paths,
    output: StrPath,
    *,
    encoder: StrPath,
    settings: SettingValues | None = None,
    device: str = "auto",
    progress: Progress | None = None,
) -> Path:
    """Cache a frozen transformer's word vectors, for the setting `embeddings`.

    Args:
        files: The training and dev files.
        output: The folder to write.
        encoder: A transformer's name on the hub, or its folder.
        settings: The `pooling`, `window`, `context` and `passage` that training will have.
        device: `auto`, `cpu`, `cuda`, `cuda:N` or `mps`.
        progress: Hears how far embedding has come.

    Returns:
        The path of the folder.

    Example:
        >>> nnertk.cache_embeddings(["train.jsonl", "dev.jsonl"], "cache", encoder="bert-base-cased")
    """
    from nnertk.nn.devices import choose_device
    from nnertk.training.embed import write_cache

    paths = as_paths(files, "files")
    chosen = configure([*as_choices(settings), Choice("encoder", str(encoder), "--encoder")])
    if not chosen.has_transformer:
        raise InputError(f"--encoder {encoder}", "only a transformer's vectors can be cached", "Name one.")
    torch_device = choose_device(device)
    destination = Destination.checked(Path(output), _CACHE, paths)
    parts = [list(_sentences(path)) for path in paths]
    tokenizer = learn_tokenizer(parts[0], chosen.retokenize)
    parts = [[Reading.of(sentence, tokenizer).sentence for sentence in part] for part in parts]
    words = sum(len(sentence.words) for part in parts for sentence in part)
    if not words:
        raise _no_words_error(paths, "Give files that hold some sentences.")
    write_cache(destination.path, parts, chosen, torch_device, partial(progress or no_progress, "embedding"))
    LOG.info(f"{output}: vectors for {plural(words, 'word')} in {plural(sum(map(len, parts)), 'sentence')}.")
    return destination.path


def _no_words_error(paths: list[Path], remedy: str) -> InputError:
    return InputError(", ".join(map(str, paths)), "there are no words", remedy)


def _sentences(path: Path) -> Iterator[Record]:
    return as_sentences(read_records(path), LOG.warning)


def _lines_of_words(paths: list[Path]) -> Iterator[list[str]]:
    """The words of each line of plain text, and of each record."""
    tokenizer = Tokenizer()
    for path in paths:
        if path.name.lower().endswith(TEXT_ENDINGS):
            for _, line in read_lines(path):
                yield tokenizer(line).all_words()[0]
            continue
        for record in read_records(path):
            if record.tokens:
                yield Reading.of(record, tokenizer).sentence.words
            else:
                yield tokenizer(record.text or "").all_words()[0]
