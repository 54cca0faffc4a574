"""From a draft to a model: its weights are sorted out, and supplied where there are none."""

import logging
from dataclasses import replace

import numpy as np

from synmt.formats.draft import Draft
from synmt.formats.frames import unary_rules
from synmt.grammar.model import LM, LM_UNKNOWN, WORDS, RuleModel
from synmt.grammar.table import RuleTable
from synmt.grammar.tree_grammar import (
    CROSSING,
    GAP_MISMATCH,
    LABEL_MISMATCH,
    SUBSTITUTION,
    TreeGrammar,
)
from synmt.lm.model import LanguageModel
from synmt.phrase.model import DISTORTION, REORDERING, PhraseModel
from synmt.runtime.errors import InputError

_DECODER_DEFAULTS = {LM: 0.5, LM_UNKNOWN: -1.0, WORDS: 0.7, DISTORTION: 0.3}  # In our units.
_RULE_DEFAULT = 0.2
_MOST_NAMED = 8

_logger = logging.getLogger(__name__)


def complete(draft: Draft, language_model: LanguageModel | None) -> RuleModel:
    model: RuleModel
    if draft.distortion_limit is None:
        model = TreeGrammar(
            table=draft.table, weights={}, style="imported", span_limit=draft.span_limit
        )
    else:
        model = PhraseModel(table=draft.table, weights={}, distortion_limit=draft.distortion_limit)
    model = replace(
        model, language_model=language_model, aliases=draft.aliases, table_limit=draft.table_limit
    )
    computed = {model.alias(name)[0] for name in model.decoder_features if name not in REORDERING}
    for name in sorted(computed.intersection(draft.table.feature_names))[:1]:
        raise InputError(f"the rules have a feature {name}, which the decoder computes; rename it")
    given = {draft.renamed.get(name, name): float(value) for name, value in draft.weights.items()}
    if given:
        weights = draft.implied | given
        _report_gaps(model, weights, draft)
    else:
        _logger.warning("No weights were given, so they are guessed; synmt tune can improve them.")
        weights = _default_weights(model) | draft.defaults | draft.implied
    weights |= {name: weights.get(other, 0.0) for name, other in draft.tied.items()}
    # A stray weight that has the name of one of our tree features must not switch it on.
    idle = set() if CROSSING in draft.implied else {CROSSING, LABEL_MISMATCH, GAP_MISMATCH}
    used = model.feature_ids.keys() - idle - {SUBSTITUTION}
    if loops := int(unary_rules(model.table, looping=True).sum()):
        _logger.warning(f"{loops:,} rules rewrite a label as itself; search never applies them.")
    return replace(model, weights={name: w for name, w in weights.items() if name in used})


def _default_weights(model: RuleModel) -> dict[str, float]:
    weights = dict(zip(model.table.feature_names, _guessed(model.table), strict=True))
    for feature, weight in _DECODER_DEFAULTS.items():
        name, scale = model.alias(feature)
        needs_lm = feature == WORDS  # The bonus for words only offsets what they cost there.
        weights[name] = 0.0 if needs_lm and not model.language_model else weight / scale
    return weights


def _guessed(table: RuleTable) -> list[float]:
    """A feature that is never positive is a log probability; one never negative is a cost."""
    (ids, _), values = table.sparse
    count, width = len(table.feature_names), table.dense.shape[1]
    positive, negative = (np.bincount(ids, s * values > 0, count) > 0 for s in (1, -1))
    positive[:width] |= (table.dense > 0).any(axis=0)
    negative[:width] |= (table.dense < 0).any(axis=0)
    return (_RULE_DEFAULT * (negative.astype(int) - positive)).tolist()


def _report_gaps(model: RuleModel, weights: dict[str, float], draft: Draft) -> None:
    lm = model.alias(LM)[0]
    expected = [*model.table.feature_names, *[lm] * bool(model.language_model)]
    if missing := [name for name in expected if name not in weights and name not in draft.tied]:
        more = f" and {len(missing) - _MOST_NAMED:,} more" * (len(missing) > _MOST_NAMED)
        _logger.warning(f"No weight, which counts as 0: {', '.join(missing[:_MOST_NAMED])}{more}.")
    if weights.get(lm) and not model.language_model:
        _logger.warning(f"There is a weight for {lm}, but no language model.")
