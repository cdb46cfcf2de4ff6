"""nnertk features"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from nnertk.cli.console import note
from nnertk.cli.shared import DeviceOption, SetOption, counting_bar
from nnertk.config.configure import Choice, from_flags
from nnertk.config.resolve import configure
from nnertk.converters.detection import require_records
from nnertk.data.raw import as_sentences
from nnertk.data.tokens import tokenize, with_plain_words, without_ignorables
from nnertk.errors import InputError, plural
from nnertk.features.brown import Bigrams, cluster
from nnertk.features.export import write_features
from nnertk.features.paths import write_paths
from nnertk.features.pos import add_pos, choose_pos_tagger
from nnertk.features.vectors import train_vectors, write_vectors
from nnertk.inputs.cache import INDEX_FILE
from nnertk.io.destination import Destination, Kind, starts_with
from nnertk.io.jsonl import read_records
from nnertk.io.outputs import JSONL_ENDINGS
from nnertk.io.reading import check_readable, is_stream, read_lines
from nnertk.io.staging import has_signature
from nnertk.io.texts import TEXT_ENDINGS

app = typer.Typer(no_args_is_help=True, help="Prepare inputs that a training setting reads.")

TextArgument = Annotated[list[Path], typer.Argument(metavar="FILE...", help="JSONL records, or plain text named .txt.")]
SentencesArgument = Annotated[list[Path], typer.Argument(metavar="FILE...", help="Sentences, as JSONL.")]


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


class Target(StrEnum):
    JSONL = "jsonl"
    CRFSUITE = "crfsuite"


@app.command()
def vectors(
    files: TextArgument,
    output: Annotated[Path, typer.Option("-o", "--output", help="word2vec's format; binary if named .bin.")],
    dim: Annotated[int, typer.Option(min=1, max=4096, help="The size of a vector.")] = 100,
    epochs: Annotated[int | None, typer.Option(min=1, help="[default: by the size of the text]")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31)] = 1,
) -> None:
    """Train skip-gram word vectors, for train --set vectors=OUT."""
    Destination.checked(output, _VECTORS, files)
    text = [words for path in files for words in _lines_of_words(path) if words]
    if not text:
        raise _no_words(files, "Give files that hold some text.")
    trained = train_vectors(text, dim, seed, epochs)
    write_vectors(trained, output)
    note(f"{output}: vectors for {plural(len(trained.words), 'word')}, from {plural(sum(map(len, text)), 'token')}.")


@app.command()
def clusters(
    files: TextArgument,
    output: Annotated[Path, typer.Option("-o", "--output", help="The paths file to write.")],
    number: Annotated[int, typer.Option("--clusters", min=2, max=2000, help="How many to make.")] = 100,
    min_count: Annotated[int, typer.Option(min=1, help="Leave out words seen less often.")] = 1,
) -> None:
    """Learn Brown clusters, for train --encoder features --set clusters=OUT."""
    Destination.checked(output, _PATHS, files)
    bigrams = Bigrams.of((words for path in files for words in _lines_of_words(path)), min_count)
    if not bigrams.words:
        raise _no_words(files, "Give files that hold some text, or lower --min-count.")
    with counting_bar("clustering") as progress:
        found = cluster(bigrams, number, progress)
    write_paths(found, output)
    note(f"{output}: {plural(len(found), 'word')} in {plural(len({entry.path for entry in found}), 'cluster')}.")


@app.command()
def pos(
    files: SentencesArgument,
    output: Annotated[Path, typer.Option("-o", "--output", help="NAME.jsonl, or a folder for a file each.")],
    train: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Sentences with tags to learn from.  [default: NLTK's model]")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31)] = 1,
) -> None:
    """Give sentences POS tags, in place of any that they have, with NLTK's perceptron tagger."""
    is_folder = not is_stream(output) and (output.is_dir() or not output.suffix)
    targets = [output / path.name if is_folder else output for path in files]
    if is_folder and len(set(targets)) < len(files):
        raise InputError(output, "two of the files have the same name", "Tag them in separate commands.")
    inputs = [*files, train] if train else files
    require_records(inputs)
    for path, target in zip(files, targets, strict=True):
        check_readable(path)
        Destination.checked(target, _WITH_POS, inputs)
    add_pos(choose_pos_tagger(train, seed, note), files, targets, note)


@app.command()
def extract(
    files: SentencesArgument,
    output: Annotated[Path, typer.Option("-o", "--output", help="The file to write; - is standard output.")],
    to: Annotated[Target, typer.Option(case_sensitive=False, help="CRFsuite's format has no spans.")] = Target.JSONL,
    preset: Annotated[str | None, typer.Option(help="A paper's features, such as features-genia.")] = None,
    set_: SetOption = None,
) -> None:
    """Write each token's and span's hand-crafted features as text.

    Spans have up to 6 words, unless max_length is set. Clusters come from --set clusters=PATHS alone.
    """
    settings = configure([*from_flags(set_ or ()), Choice("encoder", "features", "features extract")], preset)
    require_records(files)
    kind = _CRFSUITE if to is Target.CRFSUITE else _WITH_FEATURES
    Destination.checked(output, kind, [*files, *settings.files.values()])
    sentences = [record for path in files for record in as_sentences(read_records(path), note)]
    write_features(sentences, settings, output, to is Target.CRFSUITE, note)


@app.command()
def embed(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="The training and dev files.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The folder to write.")],
    encoder: Annotated[str, typer.Option(help="A transformer's hub name or folder.")],
    device: DeviceOption = "auto",
    set_: SetOption = None,
) -> None:
    """Cache a frozen transformer's word vectors, for train --set embeddings=OUT.

    Give it the pooling, window, context and passage that training will have.
    """
    from nnertk.nn.devices import choose_device
    from nnertk.training.embed import write_cache

    settings = configure([*from_flags(set_ or ()), Choice("encoder", encoder, "--encoder")])
    if not settings.has_transformer:
        raise InputError(f"--encoder {encoder}", "only a transformer's vectors can be cached", "Name one.")
    chosen = choose_device(device)
    Destination.checked(output, _CACHE, files)
    parts = [[*map(with_plain_words, as_sentences(read_records(path), note))] for path in files]
    if not (words := sum(len(record.words) for part in parts for record in part)):
        raise _no_words(files, "Give files that hold some sentences.")
    with counting_bar("embedding") as progress:
        write_cache(output, parts, settings, chosen, progress)
    note(f"{output}: vectors for {plural(words, 'word')} in {plural(sum(map(len, parts)), 'sentence')}.")


def _no_words(files: list[Path], remedy: str) -> InputError:
    return InputError(", ".join(map(str, files)), "there are no words", remedy)


def _lines_of_words(path: Path) -> Iterator[list[str]]:
    if path.name.lower().endswith(TEXT_ENDINGS):
        return (tokenize(without_ignorables(line)) for _, line in read_lines(path))
    return (
        with_plain_words(record).words if record.tokens else tokenize(without_ignorables(record.text or ""))
        for record in read_records(path)
    )
