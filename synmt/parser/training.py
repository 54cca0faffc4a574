"""Learns latent grammars by EM, doubling the states of symbols by turns (Petrov et al. 2006)."""

from functools import partial
from itertools import pairwise

import numpy as np

from synmt.parser.binarize import TOP, Binarized
from synmt.parser.coarse import Coarse
from synmt.parser.forest import HEAD, LEFT, NO_ITEM, NO_PAIR, RIGHT, SYMBOL, Forest
from synmt.parser.latent import OFFSET, Latent, edge_posteriors, zero_counts
from synmt.runtime.arrays import Array, Ragged, offsets_of
from synmt.runtime.parallel import ordered_map, shards
from synmt.runtime.progress import track

_ITERATIONS = 14  # After each split.
_COUNT_PER_STATE = 4.0  # A symbol with k states occurs at least this times k squared.
_NOISE = 0.5
_RULE_PRIOR = 10.0  # How many uses of a state its symbol's other states are worth,
_RULE_SMOOTHING = 0.01  # and their least share.
_PAIR_PRIOR = 3.0  # How many uses of a word the rare words with its tag are worth.
_PAIR_SMOOTHING = 0.01
_SHARD_ITEMS = 10_000


def gold_forests(trees: Binarized, rules: Array, pairs: Array) -> list[Forest]:
    """The treebank in shards, given the rule of each inner item and the pair of each leaf."""
    edge_offsets = offsets_of(~trees.is_leaf)
    inner = np.flatnonzero(~trees.is_leaf)
    edges = np.column_stack([rules, inner + 1, trees.rights[inner]])
    item_pairs = np.full(len(trees.items), NO_PAIR, np.int32)
    item_pairs[trees.is_leaf] = pairs
    roots = np.flatnonzero(trees.kinds[trees.items[:, SYMBOL]] == TOP)
    bounds = np.append(roots, len(trees.items))

    def forest(shard: range) -> Forest:
        first, last = bounds[shard.start], bounds[shard.stop]
        own = edges[edge_offsets[first] : edge_offsets[last]].astype(np.int32)
        own[:, LEFT:] = np.where(own[:, LEFT:] == NO_ITEM, NO_ITEM, own[:, LEFT:] - first)
        return Forest(
            trees.items[first:last].astype(np.int32),
            Ragged(own, edge_offsets[first : last + 1] - edge_offsets[first]),
            roots[shard.start : shard.stop] - first,
            item_pairs[first:last],
            np.zeros(last - first),
        )

    return [forest(shard) for shard in shards(np.diff(bounds), _SHARD_ITEMS)]


