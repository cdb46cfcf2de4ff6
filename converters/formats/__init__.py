"""One module a format, and their table. docs/architecture.md says how to add one."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

from nnertk.config.plugins import load_plugin, plugin_names
from nnertk.converters.options import Options
from nnertk.data import Account, Record
from nnertk.errors import InputError, normalize_name, suggest
from nnertk.io.source import Source


class Format(NamedTuple):
    """What a format's module defines, with its constants in capitals. Only `fits` and `read` are needed."""

    name: str
    fits: Callable[[Source], bool]
    """Whether a file shows that it is in this format."""
    read: Callable[[list[Source], Options, Account], Iterator[Record]]
    """Yields sentences, or raw records to be cut into sentences."""
    write: Callable[[Iterable[Record], Account], Iterator[bytes]] | None = None
    write_folder: Callable[[Iterable[Record], Account], Iterator[tuple[str, bytes]]] | None = None
    accepts: Callable[[Source], bool] | None = None
    """Whether it reads a file that fits another format, and gives the same records."""
    ending: str = ""
    """Of the files that it writes."""
    holds_text: bool = False
    """Whether its writer takes a raw record as it is, and not cut into sentences."""
    package: tuple[str, ...] = ()
    """For a format that spreads a document over files: the endings of all that its reader is given."""
    options: tuple[str, ...] = ()
    """The options that only it has."""
    roles: tuple[str, ...] = ()
    """The roles that `--field` may name without handing its files to a general reader."""
    fallback: bool = False
    """Whether it is a general reader, which gets a file only if no special format fits that file."""
    marks_suggestions: bool = False
    """Whether its writer heeds `is_suggestion`."""

    @classmethod
    def of(cls, name: str, module: ModuleType) -> "Format":
        members = {key.lower(): value for key, value in vars(module).items() if key in _MEMBERS.split()}
        if not {"fits", "read"} <= members.keys():
            raise InputError(name, f"{module.__name__} has no `fits` or no `read`", "A format needs both.")
        return cls(name, **members)


_MEMBERS = "fits read write write_folder accepts ENDING HOLDS_TEXT PACKAGE OPTIONS ROLES FALLBACK MARKS_SUGGESTIONS"
_NAMES = """jsonl genia ace kbp spert w2ner cnn-ner dygie mrc statnlp iob conll germeval nametag brat doccano prodigy
label-studio gliner docbin columns bionlp pubtator bioc conllu webanno inline-xml huggingface json"""
FORMATS = {name: Format.of(name, import_module(f"{__name__}.{name.replace('-', '_')}")) for name in _NAMES.split()}
WRITTEN = [name for name, format_ in FORMATS.items() if format_.write or format_.write_folder]

_OTHER_NAMES = {"nnertk": "jsonl", "spacy": "docbin", "iob2": "iob", "layered": "iob", "layerediob": "iob"}


@cache
def installed_formats() -> dict[str, Format]:
    """nnertk's own formats, and then those that other packages add under other names. A broken one is left out."""
    formats = dict(FORMATS)
    for name in plugin_names("formats"):
        try:
            formats.setdefault(name, Format.of(name, load_plugin("formats", name)))
        except InputError as error:
            warnings.warn(str(error), stacklevel=2)
    return formats


def format_named(name: str, flag: str, also: Iterable[str] = ()) -> Format:
    """The format for `--from` or `--to`, whatever its case and punctuation. A typo may also mean one of `also`."""
    key = normalize_name(_OTHER_NAMES.get(normalize_name(name), name))
    formats = installed_formats()
    found = next((format_ for format_ in formats.values() if normalize_name(format_.name) == key), None)
    names = [other.name for other in formats.values() if flag == "--from" or other.write or other.write_folder]
    if found is None or found.name not in names:
        cause = "this format is read, but not written" if found else "there is no such format"
        raise InputError(f"{flag} {name}", cause, suggest("" if found else name, {*names, *also}))
    return found
