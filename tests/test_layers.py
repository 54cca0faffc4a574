"""Imports go one way, and the heavy ones wait until they are needed."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import synmt

LAYERS = [
    "runtime",
    "corpus",
    "forest alignment lm parser",
    "rescoring",
    "grammar",
    "chart phrase word",
    "induction pairs",
    "tuning semantics",
    "formats",
    "pipeline",
    "view",
    "cli",
]
HEIGHTS = {name: height for height, row in enumerate(LAYERS) for name in row.split()}
ROOT = Path(synmt.__file__).parent


def imported(node, lazy=False):
    """Each module that is named, and whether only a function or a type checker imports it."""
    if isinstance(node, ast.Import):
        yield from ((alias.name, lazy) for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        yield from ((f"{node.module}.{alias.name}", lazy) for alias in node.names)
    lazy |= isinstance(node, ast.FunctionDef)
    lazy |= isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"
    for child in ast.iter_child_nodes(node):
        yield from imported(child, lazy)


def test_a_package_imports_only_from_the_layers_below():
    faults = []
    for path in ROOT.glob("*/*.py"):
        own = path.parent.name
        for name, lazy in imported(ast.parse(path.read_text(encoding="utf-8"))):
            top, other, *_ = [*name.split("."), ""]
            if top == "synmt" and other != own and not (lazy and other == "view"):
                height = HEIGHTS.get(other, HEIGHTS["view"])  # The public names are for commands.
                faults += [f"{own}/{path.name}: {name}"] * (height >= HEIGHTS[own])
    assert faults == []


def modules_after(code):
    script = f"import atexit, sys\natexit.register(lambda: print(*sys.modules))\n{code}"
    run = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    return set(run.stdout.splitlines()[-1].split())


def command(*arguments):
    return f"from synmt.cli.main import main\nsys.argv[1:] = {list(map(str, arguments))}\nmain()"


@pytest.mark.parametrize("code", ["import synmt", command("--help")], ids=["import", "help"])
def test_starting_loads_neither_numba_nor_nltk(code):
    assert modules_after(code) & {"synmt", "numba", "nltk"} == {"synmt"}


def test_translating_does_not_load_nltk(trained, enja, tmp_path):
    trained("tree-to-string").save(tmp_path)
    modules = modules_after(command("translate", tmp_path, enja / "test.en", "--tree"))
    assert modules & {"numba", "nltk"} == {"numba"}


def test_every_public_name_loads():
    assert [name for name in synmt.__all__ if not hasattr(synmt, name)] == []
