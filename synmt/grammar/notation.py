r"""The notation for written grammars: one rule a line.

    NP -> 'the' JJ:1 NN:2 ||| 'la' NN:2 JJ:1 [0.5]    # A comment.

Words are quoted, with `\` before a quote or backslash. A gap is `LABEL:NUMBER`, or a bare label
where that is unambiguous. An awkward label is quoted too: `"''":1`. The brackets hold a
probability, or features: `[name=0.3 other=-1]`.
"""

import math
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from synmt.corpus.vocabulary import RESERVED
from synmt.grammar.labels import ANY, GLUE, GOAL
from synmt.grammar.rule import LOG_PROBABILITY, Gap, Marker, Rule, Symbol
from synmt.runtime.errors import InputError
from synmt.runtime.files import normalized, split_words

_BARE = r"(?:(?!->|\|\|\|)[^\s'\"#\[‘’“”])(?:(?!->|\|\|\|)[^\s\[])*"
_TOKEN = re.compile(
    rf"""\s*(?:(?P<end>\#.*|$) | (?P<arrow>->|→) | (?P<bar>\|\|\|) | (?P<scores>\[[^\]]*\])
    | (?P<quoted>(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?::\d+)?)(?=[\s\[\#|]|->|$)
    | (?P<bare>{_BARE}) | (?P<stray>\S))""",
    re.VERBOSE | re.DOTALL,
)
_LARGEST_EXPONENT = 700  # Beyond this, exp() gives 0 or overflows.
_RUN_TOGETHER = re.compile(r"=[-+.\de]+[,;]")  # As in [a=1,b=2].
_NUMBERED = re.compile(r"(.+):(\d{1,9})", re.DOTALL)


class _Token(NamedTuple):
    kind: str
    text: str
    column: int


class _NotationError(Exception):
    def __init__(self, token: _Token, cause: str) -> None:
        super().__init__(f"column {token.column}: {cause}")


def parse_rules(lines: Iterable[str], name: object = "the grammar") -> Iterator[Rule]:
    for number, line in enumerate(lines, 1):
        tokens = _tokenize(normalized(line))
        try:
            if tokens[0].kind != "end":
                yield _parse_rule(tokens)
        except _NotationError as error:
            raise InputError(f"{name}, line {number}, {error}") from None


def _tokenize(line: str) -> list[_Token]:
    tokens = []
    for match in _TOKEN.finditer(line):
        kind = str(match.lastgroup)
        tokens.append(_Token(kind, match[kind], match.start(kind) + 1))
    return tokens


def _parse_rule(tokens: list[_Token]) -> Rule:
    rest = tokens[::-1]

    def take(*kinds: str) -> list[_Token]:
        taken = []
        while rest[-1].kind in kinds:
            taken.append(rest.pop())
        return taken

    def expect(wanted: str, *kinds: str) -> _Token:
        token = rest.pop()
        if token.kind == "stray":
            problem = "is not closed" if token.text in "'\"[" else "is not a straight quote"
            raise _NotationError(token, f"this {token.text} {problem}")
        if token.kind not in kinds:
            found = "the end of the line" if token.kind == "end" else token.text
            raise _NotationError(token, f"expected {wanted}, found {found}")
        return token

    head = expect("a label", "bare", "quoted")
    expect("->", "arrow")
    source_tokens = take("bare", "quoted")
    bar = expect("||| between source and target", "bar")
    target_tokens = take("bare", "quoted")
    features = _parse_scores(rest.pop()) if rest[-1].kind == "scores" else {}
    expect("the end of the rule", "end")
    source, target = _link_gaps(source_tokens, target_tokens)
    if not source:
        raise _NotationError(bar, "a rule's source needs a word or a gap")
    return Rule(_label(head, head.text), source, target, features or {LOG_PROBABILITY: 0.0})


def _unquote(text: str) -> str:
    return re.sub(r"""\\(['"\\])""", r"\1", text[1:-1])


def _label(token: _Token, text: str) -> str:
    label = _unquote(text) if token.kind == "quoted" else text
    if split_words(label) != [label] or label in (GLUE, GOAL, ANY):
        raise _NotationError(token, f"{text} cannot be a label")
    return label


def _symbols(tokens: list[_Token]) -> Iterator[tuple[_Token, str | Gap]]:
    """Words, and gaps under the numbers that were written (-1 for none)."""
    for token in tokens:
        if numbered := _NUMBERED.fullmatch(token.text):
            yield token, Gap(_label(token, numbered[1]), int(numbered[2]))
        elif token.text == "|":
            raise _NotationError(token, "| does not join alternatives; give each its own line")
        elif token.kind == "bare":
            yield token, Gap(_label(token, token.text), -1)
        else:
            yield from ((token, word) for word in split_words(_unquote(token.text)))


def _link_gaps(
    source_tokens: list[_Token], target_tokens: list[_Token]
) -> tuple[tuple[Symbol, ...], tuple[Symbol, ...]]:
    gaps: dict[Gap, Gap] = {}
    source: list[Symbol] = []
    for token, symbol in _symbols(source_tokens):
        if isinstance(symbol, Gap):
            if symbol in gaps:
                raise _NotationError(token, f"{token.text} occurs twice; number each gap apart")
            gaps[symbol] = Gap(symbol.label, len(gaps) + 1)
        source.append(gaps[symbol] if isinstance(symbol, Gap) else symbol)
    target: list[Symbol] = []
    for token, symbol in _symbols(target_tokens):
        if isinstance(symbol, Gap) and symbol not in gaps:
            hint = "; quote it if it is a word" if symbol.number < 0 else ""
            raise _NotationError(token, f"the source has no gap {token.text}{hint}")
        target.append(gaps[symbol] if isinstance(symbol, Gap) else symbol)
    return tuple(source), tuple(target)


def _parse_scores(token: _Token) -> dict[str, float]:
    text = token.text[1:-1]
    try:
        if "=" in text:
            pairs = [item.rsplit("=", 1) for item in text.split()]
            features = {name: float(value) for name, value in pairs}
            if len(features) < len(pairs) or "" in features or _RUN_TOGETHER.search(text):
                raise ValueError(text)
        else:
            features = {LOG_PROBABILITY: math.log(float(text))}
        if all(abs(value) < 1e30 for value in features.values()):
            return features
    except ValueError:
        pass
    raise _NotationError(token, f"expected [a probability above 0] or [name=value], not [{text}]")


def _quote(text: str) -> str:
    mark = '"' if "'" in text else "'"
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark


def format_label(label: str) -> str:
    return label if re.fullmatch(_BARE, label) and label[0] != "→" else _quote(label)


def format_symbol(symbol: Symbol) -> str:
    if isinstance(symbol, Gap):
        return f"{format_label(symbol.label)}:{symbol.number}"
    return RESERVED[symbol.value] if isinstance(symbol, Marker) else _quote(symbol)


def format_rule(rule: Rule, scores: bool = False) -> str:
    sides = (map(format_symbol, side) for side in (rule.source, rule.target))
    parts = [format_label(rule.label), "->", *next(sides), "|||", *next(sides)]
    is_probability = list(rule.features) == [LOG_PROBABILITY]
    if scores and is_probability and abs(rule.features[LOG_PROBABILITY]) < _LARGEST_EXPONENT:
        if rule.features[LOG_PROBABILITY]:
            parts.append(f"[{math.exp(rule.features[LOG_PROBABILITY]):.6g}]")
    elif scores and rule.features:
        parts.append(f"[{' '.join(f'{k}={v:.7g}' for k, v in rule.features.items())}]")
    return " ".join(parts)
