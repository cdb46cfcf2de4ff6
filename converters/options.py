"""The choices that a conversion leaves to the user."""

from collections.abc import Collection
from dataclasses import dataclass
from enum import StrEnum

from nnertk.data.renaming import NO_RENAMING, Renaming
from nnertk.io.fields import Fields


class Variant(StrEnum):
    DEFAULT = "default"
    WANG_LU = "wang-lu-2018"
    YAN_SONG = "yan-song-2022"


class Coordination(StrEnum):
    WHOLE = "whole"
    CONJUNCTS = "conjuncts"
    GAPS = "gaps"
    SKIP = "skip"


class Discontinuous(StrEnum):
    KEEP = "keep"
    SPAN = "span"
    SPLIT = "split"
    DROP = "drop"


class Unit(StrEnum):
    CODE_POINTS = "code-points"
    UTF_16 = "utf-16"
    GRAPHEMES = "graphemes"


class Merge(StrEnum):
    FIRST = "first"
    LAST = "last"
    VOTE = "vote"
    UNION = "union"
    KEEP = "keep"


class Ends(StrEnum):
    EXCLUSIVE = "exclusive"
    INCLUSIVE = "inclusive"


class Language(StrEnum):
    ENGLISH = "english"
    CHINESE = "chinese"
    ARABIC = "arabic"
    SPANISH = "spanish"
    ALL = "all"


class Annotation(StrEnum):
    """ACE 2005's passes, and KBP's two kinds."""

    TIMEX2NORM = "timex2norm"
    ADJ = "adj"
    FP1 = "fp1"
    FP2 = "fp2"
    ERE = "ere"
    EDL = "edl"


@dataclass(frozen=True, kw_only=True)
class Options:
    """The flags of `convert` that steer reading. `Format.options` names those that only some formats take."""

    keep_duplicates: bool = False
    retokenize: bool = False
    discontinuous: Discontinuous = Discontinuous.KEEP
    skip_faults: bool = False
    variant: Variant = Variant.DEFAULT
    coordination: Coordination | None = None
    """None leaves it to the variant."""
    fine_grained: bool = False
    language: Language | None = None
    genre: tuple[str, ...] = ()
    annotation: Annotation | None = None
    heads: bool = False
    authors: bool = False
    offsets: Unit | None = None
    crlf: int | None = None
    annotator: str | None = None
    merge: Merge | None = None
    field: Fields = ()
    ends: Ends | None = None
    tag_names: tuple[str, ...] = ()
    """Of the integer tags 0, 1, 2 and so on."""
    suggestions: bool | None = None
    """Whether the mentions are unreviewed. None goes by their scores."""
    rename: Renaming = NO_RENAMING

    def languages(self, present: Collection[Language | None]) -> set[Language | None]:
        """The languages to read: the chosen one, else English, else what there is. None stands for an unknown one."""
        chosen = self.language or (Language.ENGLISH if Language.ENGLISH in present else Language.ALL)
        return set(present) if chosen is Language.ALL else {chosen, None}
