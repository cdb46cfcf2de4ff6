"""Adding a term list's matches to a model's mentions."""

import logging
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from nnertk.data import Entity, Record
from nnertk.data.labels import mention_of
from nnertk.data.partial import ANY_TYPE
from nnertk.errors import InputError, plural
from nnertk.inference.patterns import DEFAULT_TIMEOUT
from nnertk.inference.selection import Keep, Selection, clear_of
from nnertk.io.datasets import StrPath
from nnertk.io.reading import is_stream
from nnertk.io.type_names import type_key

if TYPE_CHECKING:
    from nnertk.inference.term_list import TermList

RULE_SCORE = 1.0
"""Any score marks a mention as a suggestion, and not a person's label. No `--min-score` removes this one."""

RuleFiles = StrPath | Iterable[StrPath] | None

_LOG = logging.getLogger("nnertk")


class Rules:
    """The term lists of `--rules`, of which there may be none."""

    def __init__(self, paths: Sequence[Path] = (), terms: "TermList | None" = None) -> None:
        self.paths = list(paths)
        self._terms = terms

    @classmethod
    def read(
        cls,
        files: "RuleFiles | Rules",
        ignore_case: bool = False,
        timeout: float = DEFAULT_TIMEOUT,
        texts: Iterable[Path] = (),
    ) -> "Rules":
        """Rules that have been read already are returned as they are. `texts` are the job's other inputs."""
        if isinstance(files, Rules):
            return files
        if isinstance(files, str | os.PathLike):
            files = [files]
        paths = list(dict.fromkeys(map(Path, files or ())))
        if not paths:
            if ignore_case:
                raise InputError("--ignore-case", "it applies only to rules", "Give --rules, or leave it out.")
            return NO_RULES
        if any(map(is_stream, paths)) and any(map(is_stream, texts)):
            raise InputError("-", "standard input cannot be both the rules and a text", "Give one of them as a file.")
        from nnertk.inference.term_list import TermList

        terms = TermList(paths, _LOG.info, ignore_case, timeout, cites_lines=True)
        if terms.untyped:
            _LOG.info(f"Left out {plural(terms.untyped, 'term')} with no type, which only training can use.")
        return cls(paths, terms)

    @property
    def columns(self) -> list[str]:
        """The keys that a match may have in its `extra`."""
        return self._terms.columns if self._terms else []

    def fingerprint(self) -> dict[str, str]:
        return {"--rules or --ignore-case": self._terms.fingerprint()} if self._terms else {}

    def beside(self, model_types: Sequence[str]) -> "AddedRules":
        return AddedRules(self._terms, model_types)


NO_RULES = Rules()


class AddedRules:
    """Rules beside one model. A type that they spell differently, as `Per` for `PER`, takes the model's spelling.

    Attributes:
        listed_types: The rules' types.
        types: The model's types, and then those that only the rules have.
    """

    def __init__(self, terms: "TermList | None", model_types: Sequence[str]) -> None:
        self._terms = terms
        by_key = {type_key(name): name for name in model_types}
        self._spellings = {}
        for name in terms.types if terms else ():
            self._spellings[name] = name if name in model_types else by_key.get(type_key(name), name)
        self.listed_types = list(self._spellings.values())
        self.types = list(dict.fromkeys([*model_types, *self.listed_types]))

    def choose(self, record: Record, selection: Selection) -> list[Entity]:
        """What `selection` keeps of the model's mentions in the record, and of the rules' matches."""
        predicted = record.entities or []
        matches = self._matches(record)
        if not matches:
            return selection(predicted)
        if selection.keep is Keep.NON_OVERLAPPING:
            # Rules go first. By a sum of scores, two short mentions would beat the term that holds them.
            matches = selection._replace(min_score=0.0)(matches)
            predicted = clear_of(matches, predicted)
        for match in matches:
            match.score = RULE_SCORE
        by_mention = {mention_of(entity): entity for entity in (*predicted, *matches)}
        return selection([by_mention[mention] for mention in sorted(by_mention)])

    def _matches(self, record: Record) -> list[Entity]:
        if self._terms is None:
            return []
        matches = [entity for entity in self._terms.entities(record) if entity.type != ANY_TYPE]
        for match in matches:
            match.type = self._spellings[match.type]
        return matches
