"""What a model folder says of itself: for `info`, for the server, and as a model card."""

from pathlib import Path
from typing import Any

import msgspec
import orjson

from nnertk.display.tables import Row, Table, markdown
from nnertk.storage.description import DevScores, model_id, read_description
from nnertk.storage.folder import CARD_FILE, CARD_TITLE
from nnertk.storage.lineage import Ancestor

_WARNING = (
    "**This folder holds words of the training text.** `vocabulary.json` lists them, rare names and numbers included, "
    "with those of any raw text and of the models that it went on from. Share the model only with people who may see "
    "all the data below."
)


def read_info(folder: Path) -> dict[str, Any]:
    """The types, thresholds and dev scores are those of the model as it now decides."""
    description = read_description(folder)
    decoding = description.decoding
    settings = description.settings
    thresholds = {type_: round(decoding.least_score(type_), 4) for type_ in description.marked_types}
    return {
        "id": model_id(folder),
        "types": description.marked_types,
        "left_out": description.left_out,
        "calibration": {"thresholds": thresholds} if description.calibration else None,
        "export": msgspec.to_builtins(description.export),
        "data": msgspec.to_builtins(description.data),
        "ancestors": [_ancestor_facts(model) for model in description.ancestors],
        "dev": _dev_facts(description.dev, description.marked_types) if description.dev else None,
        "versions": {
            "nnertk": description.nnertk_version,
            "format": description.format_version,
            "tokenizer": description.tokenizer_version,
        },
        "settings": {key: value for key, value in settings.as_dict().items() if settings.uses(key)},
    }


def _ancestor_facts(model: Ancestor) -> dict[str, Any]:
    facts = {
        "role": model.role,
        "id": model.id,
        "data": msgspec.to_builtins(model.data),
        "pretrained": model.pretrained,
    }
    return facts | {"name": model.name} if model.name else facts


def _dev_facts(dev: DevScores, types: list[str]) -> dict[str, Any]:
    by_type = {type_: counts.as_dict() for type_, counts in dev.by_type.items()}
    return {
        **dev.total.as_dict(),
        "by_type": by_type,
        "absent_types": dev.absent(types),
        "f1_of_present_types": round(dev.of_present_types.f1, 4),
        "file": dev.file,
        "trained_on": dev.was_trained_on,
    }


def absent_types_note(info: dict[str, Any]) -> str:
    """What dev cannot show about the types that it lacks. It is empty if dev has them all."""
    absent = info["dev"]["absent_types"] if info["dev"] else []
    if not absent:
        return ""
    whose = "its" if len(absent) == 1 else "their"
    note = f"has no mention of {', '.join(absent)}, so {whose} probabilities are uncalibrated"
    if _may_keep_base_calibration(info):
        note += ", unless a frozen base model gave them"
    return note


def _may_keep_base_calibration(info: dict[str, Any]) -> bool:
    """Whether some curves may have been fitted on another dev file, the base model's."""
    if not info["calibration"] or "calibration" in info["data"]:
        return False
    bases = [model["data"] for model in info["ancestors"] if model["role"] == "--init"]
    files = [data.get("calibration") or data.get("dev") for data in bases]
    return any(file and file != info["data"].get("dev") for file in files)


def info_table(info: dict[str, Any]) -> Table:
    sections = {"": _summary_rows(info), "Data": _data_rows(info["data"])}
    for model in info["ancestors"]:
        pretrained: list[Row] = [["pretrained", name] for name in model["pretrained"]]
        sections[f"Data of {model['role']} {model['id']}"] = _data_rows(model["data"]) + pretrained
    if dev := info["dev"]:
        title = f"Scores on {dev['file']}" + (", which it was trained on" if dev["trained_on"] else "")
        sections[title] = _score_rows(dev)
    if info["calibration"]:
        sections["Least scores"] = [[type_, score] for type_, score in info["calibration"]["thresholds"].items()]
    sections["Versions"] = [[key, str(value)] for key, value in info["versions"].items()]
    sections["Settings"] = [[key, orjson.dumps(value).decode().strip('"')] for key, value in info["settings"].items()]
    return Table(["model", ""], {title: rows for title, rows in sections.items() if rows})


def _score_rows(dev: dict[str, Any]) -> list[Row]:
    rows: list[Row] = [[key, dev[key]] for key in ("precision", "recall", "f1")]
    if dev["absent_types"]:
        rows.append(["f1 of the types that dev has", dev["f1_of_present_types"]])
    rows += [[f"f1 of {type_}", counts["f1"]] for type_, counts in dev["by_type"].items() if counts["gold"]]
    rows += [[f"f1 of {type_}", "no mention in dev"] for type_ in dev["absent_types"]]
    return rows


def _summary_rows(info: dict[str, Any]) -> list[Row]:
    rows: list[Row] = [["id", info["id"]], ["types", ", ".join(info["types"])]]
    rows += [["taught by", model["name"]] for model in info["ancestors"] if "name" in model]
    if info["left_out"]:
        rows.append(["never marked", ", ".join(info["left_out"])])
    if not info["calibration"]:
        rows.append(["scores", "not calibrated"])
    elif absent := absent_types_note(info):
        rows.append(["scores", f"calibrated on dev for the types that it has. It {absent}."])
    else:
        rows.append(["scores", "calibrated on dev"])
    if not info["dev"]:
        rows.append(["dev scores", "not measured for the model as it now decides"])
    if export := info["export"]:
        rows.append(["exported", f"as {export['precision']}, from {export['source']}"])
    return rows


def _data_rows(data: dict[str, Any]) -> list[Row]:
    return [
        [part, f"{file['name']}: {file['sentences']:,} sentences, {file['mentions']:,} mentions"]
        for part, file in data.items()
    ]


def write_card(folder: Path) -> None:
    """Once the folder is otherwise whole."""
    introduction = "It finds nested named entities. Run it with `nnertk predict FOLDER texts.txt`."
    card = "\n\n".join([CARD_TITLE, introduction, _WARNING, markdown(info_table(read_info(folder)))])
    (folder / CARD_FILE).write_bytes(card.encode())
