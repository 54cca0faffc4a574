"""`synmt analyze`, `generate`, `transfer` and `triangle`."""

import logging
from collections.abc import Callable, Sequence
from typing import Annotated, Any

from typer import Argument, Exit, Option

from synmt.cli.options import Threads

_GRAMMAR = "A .sem file, or english, french or japanese."
Grammar = Annotated[str, Argument(help=_GRAMMAR)]
Lines = Annotated[str, Argument(metavar="[FILE]", help="One a line; - is standard input.")]
Nbest = Annotated[int | None, Option(min=1, help="Print `id ||| text ||| score` lines.")]

_logger = logging.getLogger(__name__)


def analyze(grammar: Grammar, file: Lines = "-", nbest: Nbest = None) -> None:
    """Print each sentence's meaning, as a lambda term."""
    import synmt

    rules = synmt.semantic_grammar(grammar)
    _answer(file, nbest, lambda line: synmt.analyze_nbest(rules, line, nbest or 1))


def generate(grammar: Grammar, file: Lines = "-", nbest: Nbest = None) -> None:
    """Print a sentence for each lambda term."""
    import synmt

    rules = synmt.semantic_grammar(grammar)
    _answer(file, nbest, lambda line: synmt.generate_forest(rules, line).kbest(nbest or 1))


def transfer(source: Grammar, target: Grammar, file: Lines = "-") -> None:
    """Translate each sentence by way of its meaning."""
    import synmt

    grammars = synmt.semantic_grammar(source), synmt.semantic_grammar(target)
    _answer(file, None, lambda line: [synmt.transfer(*grammars, line)])


def triangle(
    sentence: Annotated[str, Argument()] = "the teacher who reads a letter is small",
    corpus: Annotated[
        tuple[str, str] | None,
        Option(metavar="SOURCE TARGET", help="Trees to learn from.", show_default="built in"),
    ] = None,
    grammars: Annotated[tuple[str, str], Option(metavar="SOURCE TARGET", help=_GRAMMAR)] = (
        "english",
        "japanese",
    ),
    threads: Threads = None,
) -> None:
    """Translate a sentence at each level of the Vauquois triangle, from words to meaning."""
    import synmt

    pairs = synmt.read_corpus(*corpus) if corpus else None
    levels = synmt.triangle(sentence, pairs, grammars, threads)
    print(sentence)
    for level in levels:
        print(f"\n{level}", flush=True)


def _answer(file: str, nbest: int | None, results_of: Callable[[str], Sequence[Any]]) -> None:
    """One output line for each input line, even a blank one or one that fails."""
    from synmt.runtime.errors import SynmtError
    from synmt.runtime.files import read_lines

    failed = False
    for number, line in enumerate(read_lines(file)):
        try:
            results = results_of(line) if line.strip() else []
        except SynmtError as error:
            _logger.warning("line %d: %s", number + 1, error)
            results, failed = [], True
        if nbest:
            lines = [f"{number} ||| {result} ||| {result.score:.8g}\n" for result in results]
        else:
            lines = [f"{results[0] if results else ''}\n"]
        print(*lines, sep="", end="", flush=True)
    raise Exit(int(failed))
