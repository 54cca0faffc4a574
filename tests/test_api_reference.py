"""docs/api.md has every public name and every command."""

import dataclasses
import inspect
import re
from pathlib import Path

from typer.main import get_command

import synmt
from synmt.cli.main import app

PAGE = (Path(__file__).parents[1] / "docs" / "api.md").read_text(encoding="utf-8")
ROWS = dict(re.findall(r"^\| `(\w+)(.*)", PAGE, re.MULTILINE))  # By the name that leads each.
PUBLIC = {name: getattr(synmt, name) for name in synmt.__all__}


def commands(command, path="synmt"):
    if not hasattr(command, "commands"):
        return {path}
    parts = (commands(part, f"{path} {name}") for name, part in command.commands.items())
    return set().union(*parts)


def test_every_public_name_has_a_row():
    assert not PUBLIC.keys() - ROWS.keys()


def test_the_commands_are_those_that_exist():
    listed = re.findall(r"`(synmt(?: [a-z]+)+)", PAGE.partition("## Commands")[2])
    assert set(listed) == commands(get_command(app))


def test_functions_have_the_arguments_that_are_listed():
    for name, function in PUBLIC.items():
        if inspect.isfunction(function):
            listed = re.findall(r"[(,] ?\*?(\w+)", ROWS[name].partition("`")[0])
            assert set(listed) <= inspect.signature(function).parameters.keys(), name


def test_types_have_the_members_that_are_listed():
    for name, kind in PUBLIC.items():
        if dataclasses.is_dataclass(kind):
            members = {*dir(kind), *(field.name for field in dataclasses.fields(kind)), "str"}
            assert set(re.findall(r"[|,;] `(\w+)", ROWS[name])) <= members, name
