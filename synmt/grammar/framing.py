"""The rules that frame a sentence.

The chart parses `<s> words </s>` to `<goal>`, and only spans that start at `<s>` escape the span
limit. So the start label, glue and pass-through are all ordinary rules.
"""

from collections.abc import Iterable, Mapping

from synmt.grammar.labels import ANY, CATCH_ALL, GLUE, GOAL
from synmt.grammar.rule import Gap, Marker, Rule, Symbol

BEGIN, END, UNKNOWN = Marker.SENTENCE_BEGIN, Marker.SENTENCE_END, Marker.UNKNOWN_WORD


def straight_rule(
    label: str, *symbols: Symbol, features: Mapping[str, float] | None = None
) -> Rule:
    """A rule whose target repeats its source."""
    return Rule(label, symbols, symbols, features or {})


def start_rules(label: str) -> list[Rule]:
    """A sentence is one `label`, or empty."""
    return [straight_rule(GOAL, BEGIN, Gap(label, 1), END), straight_rule(GOAL, BEGIN, END)]


def glue_rules(labels: Iterable[str], feature: str = "glue") -> list[Rule]:
    """A sentence is any row of `labels`, translated in order. `feature` counts the seams."""
    rules = [straight_rule(GOAL, Gap(GLUE, 1), END), straight_rule(GOAL, BEGIN, END)]
    for label in labels:
        rules.append(straight_rule(GLUE, BEGIN, Gap(label, 1)))
        rules.append(straight_rule(GLUE, Gap(GLUE, 1), Gap(label, 2), features={feature: 1}))
    return rules


def pass_through_rules(labels: Iterable[str], feature: str = "pass_through") -> list[Rule]:
    """A word that has no rule of its own is copied."""
    return [Rule(label, (UNKNOWN,), (UNKNOWN,), {feature: 1}, [(0, 0)]) for label in labels]


def frame_of(heads: list[str], start: str, glue: bool, strict: bool) -> list[Rule]:
    """The frame of a written grammar whose rules have the labels `heads`."""
    if not glue:
        return start_rules(start)
    labels = dict.fromkeys([start, *heads, CATCH_ALL]) if strict else [ANY]
    return glue_rules(labels) + pass_through_rules([CATCH_ALL])
