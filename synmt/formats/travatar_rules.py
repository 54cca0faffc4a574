"""The rule tables of Travatar, whose source is a tree fragment or flat.

    NP ( x0:NP PP ( IN ( "of" ) x1:NP ) ) ||| x1:NP "no" x0:NP @ NP ||| egfp=-0.7
    "eat" x0:X @ X ||| x0:X "taberu" @ X ||| egfp=-0.2

Travatar binarises trees to the right. Its helper label `NP'` is our `@NP`.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache, partial
from typing import NamedTuple

from synmt.corpus.trees import Node
from synmt.formats.escapes import WORDS, Escapes
from synmt.formats.reading import TableReader, check_gaps, each_line, label_of
from synmt.formats.writing import Sides, blocks, each_row, filled, named_features, source_pieces
from synmt.grammar.labels import paired_label, source_label, target_label
from synmt.grammar.rule import Gap, Symbol
from synmt.grammar.table import RuleTable
from synmt.runtime.files import PathLike, split_words

LABELS = Escapes(r"""[()|"]|^@$|^x\d+(:|$)|[^']'$""", "()|\"@x'")
_VARIABLE = re.compile(r"x(\d+)(?::(.+))?")
_HELPER = re.compile(r"(.*[^'])'")


class _Side(NamedTuple):
    row: int
    head: str  # Like a target gap's label, it may be missing.
    gaps: tuple[Gap, ...]
    fragment: int


def read_travatar(paths: Iterable[PathLike]) -> RuleTable:
    reader = _TravatarReader()
    for path in paths:
        each_line(path, reader.parse)
    return reader.columns.table()


def label_from(token: str) -> str:
    helper = _HELPER.fullmatch(token)
    return "@" + label_of(helper[1], LABELS) if helper else label_of(token, LABELS)


def spell_label(label: str) -> str:
    is_helper = label[0] == "@" and len(label) > 1 and label[-1] != "'"
    return LABELS.write(label[1:]) + "'" if is_helper else LABELS.write(label)


def _symbol(token: str) -> Symbol:
    if len(token) > 2 and token[0] == token[-1] == '"':
        return WORDS.read(token[1:-1])
    if match := _VARIABLE.fullmatch(token):
        return Gap(label_from(match[2]) if match[2] else "", int(match[1]) + 1)
    if token == "|COL|":
        raise ValueError("several target factors (|COL|) are not supported")
    raise ValueError(f'expected a "word" or a variable such as x0:NP, not {token}')


class _TravatarReader(TableReader):
    def __init__(self) -> None:
        super().__init__()
        self.source, self.target = cache(self._source), cache(self._target)
        self.signature, self.symbol = cache(self._signature), cache(_symbol)

    def parse(self, line: str) -> None:
        fields = f"{line} ".replace("\t", " ").split(" ||| ")
        if len(fields) < 3:
            raise ValueError("expected source ||| target ||| features")
        source, target = self.source(fields[0]), self.target(fields[1])
        signature = self.signature(source.head, target.head, source.gaps, target.gaps)
        self.add_named_features(fields[2], "feature_")
        self.add_rule(source.row, target.row, signature, self.nothing, source.fragment, 0)

    def _flat(self, tokens: list[str]) -> tuple[tuple[Symbol, ...], str]:
        if tokens[-2:-1] == ["@"]:
            return tuple(map(self.symbol, tokens[:-2])), label_from(tokens[-1])
        return tuple(map(self.symbol, tokens)), ""

    def _tree(self, tokens: list[str]) -> tuple[tuple[Symbol, ...], tuple[Node, ...]]:
        symbols: list[Symbol] = []
        nodes: list[Node] = []
        unclosed: list[int] = []
        for place, token in enumerate(tokens):
            if place and not unclosed:
                raise ValueError(f"{token} follows the end of the source tree")
            if tokens[place + 1 : place + 2] == ["("] and token not in "()":
                unclosed.append(len(nodes))
                nodes.append((token, len(symbols), 0))
            elif token == ")":
                label, start, _ = nodes[node := unclosed.pop()]
                nodes[node] = label, start, len(symbols)
            elif token != "(" or tokens[place - 1] in "()":
                symbols.append(self.symbol(token))
        if unclosed:
            raise ValueError("the source tree lacks a closing bracket")
        shown = ((label_from(name), i, j) for name, i, j in nodes if not _HELPER.fullmatch(name))
        return tuple(symbols), tuple(shown)

    def _source(self, text: str) -> _Side:
        tokens = split_words(text)
        if tokens[1:2] == ["("] and tokens[0] not in "()":
            (symbols, nodes), head = self._tree(tokens), label_from(tokens[0])
        else:
            (symbols, head), nodes = self._flat(tokens), ()
        gaps = tuple(symbol for symbol in symbols if isinstance(symbol, Gap))
        if not (symbols and head):
            raise ValueError('expected a source such as NN ( "cat" ), or "cat" @ X')
        if any(gap.number != number or not gap.label for number, gap in enumerate(gaps, 1)):
            raise ValueError("the source's variables must be x0:LABEL, x1:LABEL, ... in order")
        return _Side(self.sources[symbols], head, gaps, self.fragments[nodes])

    def _target(self, text: str) -> _Side:
        symbols, head = self._flat(split_words(text))
        gaps = tuple(symbol for symbol in symbols if isinstance(symbol, Gap))
        return _Side(self.targets[symbols], head, gaps, self.nothing)

    def _signature(
        self, source_head: str, target_head: str, source: tuple[Gap, ...], target: tuple[Gap, ...]
    ) -> int:
        check_gaps([gap.number for gap in target], len(source))
        labels = {gap.number: gap.label for gap in target}
        pairs = (source_head, target_head), *((gap.label, labels[gap.number]) for gap in source)
        return self.signatures[tuple(paired_label(left, right or left) for left, right in pairs)]


