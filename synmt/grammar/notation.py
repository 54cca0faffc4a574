r"""The notation for written grammars: one rule a line.

    NP -> 'the' JJ:1 NN:2 ||| 'la' NN:2 JJ:1 [0.5]    # A comment.

Words are quoted, with `\` before a quote or backslash. A gap is `LABEL:NUMBER`, or a bare label
where that is unambiguous. An awkward label is quoted too: `"''":1`. The brackets hold a
probability, or features: `[name=0.3 other=-1]`. A learnt rule's payload follows them, as JSON.
"""

import json
import math
import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from synmt.corpus.vocabulary import RESERVED
from synmt.grammar.labels import ANY, GLUE, GOAL
from synmt.grammar.rule import LOG_PROBABILITY, Gap, Marker, Rule, Symbol
from synmt.runtime.errors import InputError
from synmt.runtime.files import normalized, split_words

_BARE = r"(?:(?!->|\|\|\|)[^\s'\"#\[‘’“”])(?:(?!->|\|\|\|)[^\s\[])*"
_TOKEN = re.compile(
    rf"""\s*(?:(?P<end>\#.*|$) | (?P<arrow>->|→) | (?P<bar>\|\|\|) | (?P<scores>\[[^\]]*\])
    | (?P<quoted>(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?::\d+)?)(?=[\s\[\#|]|->|$)
    | (?P<payload>\{{"\w+"(?:"(?:[^"\\]|\\.)*"|[^"\#])*\}})
    | (?P<bare>{_BARE}) | (?P<stray>\S))""",
    re.VERBOSE | re.DOTALL,
)
_LARGEST_EXPONENT = 700  # Beyond this, exp() gives 0 or overflows.
_RUN_TOGETHER = re.compile(r"=[-+.\de]+[,;]")  # As in [a=1,b=2].
_NUMBERED = re.compile(r"(.+):(\d{1,9})", re.DOTALL)
_PLAIN_FEATURE = re.compile(r"[^\s\]=]+")
_MARKERS = {RESERVED[marker.value]: marker for marker in Marker}
_PAYLOAD = "count", "alignment", "source_fragment", "target_fragment", "witnesses"


class _Token(NamedTuple):
    kind: str
    text: str
    column: int


