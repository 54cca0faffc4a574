"""Parses a source sentence, and keeps only what translates as a part of a given target.

An item is a source span, a kind of label and the *text* that it translates as, one character a
word. As it is a text and not a target span, rules may copy a gap or have an empty target. Under a
dropped gap any translation will do, and the text is None.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from synmt.corpus.vocabulary import BEGIN, END, UNKNOWN
from synmt.grammar.labels import GOAL
from synmt.grammar.table import GAP
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.runtime.arrays import Array
from synmt.runtime.errors import InputError

Text = str | None
Texts = dict[Text, int]  # The node for each translation of one span under one kind of label.
Edge = tuple[list[int], tuple[int, ...]]  # Rules that differ only in soft labels, and their tails.

TOO_LARGE = "the pair's forest is too large; prune the grammar"
_MOST_EDGES = 3_000_000
_FOREIGN = chr(UNKNOWN)  # In no target.


class Node(NamedTuple):
    start: int  # Positions count `<s>` as word 0.
    stop: int
    label: int
    text: Text
    edges: list[Edge]


@dataclass
class _Prefix:
    """A node of the trie of sources. Rules that differ only in soft labels are matched as one."""

    arcs: dict[int, "_Prefix"] = field(default_factory=dict)  # By word, or by GAP - kind.
    rules: dict[tuple[int, tuple[int, ...]], list[int]] = field(default_factory=dict)


class _Match(NamedTuple):
    prefix: _Prefix
    children: tuple[Texts, ...]


class PairChart:
    """`source` and `target` are ids; `copies` has each source word's id in the target."""

    def __init__(
        self,
        grammar: TreeGrammar,
        rules: Array,
        source: list[int],
        target: list[int],
        copies: list[int | None],  # None for a word that may not pass through.
        drops: bool,
    ) -> None:
        self.nodes: list[Node] = []  # Each comes after its tails.
        self._kinds, self._drops, self._edges = grammar.kinds.tolist(), drops, 0
        self._words, self._copies = [BEGIN, *source, END], [None, *copies, None]
        framed = [BEGIN, *target, END]
        self._letters = {word: chr(UNKNOWN + 1 + n) for n, word in enumerate(dict.fromkeys(framed))}
        self.target = "".join(self._letters[word] for word in framed)
        self._root = self._trie(grammar, rules)
        self._cells: dict[tuple[int, int], dict[int, Texts]] = {}
        size = len(self._words)
        for start in reversed(range(size)):
            self._fill_row(start, min(size, start + ((start and grammar.span_limit) or size)))
        goal = self._kinds[grammar.table.labels.index(GOAL)]
        self.goal = self._cells[0, size].get(goal, {}).get(self.target)

    def _trie(self, grammar: TreeGrammar, rules: Array) -> _Prefix:
        table, root = grammar.table, _Prefix()
        columns = table.sources, table.signatures, table.targets
        ids = np.stack([column.ids[rules] for column in columns], axis=1).tolist()
        ends: dict[tuple[int, ...], _Prefix] = {}
        signatures, targets = (
            {n: tuple(pool.row(n).tolist()) for n in set(rows[rules].tolist())}
            for pool, rows in columns[1:]
        )
        self._labels = {}
        for rule, (source, signature, target) in zip(rules.tolist(), ids, strict=True):
            kind, *gaps = (self._kinds[label] for label in signatures[signature])
            if (key := (source, *gaps)) not in ends:
                ends[key] = root
                for symbol in table.sources.pool.row(source).tolist():
                    arc = GAP - gaps.pop(0) if symbol == GAP else symbol
                    ends[key] = ends[key].arcs.setdefault(arc, _Prefix())
            ends[key].rules.setdefault((kind, targets[target]), []).append(rule)
            self._labels[rule] = signatures[signature][0]
        return root

    def _fill_row(self, start: int, last: int) -> None:
        waiting = {start: [_Match(self._root, ())]}  # By stop, the prefixes that can go on.
        for stop in range(start + 1, last + 1):
            word = self._words[stop - 1]
            symbols = [word] * (word != UNKNOWN)
            symbols += [UNKNOWN] * (stop == start + 1 and self._copies[start] is not None)
            matches = [
                _Match(prefix.arcs[symbol], children)
                for prefix, children in waiting[stop - 1]
                for symbol in symbols
                if symbol in prefix.arcs
            ]
            for middle in range(start + 1, stop):
                matches += _over_gaps(waiting[middle], self._cells.get((middle, stop), {}))
            cell = self._cells[start, stop] = self._complete(matches, start, stop)
            matches += _over_gaps(waiting[start], cell)
            waiting[stop] = [match for match in matches if match.prefix.arcs]

    def _complete(self, matches: list[_Match], start: int, stop: int) -> dict[int, Texts]:
        """Apply the rules, then chains of unary rules in which no label repeats."""
        found: dict[tuple[int, Text], list[Edge]] = defaultdict(list)
        steps = [(match, frozenset[int]()) for match in matches if match.prefix.rules]
        while steps:
            chains: dict[tuple[int, Text, frozenset[int]], list[Edge]] = defaultdict(list)
            for match, below in steps:
                for kind, text, rules, tails in self._applications(match, start):
                    rules = [r for r in rules if self._labels[r] not in below] if below else rules
                    if rules:
                        found[kind, text].append((rules, tails))
                    for rule in rules if GAP - kind in self._unary_arcs else ():
                        chains[kind, text, below | {self._labels[rule]}].append(([rule], tails))
            steps = []
            for (kind, text, below), edges in chains.items():
                child = {text: self._add_node(start, stop, text, edges)}
                steps.append((_Match(self._root.arcs[GAP - kind], (child,)), below))
        cell: dict[int, Texts] = {}
        for (kind, text), edges in found.items():
            cell.setdefault(kind, {})[text] = self._add_node(start, stop, text, edges)
        return cell

    @cached_property
    def _unary_arcs(self) -> set[int]:
        return {arc for arc, prefix in self._root.arcs.items() if arc < 0 and prefix.rules}

    def _applications(
        self, match: _Match, start: int
    ) -> Iterator[tuple[int, Text, list[int], tuple[int, ...]]]:
        """The kind, text, rules and tails of every way to use the rules that a match completes."""
        children = match.children
        unused = tuple(texts.get(None, -1) for texts in children)
        for (kind, target), rules in match.prefix.rules.items():
            if self._drops and -1 not in unused:
                yield kind, None, rules, unused
            ways: list[tuple[str, dict[int, str]]] = [("", {})]  # And each gap's text so far.
            for symbol in target:
                if symbol >= 0:
                    word = self._copies[start] if symbol == UNKNOWN else symbol
                    letter = self._letters.get(word, _FOREIGN)  # type: ignore[arg-type]
                    ways = [(t + letter, gaps) for t, gaps in ways if t + letter in self.target]
                    continue
                gap = -symbol - 1
                ways = [
                    (text + part, gaps | {gap: part})
                    for text, gaps in ways
                    for part in ([gaps[gap]] if gap in gaps else children[gap])
                    if part is not None and text + part in self.target
                ]
            for text, gaps in ways:
                tails = tuple(texts.get(gaps.get(n), -1) for n, texts in enumerate(children))
                if -1 not in tails:
                    yield kind, text, rules, tails

    def _add_node(self, start: int, stop: int, text: Text, edges: list[Edge]) -> int:
        self._edges += len(edges)
        if self._edges > _MOST_EDGES:
            raise InputError(TOO_LARGE)
        self.nodes.append(Node(start, stop, self._labels[edges[0][0][0]], text, edges))
        return len(self.nodes) - 1


def _over_gaps(matches: list[_Match], cell: dict[int, Texts]) -> Iterator[_Match]:
    for kind, texts in cell.items():
        for prefix, children in matches:
            if GAP - kind in prefix.arcs:
                yield _Match(prefix.arcs[GAP - kind], (*children, texts))
