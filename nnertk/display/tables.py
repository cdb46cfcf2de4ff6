"""One table as Markdown, LaTeX, HTML or CSV. Users' text stays text in each."""

import re
from collections.abc import Sequence
from html import escape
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
    return printable(cell) if isinstance(cell, str) else f"{cell:,}" if isinstance(cell, int) else f"{cell:.2f}"


def markdown_text(cell: Cell) -> str:
    return re.sub(r"([\\`*_\[\]<>|&~$])", r"\\\1", as_text(cell))


def markdown(table: Table) -> str:
    def line(cells: list[str]) -> str:
        return f"| {' | '.join(cells)} |\n"

    numbers = len(table.header) - 1
    lines = [line([*map(markdown_text, table.header)]), line([":--", *["--:"] * numbers])]
    for title, rows in table.sections.items():
        if title:
            lines.append(line([f"**{markdown_text(title)}**", *[""] * numbers]))
        lines += [line([*map(markdown_text, row)]) for row in rows]
    return "".join(lines)


_LATEX = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_{}"}
    | {char: f"{{{char}}}" for char in "[*"}  # After a line break, these would be its options.
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "±": r"$\pm$"}
)


def latex(table: Table) -> str:
    def line(row: Row) -> str:
        return " & ".join(as_text(cell).translate(_LATEX) for cell in row) + r" \\"

    lines = [rf"\begin{{tabular}}{{l{'r' * (len(table.header) - 1)}}}", r"\hline", line([*table.header])]
    for title, rows in table.sections.items():
        heading = rf"\multicolumn{{{len(table.header)}}}{{l}}{{\textbf{{{as_text(title).translate(_LATEX)}}}}} \\"
        lines += [r"\hline", *([heading] if title else []), *map(line, rows)]
    return "\n".join([*lines, r"\hline", r"\end{tabular}", ""])


def as_html(table: Table) -> str:
    def line(tag: str, cells: Sequence[Cell]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(as_text(cell))}</{tag}>' for cell in cells)}</tr>\n"

    lines = [line("th", table.header)]
    for title, rows in table.sections.items():
        lines += [line("th", [title]) if title else "", *(line("td", row) for row in rows)]
    return f"<table>{''.join(lines)}</table>\n"


def as_csv(table: Table) -> str:
    def plain(cell: Cell) -> str | int | float:
        if isinstance(cell, Share | Spread):
            return round(cell[0], 2)
        return cell if isinstance(cell, str) else round(cell, 2)

    rows = (map(plain, [title, *row]) for title, rows in table.sections.items() for row in rows)
    return spreadsheet_rows([["section", "row", *table.header[1:]], *rows], ",")
