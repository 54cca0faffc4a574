"""Counts rules as integers, shard by shard, and gathers them into a table without scores."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from synmt.corpus.parallel import Corpus
from synmt.grammar.labels import CATCH_ALL, FORM_SHIFT, SIBLINGS, paired_label, spell
from synmt.grammar.table import WITNESSES, FeatureRows, Pooled, RuleTable
from synmt.induction.cuts import Cuts
from synmt.induction.phrases import CODE, ORIENTATION, SENTENCE, SOURCE, TARGET, AlignedText
from synmt.induction.spelling import spell_fragments, spell_links, spell_symbols
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.grouping import run_ids, run_starts, sorted_by
from synmt.runtime.jit import lean
from synmt.runtime.tables import Interner

DERIVED_LABELS = 400  # Rarer ones become the catch-all.


class Occurrences(NamedTuple):
    """One shard's cuts, spelt out."""

    codes: Array  # By phrase pair: its source and target label codes.
    cuts: Cuts
    sources: Ragged
    targets: Ragged
    payloads: list[Ragged]  # Links, source fragments, target fragments.
    sentences: Array
    orientations: Array


class Counts(NamedTuple):
    """Rules in order of source and target. A *pair* is what rules share apart from labels."""

    table: RuleTable
    pair_of: Array  # By rule.
    pair_counts: Array
    orientations: Array  # [pair, orientation]; only for phrases.


def spell_out(text: AlignedText, phrases: Array, cuts: Cuts) -> Occurrences:
    pairs = cuts.pairs
    outer = pairs.values[pairs.offsets[:-1]]
    return Occurrences(
        phrases[:, [SOURCE + CODE, TARGET + CODE]],
        cuts,
        spell_symbols(phrases, pairs, SOURCE, text.source),
        spell_symbols(phrases, pairs, TARGET, text.target),
        [
            spell_links(phrases, pairs, text.links),
            spell_fragments(phrases, pairs, SOURCE, text.source_nodes),
            spell_fragments(phrases, pairs, TARGET, text.target_nodes),
        ],
        phrases[outer, SENTENCE].astype(np.int32),
        phrases[outer, ORIENTATION].astype(np.int8),
    )


