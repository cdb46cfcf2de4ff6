"""The header of a WebAnno TSV file: the layers and features that it declares, and which of them hold the types."""

import re
from typing import NamedTuple

from nnertk.converters.scores import is_score_name
from nnertk.errors import InputError, first_few
from nnertk.io.source import Source

FIRST_LINE = re.compile(r"\s*#FORMAT=WebAnno TSV 3", re.IGNORECASE)
FIXED_COLUMNS = 3
"""A token's number, offsets and text come before the features."""

_LAYER = re.compile(r"#T_(SP|CH|RL)=(.*)")
_LINGUISTIC = re.compile(r"\.dkpro\.core\.api\.(?!ner\.)")
_TYPE_FEATURES = ("value", "label", "type", "entity")


class FeatureColumn(NamedTuple):
    """The column of one feature of one layer."""

    position: int
    """Among a row's fields, from 0."""
    layer: str
    feature: str
    """Empty for a layer that has none, whose name is then the type."""
    may_hold_types: bool
    scores: int | None = None
    """The position of the layer's feature for a score, if it has one."""

    @property
    def layer_name(self) -> str:
        return self.layer.rpartition(".")[2]

    @property
    def name(self) -> str:
        return f"{self.layer_name}.{self.feature}" if self.feature else self.layer_name


def declared_columns(source: Source) -> list[FeatureColumn]:
    """The columns that the file's header declares, in their order."""
    lines = (line.strip() for _, line in source.lines() if line.strip())
    if not FIRST_LINE.match(next(lines, "")):
        raise InputError(source.name, "the first line is not #FORMAT=WebAnno TSV 3", "Export it as WebAnno TSV v3.")
    columns: list[FeatureColumn] = []
    for line in lines:
        header = _LAYER.match(line)
        if header is None:
            break
        kind, declaration = header.groups()
        layer, *features = declaration.rstrip("|").split("|")
        first = FIXED_COLUMNS + len(columns)
        scores = next((position for position, name in enumerate(features, first) if is_score_name(name)), None)
        for position, feature in enumerate(features or [""], first):
            is_link = feature.startswith("ROLE_") or "." in feature  # A slot's role, and its target's layer.
            holds_types = kind == "SP" and not is_link and feature != "identifier" and not _LINGUISTIC.search(layer)
            columns.append(FeatureColumn(position, layer, feature, holds_types, scores))
    return columns


def choose_columns(columns: list[FeatureColumn], names: list[str], source: Source) -> list[FeatureColumn]:
    """The columns of types: those in `names`, else the named entity layer's, else the only one that could be."""
    candidates = [column for column in columns if column.may_hold_types]
    remedy = f"Choose with --field type=NAME from: {first_few([column.name for column in candidates or columns], 12)}."
    if not names:
        named_entities = [column for column in candidates if column.layer_name == "NamedEntity"]
        found = _likeliest(named_entities or candidates)
        if len(found) > 1:
            raise InputError(source.name, "several columns could hold the mentions' types", remedy)
        return found

    chosen = []
    for name in names:
        found = _columns_named(name.lower(), columns)
        if len(found) > 1:
            raise InputError(source.name, f"several columns are named '{name}'", remedy)
        chosen += found
    if candidates and not chosen:  # An export declares only the layers that its document uses, so it may have none.
        raise InputError(source.name, f"there is no layer or feature '{names[0]}'", remedy)
    return list(dict.fromkeys(chosen))


def _columns_named(name: str, columns: list[FeatureColumn]) -> list[FeatureColumn]:
    """The columns with this name, feature or number. Failing that, the likeliest of the layer with this name."""
    exact = []
    of_layer = []
    for column in columns:
        if name in (column.name.lower(), column.feature.lower(), str(column.position + 1)):
            exact.append(column)
        elif column.may_hold_types and name in (column.layer.lower(), column.layer_name.lower()):
            of_layer.append(column)
    return exact or _likeliest(of_layer)


def _likeliest(columns: list[FeatureColumn]) -> list[FeatureColumn]:
    """Of one layer's features, those with a usual name for a type, if any. Several layers stay as they are."""
    if len({column.layer for column in columns}) > 1:
        return columns
    return [column for column in columns if column.feature.lower() in _TYPE_FEATURES] or columns
