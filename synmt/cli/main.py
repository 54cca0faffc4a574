"""Gathers the commands, and turns a user's mistakes into one line and an exit code."""

import io
import logging
import sys

import typer

from synmt.cli import align, demo, exchange, train, translate, view
from synmt.cli.graph import graph
from synmt.cli.parser import parser
from synmt.runtime.errors import SynmtError
from synmt.runtime.progress import progress_bars

app = typer.Typer(
    help="Syntax-based machine translation with synchronous grammars.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    *(demo.demo, train.train, translate.translate, translate.evaluate, train.tune, train.lm),
    *(view.rules, view.explain, view.explore),
    *(align.align, align.aer, align.symmetrize, align.lexicon),
):
    app.command()(command)
app.add_typer(graph, name="graph")
app.command("import")(exchange.import_)
app.command()(exchange.export)
app.add_typer(parser, name="parser")


class _MessageHandler(logging.Handler):
    """Looks standard error up each time, as a progress bar may have taken it over."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)


def main() -> None:
    logger = logging.getLogger("synmt")
    logger.setLevel(logging.INFO)
    logger.handlers, logger.propagate = [_MessageHandler()], False
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        with progress_bars():
            app(prog_name="synmt")
    except SynmtError as error:
        sys.exit(f"synmt: {error}")
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"synmt: {place}{error.strerror or error}")
