"""A pair that a grammar made, and how rows of rule ids become such pairs."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np

from synmt.chart.trees import derived_source, derived_target
from synmt.corpus.parallel import Corpus
from synmt.corpus.readers import Sentences, read_parses
from synmt.corpus.trees import Parse
from synmt.forest.display import Drawable
from synmt.grammar.derivation import Derivation, word_links
from synmt.grammar.pairing import Pairing
from synmt.grammar.rule import Gap, Rule
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.pairs.drawing import spelt
from synmt.runtime.arrays import Ragged

if TYPE_CHECKING:
    from nltk import Tree

    from synmt.alignment.links import Alignment
    from synmt.forest.display import Graph

_RULES_KEPT = 1 << 16


@dataclass(eq=False, repr=False)
class Sample(Drawable):
    """All but its words are worked out when first asked for."""

    source: list[str]
    target: list[str]
    _grammar: TreeGrammar
    _rules: Callable[[], list[Rule]]

    def __str__(self) -> str:
        return f"{' '.join(self.source)} ||| {' '.join(self.target)}"

    def __repr__(self) -> str:
        return f"<Sample {str(self)!r}>"

    @cached_property
    def rules(self) -> list[Rule]:
        """In preorder."""
        return self._rules()

    @cached_property
    def derivation(self) -> Derivation:
        return _derivation_of(self.rules)

    @property
    def parses(self) -> tuple[Parse, Parse]:
        source = derived_source(self._grammar, self.derivation, self.source)
        return source, derived_target(self._grammar, self.derivation, self.target)

    @cached_property
    def source_tree(self) -> "Tree":
        return self.parses[0].to_tree()

    @cached_property
    def target_tree(self) -> "Tree":
        return self.parses[1].to_tree()

    @cached_property
    def alignment(self) -> "Alignment":
        from synmt.alignment.links import Alignment

        return Alignment.of(word_links(self.derivation), (len(self.source), len(self.target)))

    @cached_property
    def pairing(self) -> Pairing:
        return Pairing.of_derivation(self.derivation, *self.parses)

    def to_networkx(self) -> "Graph":
        """Both trees, with paired constituents and aligned words."""
        return self.pairing.to_networkx()

    def to_dict(self) -> dict[str, Any]:
        """Plain values, for JSON."""
        source, target = self.parses
        return {
            "source": " ".join(self.source),
            "target": " ".join(self.target),
            "source_tree": source.bracketed(),
            "target_tree": target.bracketed(),
            "links": sorted(map(list, word_links(self.derivation))),
            "rules": list(map(_text_of, self.rules)),
        }


_text_of = lru_cache(_RULES_KEPT)(Rule.__str__)


def _derivation_of(rules: list[Rule]) -> Derivation:
    rest, position = iter(rules), 0
    path: list[tuple[Rule, int, Iterator[object], list[Derivation]]] = []
    symbol: object = Gap("", 0)
    while True:
        if isinstance(symbol, Gap):
            path.append((rule := next(rest), position, iter(rule.source), []))
        elif symbol is not None:
            position += 1
        else:
            rule, start, _, children = path.pop()
            step = Derivation(rule, start, position, children)
            if not path:
                return step
            path[-1][3].append(step)
        symbol = next(path[-1][2], None)


class Speller:
    def __init__(self, grammar: TreeGrammar) -> None:
        self._grammar, self._arities = grammar, grammar.table.arities
        self._rule = lru_cache(_RULES_KEPT)(grammar.table.__getitem__)
        vocabularies = grammar.table.source_vocabulary, grammar.table.target_vocabulary
        self._words = [np.array(vocabulary.words, object) for vocabulary in vocabularies]

    def samples(self, rows: Ragged, longest_source: int, longest_target: int) -> Iterator[Sample]:
        """The pairs of these derivations, less those whose target is too long."""
        table = self._grammar.table
        sources = spelt(table.sources, self._arities, rows, longest_source, True)
        targets = spelt(table.targets, self._arities, rows, longest_target, False)
        sides = zip((sources, targets), self._words, strict=True)
        texts = (_rows(side.with_values(words[side.values])) for side, words in sides)
        for source, target, ids in zip(*texts, _rows(rows), strict=True):
            if len(target) <= longest_target:
                yield Sample(source, target, self._grammar, partial(self._rules, ids))

    def _rules(self, ids: list[int]) -> list[Rule]:
        return list(map(self._rule, ids))


def _rows(ragged: Ragged) -> Iterator[list[Any]]:
    values = ragged.values.tolist()
    return (values[start:stop] for start, stop in pairwise(ragged.offsets.tolist()))


class Sieve:
    """Holds back the pairs whose source is in a corpus and, if `distinct`, those seen before."""

    def __init__(
        self, grammar: TreeGrammar, distinct: bool, exclude: Corpus | Sentences | None
    ) -> None:
        self._seen: set[str] | None = set() if distinct else None
        sentences = exclude.source if isinstance(exclude, Corpus) else exclude
        parses = [] if sentences is None else read_parses(sentences)
        self._excluded = {" ".join(grammar.prepare(parse).words) for parse in parses}

    def __call__(self, sample: Sample) -> bool:
        if self._excluded and " ".join(sample.source) in self._excluded:
            return False
        if self._seen is None:
            return True
        count = len(self._seen)
        self._seen.add(f"{' '.join(sample.source)}\n{' '.join(sample.target)}")
        return len(self._seen) > count