class Line:
    """Reads one line from left to right. Errors name its number and the column."""

    def __init__(self, text: str, name: object, number: int) -> None:
        self._where = f"{name}, line {number}"
        self._reserved: Collection[str] = ()
        self._rest = [
            _Token(kind := str(match.lastgroup), match[kind], match.start(kind) + 1)
            for match in _TOKEN.finditer(normalized(text))
        ][::-1]

    @property
    def is_blank(self) -> bool:
        return self._rest[-1].kind == "end"

    @property
    def is_directive(self) -> bool:
        return self._rest[-1].text.startswith("%") and self._rest[-2].kind != "arrow"

    @property
    def place(self) -> str:
        """Where the next token is."""
        return f"{self._where}, column {self._rest[-1].column}"

    @staticmethod
    def error_at(place: str, cause: str) -> InputError:
        return InputError(f"{place}: {cause}")

    def name(self) -> str:
        token = self._expect("a name", "bare", "quoted")
        return _unquote(token.text) if token.kind == "quoted" else token.text

    def number(self, wanted: str, fits: Callable[[float], bool]) -> float:
        token = self._expect(wanted, "bare")
        try:
            if fits(float(token.text)):
                return float(token.text)
        except ValueError:
            pass
        raise self._error(token, f"expected {wanted}, found {token.text}")

    def end(self) -> None:
        self._rest.append(self._expect("the end of the line", "end"))

    def rule(self, reserved: Collection[str] = ()) -> Rule:
        """The rest of the line. `reserved` labels are allowed; with `GOAL`, so are markers."""
        self._reserved = reserved
        head = self._expect("a label", "bare", "quoted")
        self._expect("->", "arrow")
        source_tokens = self._take("bare", "quoted")
        bar = self._expect("||| between source and target", "bar")
        target_tokens = self._take("bare", "quoted")
        features = {} if GOAL in reserved else {LOG_PROBABILITY: 0.0}
        if self._rest[-1].kind == "scores":
            features = self._scores(self._rest.pop())
        payload = self._rest.pop() if self._rest[-1].kind == "payload" else None
        self.end()
        source, target = self._link_gaps(source_tokens, target_tokens)
        if not source:
            raise self._error(bar, "a rule's source needs a word or a gap")
        rule = Rule(self._label(head, head.text), source, target, features)
        return self._with_payload(rule, payload) if payload else rule

    def _error(self, token: _Token, cause: str) -> InputError:
        return self.error_at(f"{self._where}, column {token.column}", cause)

    def _take(self, *kinds: str) -> list[_Token]:
        taken = []
        while self._rest[-1].kind in kinds:
            taken.append(self._rest.pop())
        return taken

    def _expect(self, wanted: str, *kinds: str) -> _Token:
        token = self._rest.pop()
        if token.kind == "stray":
            problem = "is not closed" if token.text in "'\"[" else "is not a straight quote"
            raise self._error(token, f"this {token.text} {problem}")
        if token.kind not in kinds:
            found = "the end of the line" if token.kind == "end" else token.text
            raise self._error(token, f"expected {wanted}, found {found}")
        return token

    def _label(self, token: _Token, text: str) -> str:
        label = _unquote(text) if token.kind == "quoted" else text
        barred = label in (GLUE, GOAL, ANY) and label not in self._reserved
        if split_words(label) != [label] or barred:
            raise self._error(token, f"{text} cannot be a label")
        return label

    def _symbols(self, tokens: list[_Token]) -> Iterator[tuple[_Token, Symbol]]:
        """Words, and gaps under the numbers that were written (-1 for none)."""
        for token in tokens:
            if numbered := _NUMBERED.fullmatch(token.text):
                yield token, Gap(self._label(token, numbered[1]), int(numbered[2]))
            elif token.text == "|":
                raise self._error(token, "| does not join alternatives; give each its own line")
            elif token.text in _MARKERS and GOAL in self._reserved:
                yield token, _MARKERS[token.text]
            elif token.kind == "bare":
                yield token, Gap(self._label(token, token.text), -1)
            else:
                yield from ((token, word) for word in split_words(_unquote(token.text)))

    def _link_gaps(
        self, source_tokens: list[_Token], target_tokens: list[_Token]
    ) -> tuple[tuple[Symbol, ...], tuple[Symbol, ...]]:
        gaps: dict[Gap, Gap] = {}
        source: list[Symbol] = []
        for token, symbol in self._symbols(source_tokens):
            if isinstance(symbol, Gap):
                if symbol in gaps:
                    raise self._error(token, f"{token.text} occurs twice; number each gap apart")
                gaps[symbol] = Gap(symbol.label, len(gaps) + 1)
            source.append(gaps[symbol] if isinstance(symbol, Gap) else symbol)
        target: list[Symbol] = []
        for token, symbol in self._symbols(target_tokens):
            if isinstance(symbol, Gap) and symbol not in gaps:
                hint = "; quote it if it is a word" if symbol.number < 0 else ""
                raise self._error(token, f"the source has no gap {token.text}{hint}")
            target.append(gaps[symbol] if isinstance(symbol, Gap) else symbol)
        return tuple(source), tuple(target)

    def _scores(self, token: _Token) -> dict[str, float]:
        text = token.text[1:-1]
        try:
            if "=" in text or not text:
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
        raise self._error(token, f"expected [a probability above 0] or [name=value], not [{text}]")

    def _with_payload(self, rule: Rule, token: _Token) -> Rule:
        try:
            return _with_payload(rule, json.loads(token.text))
        except (TypeError, ValueError, AttributeError, OverflowError):
            cause = f"expected JSON with {', '.join(_PAYLOAD)} that fit the rule"
            raise self._error(token, cause) from None


