"""`--annotator`: reading one person's work from an export that holds several people's."""

from collections.abc import Iterable, Sequence

from nnertk.data import Account, Entity
from nnertk.errors import InputError, first_few


class AnnotatorFilter:
    """Keeps the work of the wanted annotator, or everyone's if that is None."""

    def __init__(self, wanted: str | None, account: Account) -> None:
        self._wanted = wanted
        self._account = account
        self._seen_names: set[str] = set()

    def keeps(self, names: Sequence[str], entities: Iterable[Entity], place: str) -> bool:
        """Whether work by someone with these names is wanted. If not, its mentions are counted as dropped."""
        if self._wanted is None:
            return True
        self._seen_names.update(names)
        if self._wanted not in names:
            self._account.note("annotations by others than --annotator, left out")
            self._account.read_and_drop(entities, "by another annotator", place)
        return self._wanted in names

    def check_found(self) -> None:
        """Refuse a name that the whole source did not hold."""
        if self._wanted is not None and self._wanted not in self._seen_names:
            names = first_few(sorted(self._seen_names), 12)
            remedy = f"Choose from: {names}." if names else "It names none, so leave the option out."
            raise InputError(f"--annotator {self._wanted}", "the source has no such annotator", remedy)


def several_annotators_error(place: str, names: Iterable[str]) -> InputError:
    cause = f"several annotators labelled the same text differently: {first_few(sorted(names), 12)}"
    remedy = (
        "Choose one with --annotator NAME, keep what most agree on with --merge vote, "
        "or join their labels with --merge union."
    )
    return InputError(place, cause, remedy)
