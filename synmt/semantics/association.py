"""How strongly the words of two languages go together."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from functools import reduce
from operator import and_

from synmt.corpus.terms import subterms
from synmt.semantics.templates import Alphabet, Template, words_of

_NAME_SURPRISE = math.log(2)


class Association:
    """Which of some pairs each source and target item occurs in, as the bits of an integer."""

    def __init__(self, pairs: Collection[tuple[Iterable[str], Iterable[str]]]) -> None:
        self._all = (1 << len(pairs)) - 1
        self._sources: dict[str, int] = defaultdict(int)
        self._targets: dict[str, int] = defaultdict(int)
        for number, pair in enumerate(pairs):
            for items, places in zip(pair, (self._sources, self._targets), strict=True):
                for item in items:
                    places[item] |= 1 << number

    def correlation(self, source: Iterable[str], target: Iterable[str]) -> float:
        """Between having all of `source` and all of `target`: the phi coefficient."""
        left, right = self._having(source, target)
        size, sources, targets = self._all.bit_count(), left.bit_count(), right.bit_count()
        spread = math.sqrt(sources * targets * (size - sources) * (size - targets))
        return (size * (left & right).bit_count() - sources * targets) / (spread or 1)

    def surprise(self, rule: Template) -> float:
        """Minus the log probability that a pair with its source words has its target words."""
        left, right = self._having(*map(words_of, rule))
        return math.log((left.bit_count() + 1) / ((left & right).bit_count() + 1))

    def _having(self, source: Iterable[str], target: Iterable[str]) -> tuple[int, int]:
        return (
            reduce(and_, map(self._sources.__getitem__, source), self._all),
            reduce(and_, map(self._targets.__getitem__, target), self._all),
        )


def name_rules(pairs: Collection[Template], alphabet: Alphabet, terms: bool) -> set[Template]:
    """A word that tends to be on both sides is a name. In a term it brings its function along."""
    words = Association(pairs)
    found: dict[str, Counter[str]] = defaultdict(Counter)
    for source, target in pairs:
        nodes = subterms(alphabet.decode(target)) if terms else ()
        for name in set(source) & set(target):
            place = target.index(name)
            around = [target[start:stop] for _, start, stop in nodes if start < place < stop]
            found[name][around[-1] if around else name] += 1
    return {
        Template(name, max(parts, key=parts.__getitem__))
        for name, parts in found.items()
        if words.surprise(Template(name, name)) < _NAME_SURPRISE
    }
