"""The corpus statistics that others have published, for telling which version of a corpus a file is."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from nnertk.errors import InputError, normalize_name
from nnertk.evaluation.statistics import Statistics

# A table's rows, then for each corpus their cells for train, dev and test.
_TABLES: dict[str, tuple[tuple[str, ...], dict[str, dict[str, tuple[float, ...]]]]] = {
    # Table 1 of the supplement to "Neural Segmental Hypergraphs for Overlapping Mention Recognition".
    "wang-lu-2018": (
        (
            "sentences",
            "sentences_with_overlap",
            "mentions",
            "overlapping",
            "overlapping_same_type",
            "overlapping_same_type_and_start",
            "longer_than_6",
            "max_length",
        ),
        {
            "ace2004": {
                "train": (6799, 2683, 22207, 10170, 5431, 2188, 1439, 57),
                "dev": (829, 293, 2511, 1091, 624, 204, 179, 35),
                "test": (879, 272, 3031, 1418, 780, 307, 199, 43),
            },
            "ace2005": {
                "train": (7336, 2683, 24687, 9937, 5044, 1973, 1343, 49),
                "dev": (958, 340, 3217, 1192, 600, 243, 148, 30),
                "test": (1047, 330, 3027, 1184, 638, 253, 160, 27),
            },
            "genia": {
                "train": (14836, 3199, 46473, 8337, 4613, 2133, 2449, 28),
                "dev": (1855, 366, 5014, 915, 479, 202, 302, 28),
                "test": (1855, 448, 5600, 1217, 634, 287, 301, 19),
            },
        },
    ),
    # Table 1 of "Local Hypergraph-based Nested Named Entity Recognition as Query-based Sequence Labeling".
    "yan-song-2022": (
        ("sentences", "sentences_with_overlap", "mean_sentence_length", "mentions", "overlapping"),
        {
            "ace2004": {
                "train": (6200, 2712, 22.50, 22204, 10149),
                "dev": (745, 294, 23.02, 2514, 1092),
                "test": (812, 388, 23.05, 3035, 1417),
            },
            "ace2005": {
                "train": (7194, 2691, 19.21, 24441, 9389),
                "dev": (969, 338, 18.93, 3200, 1112),
                "test": (1047, 320, 17.2, 2993, 1118),
            },
            "kbp2017": {
                "train": (10546, 2809, 19.62, 31236, 8773),
                "dev": (545, 182, 20.61, 1879, 605),
                "test": (4267, 1223, 19.26, 12601, 3707),
            },
            "genia": {"train": (16692, 3522, 25.35, 50509, 9064), "test": (1854, 446, 25.99, 5506, 1199)},
        },
    ),
    # yhcc/CNN_Nested_NER. Its ACE conversion loses only duplicates, so it is the best check of a lossless one.
    "cnn-ner": (
        ("sentences", "mentions"),
        {
            "ace2004": {"train": (6297, 22231), "dev": (742, 2514), "test": (824, 3036)},
            "ace2005": {"train": (7178, 25300), "dev": (960, 3321), "test": (1051, 3099)},
            "genia": {"train": (15038, 46203), "dev": (1765, 4714), "test": (1732, 5119)},
        },
    ),
    # What `convert` gives with no --variant.
    "nnertk": (
        ("sentences", "mentions"),
        {"genia": {"train": (15022, 47006), "dev": (1669, 4461), "test": (1855, 5596)}},
    ),
}


class Column(NamedTuple):
    table: str
    corpus: str
    part: str
    cells: dict[str, float]
    """By the keys of `Statistics.as_dict`."""

    @property
    def name(self) -> str:
        return f"{self.table} {self.corpus} {self.part}"


def _columns() -> Iterator[Column]:
    for table, (rows, corpora) in _TABLES.items():
        for corpus, parts in corpora.items():
            for part, cells in parts.items():
                yield Column(table, corpus, part, dict(zip(rows, cells, strict=True)))


COLUMNS = tuple(_columns())


def columns_named(names: str) -> list[Column]:
    """Those that have every name of a list such as `wang-lu-2018,ace2005`. Names may be shortened."""
    words = [word for name in re.split(r"[\s,:/]+", names) if (word := normalize_name(name))]
    found = [c for c in COLUMNS if all(any(normalize_name(name).startswith(word) for name in c[:3]) for word in words)]
    if not found:
        tables = "; ".join(f"{table} ({', '.join(corpora)})" for table, (_, corpora) in _TABLES.items())
        remedy = f"Name a table, a corpus or a part, with commas between them. The tables: {tables}."
        raise InputError(f"--against {names}", "no published column has this name", remedy)
    return found


def nearest(statistics: Statistics, columns: list[Column]) -> Column:
    """By the relative differences in sentences and mentions, which every table has."""

    def distance(column: Column) -> float:
        return sum(abs(getattr(statistics, key) / column.cells[key] - 1) for key in ("sentences", "mentions"))

    return min(columns, key=distance)


def recognize(sentences: int, mentions: int) -> str | None:
    """The name of the column that has exactly these counts."""
    return next((c.name for c in COLUMNS if (c.cells["sentences"], c.cells["mentions"]) == (sentences, mentions)), None)
