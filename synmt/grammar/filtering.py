"""Which rules a text can use."""

from collections.abc import Sequence

import numpy as np

from synmt.corpus.vocabulary import UNKNOWN
from synmt.grammar.table import GAP, RuleTable
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.grouping import distinct
from synmt.runtime.jit import lean
from synmt.runtime.rows import row_of


def usable_rules(table: RuleTable, sentences: Sequence[list[str]]) -> Array:
    """The rules whose source occurs in some sentence, a gap being one word or more."""
    text = table.source_vocabulary.encode_all(sentences)
    pairs = distinct(text.values.astype(np.int64) << 32 | text.owners)
    offsets = np.searchsorted(pairs >> 32, np.arange(len(table.source_vocabulary) + 1))
    usable = np.zeros(table.sources.pool.size, np.bool_)
    _mark(table.sources.pool, text, Ragged(pairs & 0xFFFFFFFF, offsets), usable)
    return np.flatnonzero(usable[table.sources.ids] | table.framing)


@lean
def _occurs(pattern: Array, words: Array) -> bool:
    """Match each run of words as early as it can be."""
    place = first = 0
    while first < len(pattern):
        size = 1
        while (
            pattern[first] != GAP and first + size < len(pattern) and pattern[first + size] != GAP
        ):
            size += 1
        matched = 0
        while matched < size:
            if place + size > len(words):
                return False
            if pattern[first] == GAP or pattern[first + matched] == words[place + matched]:
                matched += 1
            else:
                place, matched = place + 1, 0
        place, first = place + size, first + size
    return True


@lean
def _mark(sources: Ragged, text: Ragged, sentences_of: Ragged, usable: Array) -> None:
    for source in range(len(usable)):
        pattern, rarest, fewest = row_of(sources, source), GAP, len(text.offsets)
        for word in pattern:
            if word > UNKNOWN and len(row_of(sentences_of, word)) < fewest:
                rarest, fewest = word, len(row_of(sentences_of, word))
        usable[source] = rarest == GAP
        if rarest != GAP:
            for sentence in row_of(sentences_of, rarest):
                usable[source] = usable[source] or _occurs(pattern, row_of(text, sentence))
