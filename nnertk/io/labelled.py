"""Reading the texts that are labelled already. Each file may be laid out as the pool is, or hold nnertk's records."""

from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from nnertk.data import Record
from nnertk.io.reading import files_below, is_pipe
from nnertk.io.row_records import Columns
from nnertk.io.texts import TEXT_ENDINGS, InputOptions, list_files, raise_errors, read_items


def list_labelled(paths: Iterable[Path], pool: InputOptions, report: Callable[[str], None]) -> list[str]:
    """As `list_files`. A folder that has files of the pool's kinds gives those."""
    like_pool = _like(pool)
    files: list[str] = []
    for path in paths:
        is_like_pool = path.is_dir() and any(map(like_pool.takes, files_below(path)))
        files += list_files([path], like_pool if is_like_pool else InputOptions(), report)
    return files


def read_labelled(files: Iterable[str], pool: InputOptions, report: Callable[[str], None]) -> Iterator[Record]:
    """Each file's records, read in the first way that gives its first one."""
    for file in files:
        faults = []
        for options in _ways_to_read(Path(file), pool):
            items = read_items([file], options, report)
            first = list(islice(items, 1))
            if not first or isinstance(first[0], Record):
                yield from raise_errors(chain(first, items))
                break
            faults.append(first[0])
        else:
            raise faults[0]


def _like(pool: InputOptions) -> InputOptions:
    """The pool's column of texts. Its ids are not needed."""
    fields = {role: name for role, name in pool.columns.fields.items() if role != "id"}
    return InputOptions(None, Columns(fields, pool.columns.has_header))


def _ways_to_read(path: Path, pool: InputOptions) -> list[InputOptions]:
    like_pool = _like(pool)
    if not like_pool.columns.fields or is_pipe(path) or path.name.lower().endswith(TEXT_ENDINGS):
        return [InputOptions()]
    if like_pool.columns.content.isdecimal():  # Any table has such a column, so one that is called `text` comes first.
        return [InputOptions(), like_pool]
    return [like_pool, InputOptions()]
