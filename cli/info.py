"""nnertk info"""

from nnertk.api import describing
from nnertk.cli.console import JsonOption, Style, StyleOption, print_table, write_json
from nnertk.cli.shared import ModelArgument
from nnertk.storage.info import info_table

_PIPED_WIDTH = 110


def info(model: ModelArgument, style: StyleOption = Style.TABLE, json: JsonOption = False) -> None:
    """Print a model's id, types, data, dev scores, versions and settings."""
    facts = describing.info(model)
    if json or style is Style.JSON:
        write_json(facts)
    else:
        print_table(info_table(facts), style, _PIPED_WIDTH)
