"""Why a sentence was translated as it was."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from synmt.grammar.derivation import in_target
from synmt.grammar.labels import GLUE
from synmt.grammar.model import RuleModel
from synmt.grammar.rule import Rule
from synmt.grammar.translation import Translation
from synmt.pipeline.decoding import decode_nbest
from synmt.runtime.errors import InputError
from synmt.runtime.files import PathLike, write_lines
from synmt.view.inputs import with_rules

if TYPE_CHECKING:
    from nltk import Tree

_NEGLIGIBLE = 5e-4  # Less than reports print.


class Step(NamedTuple):
    number: int  # From 1, in preorder, as in the pictures.
    depth: int
    rule: Rule
    source: list[str]  # All the words that it covers.
    target: list[str]
    score: float  # The rule's own.


class Share(NamedTuple):
    """A feature's part in a score, or in the difference between two."""

    feature: str
    value: float
    weight: float
    score: float
    fraction: float  # Of the sum of all the parts' sizes.


@dataclass(frozen=True, eq=False, repr=False)
class Explanation:
    """One translation, step by step and feature by feature, against its rival."""

    alternatives: list[Translation]  # Best first.
    rank: int = 1  # Of the one explained.

    def __post_init__(self) -> None:
        if not 1 <= self.rank <= len(self.alternatives):
            raise InputError(f"the rank must be from 1 to {len(self.alternatives)}")

    @property
    def translation(self) -> Translation:
        return self.alternatives[self.rank - 1]

    @property
    def model(self) -> RuleModel:
        return self.translation.forest.model

    @property
    def winner(self) -> Translation:
        return self.alternatives[0]

    @property
    def loser(self) -> Translation | None:
        """The runner-up; or the translation explained, if that is not the best."""
        return self.alternatives[max(self.rank - 1, 1)] if self.alternatives[1:] else None

    @cached_property
    def steps(self) -> list[Step]:
        translation = self.translation
        words = translation.forest.source.words
        outputs = {
            step: translation.tokens[at[0] : at[-1]]
            for step, at in in_target(translation.derivation)
        }
        return [
            Step(
                number,
                depth,
                step.rule,
                words[step.start : step.stop],
                outputs.get(step, []),
                self.model.rule_score(step.rule),
            )
            for number, (depth, step) in enumerate(translation.derivation.walk(), 1)
        ]

    @property
    def shares(self) -> list[Share]:
        """The features' parts, largest first. They add up to the score."""
        return self._shares(self.translation.features)

    @property
    def margins(self) -> list[Share]:
        """The winner's features less the loser's, those that favour the winner first."""
        if self.loser is None:
            return []
        differences = dict(self.winner.features)
        for name, value in self.loser.features.items():
            differences[name] = differences.get(name, 0.0) - value
        telling = (share for share in self._shares(differences) if abs(share.score) > _NEGLIGIBLE)
        return sorted(telling, key=lambda share: -share.score)

    @property
    def differing_rules(self) -> tuple[list[Rule], list[Rule]]:
        """The rules that only the winner uses, and those that only the loser does."""
        ours, theirs = (
            Counter(rule for rule in translation.derivation.rules if rule.label != GLUE)
            for translation in (self.winner, self.loser or self.winner)
        )
        return list(ours - theirs), list(theirs - ours)

    @property
    def verdict(self) -> str:
        """Why the loser lost, in a sentence."""
        if self.loser is None:
            return "Search found no other translation."
        who = "The runner-up" if self.rank == 1 else f"Translation {self.rank}"
        margin, margins = self.winner.score - self.loser.score, self.margins
        if margin < _NEGLIGIBLE or not margins:
            return f"{who} ties with the best."
        most, least = margins[0], margins[-1]
        verdict = f"{who} lost by {margin:.3f}, most of all on {most.feature} ({most.score:.3f})"
        if least.score < 0:
            verdict += f"; it gained most on {least.feature} ({-least.score:.3f})"
        return f"{verdict}."

    def _shares(self, features: dict[str, float]) -> list[Share]:
        weights = {name: self.model.weights.get(name, 0.0) for name in features}
        scores = {name: weights[name] * value for name, value in features.items() if weights[name]}
        size = sum(map(abs, scores.values())) or 1.0
        return [
            Share(name, features[name], weights[name], scores[name], abs(scores[name]) / size)
            for name in sorted(scores, key=lambda name: -abs(scores[name]))
        ]

    def __repr__(self) -> str:
        from synmt.view.reports import explanation_text

        return explanation_text(self)

    def _repr_html_(self) -> str:
        from synmt.view.pages import fragment

        return fragment("explanation", self)

    def save(self, path: PathLike) -> None:
        """Write one self-contained HTML file."""
        from synmt.view.pages import report

        write_lines(path, [report(self)])


def explain(
    model: RuleModel,
    sentence: "str | Iterable[str] | Tree",
    *,
    rank: int = 1,
    n: int = 5,
    beam: int | None = None,
) -> Explanation:
    """Translate a sentence, and explain the translation of this `rank` among the `n` best."""
    return Explanation(decode_nbest(with_rules(model), sentence, max(n, rank), beam=beam), rank)
