r"""Lambda terms as tuples that hash alike when they are alike, and reduce quickly.

`nltk.sem.logic` reads and prints them. Here a bound variable is the number of binders between it
and its own (de Bruijn), so its name does not matter, and `&` and `|` take any number of parts.

    >>> term = parse_logic(r"(\P.P(john))(\x.(SLEEP(x) & OLD(x)))")
    >>> print(to_expression(reduced(term)))
    (SLEEP(john) & OLD(john))
"""

import itertools
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, NamedTuple, Union

from nltk.sem import logic

from synmt.runtime.errors import InputError

LAMBDA, APPLY, NOT = "\\", "apply", "-"
_BINDERS = {
    LAMBDA: logic.LambdaExpression,
    "exists": logic.ExistsExpression,
    "all": logic.AllExpression,
    "iota": logic.IotaExpression,
}
_OPERATORS = {
    APPLY: logic.ApplicationExpression,
    NOT: logic.NegatedExpression,
    "&": logic.AndExpression,
    "|": logic.OrExpression,
    "->": logic.ImpExpression,
    "<->": logic.IffExpression,
    "=": logic.EqualityExpression,
}
_OPERATOR_OF = {cls: name for name, cls in (_BINDERS | _OPERATORS).items()}
_UNORDERED = "&", "|"


class Compound(NamedTuple):
    operator: str
    parts: tuple["Logic", ...]

    @property
    def binds(self) -> bool:
        return self.operator in _BINDERS


Logic = Union[Compound, str, int]  # noqa: UP007  # A string is a constant.


def parse_logic(text: str, parameters: Sequence[str] = ()) -> Logic:
    """Read NLTK's notation, in which `λ` may stand for the backslash."""
    try:
        return from_expression(logic.Expression.fromstring(text.replace("λ", LAMBDA)), parameters)
    except logic.LogicalExpressionException as error:
        cause = " ".join(str(error).splitlines()[0].split())
        raise InputError(f"malformed lambda term {text.strip()}: {cause}") from None


def from_expression(expression: Any, bound: Sequence[str] = ()) -> Logic:
    """`bound` names the variables in scope, innermost first."""
    if isinstance(expression, logic.AbstractVariableExpression):
        name = expression.variable.name
        return bound.index(name) if name in bound else name
    operator = _OPERATOR_OF[type(expression)]
    if operator in _BINDERS:
        bound = expression.variable.name, *bound
    return Compound(operator, expression.visit(lambda part: from_expression(part, bound), tuple))


def to_expression(term: Logic) -> Any:
    """An `nltk.sem.logic.Expression`, whose variables are named in order: x, y, z, or P, Q."""
    taken = {part for part in walk(term) if isinstance(part, str)}
    individuals, functions = (
        (name for name in _names(letters) if name not in taken) for letters in ("xyz", "PQR")
    )

    def convert(term: Logic, bound: tuple[str, ...]) -> Any:
        if not isinstance(term, Compound):
            name = bound[term] if isinstance(term, int) else term
            return logic.VariableExpression(logic.Variable(name))
        if term.binds:
            name = next(functions if _is_applied(term.parts[0], 0) else individuals)
            body = convert(term.parts[0], (name, *bound))
            return _BINDERS[term.operator](logic.Variable(name), body)
        parts, build = [convert(part, bound) for part in term.parts], _OPERATORS[term.operator]
        return build(*parts) if term.operator == NOT else reduce(build, parts)

    return convert(term, ())


def _names(letters: str) -> Iterator[str]:
    return (f"{letter}{number or ''}" for number in itertools.count() for letter in letters)


def _is_applied(term: Logic, variable: int) -> bool:
    if not isinstance(term, Compound):
        return False
    applies = term.operator == APPLY and term.parts[0] == variable
    return applies or any(_is_applied(part, variable + term.binds) for part in term.parts)


def walk(term: Logic) -> Iterator[Logic]:
    yield term
    for part in term.parts if isinstance(term, Compound) else ():
        yield from walk(part)


def reduced(term: Logic, arguments: Sequence[Logic] = ()) -> Logic:
    """The beta-normal form, with closed `arguments` for the term's free variables.

    This is normalisation by evaluation: a lambda becomes a Python function, and is read back.
    """
    try:
        return _read_back(_evaluate(term, tuple(_evaluate(each, ()) for each in arguments)), 0)
    except RecursionError:
        raise InputError("a lambda term is too deep, or its reduction never ends") from None


def _evaluate(term: Logic, values: tuple[Any, ...]) -> Any:
    if not isinstance(term, Compound):
        return values[term] if isinstance(term, int) else term
    if term.binds:
        return term.operator, lambda value: _evaluate(term.parts[0], (value, *values))
    parts = [_evaluate(part, values) for part in term.parts]
    if term.operator == APPLY:
        while len(parts) > 1 and isinstance(parts[0], tuple) and parts[0][0] == LAMBDA:
            parts[:2] = [parts[0][1](parts[1])]
    return parts[0] if term.operator == APPLY and len(parts) == 1 else (term.operator, parts)


def _read_back(value: Any, depth: int) -> Logic:
    """A variable's value is the depth of its binder."""
    if not isinstance(value, tuple):
        return depth - value - 1 if isinstance(value, int) else value
    operator, inside = value
    if operator in _BINDERS:
        return Compound(operator, (_read_back(inside(depth), depth + 1),))
    parts: list[Logic] = []
    for part in (_read_back(each, depth) for each in inside):
        joins = operator in _UNORDERED or (operator == APPLY and not parts)
        nested = joins and isinstance(part, Compound) and part.operator == operator
        parts += part.parts if nested else [part]  # type: ignore[union-attr]
    return Compound(operator, tuple(parts))


def canonical(term: Logic) -> Logic:
    """A reduced term, with its conjuncts and disjuncts in a fixed order."""
    if not isinstance(term, Compound):
        return term
    parts = map(canonical, term.parts)
    unordered = term.operator in _UNORDERED
    return Compound(term.operator, tuple(sorted(parts, key=repr) if unordered else parts))


def is_closed(term: Logic, depth: int = 0) -> bool:
    if isinstance(term, Compound):
        return all(is_closed(part, depth + term.binds) for part in term.parts)
    return isinstance(term, str) or term < depth