def _with_payload(rule: Rule, payload: dict[str, Any]) -> Rule:
    features = {name: float(value) for name, value in payload.pop("features", {}).items()}
    count = float(payload.pop("count", 0))
    links = [(int(i), int(j)) for i, j in payload.pop("alignment", ())]
    witnesses = [int(number) for number in payload.pop("witnesses", ())]
    fits = all(0 <= i < len(rule.source) and 0 <= j < len(rule.target) for i, j in links)
    fits &= all(0 <= n < 1 << 31 for n in witnesses) and count >= 0
    fits &= all(abs(value) < 1e30 for value in (count, *features.values()))
    fragments = []
    for name, side in ("source_fragment", rule.source), ("target_fragment", rule.target):
        fragments.append([(str(label), int(i), int(j)) for label, i, j in payload.pop(name, ())])
        fits &= all(0 <= i <= j <= len(side) for _, i, j in fragments[-1])
    if payload or not fits:
        raise ValueError(payload)
    return replace(
        rule,
        features={**rule.features, **features},
        alignment=links,
        source_fragment=fragments[0],
        target_fragment=fragments[1],
        count=count,
        witnesses=witnesses,
    )


def parse_rule(text: str, name: object, number: int, reserved: Collection[str] = ()) -> Rule:
    return Line(text, name, number).rule(reserved)


def parse_rules(lines: Iterable[str], name: object = "the grammar") -> Iterator[Rule]:
    read = (Line(text, name, number) for number, text in enumerate(lines, 1))
    return (line.rule() for line in read if not line.is_blank)


def _unquote(text: str) -> str:
    return re.sub(r"""\\(['"\\])""", r"\1", text[1:-1])


def _quote(text: str) -> str:
    mark = '"' if "'" in text else "'"
    return mark + text.replace("\\", "\\\\").replace(mark, "\\" + mark) + mark


def format_label(label: str) -> str:
    return label if re.fullmatch(_BARE, label) and label[0] not in "→{" else _quote(label)


def format_symbol(symbol: Symbol) -> str:
    if isinstance(symbol, Gap):
        return f"{format_label(symbol.label)}:{symbol.number}"
    return RESERVED[symbol.value] if isinstance(symbol, Marker) else _quote(symbol)


def format_rule(rule: Rule, scores: bool = False, payload: bool = False) -> str:
    """With `scores` and `payload`, the line holds all of the rule, at a table's precision."""
    sides = (map(format_symbol, side) for side in (rule.source, rule.target))
    parts = [format_label(rule.label), "->", *next(sides), "|||", *next(sides)]
    plain = {k: v for k, v in rule.features.items() if _PLAIN_FEATURE.fullmatch(k)}
    extras = {name: value for name in _PAYLOAD if (value := getattr(rule, name))}
    if len(plain) < len(rule.features):
        extras["features"] = {k: v for k, v in rule.features.items() if k not in plain}
    if scores and list(plain) == [LOG_PROBABILITY]:
        parts += _format_probability(plain[LOG_PROBABILITY])
    elif scores and (plain or (payload and rule.label not in (GLUE, GOAL))):
        pairs = (f"{k}={np.float32(v)!s}".removesuffix(".0") for k, v in plain.items())
        parts.append(f"[{' '.join(pairs)}]")
    if payload and extras:
        parts.append(json.dumps(extras, ensure_ascii=False, separators=(",", ":")))
    return " ".join(parts)


def _format_probability(logarithm: float) -> list[str]:
    """The fewest digits that read back as the same logarithm."""
    if not logarithm:
        return []
    for digits in range(1, 18) if abs(logarithm) < _LARGEST_EXPONENT else ():
        text = f"{math.exp(logarithm):.{digits}g}"
        if np.float32(math.log(float(text))) == np.float32(logarithm):
            return [f"[{float(text)!r}".removesuffix(".0") + "]"]
    return [f"[{LOG_PROBABILITY}={np.float32(logarithm)!s}]"]
