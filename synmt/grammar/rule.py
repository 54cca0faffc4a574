"""One synchronous rule, as users see it."""

import enum
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from synmt.corpus.trees import Node
from synmt.corpus.vocabulary import BEGIN, END, UNKNOWN
from synmt.forest.display import Drawable

if TYPE_CHECKING:
    from synmt.forest.display import Graph
    from synmt.grammar.pairing import Pairing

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
class Rule(Drawable):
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

    @property
    def links(self) -> list[tuple[int, int]]:
        """The alignment. A written rule has none, so it links all its words to each other."""
        return list(self.alignment) or [
            (i, j)
            for i, one in enumerate(self.source)
            for j, other in enumerate(self.target)
            if not (isinstance(one, Gap) or isinstance(other, Gap) or self.count)
        ]

    @property
    def pairing(self) -> "Pairing":
        from synmt.grammar.pairing import Pairing

        return Pairing.of_rule(self)

    def to_networkx(self) -> "Graph":
        """Both tree fragments, with linked gaps and aligned words."""
        return self.pairing.to_networkx()

    def __str__(self) -> str:
        from synmt.grammar.notation import format_rule

        return format_rule(self)

    def __repr__(self) -> str:
        return f"<Rule {self}>"
