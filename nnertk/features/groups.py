"""Which groups of hand-crafted features a run uses."""

from collections.abc import Sequence

from nnertk.config.feature_groups import WORD_GROUPS, parse_groups
from nnertk.config.settings import FeatureSettings
from nnertk.data import Record
from nnertk.errors import InputError, suggest
from nnertk.features.pos import first_without_pos

CLUSTER_COMMAND = "nnertk features clusters TEXT... -o paths"


def choose_groups(settings: FeatureSettings, sentences: Sequence[Record], spans: bool) -> str:
    """The setting `features`, with every group spelled out.

    A group that lacks its input, POS tags or clusters, is left out, or is an error if the user asked for it by name.
    """
    groups, named = parse_groups(settings.groups)
    missing: dict[str, tuple[str, str, str]] = {}  # The place, cause and remedy of each group's error.
    if untagged := first_without_pos(sentences):
        remedy = "Tag it with `nnertk features pos FILE --train TAGGED.jsonl -o OUT.jsonl`."
        missing |= dict.fromkeys(("pos", "pos-ngrams"), (untagged.place, 'the record has no "pos"', remedy))
    if settings.clusters == "none":
        remedy = f"Add --set clusters=paths, after `{CLUSTER_COMMAND}`."
        missing["clusters"] = "settings", "there is no file of clusters", remedy
    for group in groups:
        if group in missing and group in named:
            place, cause, remedy = missing[group]
            cause = f"the feature group '{group}' is on, but {cause}"
            raise InputError(place, cause, f"{remedy} Or leave the group out.")
    chosen = [group for group in groups if group not in missing and (spans or group in WORD_GROUPS)]
    if not chosen:
        raise InputError(f"features={settings.groups}", "this leaves no group to use", suggest("", WORD_GROUPS))
    return ",".join(chosen)
