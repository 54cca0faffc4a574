"""A whole grammar as text: rules, and `%directives` for its settings."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import numpy as np

from synmt.grammar.framing import frame_of
from synmt.grammar.labels import ANY, GLUE, GOAL
from synmt.grammar.notation import Line, format_label, format_rule
from synmt.grammar.rule import Rule
from synmt.runtime.errors import InputError

if TYPE_CHECKING:
    from synmt.grammar.tree_grammar import TreeGrammar

_LIMITS = "span_limit", "table_limit"
_TEXTS = "style", "target_root", "term_separator"
_OTHERS = "start", "glue", "soft", "weight", "correction", "frame", "alias", "root", "reads_terms"


@dataclass
class Written:
    """What a text says. `places` has the line and column of each name that may prove wrong."""

    rules: list[Rule] = field(default_factory=list)
    options: dict[str, Any] = field(default_factory=dict)  # Those of `from_rules`.
    weights: dict[str, float] = field(default_factory=dict)
    places: dict[str, str] = field(default_factory=dict)


def read_grammar(lines: Iterable[str], name: object) -> Written:
    written = Written()
    for number, text in enumerate(lines, 1):
        line = Line(text, name, number)
        if line.is_directive:
            _read_directive(line, written)
        elif not line.is_blank:
            written.rules.append(line.rule())
    if not written.rules and "frame" not in written.options:
        raise InputError(f"{name} has no rules")
    if (start := written.options.get("start")) not in (None, *(r.label for r in written.rules)):
        raise Line.error_at(written.places["%start"], f"no rule has the start label {start}")
    return written


def _read_directive(line: Line, written: Written) -> None:
    options, place = written.options, line.place
    match directive := line.name()[1:]:
        case "glue" | "reads_terms":
            options[directive] = True
        case "root":
            options.setdefault("root_labels", []).append(line.name())
        case "soft":
            options["strict"] = False
        case _ if directive in ("start", *_TEXTS):
            written.places[f"%{directive}"], options[directive] = line.place, line.name()
        case _ if directive in _LIMITS:
            options[directive] = int(line.number("a whole number above 0", _is_count))
        case "weight":
            place, feature = line.place, line.name()
            written.places[feature] = place
            written.weights[feature] = line.number("a weight", math.isfinite)
        case "alias":
            feature, alias = line.name(), line.name()
            scale = line.number("a scale", math.isfinite)
            options.setdefault("aliases", {})[feature] = alias, scale
        case "frame":
            options.setdefault("frame", []).append(line.rule(reserved=(GLUE, GOAL, ANY)))
        case "correction":
            rule = line.rule(reserved=[ANY])
            if len(rule.source) == len(rule.gaps):
                raise Line.error_at(place, "a correction needs a source word")
            options.setdefault("corrections", []).append(format_rule(rule, scores=True))
        case _:
            known = ", ".join((*_OTHERS, *_LIMITS, *_TEXTS))
            raise Line.error_at(place, f"%{directive} is no directive; there are {known}")
    line.end()


def _is_count(value: float) -> bool:
    return value.is_integer() and value > 0


def write_grammar(grammar: "TreeGrammar") -> Iterator[str]:
    """The lines of a grammar. Settings that have their default are left out."""
    table = grammar.table
    if not grammar.strict:
        yield "%soft"
    if grammar.reads_terms:
        yield "%reads_terms"
    yield from (f"%root {format_label(label)}" for label in grammar.root_labels)
    for setting in (*_TEXTS, *_LIMITS):
        if (value := getattr(grammar, setting)) not in (None, "written"):
            yield f"%{setting} {format_label(str(value))}"
    for feature, (alias, scale) in grammar.aliases.items():
        yield f"%alias {format_label(feature)} {format_label(alias)} {scale!r}"
    defaults = grammar.default_weights
    for feature, weight in (dict.fromkeys(defaults, 0.0) | grammar.weights).items():
        if weight != defaults.get(feature):
            yield f"%weight {format_label(feature)} {weight!r}"
    yield from _write_frame(grammar)
    yield from (f"%correction {line}" for line in grammar.corrections)
    for rule in np.flatnonzero(~table.framing).tolist():
        yield format_rule(table[rule], scores=True, payload=True)


def _write_frame(grammar: "TreeGrammar") -> list[str]:
    def lines(rules: list[Rule]) -> list[str]:
        return [f"%frame {format_rule(rule, scores=True, payload=True)}" for rule in rules]

    frame, heads, glue = lines(grammar.frame), grammar.heads, grammar.has_glue
    if grammar.start in heads and frame == lines(
        frame_of(heads, grammar.start, glue, grammar.strict)
    ):
        start = [f"%start {format_label(grammar.start)}"] * (grammar.start != heads[0])
        return start + ["%glue"] * glue
    return frame
