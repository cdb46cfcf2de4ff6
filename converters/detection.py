"""Which format a source is in, and which of its files to read. Names and first lines decide."""

import re
import shlex
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from nnertk.converters.formats import FORMATS, Format, format_named, installed_formats
from nnertk.converters.formats.jsonl import has_own_entities
from nnertk.converters.json.items import sample
from nnertk.converters.json.keys import is_sure_name
from nnertk.converters.json.rows import has_rows, row_keys, sample_rows
from nnertk.converters.json.text_tables import is_text_table
from nnertk.converters.markup.xml import root_name
from nnertk.data import Account
from nnertk.errors import InputError
from nnertk.io.fields import Fields
from nnertk.io.rows.json import is_array
from nnertk.io.rows.workbooks import is_workbook, open_sheets
from nnertk.io.source import Source, list_sources

_NOT_DATA = re.compile(
    r"(^|[\W_])(readme|licen[cs]e|manifest|types|labels|classes)(\.\w+)?$"
    r"|^(dataset_infos?|dataset_dict|state|label)\.json$|^cache-\w+\.arrow$",  # Beside a Hugging Face dataset.
    re.IGNORECASE,
)


def format_for_fields(sources: list[Source], fields: Fields) -> str:
    """The name of the format that `--field` steers: a special one that fits and has the roles, or a general one."""
    files = [source for source in sources if source.named or _is_data(source)]
    roles = {role for role, _ in fields}
    special = [format_ for format_ in installed_formats().values() if format_.roles]
    for source in files:
        for format_ in special:
            # No general reader takes XML, so its own format is left to refuse a role.
            if (roles <= set(format_.roles) or root_name(source)) and format_.fits(source):
                return format_.name
    if not roles.isdisjoint({"text", "start", "end"}) and any(map(_is_xml, files)):
        return "standoff-xml"
    return "json" if any(_has_records(source, fields) for source in files) else "columns"


def format_for_ends(sources: list[Source]) -> str:
    """The name of the format that `--ends` steers."""
    return "standoff-xml" if any(map(_is_xml, sources)) else "json"


def _is_xml(source: Source) -> bool:
    """A column file may start with a marker such as `<HEADLINE>` too."""
    return source.head.lstrip().startswith("<?xml") or (source.ends_with(".xml") and root_name(source) is not None)


def _has_records(source: Source, fields: Fields) -> bool:
    """Whether the general JSON reader finds a record in each of its rows."""
    return has_rows(source, row_keys(fields)) or is_text_table(source, fields)


def _is_data(source: Source) -> bool:
    return not _NOT_DATA.search(source.relative.name) and not source.ends_with(".pos.xml")


def detect_format(
    name: str | None, sources: list[Source], place: str, account: Account, fields: Fields = ()
) -> tuple[Format, list[Source]]:
    """The named format, or else the one that fits, with the files that it will read."""
    formats = [format_named(name, "--from")] if name else list(installed_formats().values())
    fitting = _fitting(sources, formats)
    format_ = formats[0] if name else _only_format(fitting, place)
    if format_.package:
        files = [source for source in sources if source.named or source.ends_with(*format_.package)]
    else:
        files = _loose_files(format_, fitting, fields, account)
    if not files:
        raise InputError(place, f"no file here is in the format {format_.name}", "Check the path, or name the files.")
    return format_, files


def _fitting(sources: list[Source], formats: list[Format]) -> dict[Source, list[Format]]:
    """The formats that each file fits. A package's thousands of texts may look like anything, and are not opened."""
    packages = [format_ for format_ in formats if format_.package]
    special = [format_ for format_ in formats if not format_.package and not format_.fallback]
    general = [format_ for format_ in formats if format_.fallback]
    fitting = {source: _that_fit(packages, source) for source in sources}
    package_endings = {
        ending for found in fitting.values() for format_ in found for ending in (".txt", *format_.package)
    }
    loose = [
        source
        for source, found in fitting.items()
        if not found and (source.named or not source.ends_with(*package_endings))
    ]
    for source in loose:
        fitting[source] = _that_fit(special, source)
    # Beside a special format's files, a general reader claims only those that would be taken for broken ones.
    endings = {source.ending for source, found in fitting.items() if found}
    for source in loose:
        if not fitting[source] and (source.named or not endings or source.ending in endings):
            fitting[source] = _that_fit(general, source)
    return fitting


def _that_fit(formats: list[Format], source: Source) -> list[Format]:
    return [format_ for format_ in formats if format_.fits(source)]


def _reads(format_: Format, source: Source, fitting: list[Format]) -> bool:
    """Whether the file fits the format, or fits another that this one reads alike."""
    return format_ in fitting or bool(format_.accepts and format_.accepts(source))


