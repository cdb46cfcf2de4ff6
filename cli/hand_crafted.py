"""nnertk features pos and nnertk features extract"""

from contextlib import ExitStack
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from nnertk.cli.console import note
from nnertk.cli.hints import require_records
from nnertk.cli.shared import SetOption
from nnertk.config.settings import user_path
from nnertk.data.flat import outermost
from nnertk.data.raw import as_sentences
from nnertk.errors import InputError, plural
from nnertk.features.pos import INSTALL_NLTK_TAGGER, PosTagger, PosTaggerData, nltk_pos_tagger, train_pos_tagger
from nnertk.io.jsonl import encode_record, read_records
from nnertk.io.reading import check_readable, input_name, is_stream
from nnertk.io.writing import check_writable, open_output, refuse_to_overwrite_input

SentencesArgument = Annotated[list[Path], typer.Argument(metavar="FILE...", help="Sentences, as JSONL.")]

_WIDTHS = 6


class Target(StrEnum):
    JSONL = "jsonl"
    CRFSUITE = "crfsuite"


def pos(
    files: SentencesArgument,
    output: Annotated[Path, typer.Option("-o", "--output", help="NAME.jsonl, or a folder for a file each.")],
    train: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Sentences with tags to learn from.  [default: NLTK's model]")
    ] = None,
    seed: Annotated[int, typer.Option(min=0, max=2**31)] = 1,
) -> None:
    """Give sentences POS tags, in place of any that they have, with NLTK's perceptron tagger."""
    apart = not is_stream(output) and (output.is_dir() or not output.suffix)
    targets = [output / path.name if apart else output for path in files]
    if apart and len(set(targets)) < len(files):
        raise InputError(output, "two of the files have the same name", "Tag them in separate commands.")
    inputs = [*files, train] if train else files
    require_records(inputs)
    for path, target in zip(files, targets, strict=True):
        check_readable(path)
        check_writable(target)
        refuse_to_overwrite_input(target, inputs)
    tagger, sentences = PosTagger(_tagger(train, seed)), 0
    with ExitStack() as stack:
        streams = {target: stack.enter_context(open_output(target)) for target in set(targets)}
        for path, target in zip(files, targets, strict=True):
            for record in as_sentences(read_records(path), note):
                record.pos = tagger(record.words)
                streams[target].write(encode_record(record))
                sentences += 1
    note(f"Tagged {plural(sentences, 'sentence')}.")


def _tagger(train: Path | None, seed: int) -> PosTaggerData:
    if train is None:
        if data := nltk_pos_tagger():
            return data
        remedy = f"Add --train TAGGED.jsonl, or install it: {INSTALL_NLTK_TAGGER}"
        raise InputError("features pos", "NLTK's English tagger is not installed", remedy)
    sentences = [record for record in as_sentences(read_records(train), note) if record.words]
    untagged = next((record.place for record in sentences if record.pos is None), None)
    if untagged or not sentences:
        raise InputError(
            untagged or input_name(train), 'there is no "pos" to learn from', "Give --train a tagged file."
        )
    return train_pos_tagger(((record.words, record.pos or []) for record in sentences), seed)


def extract(
    files: SentencesArgument,
    output: Annotated[Path, typer.Option("-o", "--output", help="The file to write; - is standard output.")],
    to: Annotated[Target, typer.Option(case_sensitive=False, help="CRFsuite's format has no spans.")] = Target.JSONL,
    preset: Annotated[str | None, typer.Option(help="A paper's features, such as features-genia.")] = None,
    set_: SetOption = None,
) -> None:
    """Write each token's and span's hand-crafted features as text.

    Spans have up to 6 words, unless max_length is a number. Clusters come from --set clusters=PATHS alone.
    """
    from nnertk.config.configure import Choice, configure, from_flags
    from nnertk.config.feature_groups import WORD_GROUPS
    from nnertk.features.export import span_features, to_crfsuite, word_features
    from nnertk.features.groups import choose_groups
    from nnertk.features.paths import read_paths
    from nnertk.features.templates import Templates

    settings = configure([*from_flags(set_ or ()), Choice("encoder", "features", "features extract")], preset)
    if settings.clusters == "train":  # Clusters learned from each file apart would not agree with each other.
        settings = msgspec.structs.replace(settings, clusters="none")
    require_records(files)
    refuse_to_overwrite_input(output, [*files, Path(settings.clusters)])
    sentences = [record for path in files for record in as_sentences(read_records(path), note)]
    groups = choose_groups(settings, sentences, spans=to is Target.JSONL)
    clusters = read_paths(user_path(settings.clusters)) if "clusters" in groups else {}
    templates = Templates(msgspec.structs.replace(settings, features=groups), clusters)
    widths = settings.max_length if isinstance(settings.max_length, int) else _WIDTHS
    has_spans = bool(templates.groups.difference(WORD_GROUPS))
    with open_output(output) as stream:
        for record in sentences:
            if to is Target.CRFSUITE:
                stream.write(to_crfsuite(templates, record).encode())
                continue
            record.extra["token_features"] = word_features(templates, record)
            record.extra["span_features"] = span_features(templates, record, widths) if has_spans else []
            stream.write(encode_record(record))
    note(f"Wrote the groups {groups.replace(',', ', ')} for {plural(len(sentences), 'sentence')}.")
    lost = sum(len(set(record.mentions)) - len(outermost(record.mentions)) for record in sentences)
    if lost and to is Target.CRFSUITE:
        note(f"CRFsuite's tags are flat, and leave out {plural(lost, 'mention')} that a longer one overlaps.")
