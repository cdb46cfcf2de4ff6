"""`Format`: what the pipeline needs to know about a file format."""

from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

from nnertk.converters.options import Options
from nnertk.data import Account, Record
from nnertk.io.source import Source


class Format(NamedTuple):
    """A file format: how to recognise it, read it and perhaps write it. Each format's module defines one, `FORMAT`.

    Args:
        name: What `--from` and `--to` call it.
        fits: Whether a file's name or first lines show that it is in this format.
        read: Yields the files' sentences, or raw records that the pipeline cuts into sentences.
        write: Yields the bytes of one output file.
        write_folder: Yields the name and the bytes of each file, for a format that is a folder.
        accepts: Whether it can also read a file that fits another format, with the same result.
        ending: The ending of the files that it writes.
        holds_text: Whether its writer takes a raw record whole, and not cut into sentences.
        holds_gaps: Whether its writer takes mentions with gaps. If not, they are counted as dropped.
        package: If a document is spread over several files, the endings of all the files that `read` needs.
        options: The fields of `Options` that it heeds, of those that only some formats have.
        roles: The roles that `--field` may name without handing its files to a general reader.
        fallback: Whether it is a general reader, which gets a file only if no other format fits.
        marks_suggestions: Whether its writer marks unreviewed mentions, as `is_suggestion` tells them.
    """

    name: str
    fits: Callable[[Source], bool]
    read: Callable[[list[Source], Options, Account], Iterator[Record]]
    write: Callable[[Iterable[Record], Account], Iterator[bytes]] | None = None
    write_folder: Callable[[Iterable[Record], Account], Iterator[tuple[str, bytes]]] | None = None
    accepts: Callable[[Source], bool] | None = None
    ending: str = ""
    holds_text: bool = False
    package: tuple[str, ...] = ()
    options: tuple[str, ...] = ()
    roles: tuple[str, ...] = ()
    fallback: bool = False
    marks_suggestions: bool = False
    holds_gaps: bool = False

    @property
    def is_writable(self) -> bool:
        return self.write is not None or self.write_folder is not None
