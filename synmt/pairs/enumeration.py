"""Lists a grammar's whole language, shortest source first."""

from collections.abc import Iterator
from functools import cache
from itertools import islice

import numpy as np

from synmt.corpus.parallel import Corpus
from synmt.corpus.readers import Sentences
from synmt.grammar.checks import heads_and_gaps
from synmt.grammar.table import RuleTable
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.pairs.biparsing import MAX_TOKENS, bare
from synmt.pairs.samples import Sample, Sieve, Speller
from synmt.pairs.sampling import rules_below, source_lengths, start_label
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.errors import InputError

Steps = tuple[int, ...]  # Rule ids in preorder.

_BATCH = 1024


def language(
    grammar: TreeGrammar,
    *,
    start: str | None = None,
    min_length: int = 1,
    max_length: int | None = None,
    max_target_length: int | None = None,
    distinct: bool = True,
    exclude: Corpus | Sentences | None = None,
) -> Iterator[Sample]:
    """Every pair once, or unless `distinct` once for each derivation.

    An infinite language needs a `max_length`. The other options are those of `sample`.
    """
    grammar = bare(grammar)
    label = start_label(grammar, start)
    table = grammar.table.select(rules_below(grammar, label))
    longest = _longest(table, label)
    if longest > MAX_TOKENS and max_length is None and grammar.span_limit is None:
        raise InputError("the language is infinite; give a maximum length")
    lengths = source_lengths(grammar, min_length, max_length, MAX_TOKENS)
    lister, speller = _Lister(table), Speller(grammar.with_table(table))
    longest_target = 1 << 24 if max_target_length is None else max_target_length

    def samples() -> Iterator[Sample]:
        for length in range(lengths.start, min(lengths.stop, longest + 1)):
            derivations = lister.derivations(label, length, frozenset())
            while batch := list(islice(derivations, _BATCH)):
                yield from speller.samples(Ragged.of(batch), length, longest_target)

    return filter(Sieve(grammar, distinct, exclude), samples())


def _word_counts(table: RuleTable) -> Array:
    return table.sources.pool.lengths[table.sources.ids] - table.arities


def _longest(table: RuleTable, label: int) -> int:
    """The length of the longest source, or one more than `MAX_TOKENS`."""
    heads, gaps = heads_and_gaps(table.signatures.pool)
    words = np.zeros(len(heads))
    np.maximum.at(words, table.signatures.ids, _word_counts(table))
    longest, before = np.zeros(len(table.labels)), -1.0
    while before < (before := longest.sum()) and longest[label] <= MAX_TOKENS:
        np.maximum.at(longest, heads, words + gaps.sums(longest[gaps.values]))
    return int(min(longest[label], MAX_TOKENS + 1))


class _Lister:
    """Lists lazily, as a language may be far too large to hold. It never follows a dead end."""

    def __init__(self, table: RuleTable) -> None:
        self._table, self._labels, self._words = table, table.rule_labels, _word_counts(table)
        self._sizes = self._words + table.arities
        self._options = cache(self._find_options)
        self._can_fill = cache(self._can_fill_afresh)

    def derivations(self, label: int, length: int, above: frozenset[int]) -> Iterator[Steps]:
        """`above` has the labels of the unary rules that lead here."""
        for rule, gaps, rest, chain in self._options(label, length, above):
            for steps in self._rows(gaps, rest, chain):
                yield rule, *steps

    def _find_options(
        self, label: int, length: int, above: frozenset[int]
    ) -> list[tuple[int, tuple[int, ...], int, frozenset[int]]]:
        """Each rule that can give this length, with what its gaps must give."""
        rules = np.flatnonzero((self._labels == label) & (self._sizes <= length))
        options = (
            (
                rule,
                tuple(self._table.signatures.row(rule)[1:]),
                length - int(self._words[rule]),
                above | {label} if self._sizes[rule] == 1 else frozenset[int](),
            )
            for rule in (rules.tolist() if label not in above else ())
        )
        return [option for option in options if self._can_fill(*option[1:])]

    def _shares(self, gaps: tuple[int, ...], length: int, above: frozenset[int]) -> Iterator[int]:
        """The lengths that the first gap can take."""
        for size in range(1, length - len(gaps) + 2) if gaps[1:] else [length]:
            if self._options(gaps[0], size, above) and self._can_fill(
                gaps[1:], length - size, above
            ):
                yield size

    def _can_fill_afresh(self, gaps: tuple[int, ...], length: int, above: frozenset[int]) -> bool:
        return any(self._shares(gaps, length, above)) if gaps else not length

    def _rows(self, gaps: tuple[int, ...], length: int, above: frozenset[int]) -> Iterator[Steps]:
        if not gaps:
            yield ()
            return
        for size in self._shares(gaps, length, above):
            for first in self.derivations(gaps[0], size, above):
                for rest in self._rows(gaps[1:], length - size, above):
                    yield first + rest
