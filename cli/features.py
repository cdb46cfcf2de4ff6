"""nnertk features"""

from pathlib import Path
from typing import Annotated

import typer

from nnertk.api import features
from nnertk.api.features import FeatureFormat
from nnertk.cli.help import Command, Commands
from nnertk.cli.progress import shown_progress
from nnertk.cli.shared import DeviceOption, SetOption, argument, option, output_option

app = typer.Typer(
    cls=Commands, no_args_is_help=True, help="Prepare word vectors, clusters, POS tags and other inputs for training."
)

TextArgument = Annotated[list[Path], argument("Learn from these JSONL records, or plain texts named .txt.", "FILE...")]
SentencesArgument = Annotated[list[Path], argument("Read the sentences of these JSONL files.", "FILE...")]
SeedOption = Annotated[int, option("Use this random seed.", min=0, max=2**31, metavar="N")]


@app.command(cls=Command)
def vectors(
    files: TextArgument,
    output: Annotated[Path, output_option("Write this file in word2vec's format, which is binary if named .bin.")],
    dim: Annotated[int, option("Give each vector this size.", min=1, max=4096, metavar="N")] = 100,
    epochs: Annotated[
        int | None, option("Make this many passes. By default the size of the text decides.", min=1, metavar="N")
    ] = None,
    seed: SeedOption = 1,
) -> None:
    """Train skip-gram word vectors, for train --set vectors=FILE."""
    features.train_vectors(files, output, dim=dim, epochs=epochs, seed=seed)


@app.command(cls=Command)
def clusters(
    files: TextArgument,
    output: Annotated[Path, output_option("Write this paths file.")],
    number: Annotated[int, option("Make this many clusters.", "--clusters", min=2, max=2000, metavar="N")] = 100,
    min_count: Annotated[int, option("Leave out words that are seen less often.", min=1, metavar="N")] = 1,
) -> None:
    """Learn Brown clusters, for train --encoder features --set clusters=FILE."""
    with shown_progress() as progress:
        features.train_clusters(files, output, clusters=number, min_count=min_count, progress=progress)


@app.command(cls=Command)
def pos(
    files: SentencesArgument,
    output: Annotated[Path, output_option("Write NAME.jsonl, or a folder with a file for each input.", "PATH")],
    train: Annotated[
        Path | None, option("Learn from these tagged sentences, in place of NLTK's model.", metavar="FILE")
    ] = None,
    seed: SeedOption = 1,
) -> None:
    """Give sentences POS tags with NLTK's perceptron tagger, in place of any that they have."""
    features.tag_pos(files, output, train=train, seed=seed)


@app.command(cls=Command)
def extract(
    files: SentencesArgument,
    output: Annotated[Path, output_option("Write this file. - is standard output.")],
    to: Annotated[FeatureFormat, option("Write this format. CRFsuite's has no spans.")] = FeatureFormat.JSONL,
    preset: Annotated[str | None, option("Use a paper's features, such as features-genia.", metavar="NAME")] = None,
    set_: SetOption = None,
) -> None:
    """Write the hand-crafted features of each token and span as text.

    Spans have up to 6 words, unless max_length is set. There are clusters only with --set clusters=FILE.
    """
    features.extract_features(files, output, to=to, preset=preset, settings=set_)


@app.command(cls=Command)
def embed(
    files: Annotated[list[Path], argument("Embed these files: the training file first, and then dev.", "FILE...")],
    output: Annotated[Path, output_option("Write this folder.", "DIR")],
    encoder: Annotated[str, option("Use the transformer with this hub name or folder.", metavar="NAME")],
    device: DeviceOption = "auto",
    set_: SetOption = None,
) -> None:
    """Cache a frozen transformer's word vectors, for train --set embeddings=DIR.

    Give it the pooling, window, context and passage that training will have.
    """
    with shown_progress() as progress:
        features.cache_embeddings(files, output, encoder=encoder, settings=set_, device=device, progress=progress)
