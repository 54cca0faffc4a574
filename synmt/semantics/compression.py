"""Searches greedily for the smallest grammar that derives some pairs (after Shaw et al. 2021).

It starts with a rule for each pair. A candidate is what is left of a rule once the other rules
have explained a part of it, inside or around. The candidate that makes most rules redundant,
by size, takes their place.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations, product

from synmt.runtime.progress import track
from synmt.semantics.association import Association
from synmt.semantics.templates import (
    GAPS,
    NEW_GAP,
    Template,
    occurrences,
    template_of,
    words_of,
)

_WORD_SIZE = 8  # A gap has size 1.
_BATCH = 500  # Pairs taken in at a time, shortest first.
_NEARLY_BEST = 0.5  # One round accepts each candidate with this share of the best gain.

IsTerm = Callable[[str], bool]


def smallest_grammar(
    pairs: Iterable[Template], seeds: Iterable[Template], is_term: IsTerm | None, caution: float
) -> list[Template]:
    """With `is_term`, each target is a whole term. Without, a target may repeat a gap.

    A rule whose source words do not predict its target words is larger, in step with `caution`.
    """
    rules, batch = set(seeds), []
    ordered = sorted(set(pairs), key=lambda pair: (len(pair.source), pair))
    association = Association(ordered)

    @cache
    def size(rule: Template) -> int:
        symbols = rule.source + rule.target
        length = len(symbols) + (_WORD_SIZE - 1) * len(words_of(symbols))
        return length + round(caution * association.surprise(rule))

    for pair in track(ordered, "Inducing rules", len(ordered)):
        if not _Analysis(pair, _usable(pair, rules), is_term).is_redundant:
            batch.append(pair)
        if len(batch) == _BATCH:
            rules, batch = _compressed(rules.union(batch), is_term, size), []
    return sorted(_compressed(rules.union(batch), is_term, size))


def _compressed(
    rules: set[Template], is_term: IsTerm | None, size: Callable[[Template], int]
) -> set[Template]:
    @cache
    def candidates(rule: Template, others: frozenset[Template]) -> set[Template] | None:
        analysis = _Analysis(rule, others, is_term)
        return None if analysis.is_redundant else analysis.candidates()

    def gain(candidate: Template) -> int:
        return sum(map(size, replaces[candidate] & rules)) - size(candidate)

    replaces: dict[Template, set[Template]] = defaultdict(set)
    while True:
        replaces.clear()
        for rule in sorted(rules):
            found = candidates(rule, _usable(rule, rules))
            if found is None:
                rules.remove(rule)
            for candidate in found or ():
                replaces[candidate].add(rule)
        ranking = sorted(replaces, key=lambda candidate: (-gain(candidate), candidate))
        if not ranking or (best := gain(ranking[0])) <= 0:
            return rules
        for candidate in ranking:
            if gain(candidate) >= _NEARLY_BEST * best:
                rules -= replaces[candidate]
                rules.add(candidate)


def _usable(rule: Template, rules: Iterable[Template]) -> frozenset[Template]:
    """The other rules that have no word that this one lacks."""
    source, target = (frozenset(side + GAPS).issuperset for side in rule)
    return frozenset(r for r in rules if source(r.source) and target(r.target) and r != rule)


class _Analysis:
    """What other rules can derive of one rule, whose own gaps derive themselves."""

    def __init__(self, rule: Template, others: frozenset[Template], is_term: IsTerm | None) -> None:
        self._rule, self._others, self._is_term = rule, others, is_term
        self._targets: dict[str, set[str]] = {gap: {gap} for gap in GAPS}

    @property
    def is_redundant(self) -> bool:
        return self._rule.target in self.targets(self._rule.source)

    def targets(self, text: str) -> set[str]:
        """The translations of a stretch of the source that are stretches of the target."""
        if text not in self._targets:
            self._targets[text] = {
                target
                for other in self._others
                for fillers in other.fillers(text)
                for parts in product(*map(self.targets, fillers))
                if (target := other.filled(parts)) in self._rule.target
            }
        return self._targets[text]

    def candidates(self) -> set[Template]:
        """The rules, any one of which would make this one redundant."""
        pieces = {*self._outer_pieces(), *self._inner_pieces()}
        return {rule for piece in pieces if (rule := template_of(*piece))}

    def _outer_pieces(self) -> Iterator[tuple[str, str]]:
        source, target = self._rule
        for start, stop in combinations(range(len(source) + 1), 2):
            for part in self.targets(source[start:stop]):
                outer = source[:start] + NEW_GAP + source[stop:]
                for place in occurrences(part, target):
                    yield outer, target[:place] + NEW_GAP + target[place + len(part) :]
                if not self._is_term:
                    yield outer, target.replace(part, NEW_GAP)

    def _inner_pieces(self) -> set[tuple[str, str]]:
        found: set[tuple[str, str]] = set()
        agenda: list[tuple[str, str]] = [self._rule]
        while agenda:
            source, target = agenda.pop()
            for other in self._others:
                for fillers in other.fillers(source):
                    pieces = set(self._unexplained(other, fillers, target)) - found
                    found |= pieces
                    agenda += pieces
        return found

    def _unexplained(
        self, outer: Template, fillers: Sequence[str], target: str
    ) -> Iterator[tuple[str, str]]:
        """What one gap must translate to, if the other is derived, for `outer` to give `target`."""
        for gap, text in enumerate(fillers):
            choices = [{NEW_GAP} if k == gap else self.targets(f) for k, f in enumerate(fillers)]
            for pattern in map(outer.filled, product(*choices)):
                start, copies = pattern.index(NEW_GAP), pattern.count(NEW_GAP)
                part = target[start : start + (len(target) - len(pattern)) // copies + 1]
                fits = pattern.replace(NEW_GAP, part) == target
                if part and fits and (not self._is_term or self._is_term(part)):
                    yield text, part
