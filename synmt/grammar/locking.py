"""Finds the words that corrections cover, and *locks* them: gives them ids of their own.

No learnt rule has those ids, so none can cover locked words, whole or in parts. They are negative,
which also keeps them from passing through. Learnt rules that agree are indexed again under them.
"""

from typing import NamedTuple

import numpy as np

from synmt.grammar.table import GAP, Pooled, RuleTable
from synmt.runtime.arrays import Array, Ragged, offsets_of
from synmt.runtime.jit import inline, lean
from synmt.runtime.rows import row_of


class Locks(NamedTuple):
    patterns: Ragged  # The corrections' distinct sources.
    by_word: Ragged  # For each word, the patterns whose first word it is, longest first.
    first_id: int  # The word at `patterns.values[n]` is locked as -(first_id + n).

    @classmethod
    def of(cls, patterns: Ragged, vocabulary_size: int, gaps: bool) -> "Locks":
        """Without `gaps`, the patterns that have any lock nothing."""
        words = patterns.where(patterns.values != GAP)
        active = np.flatnonzero(gaps | (words.lengths == patterns.lengths))
        firsts = words.values[words.offsets[active]]
        order = np.lexsort((-patterns.lengths[active], -words.lengths[active], firsts))
        offsets = offsets_of(np.bincount(firsts, minlength=vocabulary_size))
        return cls(patterns, Ragged(active[order], offsets), vocabulary_size)

    def applied(self, rows: Ragged) -> Ragged:
        """Of two matches that overlap, the one that starts first wins, then the longer."""
        locked = rows.with_values(rows.values.copy())
        _lock_rows(self, locked)
        return locked

    @property
    def locked_patterns(self) -> Ragged:
        values = self.patterns.values
        ids = -self.first_id - np.arange(len(values), dtype=np.int32)
        return self.patterns.with_values(np.where(values == GAP, values, ids))


def agreeing_rules(table: RuleTable, locked: Ragged, locks: Locks, wanted: Pooled) -> Array:
    """The rules that have locked words, and give each match one of its wanted translations.

    `locked` is the table's pool of sources. `wanted` has translations, and the pattern of each in
    rising order.
    """
    has_locks = np.zeros(locked.size, np.bool_)
    has_locks[np.searchsorted(locked.offsets, np.flatnonzero(locked.values < GAP), "right") - 1] = 1
    rules = np.flatnonzero(has_locks[table.sources.ids])
    firsts = np.searchsorted(locks.patterns.offsets[wanted.ids], range(len(locks.patterns.values)))
    choices = np.stack([firsts, np.append(firsts[1:], len(wanted.ids))], axis=1)
    agrees = np.ones(len(rules), np.bool_)
    sides = Pooled(locked, table.sources.ids), table.targets, table.links
    _check_rules(*sides, locks, wanted, choices, rules, agrees)
    return rules[agrees]


@inline
def _match(locks: Locks, pattern: int, words: Array, anchor: int, lock: bool) -> bool:
    """Match with the first word at `anchor`, and each later run of words as early as it can be."""
    symbols, first = row_of(locks.patterns, pattern), 0
    while symbols[first] == GAP:
        first += 1
    place, movable = anchor, False
    if anchor < first:
        return False
    while first < len(symbols):
        if symbols[first] == GAP:
            place, first, movable = place + 1, first + 1, True
            continue
        size = 0
        while first + size < len(symbols) and symbols[first + size] != GAP:
            if place + size >= len(words):
                return False
            if words[place + size] == symbols[first + size]:
                size += 1
            elif movable:
                place, size = place + 1, 0
            else:
                return False
        for k in range(size if lock else 0):
            words[place + k] = -(locks.first_id + locks.patterns.offsets[pattern] + first + k)
        place, first = place + size, first + size
    return place <= len(words)


@lean
def _lock_rows(locks: Locks, rows: Ragged) -> None:
    for row in range(len(rows.offsets) - 1):
        words = row_of(rows, row)
        for place in range(len(words)):
            if words[place] >= 0:
                for pattern in row_of(locks.by_word, words[place]):
                    if _match(locks, pattern, words, place, False):
                        _match(locks, pattern, words, place, True)
                        break


@inline
def _gives(target: Array, links: Array, start: int, stop: int, words: Array, at: int) -> bool:
    """Whether the target has `words` at a place that holds every link of the source span."""
    for k in range(len(words)):
        if target[at + k] != words[k]:
            return False
    for k in range(0, len(links), 2):
        if start <= links[k] < stop and not at <= links[k + 1] < at + len(words):
            return False
    return len(words) > 0 or len(links) > 0 or len(target) == 0


@lean
def _check_rules(
    sources: Pooled,
    targets: Pooled,
    links: Pooled,
    locks: Locks,
    wanted: Pooled,
    choices: Array,  # By locked word: the range of `wanted` for the pattern that it starts.
    rules: Array,
    agrees: Array,
) -> None:
    for index, rule in enumerate(rules):
        source = row_of(sources.pool, sources.ids[rule])
        target = row_of(targets.pool, targets.ids[rule])
        pairs, taken = row_of(links.pool, links.ids[rule]), 0
        for start in range(len(source)):
            if source[start] >= GAP:
                continue
            first, last = choices[-source[start] - locks.first_id]
            found = first == last
            for choice in range(first, last):
                words = row_of(wanted.pool, choice)
                stop = start + len(row_of(locks.patterns, wanted.ids[choice]))
                fits = stop - start < len(source) or len(words) == len(target)
                for at in range(len(target) - len(words) + 1 if fits else 0):
                    bit = (len(words) > 0) << (at & 63)  # Two matches cannot share a translation.
                    if not (found or taken & bit) and _gives(target, pairs, start, stop, words, at):
                        found, taken = True, taken | bit
            agrees[index] &= found
