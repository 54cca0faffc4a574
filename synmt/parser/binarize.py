"""Turns a treebank into binary trees over symbols, each of which stands for some labels.

    (ROOT (S (NP he) (VP left) (. .)))   becomes   (top (ROOT (S NP (rest-of-S VP .))))

A unary chain becomes one symbol above its lowest node, so no grammar has a cycle.
"""

from typing import NamedTuple

import numpy as np

from synmt.corpus.parallel import LABEL, Side
from synmt.parser.forest import EMPTY, NO_ITEM, START, STOP
from synmt.runtime.arrays import Array, Ragged, offsets_of
from synmt.runtime.tables import Interner

# Kinds of symbol. Symbols are numbered by kind, so that a unary rule's head follows its child.
NOTHING, PLAIN, REST, CHAIN, GLUE, FRAGMENTS, TOP = range(7)
_NO_LABEL = -1  # The tag of a word that stands beside subtrees.


class Binarized(NamedTuple):
    """All trees' items in preorder, so that an item's left child is the next one."""

    kinds: Array  # Per symbol. The last three are `GLUE`, `FRAGMENTS` and `TOP`.
    spellings: Ragged  # Per symbol, the labels that it stands for, from the top down.
    items: Array  # Spans count words from the start of the treebank.
    is_leaf: Array
    rights: Array  # Per item, its right child, or `NO_ITEM`.

    @property
    def productions(self) -> Array:
        """The symbols of each item above the leaves, and of its two children."""
        symbols, inner = np.append(self.items[:, 0], EMPTY), np.flatnonzero(~self.is_leaf)
        return symbols[np.stack([inner, inner + 1, self.rights[inner]], axis=1)].astype(np.int32)


def binarize(side: Side, root: int) -> Binarized:
    """Every sentence of `side` has a tree. Fragments of a parse will go under the label `root`."""
    nodes = _tagged_nodes(side)
    is_lowest = np.append((nodes[1:, START:] != nodes[:-1, START:]).any(axis=1), True)
    lowest = nodes[is_lowest]
    above = Ragged(nodes[:, LABEL], np.append(0, np.flatnonzero(is_lowest) + 1)).where(~is_lowest)
    chained = np.flatnonzero(above.lengths)
    rests = _rests(lowest)
    bounds = side.sentences.offsets

    symbols = Interner()
    _name(symbols, NOTHING, Ragged.of([[]]))
    plain = _name(symbols, PLAIN, _singletons(lowest[:, LABEL]))
    rest = _name(symbols, REST, _singletons(rests[:, LABEL]))
    chain = _name(symbols, CHAIN, above.take(chained))
    for kind, labels in (GLUE, []), (FRAGMENTS, [root]), (TOP, []):
        _name(symbols, kind, Ragged.of([labels]))

    items = np.concatenate(
        [
            np.column_stack([np.full(len(side), symbols.size - 1), bounds[:-1], bounds[1:]]),
            np.column_stack([chain, lowest[chained, START:]]),
            np.column_stack([rest, rests[:, START:]]),
            np.column_stack([plain, lowest[:, START:]]),
        ]
    )
    items = _in_preorder(items)
    is_leaf = np.append(items[1:, START] != items[:-1, START], True)
    splits = np.roll(items[:, STOP], -1)
    is_binary = ~is_leaf & (splits < items[:, STOP])
    rights = np.where(is_binary, np.searchsorted(items[:, START], splits), NO_ITEM)

    names = symbols.rows
    kinds = names.values[names.offsets[:-1]]
    shown = (names.values != _NO_LABEL) & (kinds != REST)[names.owners]
    shown[names.offsets[:-1]] = False
    return Binarized(kinds, names.where(shown), items, is_leaf, rights)


def _tagged_nodes(side: Side) -> Array:
    """All nodes with spans from the start of the treebank, and a tag over every word."""
    nodes = side.nodes.values.astype(np.int64)
    nodes[:, START:] += side.sentences.offsets[side.nodes.owners, None]
    is_bare = np.ones(len(side.sentences.values), bool)
    is_bare[nodes[nodes[:, STOP] - nodes[:, START] == 1, START]] = False
    bare = np.flatnonzero(is_bare)
    tags = np.column_stack([np.full(len(bare), _NO_LABEL), bare, bare + 1])
    return _in_preorder(np.concatenate([nodes, tags]))


def _in_preorder(nodes: Array) -> Array:
    """Nodes with the same span keep their order."""
    return nodes[np.argsort((nodes[:, START] << 32) - nodes[:, STOP], kind="stable")]


def _rests(nodes: Array) -> Array:
    """For each middle child, a node with its parent's label from there to the parent's end."""
    index = np.arange(len(nodes))
    depths = index - np.searchsorted(np.sort(nodes[:, STOP]), nodes[:, START], "right")
    by_depth = np.sort(depths * len(nodes) + index)
    inner = np.flatnonzero(depths)
    just_above = np.searchsorted(by_depth, (depths[inner] - 1) * len(nodes) + inner) - 1
    children, parents = nodes[inner], nodes[by_depth[just_above] % len(nodes)]
    is_middle = (children[:, START:] != parents[:, START:]).all(axis=1)
    parents[:, START] = children[:, START]
    return parents[is_middle]


def _singletons(labels: Array) -> Ragged:
    return Ragged(labels, np.arange(len(labels) + 1))


def _name(symbols: Interner, kind: int, labels: Ragged) -> Array:
    """The symbol of this kind for each row of labels."""
    values = np.insert(labels.values, labels.offsets[:-1], kind).astype(np.int32)
    return symbols.add(Ragged(values, offsets_of(labels.lengths + 1)))
