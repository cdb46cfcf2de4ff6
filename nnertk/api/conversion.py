"""Converting corpora."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from nnertk.api.arguments import (
    FieldNames,
    Paths,
    as_member,
    as_names,
    as_optional_member,
    as_paths,
    check_range,
    field_assignments,
    skips_errors,
)
from nnertk.api.reporting import LOG
from nnertk.converters.convert import ConversionReport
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
from nnertk.data.renaming import Renames, Renaming
from nnertk.io.datasets import StrPath
from nnertk.io.fields import parse_fields


def convert(
    sources: Paths,
    output: StrPath,
    *,
    format: str | None = None,
    to: str | None = None,
    fields: FieldNames | None = None,
    on_error: str = "fail",
    dropped: StrPath | None = None,
    split: str | None = None,
    seed: int = 1,
    split_lists: StrPath | None = None,
    extend: StrPath | None = None,
    keep_duplicates: bool = False,
    retokenize: bool = False,
    suggestions: bool | None = None,
    discontinuous: str = "keep",
    rename: Renames | None = None,
    merge: str | None = None,
    annotator: str | None = None,
    offsets: str | None = None,
    crlf: int | None = None,
    ends: str | None = None,
    tag_names: StrPath | Sequence[str] | None = None,
    variant: str = "default",
    coordination: str | None = None,
    fine_grained: bool = False,
    language: str | None = None,
    annotation: str | None = None,
    genre: str | Iterable[str] = (),
    heads: bool = False,
    authors: bool = False,
) -> ConversionReport:
    """Convert a corpus to or from nnertk's JSONL, and account for every mention.

    Args:
        sources: Files, folders or archives.
        output: A file such as `corpus.jsonl`, or a folder for train, dev and test.
        format: The format of the sources. It is detected by default.
        to: The format to write. By default the output's name decides, or else it is `jsonl`.
        fields: The key or column that holds each part, as in `{"text": "body"}`. `tags` may have a list of layers.
        on_error: `fail` stops at a fault, and `skip` counts it and goes on.
        dropped: A TSV file in which to list each dropped mention.
        split: The shares of train, dev and test, as in `"8:1:1"`. Whole documents are dealt at random.
        seed: The random seed of `split`.
        split_lists: A folder whose `train.txt`, `dev.txt` and `test.txt` list the documents of each part.
        extend: The folder of an earlier split to add to. Its documents all stay in their parts.
        keep_duplicates: Whether to keep a mention that repeats another.
        retokenize: Whether to cut the source's tokens again, as nnertk cuts raw text.
        suggestions: Whether the mentions are unreviewed guesses. `False` takes them as labels, and removes their
            scores. By default their scores decide.
        discontinuous: What becomes of a mention with gaps: `keep`, `span`, `split` or `drop`.
        rename: New names for types, as in `{"LOC": "GPE"}`. An empty one leaves the type out.
        merge: What becomes of a document that is labelled more than once: `first`, `last`, `vote`, `union` or `keep`.
        annotator: For doccano, Label Studio and Prodigy, the only annotator whose work is read.
        offsets: For doccano and Label Studio, what offsets count: `code-points`, `utf-16` or `graphemes`. It is
            detected by default.
        crlf: For doccano and Label Studio, whether a CRLF counts as 1 or 2. It is detected by default.
        ends: For JSON, whether the ends of spans are `exclusive` or `inclusive`. By default their text decides.
        tag_names: For JSON, the names of the integer tags from 0, or a file that lists them.
        variant: For GENIA, whose split and mentions to follow: `default`, `wang-lu-2018` or `yan-song-2022`.
        coordination: For GENIA, what becomes of a coordinated mention: `whole`, `conjuncts`, `gaps` or `skip`. By
            default the variant decides.
        fine_grained: For GENIA, whether to keep all 36 classes.
        language: For ACE and KBP, the language of the documents to read, or `all`. It is English by default.
        annotation: For ACE 2005, the pass: `timex2norm`, `adj`, `fp1` or `fp2`. For KBP, `ere` or `edl`.
        genre: For ACE, the only genres to read, as in `["nw", "bn"]`.
        heads: For ACE, whether to take the heads of mentions in place of their extents.
        authors: For KBP, whether to keep the authors of forum posts, each as a sentence.

    Returns:
        A `ConversionReport`, in which the mentions read equal those written plus those dropped.

    Example:
        >>> report = nnertk.convert("annotations", "corpus", split="8:1:1")
        >>> print(report.format, report.written, len(report.dropped))
    """
    check_range("crlf", crlf, 1, 2)
    options = Options(
        keep_duplicates=keep_duplicates,
        retokenize=retokenize,
        discontinuous=as_member(discontinuous, Discontinuous, "discontinuous"),
        skip_faults=skips_errors(on_error),
        variant=as_member(variant, Variant, "variant"),
        coordination=as_optional_member(coordination, Coordination, "coordination"),
        fine_grained=fine_grained,
        language=as_optional_member(language, Language, "language"),
        genre=tuple(" ".join(as_names(genre)).lower().replace(",", " ").split()),
        annotation=as_optional_member(annotation, Annotation, "annotation"),
        heads=heads,
        authors=authors,
        offsets=as_optional_member(offsets, Unit, "offsets"),
        crlf=crlf,
        annotator=annotator,
        merge=as_optional_member(merge, Merge, "merge"),
        field=parse_fields(field_assignments(fields)),
        ends=as_optional_member(ends, Ends, "ends"),
        tag_names=_tag_names(tag_names),
        suggestions=suggestions,
        rename=Renaming.parse(rename),
    )
    return run_conversion(
        as_paths(sources, "sources"),
        Path(output),
        options,
        LOG.info,
        LOG.warning,
        from_=format,
        to=to,
        split=split,
        seed=seed,
        split_lists=Path(split_lists) if split_lists else None,
        dropped=Path(dropped) if dropped else None,
        extend=Path(extend) if extend else None,
    )


def _tag_names(given: StrPath | Sequence[str] | None) -> tuple[str, ...]:
    if not given:
        return ()
    if isinstance(given, list | tuple):
        return tuple(given)
    return parse_tag_names(str(given))
