"""The order of the packages, as docs/architecture.md lists them. Imports inside functions count too."""

import ast
import re

import pytest

from tests.helpers import ROOT

PAGE = (ROOT / "docs/architecture.md").read_text(encoding="utf-8")
ORDER = [
    *("errors", "config", "data", "io", "evaluation", "decoding", "display", "features", "inputs"),
    *(
        "structures",
        "nn",
        "models",
        "storage",
        "taggers",
        "inference",
        "training",
        "exporting",
        "annotation",
        "experiments",
    ),
    *("integrations", "converters", "api", "cli"),
]


def files_of(package):
    home = ROOT / package if package in ("cli", "converters") else ROOT / "nnertk" / package
    return sorted(home.rglob("*.py")) or [home.with_suffix(".py")]


def imports(path):
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_the_order_is_the_documented_one_and_holds_every_package():
    assert re.findall(r"^\| `(\w+)(?:/|\.py)` \|", PAGE, re.MULTILINE) == ORDER
    present = {path.stem for path in (ROOT / "nnertk").iterdir() if path.suffix == ".py" or any(path.glob("*.py"))}
    assert present == {*ORDER, "__init__", "__main__"} - {"converters", "cli"}


@pytest.mark.parametrize("package", ORDER)
def test_a_package_imports_only_those_before_it(package):
    allowed = {*ORDER[: ORDER.index(package) + 1], "__version__"}
    own = [(path.name, name) for path in files_of(package) for name in imports(path) if name.startswith("nnertk")]
    assert [(file, name) for file, name in own if f"{name}.".split(".")[1] not in allowed] == []


def test_only_the_torch_side_imports_torch():
    packages = [*ORDER[: ORDER.index("structures")], "storage", "taggers", "inference"]
    users = {path.name for p in packages for path in files_of(p) if any("torch" in n.split(".") for n in imports(path))}
    assert users == {"weights.py", "classifier.py", "torch_backend.py"}


def test_no_command_calls_another():
    commands = {path.stem for path in files_of("cli") if path.read_text(encoding="utf-8").startswith('"""nnertk ')}
    assert len(commands) == 16
    for path in set(files_of("cli")) - {ROOT / "cli/main.py"}:
        assert not commands & {name.split(".")[2] for name in imports(path) if name.startswith("nnertk.cli.")}, path
