"""The phrase-based baseline (Koehn et al. 2003): rules without gaps, in any nearby order."""

from dataclasses import dataclass

from synmt.grammar.framing import BEGIN, END, pass_through_rules, straight_rule
from synmt.grammar.labels import CATCH_ALL, GOAL
from synmt.grammar.model import RuleModel
from synmt.grammar.rule import Rule
from synmt.runtime.errors import InputError

DISTORTION = "distortion"  # Minus the number of source words jumped over.
# Lexicalised reordering. A rule has all six, side by side; a use of it pays one of each three.
REORDERING = [
    f"{orientation}_{neighbour}"
    for neighbour in ("previous", "next")
    for orientation in ("monotone", "swap", "apart")
]
MAX_DISTORTION = 62  # Coverage past the first gap is one machine word.


def phrase_frame(pass_through: str = "pass_through") -> list[Rule]:
    """The rules that every phrase table ends with."""
    return [*pass_through_rules([CATCH_ALL], pass_through), straight_rule(GOAL, BEGIN, END)]


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class PhraseModel(RuleModel):
    KIND = "phrases"

    distortion_limit: int = 6

    def __post_init__(self) -> None:
        super().__post_init__()
        if not 0 <= self.distortion_limit <= MAX_DISTORTION:
            raise InputError(f"the distortion limit must be from 0 to {MAX_DISTORTION}")

    @property
    def style(self) -> str:
        return "phrase"

    @property
    def reordering_column(self) -> int | None:
        """Where the reordering model starts among the dense features, if there is one."""
        names = self.table.feature_names
        return names.index(REORDERING[0]) if REORDERING[0] in names else None

    @property
    def decoder_features(self) -> list[str]:
        reordering = [] if self.reordering_column is None else REORDERING
        return [*super().decoder_features, DISTORTION, *reordering]
