"""Learns a grammar's probabilities from pairs, by inside-outside EM (Lari and Young 1990)."""

import logging
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from synmt.corpus.parallel import Corpus
from synmt.forest.hypergraph import Hypergraph
from synmt.forest.semirings import LOG, inside_outside
from synmt.grammar.operations import normalised
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.pairs.biparsing import bare, biparse
from synmt.runtime.arrays import Array
from synmt.runtime.errors import InputError, SynmtError
from synmt.runtime.progress import track

_FLOOR = 1e-12  # The count of a rule that no pair uses, so that it can still translate.

_logger = logging.getLogger(__name__)


class Estimate(NamedTuple):
    grammar: TreeGrammar
    log_likelihoods: list[float]  # Of the derivable pairs: at first, and after each iteration.
    skipped: list[int]  # The other pairs, from 0.


def estimate(
    grammar: TreeGrammar, corpus: Corpus, *, iterations: int = 20, smoothing: float = 0.0
) -> Estimate:
    """The grammar with the probabilities that make the pairs most likely, starting from its own.

    `smoothing` is added to each rule's expected count. A label that no pair uses is not changed.
    """
    if iterations < 0 or not 0 <= smoothing < np.inf:
        raise InputError("the iterations and the smoothing must be at least 0")
    framing, own = bare(grammar).table.framing, grammar.log_probabilities
    graphs = dict(_forests(grammar, corpus))
    if not graphs:
        raise InputError("the grammar derives none of the pairs")
    groups = np.where(framing, 0, grammar.kinds[grammar.table.rule_labels] + 1)
    scores = np.where(framing, own, normalised(own, groups))
    likelihood, counts = _expectations(list(graphs.values()), scores)
    likelihoods = [likelihood]
    for _ in track(range(iterations), "Estimating"):
        is_used = (np.bincount(groups, counts) > 0)[groups] & ~framing
        logarithms = np.log(np.maximum(counts + smoothing, _FLOOR))
        scores = np.where(is_used, normalised(logarithms, groups), scores)
        likelihood, counts = _expectations(list(graphs.values()), scores)
        likelihoods.append(likelihood)
    skipped = [number for number in range(len(corpus)) if number not in graphs]
    return Estimate(grammar.with_probabilities(scores), likelihoods, skipped)


def _forests(grammar: TreeGrammar, corpus: Corpus) -> Iterator[tuple[int, Hypergraph]]:
    for number in track(range(len(corpus)), "Parsing"):
        try:
            pair = corpus.source.parse(number), corpus.target.parse(number)
            yield number, biparse(grammar, *pair).graph
        except SynmtError as error:
            _logger.warning("line %d: %s", number + 1, error)


def _expectations(graphs: list[Hypergraph], scores: Array) -> tuple[float, Array]:
    """The log likelihood, and each rule's expected count."""
    likelihood, counts = 0.0, np.zeros(len(scores))
    for graph in graphs:
        sums = inside_outside(graph, LOG, scores[graph.edges["rule"]])
        likelihood += float(sums.inside[-1])
        np.add.at(counts, graph.edges["rule"], np.exp(sums.through - sums.inside[-1]))
    return likelihood, counts
