"""The treebank's plain PCFG. CKY with it leaves a small forest for the latent grammars."""

from typing import NamedTuple

import numpy as np

from synmt.parser.binarize import CHAIN, PLAIN, Binarized
from synmt.parser.forest import (
    EMPTY,
    HEAD,
    LEFT,
    NO_ITEM,
    NO_PAIR,
    RIGHT,
    RULE,
    START,
    STOP,
    SYMBOL,
    Forest,
)
from synmt.parser.lexicon import Lexicon
from synmt.runtime.arrays import Array, Ragged, offsets_of
from synmt.runtime.jit import inline, lean
from synmt.runtime.tables import Interner

_LEFT_RULE = np.dtype([("head", np.uint32), ("right", np.uint32), ("probability", np.float64)])
_GLUE_COST = 0.1  # For each fragment, where the treebank's rules give no parse,
_FRAGMENTS_COST = 1e-10  # and for having fragments at all.
_VARIANT_COUNT = 0.5  # Shared among a rule's unseen variants,
_LEAST_VARIANT = 0.02  # of which those with a smaller share are dropped.


class Coarse(NamedTuple):
    """The last symbol is the start symbol."""

    rules: Ragged  # Per head, its rules' symbols.
    probabilities: Array
    by_left: Ragged  # The same rules, per left child.


def learn_coarse(trees: Binarized, frequencies: Array) -> tuple[Coarse, Array]:
    """Relative frequencies, with glue for any sequence of phrases; and each production's rule."""
    size = len(trees.kinds)
    glue, fragments, top = range(size - 3, size)
    is_piece = trees.kinds[trees.items[:, SYMBOL]] == PLAIN
    is_piece[1:] &= trees.is_leaf[1:] | (trees.items[:-1, SYMBOL] != top)
    pieces, piece_counts = np.unique(trees.items[is_piece, SYMBOL], return_counts=True)
    extra = [(glue, piece, right) for right in (glue, EMPTY) for piece in pieces]
    extra += [(fragments, glue, EMPTY), (top, fragments, EMPTY)]
    costs = [*np.tile(_GLUE_COST * piece_counts / piece_counts.sum(), 2), 1, _FRAGMENTS_COST]

    seen = Interner()
    uses = seen.add_columns(*trees.productions.T)
    variants, shares = _variants(seen.rows.values.reshape(-1, 3), trees, frequencies)
    counts = np.bincount(seen.add_columns(*variants.T), _VARIANT_COUNT * shares, seen.size)
    counts[: uses.max() + 1] = np.bincount(uses)
    rules = seen.rows.values.reshape(-1, 3)
    probabilities = np.append(counts / np.bincount(rules[:, HEAD], counts)[rules[:, HEAD]], costs)
    rules = np.concatenate([rules, extra], dtype=np.int32)
    order = np.lexsort(rules.T[::-1])
    rules, probabilities = rules[order], probabilities[order]

    records = np.empty(len(rules), _LEFT_RULE)
    records["head"], records["right"] = rules[:, HEAD], rules[:, RIGHT]
    records["probability"] = probabilities
    by_head, by_left = (offsets_of(np.bincount(rules[:, c], minlength=size)) for c in (HEAD, LEFT))
    records = records[np.lexsort((rules[:, RIGHT], rules[:, LEFT]))]
    grammar = Coarse(Ragged(rules, by_head), probabilities, Ragged(records, by_left))
    return grammar, np.argsort(order)[uses]


def _variants(rules: Array, trees: Binarized, frequencies: Array) -> tuple[Array, Array]:
    """Rules with children swapped for others of the same label, and how usual those are.

    An NP over a pronoun and an NP over two words are two symbols, but may stand in the same places.
    """
    labels = -1 - np.arange(len(frequencies))
    spelt = np.flatnonzero(trees.spellings.lengths)
    labels[spelt] = trees.spellings.values[trees.spellings.offsets[spelt]]
    kin = (labels[:, None] == labels) * frequencies
    kin[EMPTY, EMPTY] = 1
    kin = kin / np.maximum(kin.sum(axis=1, keepdims=True), 1)
    rules = rules[trees.kinds[rules[:, HEAD]] != CHAIN]
    chosen, lefts = np.nonzero(kin[rules[:, LEFT]] >= _LEAST_VARIANT)
    rules = rules[chosen]
    shares = kin[rules[:, LEFT], lefts][:, None] * kin[rules[:, RIGHT]]
    chosen, rights = np.nonzero(shares >= _LEAST_VARIANT)
    return np.column_stack([rules[chosen, HEAD], lefts[chosen], rights]), shares[chosen, rights]


def inside_chart(grammar: Coarse, lexicon: Lexicon, words: Array) -> Array:
    """Inside scores by start, stop and symbol, for words that the lexicon has looked up."""
    length = words.shape[1]
    chart = np.zeros((length + 1, length + 1, grammar.rules.size))
    _fill(grammar.by_left, lexicon.entries, lexicon.case_scores, words, chart)
    return chart


