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
        "dev": _dev_facts(description.dev) if description.dev else None,
        "versions": {
            "nnertk": description.nnertk_version,
            "format": description.format_version,
            "tokenizer": description.tokenizer_version,
        },
        "settings": {key: value for key, value in settings.as_dict().items() if settings.uses(key)},
    }


def _ancestor_facts(model: Ancestor) -> dict[str, Any]:
    return {"role": model.role, "id": model.id, "data": msgspec.to_builtins(model.data), "pretrained": model.pretrained}


def _dev_facts(dev: DevScores) -> dict[str, Any]:
    by_type = {type_: counts.as_dict() for type_, counts in dev.by_type.items()}
    return {**dev.total.as_dict(), "by_type": by_type, "file": dev.file, "trained_on": dev.was_trained_on}


def info_table(info: dict[str, Any]) -> Table:
    sections = {"": _summary_rows(info), "Data": _data_rows(info["data"])}
    for model in info["ancestors"]:
        pretrained: list[Row] = [["pretrained", name] for name in model["pretrained"]]
        sections[f"Data of {model['role']} {model['id']}"] = _data_rows(model["data"]) + pretrained
    if dev := info["dev"]:
        title = f"Scores on {dev['file']}" + (", which it was trained on" if dev["trained_on"] else "")
        totals: list[Row] = [[key, dev[key]] for key in ("precision", "recall", "f1")]
        sections[title] = totals + [[f"f1 of {type_}", counts["f1"]] for type_, counts in dev["by_type"].items()]
    if info["calibration"]:
        sections["Least scores"] = [[type_, score] for type_, score in info["calibration"]["thresholds"].items()]
    sections["Versions"] = [[key, str(value)] for key, value in info["versions"].items()]
    sections["Settings"] = [[key, orjson.dumps(value).decode().strip('"')] for key, value in info["settings"].items()]
    return Table(["model", ""], {title: rows for title, rows in sections.items() if rows})


def _summary_rows(info: dict[str, Any]) -> list[Row]:
    rows: list[Row] = [["id", info["id"]], ["types", ", ".join(info["types"])]]
    if info["left_out"]:
        rows.append(["never marked", ", ".join(info["left_out"])])
    rows.append(["scores", "calibrated on dev" if info["calibration"] else "not calibrated"])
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
