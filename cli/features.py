"""nnertk features"""

from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer

from nnertk.cli import hand_crafted
from nnertk.cli.console import note
from nnertk.cli.shared import DeviceOption, SetOption, progress_bar
from nnertk.data.examples import to_examples
from nnertk.data.raw import as_sentences
from nnertk.data.tokens import tokenize
from nnertk.errors import InputError, plural
from nnertk.io.jsonl import read_records
from nnertk.io.reading import read_lines
from nnertk.io.texts import TEXT_ENDINGS
from nnertk.io.writing import check_writable, refuse_to_overwrite_input

app = typer.Typer(no_args_is_help=True, help="Prepare inputs that a training setting reads.")

TextArgument = Annotated[list[Path], typer.Argument(metavar="FILE...", help="JSONL records, or plain text named .txt.")]


@app.command()
def vectors(
    files: TextArgument,
    output: Annotated[Path, typer.Option("-o", "--output", help="word2vec's format; binary if named .bin.")],
    dim: Annotated[int, typer.Option(min=1, max=4096, help="The size of a vector.")] = 100,
    epochs: Annotated[int | None, typer.Option(min=1, help="[default: by the size of the text]")] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31)] = 1,
) -> None:
    """Train skip-gram word vectors, for train --set vectors=OUT."""
    from nnertk.features.vectors import train_vectors, write_vectors

    refuse_to_overwrite_input(output, files)
    check_writable(output)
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
    from nnertk.features.brown import Bigrams, cluster
    from nnertk.features.paths import write_paths

    refuse_to_overwrite_input(output, files)
    check_writable(output)
    bigrams = Bigrams.of((words for path in files for words in _lines_of_words(path)), min_count)
    if not bigrams.words:
        remedy = "Give files that hold some text, or lower --min-count."
        raise _no_words(files, remedy)
    with progress_bar() as bar:
        task = bar.add_task("clustering", total=None)
        found = cluster(bigrams, number, lambda done, total: bar.update(task, completed=done, total=total))
    write_paths(found, output)
    note(f"{output}: {plural(len(found), 'word')} in {plural(len({entry.path for entry in found}), 'cluster')}.")


app.command()(hand_crafted.pos)
app.command()(hand_crafted.extract)


def _no_words(files: list[Path], remedy: str) -> InputError:
    return InputError(", ".join(map(str, files)), "there are no words", remedy)


def _lines_of_words(path: Path) -> Iterator[list[str]]:
    if path.name.lower().endswith(TEXT_ENDINGS):
        return (tokenize(line) for _, line in read_lines(path))
    return (record.tokens or tokenize(record.text or "") for record in read_records(path))


@app.command()
def embed(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="The training and dev files.")],
    output: Annotated[Path, typer.Option("-o", "--output", help="The folder to write.")],
    encoder: Annotated[str, typer.Option(help="A transformer's hub name or folder.")],
    device: DeviceOption = "auto",
    set_: SetOption = None,
) -> None:
    """Cache a frozen transformer's word vectors, for train --set embeddings=OUT.

    Give it the pooling, window and context that training will have.
    """
    from nnertk.config.configure import Choice, configure, from_flags
    from nnertk.inputs.cache import check_target, write_cache
    from nnertk.nn.devices import choose_device
    from nnertk.nn.pretrained import load_pretrained

    settings = configure([*from_flags(set_ or ()), Choice("encoder", encoder, "--encoder")])
    if not settings.has_transformer:
        raise InputError(f"--encoder {encoder}", "only a transformer's vectors can be cached", "Name one.")
    chosen = choose_device(device)
    check_target(output)
    examples = [e for path in files for e in to_examples(as_sentences(read_records(path), note), settings.context)]
    words = sum(len(example.words) for example in examples)
    if not words:
        raise _no_words(files, "Give files that hold some sentences.")
    with progress_bar() as bar:
        task = bar.add_task("embedding", total=None)
        write_cache(
            output,
            examples,
            load_pretrained(settings),
            settings,
            chosen,
            lambda done, total: bar.update(task, completed=done, total=total),
        )
    note(f"{output}: vectors for {plural(words, 'word')} in {plural(len(examples), 'sentence')}.")
