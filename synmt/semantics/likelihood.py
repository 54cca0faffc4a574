"""Scores rules so that each training target is likely, given its source.

This is a log-linear model whose derivations are hidden. The gradient is the rules' expected use
in the derivations of the right target, less that in all of the source's.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from synmt.chart.decoder import ChartDecoder
from synmt.corpus.trees import Parse
from synmt.forest.hypergraph import NONE, Hypergraph
from synmt.forest.semirings import heads_of
from synmt.grammar.table import FeatureRows
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.errors import NoDerivationError
from synmt.runtime.jit import lean
from synmt.runtime.progress import track

Pair = tuple[Sequence[str], Sequence[str]]

_EPOCHS, _BATCH, _RATE = 10, 8, 0.3
_TAILS = 2


class _Edges(NamedTuple):
    """A forest in which tails come before heads, and the last edge's head is the root."""

    heads: Array
    tails: Array
    rules: Array


class Fit(NamedTuple):
    scores: Array  # By rule.
    uses: Array  # How often the training pairs are expected to use each.


def fit_scores(
    grammar: TreeGrammar,
    features: Sequence[Mapping[str, float]],
    pairs: Sequence[Pair],
    decay: float,
) -> Fit:
    """Weight the rules' `features` by AdaGrad, with an L2 penalty of `decay`."""
    ids: dict[str, int] = {}
    rows = Ragged.of([[ids.setdefault(name, len(ids)) for name in row] for row in features])
    matrix = FeatureRows(rows, np.array([value for row in features for value in row.values()]))
    owners, examples = rows.owners, list(_examples(grammar, pairs))
    weights, squares = np.zeros(len(ids)), np.full(len(ids), 0.1)
    factors, random = np.ones(len(grammar.table)), np.random.default_rng(0)
    for _ in track(range(_EPOCHS), "Weighting rules", _EPOCHS):
        order, uses = random.permutation(len(examples)), np.zeros(len(factors))
        for start in range(0, len(order), _BATCH):
            factors[: len(features)] = np.exp(matrix.dot(weights))
            wanted, expected = np.zeros((2, len(factors)))
            for index in order[start : start + _BATCH]:
                for forest, counts in zip(examples[index], (wanted, expected), strict=True):
                    _add_uses(forest, factors, np.zeros((2, forest.heads[-1] + 2)), counts)
            uses += wanted
            surplus = np.bincount(rows.values, (wanted - expected)[owners] * matrix.values)
            gradient = surplus - decay * _BATCH / len(examples) * weights
            squares += gradient**2
            weights += _RATE * gradient / np.sqrt(squares)
    return Fit(matrix.dot(weights), uses[: len(features)])


@lean
def _add_uses(forest: _Edges, factors: Array, sums: Array, counts: Array) -> None:
    """Inside-outside on probabilities, fused: training runs it ten thousand times."""
    heads, tails, rules = forest
    inside, outside = sums[0], sums[1]
    inside[NONE] = 1.0
    for edge in range(len(heads)):
        inside[heads[edge]] += (
            factors[rules[edge]] * inside[tails[edge, 0]] * inside[tails[edge, 1]]
        )
    if not 1e-300 < inside[heads[-1]] < 1e300:
        return
    outside[heads[-1]] = 1 / inside[heads[-1]]
    for edge in range(len(heads) - 1, -1, -1):
        above = outside[heads[edge]] * factors[rules[edge]]
        left, right = tails[edge, 0], tails[edge, 1]
        counts[rules[edge]] += above * inside[left] * inside[right]
        outside[left] += above * inside[right]
        outside[right] += above * inside[left]


def _examples(grammar: TreeGrammar, pairs: Sequence[Pair]) -> Iterator[tuple[_Edges, _Edges]]:
    """For each pair that can be derived: its own derivations, and all those of its source."""
    decoder, vocabulary = ChartDecoder(grammar), grammar.table.target_vocabulary
    for source, target in track(pairs, "Parsing", len(pairs)):
        try:
            graph = decoder.search(Parse(list(source)), None, whole=True).graph
        except NoDerivationError:
            continue
        tails = np.full((len(graph.edges), _TAILS), NONE, np.int32)
        tails[:, : graph.tails.shape[1]] = graph.tails
        every = _Edges(heads_of(graph).astype(np.int32), tails, graph.edges["rule"].copy())
        if right := _restricted(graph, every, vocabulary.encode(target)):
            yield right, every


def _restricted(graph: Hypergraph, forest: _Edges, target: Array) -> _Edges | None:
    """The derivations of `target`: each node is split by the stretch of it that it gives."""
    outputs, wanted = graph.outputs, _text(target)
    foreign = outputs.sums((outputs.values >= 0) & ~np.isin(outputs.values, target))
    symbols, offsets = _text(outputs.values), outputs.offsets.tolist()
    parts: list[dict[str, int]] = [{} for _ in graph.nodes] + [{"": NONE}]
    kept, rows, size = np.flatnonzero(foreign == 0), [], 0
    columns = (column[kept].tolist() for column in forest)
    for edge, head, (left, right), rule in zip(kept.tolist(), *columns, strict=True):
        for (one, first), (two, second) in product(parts[left].items(), parts[right].items()):
            text = symbols[offsets[edge] : offsets[edge + 1]].translate({1: one, 0: two})
            if text == wanted or (head < len(graph.nodes) - 1 and text in wanted):
                rows.append((parts[head].setdefault(text, size), first, second, rule))
                size += parts[head][text] == size
    if not parts[len(graph.nodes) - 1]:
        return None
    table = np.array(rows, np.int32)
    return _Edges(table[:, 0].copy(), table[:, 1:3].copy(), table[:, 3].copy())


def _text(symbols: Array) -> str:
    """A character for each symbol: 1 for the first tail, 0 for the second."""
    return "".join(map(chr, (symbols + _TAILS).tolist()))