def _only_format(fitting: dict[Source, list[Format]], place: str) -> Format:
    shown = {format_: source for source, formats in reversed(fitting.items()) for format_ in formats}
    if not shown:
        return _fallback(list(fitting), place)
    claimed = {source: formats for source, formats in fitting.items() if formats}
    able = [format_ for format_ in shown if all(_reads(format_, source, found) for source, found in claimed.items())]
    if len(able) == 1:
        return able[0]
    first, second, *_ = sorted(able or shown, key=list(installed_formats().values()).index)
    if shown[first] is shown[second]:
        cause = f"this fits both {first.name} and {second.name}, which would give different records"
        raise InputError(shown[first].name, cause, "Choose one with --from.")
    cause = f"{shown[first].name} is in the format {first.name}, and {shown[second].name} in {second.name}"
    raise InputError(place, cause, "Convert each on its own, or choose one with --from.")


def _fallback(sources: list[Source], place: str) -> Format:
    """The format for JSON that shows no mentions or is broken, whose reader says what is wrong."""
    if files := [source for source in sources if has_rows(source) or source.ends_with(".jsonl")]:
        foreign = (_has_foreign_keys(source) for source in files if source.named or _is_data(source))
        return FORMATS["json" if any(foreign) else "jsonl"]
    if any(is_text_table(source) for source in sources if source.named or _is_data(source)):
        return FORMATS["json"]
    for source in sources:
        if source.named and is_workbook(source):
            with open_sheets(source):  # This reports damage, or a missing library.
                remedy = "Give --field tokens=NAME and tags=NAME, or text=NAME and any entities=NAME."
                raise InputError(source.name, "no sheet shows tags or lists of mentions", remedy)
        if source.named and not any(line.strip() for _, line in source.lines()):  # This reports a wrong encoding.
            raise InputError(source.name, "the file is empty", "Check that it is the right file.")
    if any(source.named and source.ends_with(".json") for source in sources):
        return FORMATS["jsonl"]
    remedy = f"Name it with --from, to learn which line is at fault. Formats: {', '.join(installed_formats())}."
    if any(source.ends_with(".csv", ".tsv", ".xlsx") for source in sources):
        remedy += " For a table of texts, give --field text=NAME."
    raise InputError(place, "no file here is in a known format", remedy)


def _has_foreign_keys(source: Source) -> bool:
    """Whether its rows lack nnertk's keys for a text, or have another format's key for an empty list of mentions."""
    rows = sample_rows(source)
    if not any("text" in value or "tokens" in value for value in sample(source)):
        return bool(rows)
    unannotated = (row for row in rows if "entities" not in row)
    return any(value == [] and is_sure_name(key) for row in unannotated for key, value in row.items())


def _loose_files(
    format_: Format, fitting: dict[Source, list[Format]], fields: Fields, account: Account
) -> list[Source]:
    """The files that fit, and those named like them, so that a broken file is reported and not passed over."""
    if format_.fallback:
        endings = {source.ending for source, formats in fitting.items() if _reads(format_, source, formats)}
    else:
        endings = {source.ending for source, formats in fitting.items() if format_ in formats}
    if not endings and format_.name in ("jsonl", "json", "huggingface"):
        endings = {".jsonl", ".json", *(source.ending for source in fitting if _has_records(source, fields))}
    elif not endings and format_.name == "standoff-xml":
        endings = {".xml"}
    elif not endings and "field" in format_.options:
        endings = {source.ending for source in fitting}
    files = []
    for source, formats in fitting.items():
        data = _is_data(source)
        if source.named or format_ in formats or (data and source.ending in endings):
            files.append(source)
        elif data and format_.name != "genia":
            account.note_name("files of other kinds, left out", source.name)
    return files


def _other_format(path: Path) -> Format | None:
    """The format of a file or folder that has to be converted before other commands can read it."""
    if not path.is_file() and not path.is_dir():
        return None
    with suppress(InputError):
        sources = list_sources(path)
        if path.is_file() and len(sources) == 1 and _holds_records(sources[0]):
            return None
        format_, files = detect_format(None, sources, str(path), Account())
        if all(map(is_text_table, files)):  # It is no corpus, and must not pass for an earlier run's output.
            return None
        return None if format_.name == "jsonl" else format_
    return None


def _holds_records(source: Source) -> bool:
    """Whether the file is valid as it stands, though keys that pass through `predict` may be another format's."""
    values = [] if is_array(source) else sample(source)
    if not values or not all(isinstance(value.get("entities"), list) for value in values):
        return False
    return has_own_entities(values) or not any(value["entities"] for value in values)


def require_records(paths: Iterable[Path]) -> None:
    """Refuse a file in another format, with the command that converts it. Some would pass for unannotated records."""
    for path in paths:
        if format_ := _other_format(path):
            stem = path.resolve().name.partition(".")[0] or "corpus"
            taken = Path(f"{stem}.jsonl").exists() or path.name == f"{stem}.jsonl"
            output = f"{stem}.nnertk.jsonl" if taken else f"{stem}.jsonl"
            command = shlex.join(["nnertk", "convert", str(path), "--from", format_.name, "-o", output])
            fields = "--field can name the keys of its mentions. " if format_.fallback else ""
            raise InputError(path, f"this is in the format {format_.name}", f"{fields}Convert it first: {command}")