def count_rules(
    corpus: Corpus, text: AlignedText, shards: Iterable[Occurrences], phrases: bool
) -> Counts:
    codes, sources, targets, signatures, shapes, *payloads = (Interner() for _ in range(8))
    parts = []
    for shard in shards:
        labels = codes.add_columns(*np.ascontiguousarray(shard.codes).view(np.int32).T)
        parts.append(
            (
                sources.add(shard.sources),
                targets.add(shard.targets),
                signatures.add(shard.cuts.pairs.with_values(labels[shard.cuts.pairs.values])),
                shapes.add_columns(*map(Interner.add, payloads, shard.payloads)),
                shard.sentences,
                shard.cuts.counts,
                shard.orientations,
            )
        )
    source, target, signature, shape, sentence, counted, orientation = map(
        np.concatenate, zip(*parts, strict=True)
    )
    del parts
    source_pool, target_pool = sources.rows, targets.rows
    del sources, targets

    uses = np.bincount(
        signatures.rows.values[signatures.rows.offsets[:-1]][signature], minlength=codes.size
    )
    names, renamed = _name_labels(
        corpus, text, codes.rows.values.view(np.int64).reshape(-1, 2), uses
    )
    merged = Interner()
    signature = merged.add(signatures.rows.with_values(renamed[signatures.rows.values]))[signature]

    order = sorted_by(source, target, signature)
    source, target, signature = source[order], target[order], signature[order]
    opens_pair = run_starts(source, target)
    firsts = np.flatnonzero(opens_pair | run_starts(signature))
    pair = run_ids(opens_pair)
    commonest = np.empty(len(firsts), np.int32)
    witnesses = np.full((len(firsts), WITNESSES), -1, np.int32)
    bounds = np.append(firsts, len(order))
    _summarize(
        bounds, shape[order], sentence[order], np.zeros(shapes.size, np.int32), commonest, witnesses
    )

    source_labels, target_labels = _tree_labels(corpus, text)
    tree_labels = list(dict.fromkeys(source_labels + target_labels))
    labels_in_fragments = payloads[2].rows.values[::3]
    labels_in_fragments[:] = np.array([*map(tree_labels.index, target_labels), 0])[
        labels_in_fragments
    ]
    links, source_fragments, target_fragments = (
        Pooled(pool.rows, ids[commonest])
        for pool, ids in zip(payloads, shapes.rows.values.reshape(-1, len(payloads)).T, strict=True)
    )
    table = RuleTable(
        source_vocabulary=corpus.source.vocabulary,
        target_vocabulary=corpus.target.vocabulary,
        labels=names,
        tree_labels=tree_labels,
        feature_names=[],
        sources=Pooled(source_pool, source[firsts]),
        targets=Pooled(target_pool, target[firsts]),
        signatures=Pooled(merged.rows, signature[firsts]),
        links=links,
        source_fragments=source_fragments,
        target_fragments=target_fragments,
        dense=np.zeros((len(firsts), 0), np.float32),
        sparse=FeatureRows.empty(len(firsts)),
        counts=np.diff(bounds).astype(np.float32),
        witnesses=witnesses,
        framing=np.zeros(len(firsts), np.bool_),
    )
    pair_counts = np.bincount(pair[counted[order]], minlength=int(opens_pair.sum()))
    turns = (
        np.bincount(pair * 9 + orientation[order], minlength=9 * len(pair_counts))
        if phrases
        else np.zeros(0)
    )
    return Counts(table, pair[firsts], pair_counts, turns.reshape(-1, 9))


def _tree_labels(corpus: Corpus, text: AlignedText) -> tuple[list[str], list[str]]:
    return (
        corpus.source.labels if len(text.source_nodes.values) else [],
        corpus.target.labels if len(text.target_nodes.values) else [],
    )


def _name_labels(
    corpus: Corpus, text: AlignedText, codes: Array, uses: Array
) -> tuple[list[str], Array]:
    """The labels' names, and the label of each pair of codes."""
    sides = [(side, labels) for side, labels in enumerate(_tree_labels(corpus, text)) if labels]
    spelt: list[list[str]] = []
    for side, labels in sides:
        distinct, which = np.unique(codes[:, side], return_inverse=True)
        derived = distinct >> FORM_SHIFT > SIBLINGS
        rare = np.argsort(-np.bincount(which, uses) * derived, kind="stable")[DERIVED_LABELS:]
        names = np.array([spell(code, labels) for code in distinct.tolist()], object)
        names[rare[derived[rare]]] = CATCH_ALL
        spelt.append(names[which].tolist())
    spelt = spelt or [[CATCH_ALL] * len(codes)]
    ids: dict[str, int] = {}
    renamed = [ids.setdefault(name, len(ids)) for name in map(paired_label, spelt[0], spelt[-1])]
    return list(ids), np.array(renamed, np.int32)


@lean
def _summarize(
    bounds: Array, shapes: Array, sentences: Array, tally: Array, commonest: Array, witnesses: Array
) -> None:
    """Each rule's commonest shape, and its first few sentences."""
    for rule in range(len(commonest)):
        commonest[rule], found = shapes[bounds[rule]], 0
        for index in range(bounds[rule], bounds[rule + 1]):
            tally[shapes[index]] += 1
            if tally[shapes[index]] > tally[commonest[rule]]:
                commonest[rule] = shapes[index]
            if found < WITNESSES and (not found or witnesses[rule, found - 1] < sentences[index]):
                witnesses[rule, found] = sentences[index]
                found += 1
        for index in range(bounds[rule], bounds[rule + 1]):
            tally[shapes[index]] = 0
