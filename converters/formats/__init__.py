"""The table of formats. Each has a module here, and docs/architecture.md says how to add one."""

import warnings
from collections.abc import Iterable
from functools import cache

from nnertk.config.plugins import load_plugin, plugin_names
from nnertk.converters.formats import (
    ace,
    azure,
    bioc,
    bionlp,
    brat,
    cnn_ner,
    columns,
    conll,
    conll_2012,
    conllu,
    conversations,
    docbin,
    doccano,
    dygie,
    genia,
    germeval,
    gliner,
    huggingface,
    inline_xml,
    iob,
    json,
    jsonl,
    kbp,
    label_studio,
    mrc,
    nametag,
    prodigy,
    pubtator,
    spert,
    standoff_xml,
    statnlp,
    w2ner,
    webanno,
    xmi,
)
from nnertk.converters.formats.base import Format
from nnertk.errors import InputError, normalize_name, suggest

__all__ = ["FORMATS", "WRITTEN", "Format", "format_named", "installed_formats"]

# Messages list the formats in this order.
_BUILT_IN = (
    jsonl.FORMAT,
    genia.FORMAT,
    ace.FORMAT,
    kbp.FORMAT,
    spert.FORMAT,
    w2ner.FORMAT,
    cnn_ner.FORMAT,
    dygie.FORMAT,
    mrc.FORMAT,
    statnlp.FORMAT,
    iob.FORMAT,
    conll.FORMAT,
    germeval.FORMAT,
    nametag.FORMAT,
    brat.FORMAT,
    doccano.FORMAT,
    prodigy.FORMAT,
    label_studio.FORMAT,
    gliner.FORMAT,
    docbin.FORMAT,
    columns.FORMAT,
    bionlp.FORMAT,
    pubtator.FORMAT,
    bioc.FORMAT,
    conllu.FORMAT,
    webanno.FORMAT,
    inline_xml.FORMAT,
    standoff_xml.FORMAT,
    xmi.FORMAT,
    conll_2012.FORMAT,
    azure.FORMAT,
    conversations.FORMAT,
    huggingface.FORMAT,
    json.FORMAT,
)
FORMATS = {format_.name: format_ for format_ in _BUILT_IN}
WRITTEN = [format_.name for format_ in _BUILT_IN if format_.is_writable]

_ALIASES = {
    "nnertk": "jsonl",
    "spacy": "docbin",
    "iob2": "iob",
    "layered": "iob",
    "layerediob": "iob",
    "i2b2": "standoff-xml",
    "ddi": "standoff-xml",
    "uima": "xmi",
    "uimaxmi": "xmi",
    "ontonotes": "conll-2012",
}


@cache
def installed_formats() -> dict[str, Format]:
    """The built-in formats, then those of plugins. A plugin cannot replace one, and a broken plugin is a warning."""
    formats = dict(FORMATS)
    for name in plugin_names("formats"):
        try:
            formats.setdefault(name, _plugin_format(name))
        except InputError as error:
            warnings.warn(str(error), stacklevel=2)
    return formats


def _plugin_format(name: str) -> Format:
    """The format that an entry point names. It takes the entry point's name."""
    format_ = load_plugin("formats", name)
    if not isinstance(format_, Format):
        remedy = 'Define FORMAT = Format(...) in its module, and write the entry point as "module:FORMAT".'
        raise InputError(name, "its entry point does not name a Format", remedy)
    return format_._replace(name=name)


def format_named(name: str, flag: str, also: Iterable[str] = ()) -> Format:
    """Look a format up by the name that the user gave.

    Args:
        name: The name or an alias, in any letter case and with any punctuation.
        flag: `--from`, or the flag that asks for a format to write.
        also: Other values that the flag takes, to suggest for a typo.
    """
    key = normalize_name(_ALIASES.get(normalize_name(name), name))
    formats = installed_formats().values()
    found = next((format_ for format_ in formats if normalize_name(format_.name) == key), None)
    usable = {format_.name for format_ in formats if flag == "--from" or format_.is_writable}
    choices = usable.union(also)
    if found is None:
        raise InputError(f"{flag} {name}", "there is no such format", suggest(name, choices))
    if found.name not in usable:
        raise InputError(f"{flag} {name}", "this format is read, but not written", suggest("", choices))
    return found
