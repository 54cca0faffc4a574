"""The peers' glue rules as our framing rules, and back.

Moses and Joshua write `<s>` and `</s>` in their glue, as we do: it is *marked*. That of cdec and
Travatar is *bare*: a table of its own, whose rules start where the sentence does.
"""

import logging
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

import numpy as np

from synmt.grammar.framing import BEGIN, END, glue_rules, straight_rule
from synmt.grammar.labels import CATCH_ALL, GLUE, GOAL
from synmt.grammar.rule import Gap, Marker, Rule, Symbol
from synmt.grammar.table import RuleTable
from synmt.runtime.arrays import Array
from synmt.runtime.errors import InputError

_logger = logging.getLogger(__name__)


def heads_of(table: RuleTable) -> list[str]:
    """The labels that rules have on the left."""
    return [table.labels[label] for label in np.unique(table.rule_labels).tolist()]


def unary_rules(table: RuleTable, looping: bool = False) -> Array:
    """Marks the rules whose source is one gap; if `looping`, one with the rule's own label."""
    (sources, ids), (signatures, rows) = table.sources, table.signatures
    unary = (sources.lengths[ids] == 1) & (table.arities == 1)
    last = signatures.values[signatures.offsets[1:] - 1][rows]
    return unary & (last == table.rule_labels) if looping else unary


def fresh(name: str, taken: Collection[str]) -> str:
    while name in taken:
        name += "_"
    return name


def relabelled(rule: Rule, names: Mapping[str, str], label: str | None = None) -> Rule:
    """A rule with other labels. `label`, if given, is its own."""
    source, target = (
        tuple(Gap(names.get(s.label, s.label), s.number) if isinstance(s, Gap) else s for s in side)
        for side in (rule.source, rule.target)
    )
    label = label or names.get(rule.label, rule.label)
    return replace(rule, label=label, source=source, target=target)


def with_frame(
    table: RuleTable, frame: list[Rule] | None, seam: str, unknown: list[Rule]
) -> RuleTable:
    """A table with its own marked glue, or this `frame`, or else glue that counts `seam`."""
    ordinary, marked = take_marked_frame(table)
    if marked:
        table = table.select(np.flatnonzero(ordinary))
    frame = marked or frame or sentence_glue(table, [rule.label for rule in unknown], seam)
    return table.extended(frame + unknown)


def sentence_glue(table: RuleTable, unknown: list[str], seam: str) -> list[Rule]:
    """Glue for a table that came without: cdec's if its labels are cdec's, else over them all."""
    labels = dict.fromkeys([*heads_of(table), *unknown])
    if labels.keys() - {CATCH_ALL, "S"} or CATCH_ALL not in heads_of(table):
        _logger.info("The rules come with no glue, so any row of their labels is a sentence.")
        return glue_rules(labels, seam)
    return glue_rules([CATCH_ALL], seam) + [straight_rule(GLUE, BEGIN, Gap("S", 1))] * (
        "S" in labels
    )


def default_glue(label: str, goal: str, seam: str) -> list[Rule]:
    """The bare glue of Chiang (2007)."""
    longer = straight_rule(goal, Gap(goal, 1), Gap(label, 2), features={seam: 1})
    return [straight_rule(goal, Gap(label, 1)), longer]


def take_marked_frame(table: RuleTable) -> tuple[Array, list[Rule]]:
    """Which rules are ordinary, and the others as framing rules."""
    framing = np.zeros(len(table), np.bool_)
    for pool, ids in table.sources, table.targets:
        framing |= (pool.sums(np.isin(pool.values, (BEGIN.value, END.value))) > 0)[ids]
    marked = (table[rule] for rule in np.flatnonzero(framing).tolist())
    glue = sorted({rule.label for rule in marked if END not in rule.source})
    if len(glue) > 1:
        raise InputError(f"only one label can start at <s>, not {' and '.join(glue)}")
    pool, ids = table.signatures
    for label in glue:
        framing |= (pool.sums(pool.values == table.labels.index(label)) > 0)[ids]
    frame = []
    for rule in map(table.__getitem__, np.flatnonzero(framing).tolist()):
        ends = rule.source[-1] == END
        frame.append(relabelled(rule, dict.fromkeys(glue, GLUE), GOAL if ends else None))
        _check_framing(frame[-1], rule)
    return ~framing, frame


