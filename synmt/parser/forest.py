"""Binary parse forests. A treebank's trees are forests too, with one edge for each item."""

from typing import NamedTuple

from synmt.runtime.arrays import Array, Ragged

SYMBOL, START, STOP = 0, 1, 2  # The columns of an item.
HEAD, LEFT, RIGHT = 0, 1, 2  # Of a rule: three symbols.
RULE = 0  # Of an edge, whose `LEFT` and `RIGHT` are items.

# A unary rule is a binary one whose right child is the empty symbol, over no words.
EMPTY = 0
NO_ITEM = -1  # The right child of a unary edge.
NO_PAIR = -1


class Forest(NamedTuple):
    """Items come before their children. An item with no edges is a tag over a word."""

    items: Array
    edges: Ragged  # Per item, the ways to build it.
    roots: Array
    pairs: Array  # Per item, the lexicon's number for its word and tag, or `NO_PAIR`.
    scores: Array  # Per item, the log score of its word given its tag, or 0.
