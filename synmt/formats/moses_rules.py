"""The rule, phrase and reordering tables of Moses, whose scores are probabilities.

[X][NP] de [X][NN] [X] ||| [X][NN] of [X][NP] [NP] ||| 0.2 0.1 ||| 0-2 1-1 2-0 ||| 10 5 2
le chat ||| the cat ||| 0.5 0.2 ||| 0-0 1-1
"""

import math
import re
from collections.abc import Iterable, Iterator
from functools import cache
from typing import NamedTuple

import numpy as np

from synmt.formats.escapes import Escapes
from synmt.formats.reading import (
    TableReader,
    check_gaps,
    each_line,
    label_of,
    links_of,
    numbers_of,
    word_of,
)
from synmt.formats.weights import numbered
from synmt.formats.writing import Sides, blocks, each_row, links_text, numerals
from synmt.grammar.labels import CATCH_ALL, paired_label
from synmt.grammar.rule import Gap, Symbol
from synmt.grammar.table import RuleTable
from synmt.phrase.model import REORDERING
from synmt.runtime.arrays import Array
from synmt.runtime.files import PathLike, split_words

LABELS = Escapes(r"[\[\]|]", "[]|")
FLOOR = -100.0  # Moses' logarithm of 0.
_HEAD = re.compile(r"\[([^\[\]]+)\]")
_GAP = re.compile(r"\[([^\[\]]+)\]\[([^\[\]]+)\]")
_NO_REORDERING = [0.0] * len(REORDERING)


class _Side(NamedTuple):
    symbols: tuple[Symbol, ...]
    head: str
    places: tuple[int, ...]  # Of its gaps.
    labels: tuple[str, ...]


def has_labels(line: str) -> bool:
    """Whether a line is from a rule table, and not from a phrase table."""
    return any(map(_HEAD.fullmatch, split_words(line.partition("|||")[0])[-1:]))


def logarithms(probabilities: list[float]) -> list[float]:
    try:
        return list(map(math.log, probabilities))
    except ValueError:
        if min(probabilities) < 0:
            raise ValueError(f"{min(probabilities)} is not a probability") from None
        return [math.log(p) if p else FLOOR for p in probabilities]


class MosesReader(TableReader):
    """`constants` are features that every rule has."""

    def __init__(self, labelled: bool, constants: dict[str, float]) -> None:
        super().__init__()
        self._labelled, self._constants = labelled, constants
        self.has_source_labels = False
        self._reordering: dict[tuple[int, int], list[float]] | None = None
        self.source, self.target = cache(self._source), cache(self._target)
        self.side, self.symbol = cache(self._side), cache(self._symbol)
        self.signature, self.linked = cache(self._signature), cache(self._linked)

    def read_reordering(self, path: PathLike) -> None:
        """Read the orientations that the phrases of later tables get."""
        orientations = self._reordering = {}

        def parse(line: str) -> None:
            fields = line.split("|||")
            if len(fields) < 3 or len(scores := fields[2].split()) != len(REORDERING):
                raise ValueError("expected source ||| target ||| six msd-bidirectional-fe scores")
            pair = self.source(fields[0])[0], self.target(fields[1], ())
            orientations[pair] = logarithms(numbers_of(scores))

        each_line(path, parse)

    def read(self, path: PathLike, name: str, width: int) -> None:
        """Read a table that has `width` scores, and name its features after it."""
        reordering, constants = self._reordering, list(self._constants.values())
        names = [*numbered(name, width), *self._constants]
        ids = list(map(self.feature, names if reordering is None else names + REORDERING))

        def parse(line: str) -> None:
            fields = line.split("|||")
            if len(fields) < 3:
                raise ValueError("expected source ||| target ||| scores")
            if len(scores := fields[2].split()) != width:
                raise ValueError(f"expected {width} scores, not {len(scores)}")
            fields += "", "", ""
            (source, left), right = self.source(fields[0]), self.side(fields[1], 2)
            lengths = len(left.symbols), len(right.symbols)
            links, numbers = self.linked(fields[3], lengths, left.places, right.places)
            signature = self.signature(left.head, right.head, left.labels, right.labels, numbers)
            target = self.target(fields[1], numbers)
            values = logarithms(numbers_of(scores)) + constants
            if reordering is not None:
                values += reordering.get((source, target), _NO_REORDERING)
            self.add_features(ids, values)
            if sparse := fields[5].split():
                if len(sparse) % 2:
                    raise ValueError("expected a value after each sparse feature's name")
                own = [self.feature(f"{name}_{feature}") for feature in sparse[::2]]
                self.add_features(own, numbers_of(sparse[1::2]))
            count = sum(numbers_of(fields[4].split()[2:3]))
            self.add_rule(source, target, signature, links, self.nothing, count)

        each_line(path, parse)

    def _symbol(self, token: str, side: int) -> Symbol:
        if match := _GAP.fullmatch(token):
            if not self._labelled:
                raise ValueError(f"a phrase table cannot hold the nonterminal {token}")
            return Gap(label_of(match[side], LABELS), 0)
        if _HEAD.fullmatch(token):
            expected = "a nonterminal such as [X][X]" if self._labelled else "words"
            raise ValueError(f"expected {expected}, not {token}")
        word = word_of(token)
        if not (self._labelled or isinstance(word, str)):
            raise ValueError(f"a phrase table cannot hold {token}")
        return word

    def _side(self, text: str, side: int) -> _Side:
        """`side` is 1 for the source and 2 for the target, as in `[1][2]`."""
        tokens, head = split_words(text), CATCH_ALL
        if self._labelled:
            if not (match := _HEAD.fullmatch(tokens.pop() if tokens else "")):
                raise ValueError("each side of a rule must end with its label, such as [X]")
            head = label_of(match[1], LABELS)
        symbols = tuple([self.symbol(token, side) for token in tokens])
        gaps = {k: symbol.label for k, symbol in enumerate(symbols) if isinstance(symbol, Gap)}
        return _Side(symbols, head, tuple(gaps), tuple(gaps.values()))

    def _source(self, text: str) -> tuple[int, _Side]:
        side = self._side(text, 1)
        if not side.symbols:
            raise ValueError("the source side is empty")
        return self.sources[side.symbols], side

    def _target(self, text: str, numbers: tuple[int, ...]) -> int:
        side = self.side(text, 2)
        symbols = list(side.symbols)
        for place, number in zip(side.places, numbers, strict=True):
            symbols[place] = Gap("", number)
        return self.targets[tuple(symbols)]

    def _linked(
        self, text: str, lengths: tuple[int, int], left: tuple[int, ...], right: tuple[int, ...]
    ) -> tuple[int, tuple[int, ...]]:
        """The row of the links between words, and the number of each of the target's gaps."""
        links = links_of(text, *lengths)
        partners = {j: left.index(i) + 1 for i, j in links if i in left}
        if missing := [place for place in right if place not in partners]:
            raise ValueError(f"the alignment does not link the nonterminal at target {missing[0]}")
        numbers = tuple(partners[place] for place in right)
        check_gaps(numbers, len(left))
        return self.links[tuple((i, j) for i, j in links if i not in left)], numbers

    def _signature(
        self,
        source_head: str,
        target_head: str,
        sources: tuple[str, ...],
        targets: tuple[str, ...],
        numbers: tuple[int, ...],
    ) -> int:
        self.has_source_labels |= {source_head, *sources} != {CATCH_ALL}
        in_order = [label for _, label in sorted(zip(numbers, targets, strict=True))]
        pairs = zip((source_head, *sources), (target_head, *in_order), strict=True)
        return self.signatures[tuple(t if s == CATCH_ALL else paired_label(s, t) for s, t in pairs)]


