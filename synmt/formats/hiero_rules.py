"""The rule tables of cdec and Joshua.

[X] ||| [X,1] de [X,2] ||| [X,2] of [X,1] ||| EgivenF=0.41 ||| 1-1
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache

from synmt.formats.escapes import Escapes
from synmt.formats.reading import TableReader, check_gaps, each_line, label_of, links_of, word_of
from synmt.formats.writing import Sides, blocks, each_row, links_text, named_features
from synmt.grammar.rule import Gap, Symbol
from synmt.grammar.table import RuleTable
from synmt.runtime.files import PathLike, split_words

LABELS = Escapes(r"[\[\],|]", "[],|")
_NONTERMINAL = re.compile(r"\[([^\[\],]+)(?:,(\d+))?\]")
_TARGET_GAP = re.compile(r"\[(?:[^\[\],]+,)?(\d+)\]")


def read_hiero(tables: Iterable[tuple[PathLike, str]], sign: int = 1) -> RuleTable:
    """Read files, each with the prefix of its unnamed features, which take `sign`."""
    reader = _HieroReader(sign)
    for path, reader.unnamed in tables:
        each_line(path, reader.parse)
    return reader.columns.table()


class _HieroReader(TableReader):
    def __init__(self, sign: int) -> None:
        super().__init__()
        self.sign, self.unnamed = sign, ""
        self.source, self.target = cache(self._source), cache(self._target)
        self.signature, self.linked = cache(self._signature), cache(self._linked)
        self.source_symbol, self.target_symbol = cache(_source_symbol), cache(_target_symbol)

    def parse(self, line: str) -> None:
        if line[0] == "#":
            return
        fields = line.split("|||")
        if len(fields) < 3:
            raise ValueError("expected [LABEL] ||| source ||| target ||| features")
        source, source_length, labels = self.source(fields[1])
        target, target_length, numbers = self.target(fields[2])
        signature, links = self.signature(fields[0], labels, numbers), self.nothing
        if len(fields) > 3:
            self.add_named_features(fields[3], self.unnamed, self.sign)
        if len(fields) > 4:
            links = self.linked(fields[4], source_length, target_length)
        self.add_rule(source, target, signature, links, self.nothing, 0)

    def _source(self, text: str) -> tuple[int, int, tuple[str, ...]]:
        symbols = tuple(map(self.source_symbol, split_words(text)))
        gaps = [symbol for symbol in symbols if isinstance(symbol, Gap)]
        if not symbols:
            raise ValueError("the source side is empty")
        if any(gap.number not in (0, number) for number, gap in enumerate(gaps, 1)):
            raise ValueError("the source's nonterminals must be numbered 1, 2, ... in order")
        return self.sources[symbols], len(symbols), tuple(gap.label for gap in gaps)

    def _target(self, text: str) -> tuple[int, int, tuple[int, ...]]:
        symbols = tuple(map(self.target_symbol, split_words(text)))
        numbers = [symbol.number for symbol in symbols if isinstance(symbol, Gap)]
        return self.targets[symbols], len(symbols), tuple(numbers)

    def _signature(self, head: str, labels: tuple[str, ...], numbers: tuple[int, ...]) -> int:
        match = _NONTERMINAL.fullmatch(head.strip())
        if not match or match[2]:
            raise ValueError(f"expected a label such as [X] first, not {head.strip()!r}")
        check_gaps(numbers, len(labels))
        return self.signatures[label_of(match[1], LABELS), *labels]

    def _linked(self, text: str, source_length: int, target_length: int) -> int:
        return self.links[links_of(text, source_length, target_length)]


def _source_symbol(token: str) -> Symbol:
    match = _NONTERMINAL.fullmatch(token)
    return Gap(label_of(match[1], LABELS), int(match[2] or 0)) if match else word_of(token)


def _target_symbol(token: str) -> Symbol:
    match = _TARGET_GAP.fullmatch(token)
    return Gap("", int(match[1])) if match else word_of(token)


def hiero_lines(table: RuleTable) -> Iterator[str]:
    sides, labels = Sides(table), [LABELS.write(label) for label in table.labels]

    def gaps_of(signature: list[int]) -> list[str]:
        return [f"[{labels[label]},{number}]" for number, label in enumerate(signature[1:], 1)]

    for block in blocks(table):
        gaps = each_row(block.signatures, gaps_of)
        yield from map(
            "[{}] ||| {} ||| {} |||{}{}".format,
            each_row(block.signatures, lambda signature: labels[signature[0]]),
            sides.sources(block, gaps),
            sides.targets(block, gaps),
            named_features(block),
            each_row(block.links, lambda row: f" ||| {links_text(row)}" if row else ""),
        )