def travatar_lines(table: RuleTable, trees: bool) -> list[str]:
    """The rules, with `trees` as fragments or else flat. Those of one source are adjacent."""
    left, right = (
        [spell_label(side(label) if trees else label) for label in table.labels]
        for side in (source_label, target_label)
    )
    sides, lines = Sides(table, '"'), []
    for block in blocks(table):
        source_gaps, target_gaps = (
            each_row(block.signatures, partial(_variables, labels)) for labels in (left, right)
        )
        heads = block.rule_labels.tolist()
        if trees:
            sources = filled(list(_tree_templates(block, sides, left)), source_gaps)
        else:
            flat = sides.sources(block, source_gaps)
            sources = [f"{text} @ {left[head]}" for text, head in zip(flat, heads, strict=True)]
        columns = sides.targets(block, target_gaps), heads, named_features(block)
        lines += [
            f"{source} ||| {f'{target} @ {right[head]}'.lstrip(' ')} ||| {features[1:]}"
            for source, target, head, features in zip(sources, *columns, strict=True)
        ]
    return sorted(lines)


def _variables(labels: list[str], signature: list[int]) -> list[str]:
    return [f"x{number}:{labels[label]}" for number, label in enumerate(signature[1:])]


def _tree_templates(block: RuleTable, sides: Sides, labels: list[str]) -> Iterator[str]:
    """Each rule's fragment, under a node for its label if it has none."""
    tree_labels = [spell_label(label) for label in block.tree_labels]

    def nodes_of(row: list[int]) -> list[Node]:
        return [(tree_labels[row[k]], row[k + 1], row[k + 2]) for k in range(0, len(row), 3)]

    leaves = each_row(block.sources, partial(source_pieces, words=sides.source_words))
    fragments = each_row(block.source_fragments, nodes_of)
    for pieces, nodes, head in zip(leaves, fragments, block.rule_labels.tolist(), strict=True):
        root = labels[head], 0, len(pieces)
        below = nodes[nodes.index(root) + 1 :] if root in nodes else nodes
        yield _bracketed(root, below[::-1], pieces)


def _bracketed(node: Node, pending: list[Node], pieces: list[str]) -> str:
    """Write a node, taking its descendants off the end of `pending`."""
    (label, place, stop), children = node, []
    while place < stop:
        if pending and pending[-1][1] == place:
            child = pending.pop()
            children.append(_bracketed(child, pending, pieces))
            place = child[2]
        else:
            children.append(pieces[place])
            place += 1
    label = label.replace("{", "{{").replace("}", "}}")
    helper = label if label[-1] == "'" else f"{label}'"
    while len(children) > 2:
        children[-2:] = [f"{helper} ( {' '.join(children[-2:])} )"]
    return f"{label} ( {' '.join(children)} )"
