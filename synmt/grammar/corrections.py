"""Reads a user's corrections: written rules, or a list of words and their translations."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

from synmt.corpus.spreadsheets import read_columns
from synmt.corpus.trees import Parse, parse_of
from synmt.grammar.inversion import inverted_table, nonlinear_rules
from synmt.grammar.labels import ANY
from synmt.grammar.notation import format_rule, parse_rule
from synmt.grammar.rule import Rule, Symbol
from synmt.grammar.table import RuleTable
from synmt.runtime.errors import InputError
from synmt.runtime.files import PathLike, format_suffix, read_lines

# A file; {source: target}; or lines, rules and (source, target) pairs.
Corrections = PathLike | Mapping[str, str] | Iterable[str | Rule | tuple[str, str]]

_RULE = re.compile(r"\s*[^\s]+?\s*(->|→).*\|\|\|")
_REMARK = re.compile(r"\s*#(\s|#|[^\t]*$)|[\s,;]*$")  # A comment, or a blank row.


def read_corrections(corrections: Corrections) -> list[Rule]:
    """A word list's entries get the label `ANY`: the model will choose theirs."""
    name, suffix = "the corrections", ""
    entries: list[Any]
    if isinstance(corrections, str | os.PathLike):
        name, suffix = str(corrections), format_suffix(corrections)
        entries = list(read_lines(corrections))
    else:
        entries = list(corrections.items() if isinstance(corrections, Mapping) else corrections)
    entries = ["" if isinstance(e, str) and _REMARK.match(e) else e for e in entries]
    sheet = _sheet_lines(entries, suffix)
    rows = read_columns(sheet, name, suffix != ".csv", of_sentences=False) if any(sheet) else {}
    rules = []
    for number, entry in enumerate(entries, 1):
        if entry == "" or (sheet[number - 1] and number not in rows):
            continue
        entry = rows.get(number, entry)
        if isinstance(entry, str) and (suffix == ".scfg" or _RULE.match(entry)):
            entry = parse_rule(entry, name, number, reserved=[ANY])
        elif isinstance(entry, str):
            entry = entry.split("|||" if "|||" in entry else None)
        try:
            entry = entry if isinstance(entry, Rule) else _entry(entry)
            rules.append(prepared(entry, parse_of, parse_of))
        except InputError as error:
            raise InputError.at(name, number, error) from None
    return rules


def updated(lines: list[str], rules: list[Rule]) -> list[str]:
    """A model's corrections with more, which take the place of those with the same source."""
    sources = {rule.source for rule in rules}
    kept = [rule for rule in read_corrections(lines) if rule.source not in sources]
    return [format_rule(rule, scores=True) for rule in dict.fromkeys([*kept, *rules])]


def inverted_corrections(lines: list[str]) -> list[str]:
    """Those that can be read from target to source."""
    table = RuleTable.of(read_corrections(lines))
    has_words = table.targets.pool.sums(table.targets.pool.values >= 0)[table.targets.ids] > 0
    rules = np.setdiff1d(np.flatnonzero(has_words), nonlinear_rules(table))
    return updated([], list(inverted_table(table.select(rules)))) if len(rules) else []


def _sheet_lines(entries: list[Any], suffix: str) -> list[str]:
    """The entries that are lines of a spreadsheet, and blanks for the others."""
    lines = [entry if isinstance(entry, str) and "|||" not in entry else "" for entry in entries]
    has_tabs = suffix != ".scfg" and any("\t" in line.strip() for line in lines)
    return lines if suffix == ".csv" or has_tabs else [""] * len(lines)


def _entry(columns: Any) -> Rule:
    if len(columns) != 2 or not all(isinstance(c, str) and c.strip() for c in columns):
        raise InputError("expected a rule, or words, a tab or a new cell, and their translation")
    return Rule(ANY, (columns[0],), (columns[1],))


def prepared(rule: Rule, *readers: Callable[[str], Parse]) -> Rule:
    """The rule with each run of words as the source's and the target's reader has them."""

    def symbols(side: tuple[Symbol, ...], read: Callable[[str], Parse]) -> Iterator[Symbol]:
        for are_words, run in groupby(side, lambda symbol: isinstance(symbol, str)):
            items = list(run)
            yield from read(" ".join(map(str, items))).words if are_words else items

    source, target = map(tuple, map(symbols, (rule.source, rule.target), readers))
    if len(source) == len(rule.gaps):
        raise InputError("a correction needs a source word")
    return replace(rule, source=source, target=target)