def likely_forest(grammar: Coarse, lexicon: Lexicon, words: Array, least: float) -> Forest:
    """The edges with a posterior of `least` or more, and enough others to complete them."""
    chart = inside_chart(grammar, lexicon, words)
    most_items = int(np.count_nonzero(chart))
    # Posteriors sum to a tree's number of edges, which is under four a word.
    most_likely = min(4 * len(chart) / least, len(chart) ** 3 * len(grammar.probabilities))
    most_edges = most_items + int(most_likely)
    room = Forest(
        np.empty((most_items, 3), np.int32),
        Ragged(np.empty((most_edges, 3), np.int32), np.zeros(most_items + 1, np.int64)),
        np.zeros(1, np.int64),
        np.full(most_items, NO_PAIR, np.int32),
        np.zeros(most_items),
    )
    posteriors, numbers = np.zeros(chart.shape), np.empty(chart.size, np.int32)
    size = _prune(grammar, lexicon.entries, words, chart, least, posteriors, numbers, room)
    items, (edges, offsets), roots, pairs, scores = room
    edges_kept = Ragged(edges[: offsets[size]], offsets[: size + 1])
    return Forest(items[:size], edges_kept, roots, pairs[:size], scores[:size])


@lean
def _fill(by_left: Ragged, entries: Ragged, case_scores: Array, words: Array, chart: Array) -> None:
    rules, offsets = by_left
    for stop in range(1, len(chart)):
        chart[stop, stop, EMPTY] = 1.0
        key, case = words[0, stop - 1], words[1, stop - 1]
        for index in range(entries.offsets[key], entries.offsets[key + 1]):
            entry = entries.values[index]
            chart[stop - 1, stop, entry.symbol] = entry.score * case_scores[case, entry.symbol]
        for start in range(stop - 1, -1, -1):
            cell = chart[start, stop]
            for split in range(start + 1, stop + 1):  # The last split applies the unary rules.
                lefts, rights = chart[start, split], chart[split, stop]
                for symbol in range(len(lefts)):
                    left = lefts[symbol]
                    if left > 0.0:
                        for rule in rules[offsets[symbol] : offsets[symbol + 1]]:
                            cell[rule.head] += rule.probability * left * rights[rule.right]


@inline
def _place(chart: Array, start: int, stop: int, symbol: int) -> int:
    return (start * chart.shape[1] + stop) * chart.shape[2] + symbol


@inline
def _find_pair(entries: Ragged, key: int, symbol: int) -> int:
    for index in range(entries.offsets[key], entries.offsets[key + 1]):
        if entries.values[index].symbol == symbol:
            return entries.values[index].pair
    return NO_PAIR


@inline
def _expand(
    grammar: Coarse, chart: Array, posteriors: Array, item: Array, least: float, edges: Array
) -> tuple[int, float]:
    """List an item's likely edges and pass their posteriors down. Gives a count, and the best."""
    (rules, by_head), symbol, start, stop = grammar.rules, item[SYMBOL], item[START], item[STOP]
    outside = posteriors[start, stop, symbol] / chart[start, stop, symbol]
    count, best = 0, 0.0
    for split in range(start + 1, stop + 1):
        lefts, rights = chart[start, split], chart[split, stop]
        for rule in range(by_head[symbol], by_head[symbol + 1]):
            left, right = rules[rule, LEFT], rules[rule, RIGHT]
            posterior = outside * (grammar.probabilities[rule] * lefts[left] * rights[right])
            best = max(best, posterior)
            if posterior >= least and count < len(edges):
                posteriors[start, split, left] += posterior
                posteriors[split, stop, right] += posterior
                edges[count, RULE] = rule
                edges[count, LEFT] = _place(chart, start, split, left)
                edges[count, RIGHT] = _place(chart, split, stop, right)
                count += 1
    return count, best


@lean
def _prune(
    grammar: Coarse,
    entries: Ragged,
    words: Array,
    chart: Array,
    least: float,
    posteriors: Array,
    numbers: Array,
    forest: Forest,
) -> int:
    """Fill the forest from the top down, and count its items."""
    edges, offsets = forest.edges
    length, size = len(chart) - 1, 0
    posteriors[0, length, chart.shape[2] - 1] = 1.0
    for start in range(length):
        numbers[_place(chart, start + 1, start + 1, EMPTY)] = NO_ITEM
        for stop in range(length, start, -1):
            for symbol in range(chart.shape[2] - 1, EMPTY, -1):
                if posteriors[start, stop, symbol] == 0.0:
                    continue
                item, room = forest.items[size], edges[offsets[size] :]
                item[SYMBOL], item[START], item[STOP] = symbol, start, stop
                count, best = _expand(grammar, chart, posteriors, item, least, room)
                if best == 0.0:  # A tag.
                    forest.pairs[size] = _find_pair(entries, words[0, start], symbol)
                    forest.scores[size] = np.log(chart[start, stop, symbol])
                elif count == 0:
                    count, _ = _expand(grammar, chart, posteriors, item, best, room[:1])
                numbers[_place(chart, start, stop, symbol)] = size
                size += 1
                offsets[size] = offsets[size - 1] + count
    for edge in range(offsets[size]):
        edges[edge, LEFT] = numbers[edges[edge, LEFT]]
        edges[edge, RIGHT] = numbers[edges[edge, RIGHT]]
    return size
