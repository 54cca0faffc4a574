"""Reads a user's corrections: written rules, or a list of words and their translations."""

import csv
import os
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import groupby
from typing import Any

import numpy as np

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
_QUOTED = re.compile(r'"([^"]|"")+"')  # As spreadsheets write a cell.
_COMMENT = re.compile(r"\s*#(\s|#|[^\t]*$)")


def read_corrections(corrections: Corrections) -> list[Rule]:
    """A word list's entries get the label `ANY`: the model will choose theirs."""
    name, suffix = "the corrections", ""
    entries: Iterable[Any]
    if isinstance(corrections, str | os.PathLike):
        name, suffix = str(corrections), format_suffix(corrections)
        entries = read_lines(corrections)
    else:
        entries = corrections.items() if isinstance(corrections, Mapping) else corrections
    rules = []
    for number, entry in enumerate(entries, 1):
        if isinstance(entry, str) and (_COMMENT.match(entry) or not entry.strip(" \t,;\r\n")):
            continue
        if isinstance(entry, str) and (suffix == ".scfg" or _RULE.match(entry)):
            entry = parse_rule(entry, name, number, reserved=[ANY])
        try:
            if not isinstance(entry, Rule):
                entry = _entry(_columns(entry, suffix) if isinstance(entry, str) else entry)
            rules.append(prepared(entry, parse_of, parse_of))
        except (InputError, csv.Error) as error:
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


def _columns(line: str, suffix: str) -> list[str]:
    if "|||" in line:
        return line.split("|||")
    if suffix != ".csv":
        cells = line.rstrip().split("\t" if "\t" in line else None)
        return [next(csv.reader([cell]))[0] if _QUOTED.fullmatch(cell) else cell for cell in cells]
    rows = (next(csv.reader([line], delimiter=d, skipinitialspace=True)) for d in ";,\t")
    fitting = [row for row in rows if len(row) > 1 and not any(map(str.strip, row[2:]))]
    return fitting[0][:2] if len(fitting) == 1 else []


def _entry(columns: Any) -> Rule:
    if len(columns) != 2 or not all(isinstance(c, str) and c.strip() for c in columns):
        raise InputError("expected a rule, or words and their translation with a tab between")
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
