"""Turns aligned text into a model of a given style."""

from dataclasses import replace

import numpy as np

from synmt.corpus.parallel import LABEL, START, STOP, Corpus, Side
from synmt.grammar.framing import glue_rules, pass_through_rules
from synmt.grammar.labels import ANY, CATCH_ALL, target_label
from synmt.grammar.table import RuleTable
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.induction.extraction import extract_rules
from synmt.induction.phrases import AlignedText
from synmt.induction.styles import (
    DISTORTION_LIMIT,
    PARSED_SPAN,
    PHRASE,
    PHRASE_TABLE_LIMIT,
    TABLE_LIMIT,
    Style,
    default_weights,
    limits_of,
)
from synmt.phrase.model import PhraseModel, phrase_frame
from synmt.runtime.arrays import Ragged
from synmt.runtime.errors import InputError
from synmt.runtime.memory import release_memory

_OPEN_CLASS_SHARE = 0.02  # Of the words seen once.
_STRAY_SHARE = 0.02  # Of a treebank's nodes. Penn's own rare X is a catch-all too.


def build_model(
    corpus: Corpus,
    links: Ragged,
    style: Style,
    strict: bool,
    max_rules: int | None,
    threads: int | None,
) -> TreeGrammar | PhraseModel:
    """The rules and their default weights, as yet without a language model or a parser."""
    if not len(links.values):
        raise InputError("no words are linked, so there are no rules to learn")
    limits = limits_of(style, strict)
    text = AlignedText.of(corpus, links, style.source_trees, style.target_trees)
    table = extract_rules(corpus, text, limits, style == PHRASE, threads, max_rules)
    release_memory()
    if not len(table):
        raise InputError("the links allow no short phrase pair, so there are no rules to learn")
    weights = default_weights(style, strict)
    if style == PHRASE:
        table = table.extended(phrase_frame())
        return PhraseModel(
            table=table,
            weights=weights,
            table_limit=PHRASE_TABLE_LIMIT,
            distortion_limit=DISTORTION_LIMIT,
        )
    if style.target_trees and not strict and _share_of(CATCH_ALL, corpus.target) < _STRAY_SHARE:
        table = _without_catch_all(table)
    unknown = _open_classes(table) if strict or style.target_trees else [CATCH_ALL]
    frame = glue_rules(dict.fromkeys([*table.labels, *unknown]) if strict else [ANY])
    for rule in pass_through_rules(unknown):
        tag = target_label(rule.label)
        shown = style.target_trees and tag in table.tree_labels
        frame.append(replace(rule, target_fragment=[(tag, 0, 1)] * shown))
    wrapper, roots = _tops(corpus.target) if style.target_trees else (None, [])
    return TreeGrammar(
        table=table.extended(frame),
        weights=weights,
        table_limit=TABLE_LIMIT,
        style=style.name,
        strict=strict,
        span_limit=max(limits.source_span, PARSED_SPAN * style.target_trees),
        target_root=wrapper,
        root_labels=roots,
    )


def _without_catch_all(table: RuleTable) -> RuleTable:
    """An output is a parse only if the target trees name all its parts. That costs no BLEU."""
    unnamed = np.array([target_label(label) == CATCH_ALL for label in table.labels])
    pool, ids = table.signatures
    kept = np.flatnonzero((pool.sums(unnamed[pool.values]) == 0)[ids])
    return table.select(kept) if len(kept) else table


def _share_of(label: str, side: Side) -> float:
    is_it = np.array([name == label for name in side.labels])
    return float(is_it[side.nodes.values[:, LABEL]].mean())


def _open_classes(table: RuleTable) -> list[str]:
    """The labels that an unknown word may take: those of rare single words, commonest first."""
    single = [pool.lengths[ids] == 1 for pool, ids in (table.sources, table.targets)]
    counts = np.bincount(table.rule_labels[single[0] & single[1] & (table.counts == 1)])
    common = np.argsort(-counts, kind="stable")[: np.sum(counts > _OPEN_CLASS_SHARE * counts.sum())]
    return [table.labels[label] for label in common] or [CATCH_ALL]


def _tops(side: Side) -> tuple[str | None, list[str]]:
    """The label, such as ROOT, that most trees have above their real root; and the real roots."""
    nodes, offsets = side.nodes
    tops = offsets[:-1][side.nodes.lengths > 0]
    below = np.minimum(tops + 1, len(nodes) - 1)
    wraps = (side.nodes.lengths[side.nodes.lengths > 0] > 2) & (
        nodes[below, STOP] - nodes[below, START] == nodes[tops, STOP]
    )
    counts = np.bincount(nodes[tops[wraps], LABEL], minlength=1)
    wrapper = side.labels[counts.argmax()] if 2 * counts.max() > len(tops) else None
    return wrapper, [side.labels[label] for label in np.unique(nodes[tops + wraps, LABEL])]
