"""Adds a small index to a large one, without sorting or scoring the large one again."""

import numpy as np

from synmt.grammar.index import RuleIndex
from synmt.grammar.trie import CHILD, KIND, ROOT, Trie
from synmt.runtime.arrays import Array, Ragged, offsets_of
from synmt.runtime.jit import lean
from synmt.runtime.rows import row_of
from synmt.runtime.tables import MISSING, capacity_for, find, new_table, pair_key, set_default


def grafted(base: RuleIndex, scion: RuleIndex, rules: Array, first_id: int) -> RuleIndex:
    """`rules` are the ids of the scion's rules. Its word ids from `first_id` up are negated.

    Each of its sources has such a word, so its groups all hang from nodes that the base lacks.
    """
    trie, added = _joined(base.trie, scion.trie, first_id)
    groups = scion.groups.take(added)
    entries, variants = scion.entries.copy(), scion.variants.copy()
    entries["first_piece"] += len(base.pieces)
    entries["first_variant"] += len(base.variants)
    variants["labels"] += len(base.signatures)
    variants["rule"] = rules[variants["rule"]]
    return RuleIndex(
        trie,
        Ragged.concatenate([base.groups, groups.with_values(groups.values + len(base.entries))]),
        _followed(base.entries, entries),
        _followed(base.variants, variants),
        _followed(base.signatures, scion.signatures),
        _followed(base.pieces, scion.pieces),
    )


def _followed(first: Array, second: Array) -> Array:
    """Records are copied much faster as bytes."""
    return np.concatenate([first.view(np.uint8), second.view(np.uint8)]).view(first.dtype)


def _joined(base: Trie, scion: Trie, first_id: int) -> tuple[Trie, Array]:
    """The union of two tries, and which of the scion's nodes are new in it, in their order."""
    size, old_size = scion.gap_arcs.size, base.gap_arcs.size
    parents, symbols = np.zeros((2, size), np.int64)
    is_word = np.zeros(size, np.bool_)
    slots, gaps = scion.word_arcs[scion.word_arcs["key"] > 0], scion.gap_arcs
    parents[slots["value"]], words = np.divmod(slots["key"] - 1, 1 << 32)
    symbols[slots["value"]], is_word[slots["value"]] = np.where(words < first_id, words, -words), 1
    parents[gaps.values[:, CHILD]] = gaps.owners
    symbols[gaps.values[:, CHILD]] = gaps.values[:, KIND]
    nodes = np.full(size, ROOT)
    _place(base, parents, symbols, is_word, nodes)
    parents, is_new = nodes[parents], nodes >= old_size

    new_words = np.flatnonzero(is_new & is_word)
    count = int(np.count_nonzero(base.word_arcs["key"])) + len(new_words)
    word_arcs = _followed(base.word_arcs, base.word_arcs[:0])
    if capacity_for(count) > len(word_arcs):
        word_arcs, slots = new_table(count), word_arcs[word_arcs["key"] > 0]
        _insert(word_arcs, slots["key"] - 1, slots["value"].astype(np.int64))
    _insert(word_arcs, (parents << 32 | symbols & 0xFFFFFFFF)[new_words], nodes[new_words])

    new_gaps = np.flatnonzero(is_new & ~is_word)
    new_gaps = new_gaps[np.argsort(parents[new_gaps], kind="stable")]
    lengths = np.bincount(parents[new_gaps], minlength=old_size + int(is_new.sum()))
    lengths[:old_size] += base.gap_arcs.lengths
    places = base.gap_arcs.offsets[np.minimum(parents[new_gaps], old_size)]
    arcs = np.insert(base.gap_arcs.values, places, np.stack([symbols, nodes], 1)[new_gaps], axis=0)
    return Trie(word_arcs, Ragged(arcs, offsets_of(lengths))), np.flatnonzero(is_new)


@lean
def _place(base: Trie, parents: Array, symbols: Array, is_word: Array, nodes: Array) -> None:
    """Give each node the number that its path has in the base, or else the next free one."""
    size = old_size = len(base.gap_arcs.offsets) - 1
    for node in range(1, len(nodes)):
        parent, found = nodes[parents[node]], MISSING
        if is_word[node]:
            found = find(base.word_arcs, pair_key(parent, symbols[node]))
        elif parent < old_size:
            for arc in row_of(base.gap_arcs, parent):
                found = arc[CHILD] if arc[KIND] == symbols[node] else found
        nodes[node] = size if found == MISSING else found
        size += found == MISSING


@lean
def _insert(table: Array, keys: Array, values: Array) -> None:
    for index in range(len(keys)):
        set_default(table, keys[index], values[index])
