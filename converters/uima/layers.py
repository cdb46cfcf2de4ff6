"""Which layers of a UIMA corpus hold its mentions, and which of their features holds the type."""

import re
from collections.abc import Iterable

from nnertk.converters.scores import as_score, is_score_name
from nnertk.converters.uima.cas import Annotation
from nnertk.errors import InputError, first_few

NAMED_ENTITY = "NamedEntity"

_DKPRO_ENTITIES = ".dkpro.core.api.ner."
_BUILT_IN = re.compile(r"^uima\.(?!noNamespace)|\.dkpro\.core\.api\.|\.clarin\.webanno\.|\.ukp\.inception\.")
_STRUCTURE = re.compile(r"\w*Token|Sentence|Paragraph|Segment|Chunk|Document(MetaData|Annotation)|Source\w*Information")
_LINK_FEATURES = frozenset({"Governor", "Dependent", "referenceType", "referenceRelation"})
"""Those of a relation, and of a link in a chain. Both have offsets too."""
_TYPE_FEATURES = ("value", "label", "type", "entity", "labels", "entitytype", "category", "tag")
_NOT_A_TYPE = re.compile(r"(?i:^id|identifier|comment|notes?|_id)$|I[Dd]$")

Layers = dict[str, set[str]]
"""The features that could hold a type, by the short name of their layer."""
Choice = dict[str, str | None]
"""The layers to read, each with its feature for the type. With None, the layer's name is the type."""


def short_name(annotation: Annotation) -> str:
    return annotation.layer.rpartition(".")[2]


def layer_name(annotation: Annotation) -> str | None:
    """The layer that it may be a mention of. None for tokens, syntax, relations and the like."""
    if _DKPRO_ENTITIES in annotation.layer:  # It may be of a subtype, such as Person.
        return NAMED_ENTITY
    if _BUILT_IN.search(annotation.layer) or _STRUCTURE.fullmatch(short_name(annotation)):
        return None
    return short_name(annotation) if _LINK_FEATURES.isdisjoint(annotation.features) else None


def add_layers(layers: Layers, annotations: Iterable[Annotation]) -> None:
    for annotation in annotations:
        name = layer_name(annotation)
        if name:
            features = layers.setdefault(name, set())
            features.update(key for key, values in annotation.features.items() if _may_be_type(key, values[0]))


def _may_be_type(feature: str, value: str) -> bool:
    """Flags, numbers and references to other annotations are no types, unless the feature is named as one."""
    if feature.lower() in _TYPE_FEATURES:
        return True
    if is_score_name(feature) or _NOT_A_TYPE.search(feature):
        return False
    return value not in ("true", "false") and as_score(value.split()[0]) is None


def choose_layers(layers: Layers, types: list[str], entities: list[str], place: str) -> Choice:
    """The layers that `--field` names, else that of named entities, else the only one.

    Args:
        layers: Those of the whole corpus.
        types: What `--field type=` names: a layer, a feature or `Layer.feature`.
        entities: The layers that `--field entities=` names. One with no usual feature is typed by its name.
        place: For a message.
    """
    choice: Choice = {}
    for name in entities:
        layer = _layer_named(name, layers)
        if layer is None:
            raise InputError(place, f"there is no layer '{name}'", _remedy(layers))
        choice[layer] = _usual_feature(layers[layer])
    among = {layer: layers[layer] for layer in choice} or layers
    for name in types:
        choice.update(_named(name, among, place))
    if choice or not layers:
        return choice
    if NAMED_ENTITY in layers:
        return {NAMED_ENTITY: "value"}
    if len(layers) > 1:
        raise InputError(place, "several layers could hold the mentions", _remedy(layers))
    (layer,) = layers
    return {layer: _likeliest_feature(layer, layers, place)}


def _named(name: str, layers: Layers, place: str) -> Choice:
    choice: Choice = {}
    for layer, features in layers.items():
        for feature in features:
            if name.lower() in (feature.lower(), f"{layer}.{feature}".lower()):
                choice[layer] = feature
    if choice:
        return choice
    named_layer = _layer_named(name, layers)
    if named_layer is None:
        raise InputError(place, f"there is no layer or feature '{name}'", _remedy(layers))
    return {named_layer: _likeliest_feature(named_layer, layers, place)}


def _layer_named(name: str, layers: Layers) -> str | None:
    """The name may be the short one, or the whole."""
    wanted = name.rpartition(".")[2].lower()
    return next((layer for layer in layers if layer.lower() == wanted), None)


def _usual_feature(features: set[str]) -> str | None:
    by_name = {feature.lower(): feature for feature in features}
    return next((by_name[name] for name in _TYPE_FEATURES if name in by_name), None)


def _likeliest_feature(layer: str, layers: Layers, place: str) -> str | None:
    features = layers[layer]
    usual = _usual_feature(features)
    if usual is None and len(features) > 1:
        raise InputError(place, f"several features of {layer} could hold the types", _remedy({layer: features}))
    return usual or next(iter(features), None)


def _remedy(layers: Layers) -> str:
    if not layers:
        return "It has no layer of spans, so leave --field out."
    features = [f"{layer}.{feature}" for layer in sorted(layers) for feature in sorted(layers[layer])]
    by_name = f"--field entities=LAYER for each layer whose name is the type: {first_few(sorted(layers), 12)}."
    if not features:
        return f"Give {by_name}"
    return f"Choose with --field type=NAME from: {first_few(features, 12)}. Or give {by_name}"


def types_of(annotation: Annotation, feature: str | None) -> list[str]:
    """Its types. It has the one type "" if its feature is not set."""
    is_subtype = layer_name(annotation) == NAMED_ENTITY and short_name(annotation) != NAMED_ENTITY
    if feature is None or (is_subtype and feature not in annotation.features):
        return [short_name(annotation)]
    return annotation.features.get(feature, [""])
