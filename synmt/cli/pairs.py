"""`synmt biparse`, `estimate` and `sample`."""

import json
import logging
from collections.abc import Iterator
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Exit, Option

from synmt.cli.grammar import Grammar, Output, load_grammar, write_model
from synmt.cli.options import Source

if TYPE_CHECKING:
    from synmt.corpus.parallel import Corpus
    from synmt.corpus.trees import Parse
    from synmt.grammar.tree_grammar import TreeGrammar
    from synmt.pairs.samples import Sample

_DEFAULT_COUNT = 10
_logger = logging.getLogger(__name__)


def biparse(
    grammar: Grammar,
    source: Annotated[str, Argument(metavar="SOURCE", help="A sentence.")],
    target: Annotated[str, Argument(metavar="TARGET", help="Its translation.")],
    files: Annotated[
        bool, Option("--files", help="They are files of sentences; print JSON Lines.")
    ] = False,
    nbest: Annotated[int, Option(min=1, help="How many derivations to print.")] = 1,
    every: Annotated[bool, Option("--all", help="Print every derivation.")] = False,
) -> None:
    """Find a pair's derivations and its probability, or the part that cannot be derived."""
    import synmt

    rules, n = load_grammar(grammar), None if every else nbest
    if not files:
        forest = synmt.biparse(rules, source, target)
        found = forest.derivations(n)
        print(f"derivations: {forest.count():,}")
        print(f"probability: {forest.probability:.6g} (log {forest.total():.6g})")
        for rank, result in enumerate(found, 1):
            print(f"\n{rank}. log probability {result.score:.6g}\n{result.derivation}")
        return
    failed = False
    for pair in _pairs(synmt.read_corpus(source, target)):
        record: dict[str, Any] = {
            "source": " ".join(pair[0].words),
            "target": " ".join(pair[1].words),
        }
        try:
            forest = synmt.biparse(rules, *pair)
            best = [
                {"log_probability": result.score, "rules": list(map(str, result.derivation.rules))}
                for result in forest.derivations(n)
            ]
            record |= {"derivations": forest.count(), "log_probability": forest.total()}
            record["best"] = best
        except synmt.SynmtError as error:
            record["error"], failed = str(error), True
        print(json.dumps(record, ensure_ascii=False))
    raise Exit(int(failed))


def estimate(
    grammar: Grammar,
    source: Source,
    target: Annotated[str, Argument(metavar="TARGET", help="Their translations.")],
    output: Output = "-",
    iterations: Annotated[int, Option(min=0, help="Rounds of EM.")] = 20,
    smoothing: Annotated[float, Option(min=0, help="Added to each rule's expected count.")] = 0,
) -> None:
    """Learn a grammar's probabilities from pairs, by inside-outside EM."""
    import synmt

    rules, corpus = load_grammar(grammar), synmt.read_corpus(source, target)
    result = synmt.estimate(rules, corpus, iterations=iterations, smoothing=smoothing)
    write_model(result.grammar, output)
    first, last = result.log_likelihoods[0], result.log_likelihoods[-1]
    count = len(corpus) - len(result.skipped)
    _logger.info("The log likelihood of %d pairs went from %.6g to %.6g.", count, first, last)


def sample(
    grammar: Grammar,
    count: Annotated[
        int | None, Option("-n", "--count", min=0, help="How many pairs.", show_default="10")
    ] = None,
    seed: Annotated[int, Option(min=0, help="Seeds the draws.")] = 0,
    start: Annotated[str | None, Option(metavar="LABEL", help="The label to start from.")] = None,
    min_length: Annotated[int, Option(min=1, help="The fewest source words.")] = 1,
    max_length: Annotated[int | None, Option(min=1, help="The most source words.")] = None,
    max_target_length: Annotated[int | None, Option(min=0, help="The most target words.")] = None,
    temperature: Annotated[float, Option(help="Above 1, rare rules are drawn more.")] = 1.0,
    distinct: Annotated[bool, Option("--distinct", help="Print no pair twice.")] = False,
    exclude: Annotated[
        str | None, Option(metavar="FILE", help="Source sentences to leave out.")
    ] = None,
    every: Annotated[bool, Option("--all", help="List the whole language.")] = False,
    vary: Annotated[
        tuple[str, str] | None,
        Option(metavar="SOURCE TARGET", help="Files of real pairs: swap one subtree of each."),
    ] = None,
    text: Annotated[bool, Option("--text", help="Print only `source ||| target`.")] = False,
) -> None:
    """Draw pairs from a grammar, with their trees, links and rules, as JSON Lines."""
    import synmt

    if vary and (every or start):
        raise BadParameter("--vary goes with neither --all nor --start")
    rules, n = load_grammar(grammar), _DEFAULT_COUNT if count is None else count
    limits: dict[str, Any] = {"min_length": min_length, "max_length": max_length}
    limits |= {} if max_target_length is None else {"max_target_length": max_target_length}
    limits["exclude"] = exclude
    if every:
        found: Iterator[Any] = islice(synmt.language(rules, start=start, **limits), count)
    elif vary:
        corpus = synmt.read_corpus(*vary)
        found = _variations(rules, corpus, n, seed, temperature=temperature, **limits)
    else:
        limits |= {"start": start, "distinct": distinct}
        found = synmt.sample(rules, n, seed=seed, temperature=temperature, **limits)
    for pair in found:
        print(pair if text else json.dumps(pair.to_dict(), ensure_ascii=False))


def _variations(
    grammar: "TreeGrammar", corpus: "Corpus", n: int, seed: int, exclude: str | None, **options: Any
) -> Iterator["Sample"]:
    """`n` for each pair that the grammar derives."""
    import synmt
    from synmt.pairs.samples import Sieve

    keep = Sieve(grammar, True, exclude)
    for number, pair in enumerate(_pairs(corpus)):
        try:
            found = synmt.vary(grammar, *pair, seed=seed * len(corpus) + number, **options)
        except synmt.NoDerivationError as error:
            _logger.warning("line %d: %s", number + 1, error)
        else:
            yield from islice(filter(keep, found), n)


def _pairs(corpus: "Corpus") -> Iterator[tuple["Parse", "Parse"]]:
    return ((corpus.source.parse(n), corpus.target.parse(n)) for n in range(len(corpus)))
