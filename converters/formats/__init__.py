"""One module a format, and their table. docs/architecture.md says how to add one."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from nnertk.config.plugins import load_plugin, plugin_names
from nnertk.converters.formats import (
    ace,
    brat,
    cnn_ner,
    conll,
    docbin,
    doccano,
    dygie,
    genia,
    germeval,
    gliner,
    iob,
    kbp,
    label_studio,
    mrc,
    nametag,
    native,
    prodigy,
    spert,
    statnlp,
    w2ner,
)
from nnertk.converters.support.options import Options
from nnertk.converters.support.sources import Source
from nnertk.data.account import Account
from nnertk.data.records import Record
from nnertk.errors import InputError, normalize_name, suggest


class Format(NamedTuple):
    name: str
    fits: Callable[[Source], bool]
    """Whether a file shows that it is in this format."""
    read: Callable[[list[Source], Options, Account], Iterator[Record]]
    """Yields sentences, or raw records to be cut into sentences."""
    write: Callable[[Iterable[Record], Account], Iterator[bytes]] | None = None
    ending: str = ""
    """Of the files that it writes."""
    write_folder: Callable[[Iterable[Record], Account], Iterator[tuple[str, bytes]]] | None = None
    holds_text: bool = False
    """Its writer takes a raw record as it is, and not cut into sentences."""
    accepts: Callable[[Source], bool] | None = None
    """Whether it reads a file that fits another format, and gives the same records."""
    package: tuple[str, ...] = ()
    """For a format that spreads a document over files: the endings of all that its reader is given."""
    options: tuple[str, ...] = ()
    """The options that only it has."""


FORMATS = {
    format_.name: format_
    for format_ in (
        Format("jsonl", native.fits, native.read, native.write, ".jsonl"),
        Format("genia", genia.fits, genia.read, options=("variant", "coordination", "fine_grained")),
        Format(
            "ace",
            ace.fits,
            ace.read,
            package=(".apf.xml", ".sgm"),
            options=("language", "genre", "annotation", "heads"),
        ),
        Format(
            "kbp",
            kbp.fits,
            kbp.read,
            package=(".xml", ".txt", ".tab", ".tsv"),
            options=("language", "annotation", "authors"),
        ),
        Format("spert", spert.fits, spert.read, spert.write, ".json"),
        Format("w2ner", w2ner.fits, w2ner.read),
        Format("cnn-ner", cnn_ner.fits, cnn_ner.read),
        Format("dygie", dygie.fits, dygie.read),
        Format("mrc", mrc.fits, mrc.read),
        Format("statnlp", statnlp.fits, statnlp.read, statnlp.write, ".data"),
        Format("iob", iob.fits, iob.read, iob.write, ".iob2", accepts=iob.accepts),
        Format("conll", conll.fits, conll.read, conll.write, ".conll"),
        Format("germeval", germeval.fits, germeval.read),
        Format("nametag", nametag.fits, nametag.read, accepts=nametag.accepts),
        Format("brat", brat.fits, brat.read, write_folder=brat.write, holds_text=True, package=(".ann", ".txt")),
        Format("doccano", doccano.fits, doccano.read, doccano.write, ".jsonl", holds_text=True, options=("offsets",)),
        Format("prodigy", prodigy.fits, prodigy.read),
        Format(
            "label-studio",
            label_studio.fits,
            label_studio.read,
            label_studio.write,
            ".json",
            holds_text=True,
            options=("offsets",),
        ),
        Format("gliner", gliner.fits, gliner.read, gliner.write, ".json"),
        Format("docbin", docbin.fits, docbin.read, docbin.write, ".spacy"),
    )
}
WRITTEN = [name for name, format_ in FORMATS.items() if format_.write or format_.write_folder]

_OTHER_NAMES = {"nnertk": "jsonl", "spacy": "docbin", "iob2": "iob", "layered": "iob", "layerediob": "iob"}


@cache
def installed_formats() -> dict[str, Format]:
    """nnertk's own formats, and then those that other packages add under other names."""
    names = [name for name in plugin_names("formats") if name not in FORMATS]
    return FORMATS | {name: load_plugin("formats", name)._replace(name=name) for name in names}


def format_named(name: str, flag: str) -> Format:
    """The format for `--from` or `--to`, whatever its name's letter case, hyphens and underscores."""
    key = normalize_name(_OTHER_NAMES.get(normalize_name(name), name))
    formats = FORMATS if key in map(normalize_name, FORMATS) else installed_formats()
    found = next((format_ for format_ in formats.values() if normalize_name(format_.name) == key), None)
    names = [other.name for other in formats.values() if flag == "--from" or other.write or other.write_folder]
    if found is None or found.name not in names:
        cause = "this format is read, but not written" if found else "there is no such format"
        raise InputError(f"{flag} {name}", cause, suggest("" if found else name, names))
    return found
