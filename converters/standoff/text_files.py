"""Finding an annotation's text file, which may lie in another folder."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import PurePath, PurePosixPath

from nnertk.errors import InputError
from nnertk.io.source import Source


class TextFiles:
    """The text files of a source, by their names in any letter case.

    Args:
        texts: All of them.
        paired: Those that have an annotation beside them, and so belong to none in another folder.
    """

    def __init__(self, texts: Iterable[Source], paired: Iterable[Source] = ()) -> None:
        self._used = set(paired)
        self._by_path: defaultdict[PurePath, list[Source]] = defaultdict(list)
        self._by_name: defaultdict[str, list[Source]] = defaultdict(list)
        for text in texts:
            self._by_path[path_beside(text, text.relative.name)].append(text)
            if text not in self._used:
                self._by_name[text.relative.name.lower()].append(text)

    def find(self, location: str, annotation: Source) -> Source | None:
        """The text at `location`: beside the annotation, or else the one whose folders are named most like its own.

        So `train/ann/1.ann` goes with `train/txt/1.txt`, and not with `test/txt/1.txt`.
        """
        path = PurePosixPath(location.replace("\\", "/"))
        if path.name in ("", ".."):
            return None
        namesakes = self._by_name.get(path.name.lower(), [])
        neighbours = self._by_path.get(path_beside(annotation, str(path)), [])
        found = min(neighbours, key=lambda text: text.relative.name != path.name, default=None)
        if found is None and (annotation.named or not namesakes):  # Its folder may not have been listed.
            found = annotation.beside(path.name)
        if found is None and namesakes:
            found = _nearest(namesakes, annotation, path)
        if found:
            self._used.add(found)
        return found

    def unused(self) -> list[Source]:
        """Those that have no annotation so far."""
        return [text for texts in self._by_name.values() for text in texts if text not in self._used]


def path_beside(source: Source, name: str) -> PurePath:
    """The path of a file in the source's folder, for comparing: its name is in lower case."""
    return PurePath(source.name).parent / name.lower()


def _nearest(texts: list[Source], annotation: Source, location: PurePosixPath) -> Source:
    folders = Counter(annotation.folders) + Counter(part.lower() for part in location.parts[:-1])
    likeness = {text: (folders & Counter(text.folders)).total() for text in texts}
    most = max(likeness.values())
    best, *rivals = [text for text in texts if likeness[text] == most]
    if rivals:
        cause = f"its text could be {best.name} or {rivals[0].name}"
        raise InputError(annotation.name, cause, "Name only the right folder of texts.")
    return best
