"""What stays true of a lambda term when it becomes a part of a larger one.

This tells early that a phrase cannot be a part of a sentence with a given meaning. It holds for
grammars that never throw a gap's meaning away.
"""

from collections import Counter, defaultdict
from itertools import count

from synmt.semantics.lambdas import APPLY, LAMBDA, Compound, Logic, is_closed

Roles = set[tuple[str, int]]  # The argument places that an individual fills.


class Facts:
    def __init__(self, term: Logic) -> None:
        self.symbols: Counter[str] = Counter()  # Constants, quantifiers and connectives.
        self._roles: dict[Logic, Roles] = defaultdict(set)
        self._sealed: list[Roles] = []  # Of individuals about whom no more can be said.
        self._settled: set[Logic] = set()  # Applied constants with no variable left to fill.
        self._individuals = count()
        self._visit(term, ())

    def allow(self, part: "Facts") -> bool:
        """Whether a term with the facts `part` may be a part of this one."""
        roles = self._roles.values()
        return (
            part.symbols <= self.symbols
            and part._settled <= self._settled
            and all(own in roles for own in part._sealed)
            and all(any(own <= each for each in roles) for own in part._roles.values())
        )

    def _visit(self, term: Logic, bound: tuple[int, ...]) -> bool:
        """Gives whether the term applies a variable, which may yet say anything."""
        if isinstance(term, str):
            self.symbols[term] += 1
            self._roles[term].add((term, 0))
        if not isinstance(term, Compound):
            return False
        head, *arguments = term.parts
        quantifies = term.binds and term.operator != LAMBDA
        if term.operator not in (APPLY, LAMBDA):
            self.symbols[term.operator] += len(arguments) or 1
        if term.binds:
            bound = next(self._individuals), *bound
        if quantifies:
            self._roles[bound[0]].add((term.operator, 0))
        if term.operator == APPLY and isinstance(head, str):
            self._settled.update([term] * is_closed(term))
            for place, argument in enumerate(arguments, 1):
                key = bound[argument] if isinstance(argument, int) else argument
                # All descriptions, such as THE(...), count as one individual.
                self._roles[APPLY if isinstance(key, Compound) else key].add((head, place))
        is_open = [self._visit(part, bound) for part in term.parts]
        is_open.append(term.operator == APPLY and not isinstance(head, str))
        if quantifies and not any(is_open):
            self._sealed.append(self._roles[bound[0]])
        return any(is_open)
