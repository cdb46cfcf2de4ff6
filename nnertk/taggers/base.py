"""The protocol of a tagger, and what is known of one before it is loaded."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

from nnertk.data import Record
from nnertk.data.supervision import Probabilities

MARKED = 0.5
"""A tagger would mark the spans that are at least so likely."""
LEAST_PROBABILITY = 0.02
"""A tagger may leave out the spans that are less likely."""

Answer = Probabilities | None
"""A sentence's possible mentions. None means that nothing is known of it, which is not that it has none."""


class Tagger(Protocol):
    @property
    def types(self) -> Sequence[str]:
        """Those that it marks. It says nothing of any other."""

    @property
    def can_nest(self) -> bool:
        """Whether it can mark two mentions that overlap."""

    def announce(self, sentences: Iterable[Record]) -> None:
        """Hear of all that a job will ask, so as to tell the user first of any cost. Most taggers read none of it."""

    def tag(self, sentences: Sequence[Record]) -> Iterator[Answer]:
        """An answer for each sentence."""


class Profile(NamedTuple):
    """What a plan, a model card and the server say of a tagger. Finding it out loads no weights and sends no text."""

    name: str
    kind: str
    """As in "an LLM"."""
    types: Sequence[str]
    can_nest: bool
    fingerprint: str
    """It changes whenever the tagger's labels may."""
    length_cap: int | None = None
    """The words of its longest mentions, if that is known."""
    gap_window: int = 0
    has_scores: bool = True
    tags_any_text: bool = True
    """Whether it labels raw text. A file of guesses, or of a term list's matches, brings its own sentences."""
    sentences: int = 0
    """How many those are."""
    is_term_list: bool = False
    notice: str = ""
    """What the user should know first, such as where it sends text."""

    @property
    def title(self) -> str:
        return f"{self.name} ({self.kind})"
