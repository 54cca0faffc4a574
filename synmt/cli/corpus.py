"""`synmt corpus`: public corpora."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, Option, Typer

corpus = Typer(
    help="List and download public corpora.", no_args_is_help=True, rich_markup_mode=None
)


@corpus.command("list")
def list_() -> None:
    """Name the corpora that can be downloaded."""
    from synmt.corpus.downloads import public_corpora

    for each in public_corpora().values():
        print(f"{each.name}\t{each.description}")


@corpus.command()
def get(
    name: Annotated[str, Argument(metavar="NAME", help="As `synmt corpus list` gives it.")],
    output: Annotated[
        Path | None, Option("-o", "--output", help="Where to put it.", show_default="the cache")
    ] = None,
    mirror: Annotated[
        str | None,
        Option(metavar="URL", envvar="SYNMT_MIRROR", help="An address to use for the usual host."),
    ] = None,
) -> None:
    """Download a corpus, check it, and print its folder."""
    from synmt.corpus.downloads import get_corpus, public_corpora

    folder, entry = get_corpus(name, output, mirror), public_corpora()[name]
    logging.getLogger(__name__).info(
        f"{entry.description}\nFiles: {' '.join(entry.files)}\n"
        f"Credit: {entry.credit}\nLicence: {entry.licence}"
    )
    print(folder)
