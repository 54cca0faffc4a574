"""Rules, summaries and explanations as text for a terminal."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from synmt.forest.display import legible
from synmt.grammar.model import RuleModel
from synmt.grammar.rule import Rule
from synmt.grammar.summary import Group, Summary
from synmt.view.text import columns

if TYPE_CHECKING:
    from synmt.view.explanation import Explanation, Share

_DEEPEST_INDENT = 20


def rules_text(model: RuleModel, rules: Sequence[Rule], details: bool) -> str:
    """A line for each rule; with `details`, its features and training examples below it."""
    rows = [[f"{rule.count:,.0f}", f"{model.rule_score(rule):.3f}", str(rule)] for rule in rules]
    heading, *lines = columns([["count", "score", "rule"], *rows], ">><").split("\n")
    if details:
        lines = [
            f"{line}\n{_details(model, rule)}" for line, rule in zip(lines, rules, strict=True)
        ]
    return "\n".join([heading, *lines])


def _details(model: RuleModel, rule: Rule) -> str:
    lines = [" ".join(f"{name}={value:.4g}" for name, value in rule.features.items())]
    if model.corpus is None:
        lines += [f"training pair {number + 1}" for number in rule.witnesses]
    else:
        for number, source, target, *_ in model.examples(rule):
            lines.append(f"training pair {number + 1}: {' '.join(source)} ||| {' '.join(target)}")
    return "".join(f"    {legible(line)}\n" for line in lines)


def summary_text(summary: Summary) -> str:
    def table(title: str, groups: list[Group]) -> str:
        rows = [
            [name, f"{rules:,}", f"{uses:,.0f}", f"{reordered:.0%}", str(example)]
            for name, rules, uses, reordered, example in groups
        ]
        return columns([[title, "rules", "uses", "reorder", "commonest"], *rows], "<>>><")

    parts = {"label": summary.labels, "shape": summary.shapes, "reordering": summary.reorderings}
    tables = (table(title, groups) for title, groups in parts.items() if groups)
    return "\n\n".join([f"{summary.rules:,} rules", *tables])


def explanation_text(explanation: "Explanation") -> str:
    translation, loser = explanation.translation, explanation.loser
    steps = [
        [
            str(step.number),
            f"{step.score:.3f}",
            "  " * min(step.depth, _DEEPEST_INDENT) + str(step.rule),
        ]
        for step in explanation.steps
    ]
    ranking = [
        [str(rank), f"{alternative.score:.3f}", str(alternative)]
        for rank, alternative in enumerate(explanation.alternatives, 1)
    ]
    parts = [
        columns([[" ".join(translation.forest.source.words)], [str(translation)]], "<"),
        columns([["step", "score", "rule"], *steps], ">><"),
        _shares_text(explanation.shares, "value", translation.score),
        columns([["rank", "score", "translation"], *ranking], ">><"),
        legible(explanation.verdict),
    ]
    if loser is not None:
        margin = explanation.winner.score - loser.score
        parts.append(_shares_text(explanation.margins, "winner - loser", margin))
        rows = [
            [who, f"{explanation.model.rule_score(rule):.3f}", str(rule)]
            for who, rules in zip(("winner", "loser"), explanation.differing_rules, strict=True)
            for rule in rules
        ]
        parts += [columns([["only in", "score", "rule"], *rows], "<><")] if rows else []
    return "\n\n".join(parts)


def _shares_text(shares: list["Share"], heading: str, total: float) -> str:
    rows = [
        [feature, f"{value:.3f}", f"{weight:.3f}", f"{score:.3f}", f"{fraction:.0%}"]
        for feature, value, weight, score, fraction in shares
    ]
    head, foot = (
        ["feature", heading, "weight", "score", "share"],
        ["total", "", "", f"{total:.3f}", ""],
    )
    return columns([head, *rows, foot], "<>>>>")
