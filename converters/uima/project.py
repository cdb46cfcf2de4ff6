"""A project that INCEpTION or WebAnno exports: `annotation/DOCUMENT/USER.zip`, and the same under `curation`."""

import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from functools import partial
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from nnertk.converters.options import Options
from nnertk.converters.standoff.annotators import AnnotatorFilter, several_annotators_error
from nnertk.data import Account
from nnertk.errors import InputError, first_line
from nnertk.io.source import MAX_FILE_BYTES, Source

_STAGES = ("annotation", "curation")
_BEFORE_ANNOTATION = "INITIAL_CAS"


class Version(NamedTuple):
    """A file, as one person's work on one document."""

    source: Source
    document: str
    user: str | None = None
    """None outside a project."""
    is_curated: bool = False


def xmi_members(archive: Source) -> Iterator[Source]:
    """The XMI files of a zip that lies inside another archive, and so has not been opened."""
    try:
        with archive.open_seekable() as stream, zipfile.ZipFile(stream) as members:
            wanted = [member for member in members.infolist() if member.filename.lower().endswith(".xmi")]
            if sum(member.file_size for member in wanted) > MAX_FILE_BYTES:
                cause = f"the archive unpacks to more than the limit of {MAX_FILE_BYTES // 2**30} GB"
                raise InputError(archive.name, cause, "Unpack it, and name its folder.")
    except zipfile.BadZipFile as error:
        raise _damage_error(archive, error) from None
    for member in wanted:
        relative = archive.relative.parent / PurePosixPath(member.filename).name
        yield Source(f"{archive.name}/{member.filename}", relative, partial(_open_member, archive, member.filename))


def _open_member(archive: Source, name: str) -> BytesIO:
    try:
        with archive.open_seekable() as stream, zipfile.ZipFile(stream) as members:
            return BytesIO(members.read(name))
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise _damage_error(archive, error) from None


def _damage_error(archive: Source, error: Exception) -> InputError:
    return InputError(archive.name, f"the archive is damaged ({first_line(error)})", "Export or copy it again.")


def is_original(source: Source) -> bool:
    """Whether it lies where a project keeps its documents as they were imported."""
    return source.folders[:1] == ["source"]


def chosen_versions(sources: list[Source], options: Options, account: Account) -> list[Version]:
    """The files to read: of each document the wanted annotator's, else the curated one, else everyone's."""
    namesakes = Counter(source.relative for source in sources)
    versions = [_version(source, namesakes[source.relative] > 1) for source in sources]
    is_annotated_project = any(version.user not in (None, _BEFORE_ANNOTATION) for version in versions)
    by_document: dict[str, list[Version]] = {}
    for version in versions:
        if is_annotated_project and version.user is None and is_original(version.source):
            account.note_name("a project's source files, left out", version.source.name)
        else:
            by_document.setdefault(version.document, []).append(version)

    annotator = AnnotatorFilter(options.annotator, account)
    chosen = []
    for document, found in by_document.items():
        if is_annotated_project:
            found = [version for version in found if version.user != _BEFORE_ANNOTATION]
        if not found:
            account.note_name("documents that nobody has annotated, left out", document)
        found = [version for version in found if annotator.keeps([version.user] if version.user else [], [], "")]
        curated = [version for version in found if version.is_curated]
        if curated:
            account.note("annotators' files, left out for the curated one", len(found) - len(curated))
        users = {version.user for version in found if version.user}
        if not curated and len(users) > 1 and options.merge is None:
            raise several_annotators_error(found[0].source.name, users)
        chosen += curated or found
    annotator.check_found()
    return chosen


def _version(source: Source, has_namesake: bool) -> Version:
    path = Path(source.name).absolute()
    is_zipped = path.parent.suffix.lower() == ".zip"
    user_file = path.parent if is_zipped else path
    document = user_file.parent
    stage = document.parent.name.lower()
    if stage in _STAGES and (is_zipped or "." in document.name):
        return Version(source, document.name, user_file.stem, is_curated=stage == "curation")
    name = Path(source.name).as_posix() if has_namesake else str(source.relative)
    return Version(source, name.removesuffix(source.relative.suffix))
