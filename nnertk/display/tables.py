"""One table as Markdown, LaTeX or CSV. Users' text stays text in each."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from nnertk.io.tables import printable, spreadsheet_rows


class Share(NamedTuple):
    """A count with its percentage, as the papers print it."""

    number: int
    percent: float


class Spread(NamedTuple):
    """A mean, and the standard deviation if there were several values."""

    mean: float
    deviation: float | None


Cell = str | int | float | Share | Spread
Row = list[Cell]


class Table(NamedTuple):
    header: list[str]
    sections: dict[str, list[Row]]
    """Rows under each title. The first title may be empty."""


def as_text(cell: Cell) -> str:
    if isinstance(cell, Share):
        return f"{cell.number:,} ({cell.percent:.1f}%)"
    if isinstance(cell, Spread):
        return " ± ".join(as_text(value) for value in cell if value is not None)
    if isinstance(cell, str):
        return printable(cell)
    if isinstance(cell, int):
        return f"{cell:,}"
    return f"{cell:.2f}"


def markdown_text(cell: Cell) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", as_text(cell))


def markdown(table: Table) -> str:
    number_columns = len(table.header) - 1
    rows = [[markdown_text(cell) for cell in table.header], [":--"] + ["--:"] * number_columns]
    for title, section in table.sections.items():
        if title:
            rows.append([f"**{markdown_text(title)}**"] + [""] * number_columns)
        rows += [[markdown_text(cell) for cell in row] for row in section]
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[*"}  # After a line break, these would be its options.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
)


def latex(table: Table) -> str:
    columns = len(table.header)
    alignment = "l" + "r" * (columns - 1)
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\hline", _latex_row(table.header)]
    for title, rows in table.sections.items():
        lines.append(r"\hline")
        if title:
            lines.append(rf"\multicolumn{{{columns}}}{{l}}{{\textbf{{{_latex_text(title)}}}}} \\")
        lines += [_latex_row(row) for row in rows]
    lines += [r"\hline", r"\end{tabular}"]
    return "\n".join(lines) + "\n"


def _latex_row(row: Sequence[Cell]) -> str:
    return " & ".join(_latex_text(cell) for cell in row) + r" \\"


def _latex_text(cell: Cell) -> str:
    return as_text(cell).translate(_LATEX)


def as_csv(table: Table) -> str:
    rows: list[Sequence[object]] = [["section", "row", *table.header[1:]]]
    for title, section in table.sections.items():
        for row in section:
            rows.append([title, *map(_csv_value, row)])
    return spreadsheet_rows(rows, ",")


def _csv_value(cell: Cell) -> str | int | float:
    if isinstance(cell, str):
        return cell
    if isinstance(cell, Share):
        return cell.number
    if isinstance(cell, Spread):
        return round(cell.mean, 2)
    return round(cell, 2)
