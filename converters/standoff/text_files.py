"""Finding an annotation's text file, which may lie in another folder."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import PurePosixPath

from nnertk.errors import InputError
from nnertk.io.source import Source


class TextFiles:
    """The text files of a source, by their names in any letter case."""

    def __init__(self, texts: Iterable[Source]) -> None:
        self._by_name: defaultdict[str, list[Source]] = defaultdict(list)
        for text in texts:
            self._by_name[text.relative.name.lower()].append(text)
        self._used: set[Source] = set()

    def find(self, location: str, annotation: Source) -> Source | None:
        """The text at `location`: beside the annotation, or else the one whose folders are named most like its own.

        So `train/ann/1.ann` goes with `train/txt/1.txt`, and not with `test/txt/1.txt`.
        """
        path = PurePosixPath(location.replace("\\", "/"))
        if path.name in ("", ".."):
            return None
        namesakes = self._by_name.get(path.name.lower(), [])
        beside = annotation.beside(path.name)
        if beside and (len(path.parts) == 1 or not namesakes):
            self._used.update(text for text in namesakes if text.name.lower() == beside.name.lower())
            return beside
        if not namesakes:
            return None
        folders = Counter(annotation.folders) + Counter(part.lower() for part in path.parts[:-1])
        likeness = {text: (folders & Counter(text.folders)).total() for text in namesakes}
        most = max(likeness.values())
        best, *rivals = [text for text in namesakes if likeness[text] == most]
        if rivals:
            cause = f"its text could be {best.name} or {rivals[0].name}"
            raise InputError(annotation.name, cause, "Name only the right folder of texts.")
        self._used.add(best)
        return best

    def unused(self) -> list[Source]:
        """Those that `find` has not given."""
        return [text for texts in self._by_name.values() for text in texts if text not in self._used]
