"""What a model folder says of itself: for `info`, for the server, and as a model card."""

from pathlib import Path
from typing import Any

import msgspec
import orjson

from nnertk.display.tables import Row, Table, markdown
from nnertk.io.reading import checksum
from nnertk.storage.description import DESCRIPTION_FILE, read_description, reading_part
from nnertk.storage.folder import CARD_FILE, CARD_TITLE, LOG_FILE

_WARNING = (
    "**This folder holds words of the training text.** `vocabulary.json` lists them, rare names and numbers included, "
    "with those of any raw text. Share the model only with people who may see those."
)


def read_info(folder: Path) -> dict[str, Any]:
    """The id is the start of the SHA-256 of `model.json`, which has the checksums of the other files."""
    description, dev = read_description(folder), None
    if (folder / LOG_FILE).exists():
        with reading_part(folder / LOG_FILE) as path:
            for epoch in map(orjson.loads, path.read_bytes().splitlines()):
                dev = epoch["dev"] if epoch["best_so_far"] else dev
    settings = description.settings
    return {
        "id": model_id(folder),
        "types": description.types,
        "calibration": msgspec.to_builtins(description.calibration),
        "export": msgspec.to_builtins(description.export),
        "data": msgspec.to_builtins(description.data),
        "dev": dev,
        "versions": {
            "nnertk": description.nnertk_version,
            "format": description.format_version,
            "tokenizer": description.tokenizer_version,
        },
        "settings": {key: value for key, value in settings.as_dict().items() if settings.uses(key)},
    }


def model_id(folder: Path) -> str:
    return (checksum(folder / DESCRIPTION_FILE) or "")[:12]


def info_table(info: dict[str, Any]) -> Table:
    first: list[Row] = [["id", info["id"]], ["types", ", ".join(info["types"])]]
    calibration = info["calibration"]
    first.append(["scores", "calibrated on dev" if calibration else "not calibrated"])
    if calibration and calibration["thresholds"]:
        first.append(["thresholds", "one for each type"])
    if export := info["export"]:
        first.append(["exported", f"as {export['precision']}, from {export['source']}"])
    data: list[Row] = [
        [part, f"{file['name']}: {file['sentences']:,} sentences, {file['mentions']:,} mentions"]
        for part, file in info["data"].items()
    ]
    sections = {
        "": first,
        "Data": data,
        "Dev scores, in training": [[key, info["dev"][key]] for key in ("precision", "recall", "f1") if info["dev"]],
        "Versions": [[key, str(value)] for key, value in info["versions"].items()],
        "Settings": [[key, orjson.dumps(value).decode().strip('"')] for key, value in info["settings"].items()],
    }
    return Table(["model", ""], {title: rows for title, rows in sections.items() if rows})


def write_card(folder: Path) -> None:
    """Once the folder is otherwise whole."""
    introduction = "It finds nested named entities. Run it with `nnertk predict FOLDER texts.txt`."
    card = "\n\n".join([CARD_TITLE, introduction, _WARNING, markdown(info_table(read_info(folder)))])
    (folder / CARD_FILE).write_bytes(card.encode())
