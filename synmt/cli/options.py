"""Arguments and options that several commands share."""

import pkgutil
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from synmt.runtime.errors import InputError

if TYPE_CHECKING:
    from synmt.corpus.preparation import Tokenizer

Threads = Annotated[int | None, Option(min=1, help="Threads to use.", show_default="every core")]
Beam = Annotated[int | None, Option(min=1, help="Wider is slower, and finds better scores.")]
Seed = Annotated[int, Option(min=0, help="Seeds the random choices of tuning.")]
Source = Annotated[str, Argument(metavar="SOURCE", help="Source sentences: text or trees.")]
References = Annotated[list[str], Argument(metavar="REFERENCE...", help="Their translations.")]
ModelFolder = Annotated[Path, Argument(metavar="MODEL", help="A model's folder.")]
OutputModel = Annotated[Path, Option("-o", "--output", help="The folder to save the model in.")]
OutputFile = Annotated[str, Option("-o", "--output", help="The file to write; - is the screen.")]
SourceFormat = Annotated[
    str | None, Option(help="text, trees, mrg, conllu or funql.", show_default="by suffix")
]
TargetFormat = SourceFormat
TokenizerName = Annotated[
    str | None,
    Option(
        metavar="NAME",
        help="words, characters, none, or your own as MODULE:FUNCTION.",
        show_default="as the training text suggests",
    ),
]
Columns = Annotated[
    tuple[str, str] | None,
    Option(metavar="SOURCE TARGET", help="A spreadsheet's columns: headings, or numbers from 1."),
]
Header = Annotated[
    bool | None,
    Option("--header/--no-header", help="Whether a spreadsheet's first row is headings."),
]
Memory = Annotated[
    str | None,
    Option(metavar="SIZE", help="For shards; the rest go to disk.", show_default="2GB"),
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="A Dask scheduler, whose workers do the work.")
]
Work = Annotated[
    Path | None, Option(metavar="FOLDER", help="For shards and stages. Workers must share it.")
]


def tokenizer(name: str | None) -> "Tokenizer | None":
    """A built-in tokeniser's name, or the function that `module:function` names."""
    if name is None or ":" not in name:
        return name
    try:
        function = pkgutil.resolve_name(name)
    except (ImportError, AttributeError, ValueError) as error:
        raise InputError(f"cannot load the tokenizer {name}: {error}; see PYTHONPATH") from None
    if not callable(function):
        raise InputError(f"the tokenizer {name} is not a function")
    return function
