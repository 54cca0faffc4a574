"""Turns aligned text into a model of a given style."""

import numpy as np

from synmt.corpus.parallel import LABEL, START, STOP, Corpus, Side
from synmt.grammar.framing import glue_rules, pass_through_rules
from synmt.grammar.labels import ANY, CATCH_ALL
from synmt.grammar.table import RuleTable
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.induction.extraction import extract_rules
from synmt.induction.phrases import AlignedText
from synmt.induction.styles import (
    PHRASE,
    PHRASE_TABLE_LIMIT,
    TABLE_LIMIT,
    Style,
    default_weights,
    limits_of,
)
from synmt.lm.model import LanguageModel
from synmt.parser.model import Pcfg
from synmt.phrase.model import PhraseModel, phrase_frame
from synmt.runtime.arrays import Ragged
from synmt.runtime.errors import InputError

_OPEN_CLASS_SHARE = 0.02  # Of the words seen once.


def build_model(
    corpus: Corpus,
    links: Ragged,
    style: Style,
    strict: bool,
    language_model: LanguageModel,
    parser: Pcfg | None,
    threads: int | None,
) -> TreeGrammar | PhraseModel:
    if not len(links.values):
        raise InputError("no words are linked, so there are no rules to learn")
    limits = limits_of(style, strict)
    text = AlignedText.of(corpus, links, style.source_trees, style.target_trees)
    table = extract_rules(corpus, text, limits, style == PHRASE, threads)
    if not len(table):
        raise InputError("the links allow no short phrase pair, so there are no rules to learn")
    weights = default_weights(style, strict)
    if style == PHRASE:
        table = table.extended(phrase_frame())
        return PhraseModel(
            table=table,
            weights=weights,
            language_model=language_model,
            table_limit=PHRASE_TABLE_LIMIT,
        )
    if strict:
        open_classes = _open_classes(table)
        frame = glue_rules(dict.fromkeys([*table.labels, *open_classes])) + pass_through_rules(
            open_classes
        )
    else:
        frame = glue_rules([ANY]) + pass_through_rules([CATCH_ALL])
    return TreeGrammar(
        table=table.extended(frame),
        weights=weights,
        language_model=language_model,
        table_limit=TABLE_LIMIT,
        style=style.name,
        strict=strict,
        span_limit=limits.source_span,
        parser=parser,
        target_root=_wrapper(corpus.target) if style.target_trees else None,
    )


def _open_classes(table: RuleTable) -> list[str]:
    """The labels that an unknown word may take: those of rare single words."""
    rare = (table.sources.pool.lengths[table.sources.ids] == 1) & (table.counts == 1)
    counts = np.bincount(table.rule_labels[rare])
    common = np.flatnonzero(counts > _OPEN_CLASS_SHARE * counts.sum())
    return [table.labels[label] for label in common] or [CATCH_ALL]


def _wrapper(side: Side) -> str | None:
    """The label, such as ROOT, that most trees have above their real root."""
    nodes, offsets = side.nodes
    tops = offsets[:-1][side.nodes.lengths > 2]
    wrappers = tops[nodes[tops + 1, STOP] - nodes[tops + 1, START] == nodes[tops, STOP]]
    counts = np.bincount(nodes[wrappers, LABEL], minlength=1)
    return side.labels[counts.argmax()] if 2 * counts.max() > len(tops) else None
