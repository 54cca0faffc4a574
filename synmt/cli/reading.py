"""Gives commands the options that say how files are read."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

from typer import Option, Typer

from synmt.runtime.settings import reading

_OPTIONS = {
    "encoding": Annotated[
        str | None, Option(help="Of the input files, such as cp1252.", show_default="utf-8")
    ],
    "function_tags": Annotated[
        bool | None, Option("--function-tags", help="Keep the -SBJ of a label such as NP-SBJ.")
    ],
}
_READ_NO_TEXT = {"demo", "corpus", "lexicon"}
_LEARN_LABELS = {"train", "score"}


def add_reading_options(app: Typer) -> None:
    for command in app.registered_commands:
        if command.callback and (name := command.callback.__name__) not in _READ_NO_TEXT:
            names = list(_OPTIONS) if name in _LEARN_LABELS else ["encoding"]
            command.callback = _with_options(command.callback, names)
    for group in app.registered_groups:
        if group.typer_instance and group.name not in _READ_NO_TEXT:
            add_reading_options(group.typer_instance)


def _with_options(command: Callable[..., Any], names: list[str]) -> Callable[..., Any]:
    @functools.wraps(command)
    def run(**arguments: Any) -> Any:
        with reading(**{name: arguments.pop(name) for name in names}):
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
