r"""Grammars whose rules pair words with lambda terms, and their `.sem` files.

    ?g = m f                                          # A rule with ?g stands for one of each.
    N_?g -> N_?g A_?g ||| \x.($1(x) & $2(x)) [0.5]    # $1 is the meaning of the first gap.

They are ordinary rules. A target is the text of a term, so the chart decoder gives a sentence's
meaning before reduction.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from functools import lru_cache
from itertools import product

from synmt.grammar.derivation import Derivation
from synmt.grammar.notation import parse_rule
from synmt.grammar.rule import Gap, Rule, Symbol
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.runtime.errors import InputError
from synmt.runtime.files import normalized
from synmt.semantics.lambdas import Logic, parse_logic, reduced

STYLE = "semantic"
_DECLARATION = re.compile(r"\s*(\?[a-z]+)\s*=([^#]*)(#.*)?")
_RULE = re.compile(r"(?P<source>.*?\|\|\|)(?P<term>[^\[#]*)(?P<scores>.*)")
# A word, a variable, or another character.
_PIECE = re.compile(r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\?[a-z]+|.""")
_GAP = re.compile(r"\$(\d+)")


def read_lambda_grammar(lines: Iterable[str], name: object = "the grammar") -> TreeGrammar:
    """The first rule's label is the start symbol."""
    values: dict[str, list[str]] = {}
    rules: list[Rule] = []
    for number, line in enumerate(map(normalized, lines), 1):
        if declaration := _DECLARATION.fullmatch(line):
            values[declaration[1]] = declaration[2].split()
        elif line.strip() and not line.lstrip().startswith("#"):
            rules += _rules_of(line, values, name, number)
    return replace(TreeGrammar.from_rules(rules), style=STYLE)


def _rules_of(
    line: str, values: Mapping[str, list[str]], name: object, number: int
) -> Iterator[Rule]:
    parts = _RULE.fullmatch(line)
    if not (parts and parts["term"].strip()):
        raise InputError.at(name, number, "expected LABEL -> words and gaps ||| a lambda term")
    pieces = _PIECE.findall(parts["source"])
    variables = list(dict.fromkeys(piece for piece in pieces if _DECLARATION.match(piece + "=")))
    for variable in variables:
        if not values.get(variable):
            cause = f"{variable} has no values; list them above, as in {variable} = m f"
            raise InputError.at(name, number, cause)
    for choice in product(*(values[variable] for variable in variables)):
        chosen = dict(zip(variables, choice, strict=True))
        source = "".join(chosen.get(piece, piece) for piece in pieces)
        rule = parse_rule(source + " " * len(parts["term"]) + parts["scores"], name, number)
        try:
            yield _with_term(rule, parts["term"].strip())
        except InputError as error:
            raise InputError.at(name, number, error) from None


def _with_term(rule: Rule, text: str) -> Rule:
    parse_logic(text)
    target: list[Symbol] = []
    for index, piece in enumerate(_GAP.split(f"({text})")):
        if index % 2 == 0:
            target += piece.replace("λ", "\\").split()
        elif 1 <= int(piece) <= len(rule.gaps):
            target.append(rule.gaps[int(piece) - 1])
        else:
            raise InputError(f"the source has no gap for ${piece}")
    return replace(rule, target=tuple(target))


@lru_cache(maxsize=1 << 14)
def rule_term(rule: Rule) -> Logic:
    """A rule's term, whose free variables are its gaps."""
    text = " ".join(f"${s.number}" if isinstance(s, Gap) else str(s) for s in rule.target)
    return parse_logic(text, [f"${gap.number}" for gap in rule.gaps])


def meaning_of(derivation: Derivation) -> Logic:
    return reduced(rule_term(derivation.rule), [meaning_of(child) for child in derivation.children])
