"""One synchronous rule, as users see it."""

import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from synmt.corpus.trees import Node
from synmt.corpus.vocabulary import BEGIN, END, UNKNOWN

LOG_PROBABILITY = "log_probability"  # The feature that a written rule's `[0.5]` sets.


class Gap(NamedTuple):
    """A nonterminal. `number` counts from 1 in source order, and links the two sides."""

    label: str
    number: int


class Marker(enum.Enum):
    """Symbols of the rules that frame a sentence. Their values are their word ids."""

    SENTENCE_BEGIN = BEGIN
    SENTENCE_END = END
    UNKNOWN_WORD = UNKNOWN  # Matches a word with no rule of its own; in a target, copies it.


Symbol = str | Gap | Marker


@dataclass(frozen=True, repr=False)
class Rule:
    """`label -> source ||| target`. Those three are its identity; the rest is payload."""

    label: str
    source: tuple[Symbol, ...]
    target: tuple[Symbol, ...]
    features: Mapping[str, float] = field(default_factory=dict, compare=False)
    # Links between words, and tree fragments in preorder, count positions among the symbols.
    alignment: Sequence[tuple[int, int]] = field(default=(), compare=False)
    source_fragment: Sequence[Node] = field(default=(), compare=False)
    target_fragment: Sequence[Node] = field(default=(), compare=False)
    count: float = field(default=0, compare=False)
    witnesses: Sequence[int] = field(default=(), compare=False)  # Training pairs, from 0.

    @property
    def gaps(self) -> list[Gap]:
        return [symbol for symbol in self.source if isinstance(symbol, Gap)]

    @property
    def passes_through(self) -> bool:
        return Marker.UNKNOWN_WORD in self.source

    def __str__(self) -> str:
        from synmt.grammar.notation import format_rule

        return format_rule(self)

    def __repr__(self) -> str:
        return f"<Rule {self}>"
