"""`synmt parser`: train a treebank parser, parse text with it, and score it."""

import logging
from typing import Annotated

from typer import Argument, Option, Typer

from synmt.cli.options import ModelFolder, OutputFile, OutputModel, SourceFormat, Threads
from synmt.parser.defaults import GRAMMARS, STATES

parser = Typer(
    help="Train a parser on a treebank, parse text, or score against gold trees.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
Treebank = Annotated[str, Argument(metavar="TREEBANK", help="Bracketed trees or CoNLL-U.")]


@parser.command()
def train(
    treebank: Treebank,
    output: OutputModel,
    format: SourceFormat = None,
    states: Annotated[int, Option(min=1, help="The most latent states for a label.")] = STATES,
    grammars: Annotated[int, Option(min=1, help="How many grammars vote.")] = GRAMMARS,
    threads: Threads = None,
) -> None:
    """Learn a parser from a treebank."""
    from synmt.corpus.readers import read_side
    from synmt.parser.model import Pcfg
    from synmt.runtime.storage import check_destination

    check_destination(output)
    pcfg = Pcfg.train(read_side(treebank, format), threads, states=states, grammars=grammars)
    pcfg.save(output)
    logging.getLogger(__name__).info(f"Saved a parser with {len(pcfg.labels)} labels in {output}.")


@parser.command()
def parse(
    model: ModelFolder,
    file: Annotated[
        str, Argument(metavar="[FILE]", help="Tokenised text; - is standard input.")
    ] = "-",
    output: OutputFile = "-",
    threads: Threads = None,
) -> None:
    """Write one bracketed tree for each line of text."""
    from synmt.parser.model import Pcfg
    from synmt.runtime.files import check_writable, read_lines, split_words, write_lines
    from synmt.runtime.parallel import ordered_map

    pcfg = Pcfg.load(model)
    if output != "-":
        check_writable(output)

    def bracketed(line: str) -> str:
        return pcfg.parse(split_words(line)).bracketed()

    write_lines(output, ordered_map(bracketed, read_lines(file), threads, ahead=64))


@parser.command()
def score(
    model: ModelFolder, treebank: Treebank, format: SourceFormat = None, threads: Threads = None
) -> None:
    """Parse the words of gold trees, and print labelled-bracket scores in percent."""
    from synmt.corpus.readers import read_side
    from synmt.parser.model import Pcfg

    scores = Pcfg.load(model).evaluate(read_side(treebank, format), threads)
    for name, value in scores._asdict().items():
        print(f"{name}\t{value:.2f}")