def _check_framing(rule: Rule, original: Rule) -> None:
    """Both sides must start with `<s>` or the glue so far, and hold neither further on."""
    first, end = rule.source[0], -1 if rule.label == GOAL else None
    inside = *rule.source[1:end], *rule.target[1:end]
    if (
        rule.label not in (GLUE, GOAL)
        or first not in (BEGIN, Gap(GLUE, 1))
        or rule.target[:1] != (first,)
        or (end and rule.target[-1] != END)
        or any(isinstance(s, Marker) or (isinstance(s, Gap) and s.label == GLUE) for s in inside)
    ):
        raise InputError(
            f"the rule {original} is not supported: <s>, </s> and the glue's label may only be "
            "used by glue rules, which add to the sentence from left to right"
        )


def from_bare_frame(rules: Collection[Rule], goal: str) -> list[Rule]:
    """The framing rules for a table of glue whose derivations end in `goal`."""
    if goal not in (heads := {rule.label for rule in rules}):
        raise InputError(f"no glue rule has the goal label {goal}")
    glue = heads & {gap.label for rule in rules for gap in rule.gaps}
    frame = [straight_rule(GOAL, BEGIN, END)]
    if goal in glue:
        frame.append(straight_rule(GOAL, Gap(GLUE, 1), END))
    for original in rules:
        rule = relabelled(original, dict.fromkeys(sorted(glue)[:1], GLUE))
        if rule.source == rule.target and rule.source[1:] == (Gap(GLUE, 2),) and rule.gaps[1:]:
            piece = Gap(rule.gaps[0].label, 2)  # A row of pieces is the same from either end.
            rule = straight_rule(rule.label, Gap(GLUE, 1), piece, features=rule.features)
        before: tuple[Symbol, ...] = () if rule.source[0] == Gap(GLUE, 1) else (BEGIN,)
        after: tuple[Symbol, ...] = (END,) if rule.label == goal else ()
        source, target = (before + side + after for side in (rule.source, rule.target))
        frame.append(Rule(GOAL if after else rule.label, source, target, rule.features))
        _check_framing(frame[-1], original)
    return frame


def to_bare_frame(frame: Iterable[Rule]) -> tuple[list[Rule], str]:
    """Framing rules without their markers, and the label in which derivations end."""
    rules = [_without(rule, BEGIN, END) for rule in frame]
    for start in [rule for rule in rules if rule.label == GLUE and not rule.source]:
        for rule in [rule for rule in rules if rule.source[:1] == (Gap(GLUE, 1),)]:
            features = Counter(start.features)
            features.update(rule.features)
            rules.append(replace(_without(rule, Gap(GLUE, 1)), features=features))
    rules = [rule for rule in rules if rule.source]
    goals = [rule for rule in rules if rule.label == GOAL]
    if goals == [straight_rule(GOAL, Gap(GLUE, 1))] and not any(goals[0].features.values()):
        return [rule for rule in rules if rule.label == GLUE], GLUE
    return rules, GOAL


def _without(rule: Rule, *dropped: Symbol) -> Rule:
    lost = sum(isinstance(symbol, Gap) for symbol in dropped)
    source, target = (
        tuple(
            Gap(s.label, s.number - lost) if isinstance(s, Gap) else s
            for s in side
            if s not in dropped
        )
        for side in (rule.source, rule.target)
    )
    return Rule(rule.label, source, target, rule.features)


def counting_markers(rule: Rule, feature: str, value: float) -> Rule:
    """A rule that has `value` of a feature for each of `<s>` and `</s>`."""
    count = (BEGIN in rule.target) + (END in rule.target)
    return replace(rule, features={**rule.features, feature: value * count}) if count else rule


def widened(frame: Iterable[Rule], choices: Mapping[str, Iterable[str]]) -> list[Rule]:
    """Each rule once for every label that `choices` offers for the label of its last gap."""
    return [
        relabelled(rule, {last: choice}, rule.label)
        for rule in frame
        for last in [gap.label for gap in rule.gaps[-1:]] or [GLUE]
        for choice in choices.get(last, [last])
    ]
