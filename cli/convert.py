"""nnertk convert"""

from pathlib import Path
from typing import Annotated

import typer

from nnertk.cli.console import note, warn
from nnertk.cli.shared import FieldOption, OnError, choice
from nnertk.converters.convert import convert as run_conversion
from nnertk.converters.json.tags import parse_tag_names
from nnertk.converters.options import (
    Annotation,
    Coordination,
    Discontinuous,
    Ends,
    Language,
    Merge,
    Options,
    Unit,
    Variant,
)
from nnertk.io.fields import parse_fields


def convert(
    sources: Annotated[list[Path], typer.Argument(metavar="SOURCE...", help="Files, folders or archives.")],
    output: Annotated[
        Path, typer.Option("-o", "--output", help="NAME.jsonl for one file, or a folder for train, dev and test.")
    ],
    from_: Annotated[
        str | None, typer.Option("--from", metavar="FORMAT", help="The source's format. Detected if left out.")
    ] = None,
    to: Annotated[str | None, typer.Option(metavar="FORMAT", help="The format to write.  [default: jsonl]")] = None,
    field: FieldOption = None,
    ends: Annotated[Ends | None, choice("JSON: how spans end. Their text decides, if left out.")] = None,
    tag_names: Annotated[
        str | None, typer.Option(metavar="O,B-X,...|FILE", help="JSON: the names of integer tags, from 0.")
    ] = None,
    keep_duplicates: Annotated[bool, typer.Option("--keep-duplicates", help="Keep repeated mentions.")] = False,
    merge: Annotated[Merge | None, choice("What becomes of a document that is labelled more than once.")] = None,
    annotator: Annotated[
        str | None, typer.Option(metavar="NAME", help="doccano, Label Studio, Prodigy: read only this one's work.")
    ] = None,
    retokenize: Annotated[bool, typer.Option("--retokenize", help="Cut the source's tokens as nnertk does.")] = False,
    split: Annotated[str | None, typer.Option(metavar="8:1:1", help="Split whole documents at random.")] = None,
    seed: Annotated[int, typer.Option(help="The seed of --split.")] = 1,
    split_lists: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Split by the ids in its train.txt, dev.txt and test.txt.")
    ] = None,
    extend: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Add to this earlier split, whose documents all stay.")
    ] = None,
    suggestions: Annotated[
        bool | None,
        typer.Option(
            "--suggestions/--no-suggestions",
            help="Take the mentions as unreviewed, or as labels without scores.  [default: by their scores]",
        ),
    ] = None,
    discontinuous: Annotated[Discontinuous, choice("What becomes of a mention with gaps.")] = Discontinuous.SPAN,
    on_error: Annotated[OnError, choice("Stop at a fault, or count it and go on.")] = OnError.FAIL,
    dropped: Annotated[Path | None, typer.Option(metavar="FILE.tsv", help="List each dropped mention here.")] = None,
    variant: Annotated[Variant, choice("GENIA: whose split and mentions.")] = Variant.DEFAULT,
    coordination: Annotated[Coordination | None, choice("GENIA: overrides the variant's policy.")] = None,
    fine_grained: Annotated[bool, typer.Option("--fine-grained", help="GENIA: keep all 36 classes.")] = False,
    language: Annotated[Language | None, choice("ACE, KBP: which documents.  [default: english]")] = None,
    annotation: Annotated[
        Annotation | None, choice("ACE 2005: the pass. KBP: ere or edl.", "--annotation", "--pass")
    ] = None,
    genre: Annotated[list[str] | None, typer.Option(metavar="nw,bn", help="ACE: only these genres' folders.")] = None,
    heads: Annotated[bool, typer.Option("--heads", help="ACE: heads in place of extents.")] = False,
    authors: Annotated[bool, typer.Option("--authors", help="KBP: keep forum authors, each as a sentence.")] = False,
    offsets: Annotated[Unit | None, choice("doccano, Label Studio: what offsets count. Detected if left out.")] = None,
    crlf: Annotated[
        int | None,
        typer.Option(min=1, max=2, metavar="1|2", help="doccano, Label Studio: a CRLF's length. Detected if left out."),
    ] = None,
) -> None:
    """Convert a corpus to or from nnertk's JSON Lines, and account for every mention.

    Read and written: jsonl, spert, statnlp, iob, conll, brat, doccano, label-studio, gliner, docbin, pubtator,
    huggingface.

    Read only: json, columns, genia, ace, kbp, w2ner, cnn-ner, dygie, mrc, germeval, nametag, prodigy, bionlp, bioc,
    conllu, webanno, inline-xml.
    """
    options = Options(
        keep_duplicates=keep_duplicates,
        retokenize=retokenize,
        discontinuous=discontinuous,
        skip_faults=on_error is OnError.SKIP,
        variant=variant,
        coordination=coordination,
        fine_grained=fine_grained,
        language=language,
        genre=tuple(name for names in genre or () for name in names.lower().replace(",", " ").split()),
        annotation=annotation,
        heads=heads,
        authors=authors,
        offsets=offsets,
        crlf=crlf,
        annotator=annotator,
        merge=merge,
        field=parse_fields(field or ()),
        ends=ends,
        tag_names=parse_tag_names(tag_names) if tag_names else (),
        suggestions=suggestions,
    )
    run_conversion(sources, output, options, note, warn, from_, to, split, seed, split_lists, dropped, extend)
