"""The header of a column file, and the roles that it or `--field` gives to columns."""

import re

from nnertk.converters.columns.rows import WHITESPACE, ColumnRow
from nnertk.converters.columns.tags import is_iob, is_tag
from nnertk.errors import InputError, normalize_name
from nnertk.io.fields import Fields, find_column

MAX_SAMPLE_COLUMNS = 64
"""Detection looks no further. `--field` may name any column by its number."""
ROLES = ("tokens", "tags", "sentence", "id")

_NAMES = {
    "tokens": re.compile(r"tokens?|words?|(word)?form|orth|tokentext"),
    "text": re.compile(r"text"),
    "tags": re.compile(r"(ner?|bio|iob2?|entity|gold|true|pred(icted)?)?(tags?|labels?)?(?<=.)|necoarselit|entiob"),
    "sentence": re.compile(r"(global)?sent(ence)?(id|idx|index|no|nr|num|number)?|(s|seq|sequence|utterance)id"),
    "id": re.compile(r"(doc|document|file)(id|name)?"),
    "pos": re.compile(r"[ux]?pos(tags?)?"),
    "chunks": re.compile(r"chunk(tags?)?"),
    "rivals": re.compile(r".*(gold|true|pred|guess|annotator).*"),
}
_TITLE_ROWS = 20
_GLOBAL_COLUMNS = re.compile(r"#\s*global\.columns\s*=(.+)", re.IGNORECASE)
_HIPE_COMMENT = re.compile(r"# ?global\.columns ?= ?(TOKEN NE-COARSE-LIT.*)")


def columns_named(header: list[str], role: str) -> list[int]:
    """The columns whose names are usual for a role. `rivals` are competing annotations, such as gold and predicted."""
    return [
        column
        for column, name in enumerate(header[:MAX_SAMPLE_COLUMNS])
        if _NAMES[role].fullmatch(normalize_name(name))
    ]


def declared_names(lines: list[tuple[int, str]]) -> list[str]:
    """The columns' names in CoNLL-U Plus's `# global.columns` line. Empty if there is none."""
    matches = (_GLOBAL_COLUMNS.match(line.strip()) for _, line in lines[:_TITLE_ROWS])
    return next((match[1].split() for match in matches if match), [])


def find_header(rows: list[ColumnRow], delimiter: str, fields: Fields) -> ColumnRow:
    """The row that names the columns, perhaps below a title, or line 0 with no cells."""
    wanted = {name.casefold() for _, name in fields if not name.isdecimal()}
    for index, (number, cells) in enumerate(rows[:_TITLE_ROWS]):
        declared = _HIPE_COMMENT.fullmatch(" ".join(cells))
        if declared and delimiter == "\t":
            return number, declared[1].split()
        if cells[0].startswith("## ") or (delimiter == "\t" and _GLOBAL_COLUMNS.match(cells[0])):
            continue
        if is_tag(cells[-1]) or any(is_tag(cell) and cell[0].isupper() for cell in cells):
            break
        if len(cells) < 2 or (delimiter == WHITESPACE and cells[0].startswith("#")):
            continue
        roles = [role for role in _NAMES if role != "rivals" and columns_named(cells, role)]
        if len(roles) > 1 or not wanted.isdisjoint(map(str.casefold, cells)):
            return number, cells
        # Above prefixed tags, a row with none is a header. Above bare types, it could be the first token.
        if index == 0 and cells[0] != "#" and all(normalize_name(cell) not in ("", "0") for cell in cells[1:]):
            prefixed = any(is_iob(cell) for _, later in rows for cell in later[1:])
            if prefixed and (roles or delimiter in (",", ";")):
                return number, cells
    return 0, []


def chosen_columns(fields: Fields, header: list[str], width: int, place: str) -> dict[str, list[int]]:
    """The columns that `--field` gives to each role."""
    names = header + [str(column + 1) for column in range(len(header), width)]
    chosen: dict[str, list[int]] = {role: [] for role in ROLES}
    for role, name in dict.fromkeys(fields):
        flag = f"--field {role}={name}"
        if role not in ROLES:
            raise InputError(flag, f"a file with a token a row has no '{role}'", f"Its roles are {', '.join(ROLES)}.")
        if chosen[role] and role in ("tokens", "id"):
            raise InputError(flag, f"'{role}' has a column already", "Give it once.")
        column = find_column(name, names, place)
        if any(column in columns for columns in chosen.values()) and role in ("tokens", "tags"):
            raise InputError(flag, "this column is given twice", "Give the tokens and the tags a column each.")
        chosen[role].append(column)
    return chosen
