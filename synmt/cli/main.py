"""Gathers the commands, and turns a user's mistakes into one line and an exit code."""

import atexit
import gc
import io
import logging
import os
import sys

import typer

from synmt.cli import align, demo, exchange, semantics, train, translate, view
from synmt.cli.corpus import corpus
from synmt.cli.grammar import edit, grammar
from synmt.cli.graph import graph
from synmt.cli.interrupts import prompt_interrupts
from synmt.cli.pairs import biparse, estimate, sample
from synmt.cli.parser import parser
from synmt.cli.settings import add_settings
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
    *(semantics.analyze, semantics.generate, semantics.transfer, semantics.triangle),
    *(edit, biparse, estimate, sample),
    *(align.align, align.aer, align.symmetrize, align.lexicon),
):
    app.command()(command)
app.add_typer(grammar, name="grammar")
app.add_typer(graph, name="graph")
app.command("import")(exchange.import_)
app.command()(exchange.export)
app.add_typer(parser, name="parser")
app.add_typer(corpus, name="corpus")
add_settings(app)  # To every command above.


class _MessageHandler(logging.Handler):
    """Looks standard error up each time, as a progress bar may have taken it over."""

    def emit(self, record: logging.LogRecord) -> None:
        print(record.getMessage(), file=sys.stderr)


def _flush_results() -> None:
    """Meet a full disk or a closed pipe here, and not again as Python exits."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def main() -> None:
    # Importing Numba makes many objects and no garbage; walking them costs a short command a fifth.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    logger = logging.getLogger("synmt")
    logger.setLevel(logging.INFO)
    logger.handlers, logger.propagate = [_MessageHandler()], False
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        with prompt_interrupts(), progress_bars():
            try:
                app(prog_name="synmt")
            finally:
                _flush_results()
    except (SynmtError, UnicodeError) as error:
        sys.exit(f"synmt: {error}")
    except MemoryError:
        sys.exit("synmt: out of memory")
    except BrokenPipeError:
        sys.exit(1)
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        sys.exit(f"synmt: {place}{error.strerror or error}")
