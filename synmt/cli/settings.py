"""Gives commands the options that say how files are read, and where work runs."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option, Typer

from synmt.cli.options import Memory, Scheduler, Work
from synmt.runtime.resources import computing
from synmt.runtime.settings import reading

_OPTIONS = {
    "encoding": Annotated[
        str | None, Option(help="Of the input files, such as cp1252.", show_default="utf-8")
    ],
    "function_tags": Annotated[
        bool | None, Option("--function-tags", help="Keep the -SBJ of a label such as NP-SBJ.")
    ],
    "memory": Memory,
    "scheduler": Scheduler,
    "work": Work,
}
_READ_NO_TEXT = {"demo", "corpus", "lexicon"}
_MORE = {  # By the name of a command's function.
    **dict.fromkeys(["train", "score"], ("function_tags",)),
    **dict.fromkeys(["tune", "translate", "evaluate"], ("scheduler", "work")),
    "align": ("memory", "scheduler", "work"),
}


def add_settings(app: Typer) -> None:
    for command in app.registered_commands:
        if command.callback and (name := command.callback.__name__) not in _READ_NO_TEXT:
            names = ["encoding", *_MORE.get(name, ())]
            command.callback = _with_options(command.callback, names)
    for group in app.registered_groups:
        if group.typer_instance and group.name not in _READ_NO_TEXT:
            add_settings(group.typer_instance)


def _with_options(command: Callable[..., Any], names: list[str]) -> Callable[..., Any]:
    @functools.wraps(command)
    def run(**arguments: Any) -> Any:
        given = {name: arguments.pop(name) for name in names}.get
        with (
            reading(given("encoding"), given("function_tags")),
            computing(memory=given("memory"), cluster=given("scheduler"), folder=given("work")),
        ):
            return command(**arguments)

    signature, kind = inspect.signature(command), inspect.Parameter.KEYWORD_ONLY
    added = [
        inspect.Parameter(name, kind, default=None, annotation=_OPTIONS[name]) for name in names
    ]
    vars(run)["__signature__"] = signature.replace(
        parameters=[*signature.parameters.values(), *added]
    )
    run.__annotations__ = command.__annotations__ | {name: _OPTIONS[name] for name in names}
    return run
