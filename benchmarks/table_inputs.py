"""A corpus as a table of texts, in each format that `predict` reads with `--field`."""

import csv
import json
from pathlib import Path

from nnertk.data import Record

ENDINGS = {f"predict ({ending})": ending for ending in ("csv", "xlsx", "parquet", "json")}
FIELDS = {"id": "ticket", "text": "body"}


def write_table(name: str, sentences: list[Record], folder: Path) -> None:
    """A row for each sentence. Its number is in the text too, since xlsx and Parquet save equal texts once."""
    import openpyxl
    import pyarrow.parquet

    folder.mkdir()
    path = folder / f"table.{ENDINGS[name]}"
    header = list(FIELDS.values())
    rows = [(number, f"{number}:{' '.join(sentence.words)}") for number, sentence in enumerate(sentences)]
    objects = [dict(zip(header, row, strict=True)) for row in rows]
    if path.suffix == ".csv":
        with path.open("w", encoding="utf-8", newline="") as stream:
            csv.writer(stream).writerows([header, *rows])
    elif path.suffix == ".xlsx":
        sheet = (book := openpyxl.Workbook(write_only=True)).create_sheet()
        for row in (header, *rows):
            sheet.append(row)
        book.save(path)
    elif path.suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(objects), path)
    else:
        path.write_text(json.dumps(objects), encoding="utf-8")
