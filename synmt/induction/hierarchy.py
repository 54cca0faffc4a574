r"""The hierarchical phrase alignment of one sentence pair.

Its notation is two lines, in which brackets with the same index translate each other. A
backslash makes a bracket part of a word.

    >>> hierarchy = Hierarchy.fromstring('''
    ...     he adores [listening [to music]_j]_i
    ...     kare ha [[ongaku wo]_j kiku]_i no ga daisuki desu''')
    >>> print(hierarchy.minimal_rules()[1])
    X -> 'listening' X:1 ||| X:1 'kiku'
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from synmt.alignment.links import Alignment
from synmt.alignment.readers import read_alignments
from synmt.corpus.parallel import Corpus, Side
from synmt.corpus.trees import Parse, parse_of
from synmt.forest.display import Drawable, add_node, new_graph
from synmt.grammar.labels import CATCH_ALL, paired_label, spell
from synmt.grammar.pairing import SIDE_NAMES, Pair, Pairing, Span, add_links, holds, leaf_id
from synmt.grammar.rule import Gap, Rule, Symbol
from synmt.induction.cuts import NOT_CHOSEN, nest
from synmt.induction.extraction import extract_rules
from synmt.induction.phrases import CODE, SOURCE, TARGET, AlignedText, Limits, find_phrases
from synmt.induction.styles import SOFT_LIMITS, Style, limits_of
from synmt.runtime.errors import InputError
from synmt.runtime.files import normalized

if TYPE_CHECKING:
    from nltk import Tree

    from synmt.forest.display import Graph

_TOKEN = re.compile(r"(\[)|\]_(\w+)|((?:\\.|[^ \t\r\[\]\\])+)|([^ \t\r])")
_INDICES = "ijklmnopqrstuvwxyz"


@dataclass(frozen=True)
class PhrasePair:
    """Two spans that translate each other, with the tree nodes that have exactly those spans."""

    source: Span
    target: Span
    label: str = field(default=CATCH_ALL, compare=False)
    source_node: "Tree | None" = field(default=None, compare=False, repr=False)
    target_node: "Tree | None" = field(default=None, compare=False, repr=False)
    children: list["PhrasePair"] = field(default_factory=list, compare=False, repr=False)


@dataclass(frozen=True, eq=False, repr=False)
class Hierarchy(Drawable):
    """Iterating gives the nested pairs in preorder, from the whole sentence pair down."""

    source: Parse
    target: Parse
    alignment: Alignment
    root: PhrasePair

    @classmethod
    def of(cls, source: Any, target: Any, links: Any) -> "Hierarchy":
        """Nest the phrase pairs that word links allow. A side is a string, tokens or a tree.

        Where pairs overlap, constituents win, and then the longer pair.
        """
        sides = parse_of(source), parse_of(target)
        alignment = read_alignments([links], _corpus(*sides))[0]
        pairs, parents = _consistent_pairs(*sides, alignment)
        chosen = [pair for pair, parent in zip(pairs, parents, strict=True) if parent != NOT_CHOSEN]
        return cls(*sides, alignment, _assemble(*sides, chosen))

    @classmethod
    def fromstring(cls, text: str, links: Any = ()) -> "Hierarchy":
        """Read the notation. Word `links` let `rules` cut pairs that it does not bracket."""
        lines = [line for line in normalized(text).split("\n") if line.strip()]
        if len(lines) != 2:
            raise InputError(f"expected a source line and a target line, not {len(lines)} lines")
        (source, source_spans), (target, target_spans) = _read(lines[0], 1), _read(lines[1], 2)
        if unpaired := source_spans.keys() ^ target_spans.keys():
            raise InputError(f"the index {min(unpaired)} is on one side only")
        pairs = [PhrasePair(span, target_spans[index]) for index, span in source_spans.items()]
        alignment = read_alignments([links], _corpus(source, target))[0]
        for pair, index in zip(pairs, source_spans, strict=True):
            for i, j in alignment:
                if (i in range(*pair.source)) != (j in range(*pair.target)):
                    raise InputError(f"the link {i}-{j} leaves the pair with index {index}")
        return cls(source, target, alignment, _assemble(source, target, pairs))

    def __iter__(self) -> Iterator[PhrasePair]:
        stack = [self.root]
        while stack:
            yield (pair := stack.pop())
            stack += reversed(pair.children)

    def __str__(self) -> str:
        pairs = list(self)[1:]
        source = _write(self.source.words, [pair.source for pair in pairs])
        return f"{source}\n{_write(self.target.words, [pair.target for pair in pairs])}"

    def __repr__(self) -> str:
        return f"Hierarchy.fromstring({str(self)!r}, {str(self.alignment)!r})"

    @cached_property
    def phrase_pairs(self) -> list[PhrasePair]:
        """Every pair that the links allow. They overlap; the hierarchy is a choice of them."""
        return _consistent_pairs(self.source, self.target, self.alignment)[0]

    @property
    def pairing(self) -> Pairing:
        pairs = [Pair(n, pair.label, (pair.source, pair.target)) for n, pair in enumerate(self, 1)]
        return Pairing((self.source, self.target), list(self.alignment), pairs)

    def to_networkx(self) -> "Graph":
        """A tree of the nested pairs over the words of both sides, which are linked."""
        graph, pairing = new_graph(), self.pairing
        ids = {pair.spans: f"pair:{pair.number}" for pair in pairing.pairs}
        for pair in self:
            id_, attributes = ids[pair.source, pair.target], dict[str, str | float]()
            for side, (start, stop) in enumerate((pair.source, pair.target)):
                name, words = SIDE_NAMES[side], " ".join(pairing.words(side, (start, stop)))
                attributes |= {name: words, f"{name}_start": start, f"{name}_stop": stop}
            add_node(graph, id_, "pair", pair.label, **attributes)
            children = [ids[child.source, child.target] for child in pair.children]
            graph.add_edges_from(((id_, child) for child in children), kind="child")
        for side, name in enumerate(SIDE_NAMES):
            for i, word in enumerate(pairing.parses[side].words):
                add_node(graph, leaf_id(side, i), "word", word, side=name, start=i, stop=i + 1)
                if around := pairing.innermost(side, (i, i + 1)):
                    graph.add_edge(ids[around.spans], leaf_id(side, i), kind="child")
        add_links(graph, self.alignment)
        return graph

    def minimal_rules(self) -> list[Rule]:
        """A rule for each nested pair, with its children cut out."""
        return [
            Rule(
                pair.label,
                _cut(self.source.words, pair, "source"),
                _cut(self.target.words, pair, "target"),
            )
            for pair in self
        ]

    def rules(self, strict: bool = False) -> list[Rule]:
        """The rules that training would learn from this pair; without links, the minimal ones."""
        if not self.alignment:
            return self.minimal_rules()
        corpus, text = _aligned(self.source, self.target, self.alignment)
        style = Style("", bool(self.source.nodes), bool(self.target.nodes))
        return list(extract_rules(corpus, text, limits_of(style, strict), False, threads=1))


def _corpus(source: Parse, target: Parse) -> Corpus:
    return Corpus(Side.of([source]), Side.of([target]))


def _aligned(source: Parse, target: Parse, alignment: Alignment) -> tuple[Corpus, AlignedText]:
    corpus = _corpus(source, target)
    return corpus, AlignedText.of(corpus, read_alignments([alignment]).links, True, True)


def _consistent_pairs(
    source: Parse, target: Parse, alignment: Alignment
) -> tuple[list[PhrasePair], list[int]]:
    corpus, text = _aligned(source, target, alignment)
    limits: Limits = SOFT_LIMITS._replace(
        source_span=len(source.words), target_span=len(target.words)
    )
    phrases = find_phrases(text, range(1), limits)
    source_nodes, target_nodes = _nodes_by_span(source), _nodes_by_span(target)
    sides = [
        (side, labels)
        for side, labels in ((SOURCE, corpus.source.labels), (TARGET, corpus.target.labels))
        if labels
    ]
    pairs = []
    for row in phrases.values.tolist():
        names = [spell(row[side + CODE], labels) for side, labels in sides] or [CATCH_ALL]
        one, other = (row[SOURCE], row[SOURCE + 1]), (row[TARGET], row[TARGET + 1])
        label = paired_label(names[0], names[-1])
        pairs.append(PhrasePair(one, other, label, source_nodes.get(one), target_nodes.get(other)))
    return pairs, nest(phrases).tolist()


def _nodes_by_span(parse: Parse) -> dict[Span, "Tree"]:
    """The top of each unary chain."""
    tops: dict[Span, Tree] = {}
    stack = [parse.to_tree()]
    for _, start, stop in parse.nodes:
        tree: Any = stack.pop()
        tops.setdefault((start, stop), tree)
        stack += [child for child in reversed(tree) if not isinstance(child, str)]
    return tops


def _assemble(source: Parse, target: Parse, pairs: Sequence[PhrasePair]) -> PhrasePair:
    whole = PhrasePair((0, len(source.words)), (0, len(target.words)))
    path = [next((pair for pair in pairs if pair == whole), whole)]
    outer_first = sorted(
        set(pairs) - {whole}, key=lambda p: (p.source[0], -p.source[1], p.target[0] - p.target[1])
    )
    for pair in outer_first:
        while not holds(path[-1].source, pair.source):
            path.pop()
        siblings = (other.target for other in path[-1].children)
        overlaps = any(start < pair.target[1] and pair.target[0] < stop for start, stop in siblings)
        if overlaps or not holds(path[-1].target, pair.target):
            phrase = " ".join(source.words[slice(*pair.source)])
            raise InputError(f"the brackets around {phrase!r} nest differently on the two sides")
        path[-1].children.append(pair)
        path.append(pair)
    return path[0]


def _cut(words: list[str], pair: PhrasePair, side: str) -> tuple[Symbol, ...]:
    start, stop = getattr(pair, side)
    symbols: list[Symbol] = list(words[start:stop])
    holes = [
        (getattr(child, side), Gap(child.label, n)) for n, child in enumerate(pair.children, 1)
    ]
    for (first, last), gap in sorted(holes, reverse=True):
        symbols[first - start : last - start] = [gap]
    return tuple(symbols)


def _write(words: list[str], spans: list[Span]) -> str:
    pieces = [re.sub(r"[\[\]\\]", r"\\\g<0>", word) for word in words]
    for number, (start, stop) in reversed(list(enumerate(spans))):
        round_, letter = divmod(number, len(_INDICES))
        pieces[start] = f"[{pieces[start]}"
        pieces[stop - 1] += f"]_{_INDICES[letter]}{round_ or ''}"
    return " ".join(pieces)


def _read(line: str, number: int) -> tuple[Parse, dict[str, Span]]:
    words: list[str] = []
    opened: list[int] = []
    spans: dict[str, Span] = {}
    for match in _TOKEN.finditer(line):
        opening, index, word, _ = match.groups()
        if opening:
            opened.append(len(words))
        elif word:
            words.append(re.sub(r"\\(.)", r"\1", word))
        elif index and opened and opened[-1] < len(words) and index not in spans:
            spans[index] = opened.pop(), len(words)
        else:
            cause = f"unexpected {match[0]}; a phrase is [words]_index, with an index of its own"
            raise InputError.at("the hierarchy", number, cause)
    if opened:
        raise InputError.at("the hierarchy", number, "a [ is not closed")
    return Parse(words), spans