class _Layout:
    """What each weight of a latent grammar stands for, given the states of each symbol."""

    def __init__(self, coarse: Coarse, pair_symbols: Array, states: Array) -> None:
        self.states, self.pair_symbols = states, pair_symbols
        self.probabilities, self.symbols = coarse.probabilities, coarse.rules.values
        sizes = states[self.symbols]
        blocks = offsets_of(sizes.prod(axis=1))
        self.shapes = np.column_stack([sizes, blocks[:-1]])
        self.rule = np.repeat(np.arange(len(sizes)), np.diff(blocks))
        widths = sizes[:, LEFT] * sizes[:, RIGHT]
        self.head, children = np.divmod(
            np.arange(blocks[-1]) - blocks[self.rule], widths[self.rule]
        )
        self.left, self.right = np.divmod(children, sizes[self.rule, RIGHT])
        # A row is a state of a symbol, and a column a rule with its children's states.
        self.row = offsets_of(states)[self.symbols[self.rule, HEAD]] + self.head
        self.column = offsets_of(widths)[self.rule] + children
        self.column_rules = np.repeat(np.arange(len(sizes)), widths)
        self.column_heads = self.symbols[self.column_rules, HEAD]
        self.even = (self.probabilities / widths)[self.column_rules]
        self.has_state = np.arange(states.max()) < states[:, None]

    def split(self, counts: Latent, coarser: "_Layout", random: np.random.Generator) -> Latent:
        """Share the counts of a coarser grammar's states unevenly among their halves."""
        old = coarser.shapes[self.rule]
        source = (self.head % old[:, HEAD]) * old[:, LEFT] + self.left % old[:, LEFT]
        source = source * old[:, RIGHT] + self.right % old[:, RIGHT] + old[:, OFFSET]
        halves = np.arange(self.states.max()) % coarser.states[self.pair_symbols, None]
        affinities = np.take_along_axis(counts.affinities, halves, axis=1)
        affinities *= (self.has_state * (coarser.states / self.states)[:, None])[self.pair_symbols]
        weights = counts.weights[source] / np.bincount(source)[source]
        for values in weights, affinities:
            values *= random.uniform(1 - _NOISE, 1 + _NOISE, values.shape)
        return Latent(self.shapes, weights, affinities)

    def estimate(self, counts: Latent) -> Latent:
        """The M step. Each state is smoothed towards its symbol."""
        totals = np.bincount(self.row, counts.weights, self.states.sum())
        pooled = np.bincount(self.column, counts.weights)
        is_unseen = np.bincount(self.column_rules, pooled)[self.column_rules] == 0
        head_totals = np.bincount(self.column_heads, pooled)[self.column_heads]
        pooled = (pooled + self.even) / (head_totals + 1)
        pooled[is_unseen] = self.even[is_unseen]
        own = (1 - _RULE_SMOOTHING) / (totals + _RULE_PRIOR)
        weights = own[self.row] * counts.weights
        weights += (1 - own * totals)[self.row] * pooled[self.column]

        uses = counts.affinities.sum(axis=1, keepdims=True)
        overall = self._state_shares(counts.affinities)[self.pair_symbols]
        rare = self._state_shares(counts.affinities / np.maximum(uses, 1) ** 2)[self.pair_symbols]
        shares = (counts.affinities + _PAIR_PRIOR * rare) / (uses + _PAIR_PRIOR)
        shares += _PAIR_SMOOTHING * (overall - shares)
        affinities = shares / np.where(overall > 0, overall, 1)
        return Latent(self.shapes, weights.astype(np.float32), affinities.astype(np.float32))

    def _state_shares(self, pair_counts: Array) -> Array:
        """P(state | symbol)."""
        sums = [np.bincount(self.pair_symbols, column) for column in pair_counts.T]
        shares = np.stack(sums, axis=1) + 0.1 * self.has_state
        return shares / shares.sum(axis=1, keepdims=True)


def learn_latent(
    forests: list[Forest],
    coarse: Coarse,
    pair_symbols: Array,
    frequencies: Array,
    states: int,
    grammars: int,
    threads: int | None,
) -> list[Latent]:
    """Grammars that differ only in their random seeds. Each one is a job for one thread."""
    affordable = 2 ** (np.log2(np.maximum(frequencies / _COUNT_PER_STATE, 1)) // 2).astype(np.int64)
    affordable[-1] = 1  # The start symbol.
    most = min(states, int(affordable.max()))
    layouts = [
        _Layout(coarse, pair_symbols, np.minimum(affordable, 1 << level))
        for level in range(most.bit_length())
    ]
    seeds = range(grammars if most > 1 else 1)
    learnt = ordered_map(partial(_learn_one, forests, layouts), seeds, threads)
    return list(track(learnt, "Training the parser", len(seeds)))


def _learn_one(forests: list[Forest], layouts: list[_Layout], seed: int) -> Latent:
    random = np.random.default_rng(seed)
    plain = layouts[0]
    ones = np.ones((len(plain.pair_symbols), 1), np.float32)
    counts = _expect(forests, Latent(plain.shapes, plain.probabilities.astype(np.float32), ones))
    for coarser, layout in pairwise(layouts):
        counts = layout.split(counts, coarser, random)
        for _ in range(_ITERATIONS):
            counts = _expect(forests, layout.estimate(counts))
    return layouts[-1].estimate(counts)


def _expect(forests: list[Forest], grammar: Latent) -> Latent:
    counts = zero_counts(grammar)
    for forest in forests:
        edge_posteriors(forest, grammar, counts)
    return counts._replace(weights=counts.weights * grammar.weights)
