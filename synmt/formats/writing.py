"""What the writers of rule tables share.

Rules are written a block at a time, column by column. A side becomes a template once, with `{0}`
for its first gap, and each rule that has it fills its own labels in.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np

from synmt.corpus.vocabulary import RESERVED, Vocabulary
from synmt.formats.escapes import WORDS
from synmt.grammar.table import Pooled, RuleTable
from synmt.runtime.arrays import Array
from synmt.runtime.progress import track

Item = TypeVar("Item")

_BLOCK = 1 << 17


def blocks(table: RuleTable) -> Iterator[RuleTable]:
    starts = range(0, len(table), _BLOCK)
    for start in track(starts, "Writing rules", len(starts)):
        yield table.select(np.arange(start, min(start + _BLOCK, len(table))))


def each_row(column: Pooled, convert: Callable[[list[int]], Item]) -> list[Item]:
    """For each rule, what `convert` makes of its row. It sees each distinct row once."""
    values = column.pool.values.tolist()
    made = [convert(values[start:stop]) for start, stop in pairwise(column.pool.offsets.tolist())]
    return list(map(made.__getitem__, column.ids.tolist()))


def spellings(vocabulary: Vocabulary, quote: str = "") -> list[str]:
    """Each word as it stands in a template."""
    words = (WORDS.write(word).replace("{", "{{").replace("}", "}}") for word in vocabulary.ids)
    return [f"{quote}{word}{quote}" for word in (*RESERVED, *words)]


def source_pieces(row: list[int], words: list[str]) -> list[str]:
    gaps = iter(range(len(row)))
    return [words[s] if s >= 0 else f"{{{next(gaps)}}}" for s in row]


def target_pieces(row: list[int], words: list[str]) -> list[str]:
    return [words[s] if s >= 0 else f"{{{-s - 1}}}" for s in row]


class Sides:
    """Spells the two sides of a table's rules, in blocks that share its vocabularies."""

    def __init__(self, table: RuleTable, quote: str = "") -> None:
        self.source_words = spellings(table.source_vocabulary, quote)
        self.target_words = spellings(table.target_vocabulary, quote)

    def sources(self, block: RuleTable, gaps: Iterable[Sequence[str]]) -> list[str]:
        words = self.source_words
        return filled(each_row(block.sources, lambda r: " ".join(source_pieces(r, words))), gaps)

    def targets(self, block: RuleTable, gaps: Iterable[Sequence[str]]) -> list[str]:
        words = self.target_words
        return filled(each_row(block.targets, lambda r: " ".join(target_pieces(r, words))), gaps)


def filled(templates: list[str], gaps: Iterable[Sequence[str]]) -> list[str]:
    return [template.format(*names) for template, names in zip(templates, gaps, strict=True)]


def numerals(values: Array, spell: Callable[[float], str]) -> list[str]:
    distinct, which = np.unique(values, return_inverse=True)
    return np.array(list(map(spell, distinct.tolist())), object)[which].tolist()


def named_features(block: RuleTable) -> list[str]:
    """Each rule's non-zero features, as ` name=value` after one another."""

    def speller(name: str) -> Callable[[float], str]:
        return lambda value: f" {name}={value:.7g}" if value else ""

    names, (ids, values) = block.feature_names, block.sparse
    columns = [numerals(column, speller(names[k])) for k, column in enumerate(block.dense.T)]
    pairs = zip(ids.values.tolist(), values.tolist(), strict=True)
    sparse = [speller(names[name])(value) for name, value in pairs]
    columns.append(["".join(sparse[i:j]) for i, j in pairwise(ids.offsets.tolist())])
    return list(map("".join, zip(*columns, strict=True)))


def links_text(row: Sequence[int]) -> str:
    return " ".join(f"{i}-{j}" for i, j in zip(row[::2], row[1::2], strict=True))
