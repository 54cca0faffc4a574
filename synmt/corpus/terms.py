"""Function-style logical forms, such as FunQL, as tokens and trees.

A function's name and its opening bracket are one token, and each subterm is a node:

    >>> term = parse_term("size(cityid(austin, _))")
    >>> term.words
    ['size(', 'cityid(', 'austin', ',', '_', ')', ')']
    >>> term.nodes
    [('size', 0, 7), ('cityid', 1, 6), ('austin', 2, 3), ('_', 4, 5)]
    >>> spell_term(term.words, term.separator)
    'size(cityid(austin, _))'
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from synmt.corpus.trees import Node, Parse, parse_of
from synmt.runtime.errors import InputError

OPEN, CLOSE, COMMA = "(", ")", ","
_NO_BREAK = "\u00a0"  # Holds a name such as 'new york' together as one token.
_TOKEN = re.compile(
    r"""(?P<name>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\s(),](?:[^(),]*[^\s(),])?)(?P<open>\s*\()?
    | (?P<mark>[(),])""",
    re.VERBOSE,
)


class Term(Parse):
    """The parse of a logical form, with the text that stood between its arguments, if any."""

    separator = ""


def parse_term(text: str) -> Term:
    """Read one form. Blank text is an empty one."""
    words: list[str] = []
    separator, depth, complete = "", 0, False
    for token in _TOKEN.finditer(text):
        mark = token["mark"]
        if mark == OPEN or bool(mark) != complete or (mark and not depth):
            wanted = "a name" if not complete else "',' or ')'" if depth else "the end"
            raise InputError(
                f"malformed logical form: expected {wanted} at column {token.start() + 1}, "
                f"found {token[0]!r}"
            )
        words.append(mark or _NO_BREAK.join(token["name"].split()) + OPEN * bool(token["open"]))
        depth += bool(token["open"]) - (mark == CLOSE)
        complete = not token["open"] and mark != COMMA
        if mark == COMMA:
            separator = COMMA + " " * text.startswith(" ", token.end())
    if depth:
        raise InputError("malformed logical form: it lacks a closing bracket")
    term = Term(words, subterms(words))
    term.separator = separator
    return term


def term_of(form: Any) -> Term:
    """Read a form given as text, as its tokens or as its tree."""
    return parse_term(" ".join(parse_of(form).words))


def read_terms(lines: Iterable[str], name: object) -> Iterator[Term]:
    """Read one form a line."""
    for number, line in enumerate(lines, 1):
        try:
            yield parse_term(line)
        except InputError as error:
            raise InputError.at(name, number, error) from None


def subterms(words: Sequence[str]) -> list[Node]:
    """The nodes of a well-formed term, in preorder."""
    nodes: list[Node] = []
    path: list[int] = []
    for position, word in enumerate(words):
        if word == CLOSE:
            label, start, _ = nodes[index := path.pop()]
            nodes[index] = label, start, position + 1
        elif word != COMMA:
            path += [len(nodes)] * word.endswith(OPEN)
            nodes.append((word.removesuffix(OPEN), position, position + 1))
    return nodes


def commonest_separator(separators: Counter[str]) -> str | None:
    """How most logical forms separate arguments; None if no logical forms were counted."""
    return max(COMMA + " ", COMMA, key=separators.__getitem__) if separators else None


def spell_term(words: Iterable[str], separator: str) -> str:
    return "".join(separator if word == COMMA else word for word in words).replace(_NO_BREAK, " ")
