"""Arguments and options that several commands share."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

Threads = Annotated[int | None, Option(min=1, help="Threads to use.", show_default="every core")]
Beam = Annotated[int | None, Option(min=1, help="Wider is slower, and finds better scores.")]
Seed = Annotated[int, Option(min=0, help="Seeds the random choices of tuning.")]
Source = Annotated[str, Argument(metavar="SOURCE", help="Source sentences: text or trees.")]
References = Annotated[list[str], Argument(metavar="REFERENCE...", help="Their translations.")]
ModelFolder = Annotated[Path, Argument(metavar="MODEL", help="A model's folder.")]
OutputModel = Annotated[Path, Option("-o", "--output", help="The folder to save the model in.")]
OutputFile = Annotated[str, Option("-o", "--output", help="The file to write; - is the screen.")]
SourceFormat = Annotated[
    str | None, Option(help="text, trees, mrg or conllu.", show_default="by suffix")
]
TargetFormat = SourceFormat