def moses_lines(table: RuleTable, scores: Array, labelled: bool) -> Iterator[str]:
    """A table with these logarithms as its scores. Labels go on the target side, so that Moses
    matches them against each other and needs no input tree."""
    labels = [LABELS.write(label) for label in table.labels]
    heads = [f" [{label}]" * labelled for label in labels]
    line = "{}" + " [X]" * labelled + " ||| {}{} ||| {} ||| {} ||| {}"
    sides, alignment = Sides(table), cache(_alignment)
    for block, probabilities in _with_probabilities(table, scores):
        gaps = each_row(block.signatures, lambda row: [f"[X][{labels[k]}]" for k in row[1:]])
        places = each_row(block.sources, _gaps), each_row(block.targets, _gaps)
        yield from map(
            line.format,
            sides.sources(block, gaps),
            sides.targets(block, gaps),
            each_row(block.signatures, lambda row: heads[row[0]]),
            probabilities,
            map(alignment, *places, each_row(block.links, tuple)),
            numerals(block.counts, lambda count: f"0 0 {count:g}" if count else ""),
        )


def reordering_lines(table: RuleTable, scores: Array) -> Iterator[str]:
    sides = Sides(table)
    for block, probabilities in _with_probabilities(table, scores):
        gaps = [()] * len(block)
        columns = sides.sources(block, gaps), sides.targets(block, gaps), probabilities
        yield from map("{} ||| {} ||| {}".format, *columns)


def _with_probabilities(
    table: RuleTable, scores: Array
) -> Iterator[tuple[RuleTable, Iterable[str]]]:
    done = 0
    for block in blocks(table):
        rows, done = np.exp(scores[done : done + len(block)], dtype=float), done + len(block)
        columns = [numerals(column, "{:.7g}".format) for column in rows.T]
        yield block, map(" ".join, zip(*columns, strict=True))


def _gaps(row: list[int]) -> tuple[tuple[int, int], ...]:
    return tuple([(place, symbol) for place, symbol in enumerate(row) if symbol < 0])


def _alignment(
    source: tuple[tuple[int, int], ...], target: tuple[tuple[int, int], ...], links: tuple[int, ...]
) -> str:
    left, right = dict(source), dict(target)
    pairs = zip(links[::2], links[1::2], strict=True)
    words = [(i, j) for i, j in pairs if i not in left and j not in right]
    gaps = [(source[-symbol - 1][0], place) for place, symbol in target]
    return links_text([place for link in sorted(words + gaps) for place in link])
