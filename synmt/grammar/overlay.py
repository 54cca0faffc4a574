"""Lays a model's corrections over its learnt rules, which stay as they were saved."""

from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from synmt.corpus.vocabulary import UNKNOWN
from synmt.grammar.corrections import read_corrections
from synmt.grammar.grafting import grafted
from synmt.grammar.inversion import pooled
from synmt.grammar.labels import ANY, CATCH_ALL, source_label, target_label
from synmt.grammar.locking import Locks, agreeing_rules
from synmt.grammar.model import RuleModel
from synmt.grammar.rule import Gap, Rule, Symbol
from synmt.grammar.table import GAP, Pooled, RuleTable
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.errors import InputError


class Overlay(NamedTuple):
    model: RuleModel  # Has the user's rules too, indexed under their locked words.
    locks: tuple[Locks, Locks]  # Of all the corrections; of those without gaps.

    def readings(self, words: list[str]) -> list[Array]:
        """A sentence's ids under every correction, then if it differs under those without gaps."""
        row = self.model.table.source_vocabulary.encode_all([words])
        first, second = (locks.applied(row).values for locks in self.locks)
        return [first] if np.array_equal(first, second) else [first, second]


def check_corrections(model: RuleModel, rules: list[Rule]) -> None:
    """Refuse a rule that the model could never use."""
    heads, wanted = {rule.label for rule in rules}, {g.label for rule in rules for g in rule.gaps}
    known, is_grammar = {*model.table.labels, ANY, *heads & wanted}, isinstance(model, TreeGrammar)
    strict = isinstance(model, TreeGrammar) and model.strict
    for rule in rules:
        numbers = sorted(symbol.number for symbol in rule.target if isinstance(symbol, Gap))
        if rule.gaps and not is_grammar:
            raise InputError(f"{rule} has a gap, but a phrase model's rules have only words")
        if model.language_model and numbers != [gap.number for gap in rule.gaps]:
            raise InputError(f"{rule} copies or drops a gap, which a language model cannot score")
        if strict and (unknown := {rule.label, *(gap.label for gap in rule.gaps)} - known):
            raise InputError(f"{rule}: the grammar has no label {min(unknown)}")


def overlay_of(model: RuleModel) -> Overlay:
    learnt, rules = model.table, _fitted(model, read_corrections(model.corrections))
    table = learnt.extended([*rules, learnt[len(learnt) - 1]])  # A phrase table ends in its frame.
    own = len(learnt) + np.arange(len(rules))
    patterns = pooled(table.sources.pool.take(table.sources.ids[own]))
    size = len(table.source_vocabulary)
    every, gapless = (Locks.of(patterns.pool, size, gaps) for gaps in (True, False))

    order = np.argsort(patterns.ids, kind="stable")
    wanted = Pooled(table.targets.pool.take(table.targets.ids[own[order]]), patterns.ids[order])
    locked = gapless.applied(learnt.sources.pool)
    agreeing = agreeing_rules(learnt, locked, gapless, wanted)
    parts = locked.take(learnt.sources.ids[agreeing]), every.locked_patterns.take(patterns.ids)
    sources = Ragged.concatenate(parts)
    sources.values[sources.values < GAP] *= -1
    ids = np.append(agreeing, own)

    whole = replace(model, table=table, stored_index=None, corrections=[])
    if isinstance(whole, TreeGrammar) and whole.span_limit:
        whole = replace(whole, span_limit=max(whole.span_limit, int(patterns.pool.lengths.max())))
    scion = whole.with_table(replace(table.select(ids), sources=pooled(sources))).index
    index = grafted(model.index, scion, ids, size)
    return Overlay(replace(whole, stored_index=index), (every, gapless))


def _fitted(model: RuleModel, rules: list[Rule]) -> list[Rule]:
    """The rules under the model's labels and features, with links and tree fragments."""
    table = model.table
    if not isinstance(model, TreeGrammar):
        rules = [replace(rule, label=CATCH_ALL) for rule in rules]
    learnt = _learnt_labels(table, [rule for rule in rules if rule.label == ANY])
    usual = _open_labels(table)

    def fitted(rule: Rule, label: str) -> Rule:
        sides = (source_label(label), rule.source), (target_label(label), rule.target)
        source, target = ([(n, 0, len(side))] * (n in table.tree_labels) for n, side in sides)
        features = {n: value for n, value in rule.features.items() if n in table.feature_names}
        return Rule(label, rule.source, rule.target, features, rule.links, source, target)

    return [
        fitted(rule, label)
        for rule in rules
        for label in ([rule.label] if rule.label != ANY else learnt[rule.source] or usual)
    ]


def _learnt_labels(table: RuleTable, rules: list[Rule]) -> dict[tuple[Symbol, ...], list[str]]:
    """The labels under which the table has these rules' sources, commonest first."""
    (pool, ids), vocabulary = table.sources, table.source_vocabulary
    is_foreign = np.ones(len(vocabulary) + 1, np.bool_)  # The last stands for GAP.
    is_foreign[vocabulary.encode(str(word) for rule in rules for word in rule.source)] = False
    is_foreign[UNKNOWN] = True
    rows = np.flatnonzero(~is_foreign[pool.values[pool.offsets[:-1]]])
    rows = rows[pool.take(rows).sums(is_foreign[pool.take(rows).values]) == 0]
    sources = {rule.source for rule in rules}
    spelt = {row: tuple(vocabulary.decode(pool.row(row))) for row in rows.tolist()}
    found = np.flatnonzero(np.isin(ids, [row for row in spelt if spelt[row] in sources]))
    labels: dict[tuple[Symbol, ...], list[str]] = defaultdict(list)
    for rule in found[np.argsort(-table.counts[found], kind="stable")].tolist():
        known, label = labels[spelt[int(ids[rule])]], table.labels[table.signatures.row(rule)[0]]
        known += [label] * (label not in known)
    return labels


def _open_labels(table: RuleTable) -> list[str]:
    """The labels of an unknown word; in a written grammar, any label."""
    frame = [table[rule] for rule in np.flatnonzero(table.framing).tolist()]
    passing = [rule.label for rule in frame if rule.passes_through]
    if passing and table.counts.any():
        return passing
    heads = np.unique(table.rule_labels[~table.framing]).tolist()
    return list(dict.fromkeys([*(table.labels[label] for label in heads), *passing]))
