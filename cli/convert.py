"""nnertk convert"""

from pathlib import Path
from typing import Annotated

from nnertk.api import conversion
from nnertk.cli.shared import FIELD_HELP, OnError, RenameOption, argument, option, output_option
from nnertk.converters.options import Annotation, Coordination, Discontinuous, Ends, Language, Merge, Unit, Variant

_SPLIT = "Splitting into train, dev and test"
_MENTIONS = "Mentions and tokens"
_TOOLS = "doccano, Label Studio and Prodigy"
_JSON = "JSON"
_GENIA = "GENIA"
_LDC = "ACE and KBP"


def convert(
    sources: Annotated[list[Path], argument("Read these files, folders or archives.", "SOURCE...")],
    output: Annotated[Path, output_option("Write one file, such as NAME.jsonl, or a folder for a split.", "PATH")],
    from_: Annotated[
        str | None, option("Read this format, instead of detecting it.", "--from", metavar="FORMAT")
    ] = None,
    to: Annotated[
        str | None, option("Write this format. By default the name decides, or else it is jsonl.", metavar="FORMAT")
    ] = None,
    field: Annotated[list[str] | None, option(FIELD_HELP, metavar="ROLE=NAME")] = None,
    on_error: Annotated[OnError, option("Stop at a fault, or count it and go on.")] = OnError.FAIL,
    dropped: Annotated[Path | None, option("List each dropped mention in this file.", metavar="FILE.tsv")] = None,
    rename: RenameOption = None,
    split: Annotated[
        str | None, option("Deal whole documents at random, in these shares.", metavar="8:1:1", panel=_SPLIT)
    ] = None,
    seed: Annotated[int, option("Use this random seed for --split.", metavar="N", panel=_SPLIT)] = 1,
    split_lists: Annotated[
        Path | None,
        option("Split by the ids in this folder's train.txt, dev.txt and test.txt.", metavar="DIR", panel=_SPLIT),
    ] = None,
    extend: Annotated[
        Path | None, option("Add to this earlier split, whose documents all stay.", metavar="DIR", panel=_SPLIT)
    ] = None,
    keep_duplicates: Annotated[bool, option("Keep repeated mentions.", "--keep-duplicates", panel=_MENTIONS)] = False,
    retokenize: Annotated[
        bool, option("Cut the source's tokens again, as nnertk cuts raw text.", "--retokenize", panel=_MENTIONS)
    ] = False,
    merge: Annotated[
        Merge | None, option("Choose what becomes of a document that is labelled more than once.", panel=_MENTIONS)
    ] = None,
    suggestions: Annotated[
        bool | None,
        option(
            "Take the mentions as unreviewed guesses, or as labels without scores. By default their scores decide.",
            "--suggestions/--no-suggestions",
            panel=_MENTIONS,
        ),
    ] = None,
    discontinuous: Annotated[
        Discontinuous, option("Choose what becomes of a mention with gaps.", panel=_MENTIONS)
    ] = Discontinuous.KEEP,
    annotator: Annotated[str | None, option("Read only this annotator's work.", metavar="NAME", panel=_TOOLS)] = None,
    offsets: Annotated[
        Unit | None, option("Say what offsets count in doccano or Label Studio, instead of detecting it.", panel=_TOOLS)
    ] = None,
    crlf: Annotated[
        int | None,
        option("Say how long a CRLF is there, instead of detecting it.", min=1, max=2, metavar="1|2", panel=_TOOLS),
    ] = None,
    ends: Annotated[Ends | None, option("Say how spans end. By default their text decides.", panel=_JSON)] = None,
    tag_names: Annotated[
        str | None, option("Name the integer tags, starting from 0.", metavar="O,B-X,...|FILE", panel=_JSON)
    ] = None,
    variant: Annotated[Variant, option("Follow this paper's split and mentions.", panel=_GENIA)] = Variant.DEFAULT,
    coordination: Annotated[
        Coordination | None,
        option("Choose what becomes of a coordinated mention. By default the variant decides.", panel=_GENIA),
    ] = None,
    fine_grained: Annotated[bool, option("Keep all 36 classes.", "--fine-grained", panel=_GENIA)] = False,
    language: Annotated[
        Language | None, option("Read the documents in this language. It is English by default.", panel=_LDC)
    ] = None,
    annotation: Annotated[
        Annotation | None,
        option("Read this pass of ACE 2005, or KBP's ere or edl.", "--annotation", "--pass", panel=_LDC),
    ] = None,
    genre: Annotated[list[str] | None, option("Read only these genres of ACE.", metavar="nw,bn", panel=_LDC)] = None,
    heads: Annotated[bool, option("Take ACE's heads in place of its extents.", "--heads", panel=_LDC)] = False,
    authors: Annotated[bool, option("Keep KBP's forum authors, each as a sentence.", "--authors", panel=_LDC)] = False,
) -> None:
    """Convert a corpus to or from nnertk's JSONL, and account for every mention.

    It reads and writes jsonl, spert, statnlp, iob, conll, brat, doccano, label-studio, gliner, docbin, pubtator and
    huggingface.

    It also reads json, columns, genia, ace, kbp, w2ner, cnn-ner, dygie, mrc, germeval, nametag, prodigy, bionlp, bioc,
    conllu, conll-2012, webanno, xmi, inline-xml, standoff-xml, azure and conversations.
    """
    conversion.convert(
        sources,
        output,
        format=from_,
        to=to,
        fields=field,
        on_error=on_error,
        dropped=dropped,
        split=split,
        seed=seed,
        split_lists=split_lists,
        extend=extend,
        keep_duplicates=keep_duplicates,
        retokenize=retokenize,
        suggestions=suggestions,
        discontinuous=discontinuous,
        rename=rename,
        merge=merge,
        annotator=annotator,
        offsets=offsets,
        crlf=crlf,
        ends=ends,
        tag_names=tag_names,
        variant=variant,
        coordination=coordination,
        fine_grained=fine_grained,
        language=language,
        annotation=annotation,
        genre=genre or (),
        heads=heads,
        authors=authors,
    )
