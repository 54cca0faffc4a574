"""Travatar's models: a rule table, or a `travatar.ini` with all that it names."""

import logging
import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from synmt.formats.draft import Draft, LmFinder, located, refuse_others, whole_number
from synmt.formats.frames import fresh, from_bare_frame, with_frame
from synmt.formats.plan import ANY_LENGTH, LM_FILE, Plan
from synmt.formats.sections import read_sections, section_lines, section_weights
from synmt.formats.travatar_rules import label_from, read_travatar, spell_label, travatar_lines
from synmt.formats.weights import weight_lines
from synmt.grammar.framing import pass_through_rules
from synmt.grammar.labels import CATCH_ALL
from synmt.grammar.model import LM, LM_UNKNOWN, LN_10, WORDS
from synmt.grammar.rule import Rule
from synmt.grammar.table import RuleTable
from synmt.grammar.tree_grammar import CROSSING, GAP_MISMATCH, LABEL_MISMATCH, TreeGrammar
from synmt.runtime.errors import InputError
from synmt.runtime.files import write_lines

CONFIG = "travatar.ini"
SPAN_LIMIT = 20  # Of flat rules.

_ALIASES = {LM: ("lm", 1 / LN_10), LM_UNKNOWN: ("lmunk", 1.0)}
_GLUE, _UNKNOWN = "glue", "unk"
_DEFAULTS = {"w": 0.7, "p": -0.15, "lfreq": 0.05, _GLUE: 0.0, _UNKNOWN: -2.0, WORDS: 0.0}
# Travatar matches its input tree exactly, and has no glue for it.
_TREE_WEIGHTS = {CROSSING: -10.0, LABEL_MISMATCH: -10.0, _GLUE: -10.0}
_SECTIONS = re.compile(
    r"tm_file|lm_file|weight_vals|hiero_span_limit|root_symbol|unk_symbol|tm_storage|in_format"
    r"|binarize|consider_trg|buffer|debug|threads|search|(pop|chart)_limit|nbest.*|.*_out|tune_.*"
)

_logger = logging.getLogger(__name__)


def read_table(path: Path) -> Draft:
    return _draft([path], None, CATCH_ALL)


def read_config(path: Path, find_lm: LmFinder) -> Draft:
    sections = read_sections(path)
    refuse_others(path, "the section", (f"[{n}]" for n in sections if not _SECTIONS.fullmatch(n)))

    def words(name: str) -> list[str]:
        return [word for _, line in sections.get(name, []) for word in line.split()]

    tables, limits = [located(name, path) for name in words("tm_file")], words("hiero_span_limit")
    if not tables:
        raise InputError(f"{path} names no [tm_file]")
    refuse_others(path, "a second language model", words("lm_file")[1:])
    for name in words("lm_file"):
        find_lm(name, path)
    frame = None
    if len(tables) > 1 and len(set(limits)) > 1:
        goal = label_from([*words("root_symbol"), "S"][0])
        frame = from_bare_frame(list(read_travatar([tables.pop()])), goal)
        limits.pop()
    refuse_others(path, "a second span limit", sorted(set(limits))[1:])
    draft = _draft(tables, frame, label_from([*words("unk_symbol"), CATCH_ALL][0]))
    limit = whole_number(limits[0], "the span limit", path) if limits else draft.span_limit
    weights = section_weights(path, sections.get("weight_vals", []))
    return replace(draft, weights=weights, span_limit=limit)


def _draft(paths: list[Path], frame: list[Rule] | None, unknown: str) -> Draft:
    table = read_travatar(paths)
    trees, labels = bool(table.tree_labels), [unknown]
    if trees:  # An unknown word may stand wherever a single word does.
        single = (table.sources.pool.lengths[table.sources.ids] == 1) & (table.arities == 0)
        labels = [table.labels[k] for k in np.unique(table.rule_labels[single])] or labels
    return Draft(
        table=with_frame(table, frame, _GLUE, pass_through_rules(labels, _UNKNOWN)),
        aliases=_ALIASES,
        defaults=_DEFAULTS,
        implied=_TREE_WEIGHTS if trees else {},
        span_limit=None if trees else SPAN_LIMIT,
    )


def write(plan: Plan) -> list[str]:
    """Write the tables, and give the configuration's lines."""
    model = plan.model
    trees = isinstance(model, TreeGrammar) and model.strict and model.has_source_trees
    plan = plan.with_monotone_glue()
    table, weights = plan.table, plan.named_weights(_ALIASES, _UNKNOWN)
    if per_word := model.weight_of(WORDS):  # Travatar counts words in the rules.
        table = _with_word_counts(table, name := fresh("w", weights))
        weights |= {name: per_word, _UNKNOWN: weights.get(_UNKNOWN, 0.0) + per_word}
    write_lines(plan.folder / "rule-table", travatar_lines(table, trees))
    sections: dict[str, list[object]]
    sections = {"tm_file": [plan.name_of("rule-table")], "hiero_span_limit": [plan.span_limit]}
    if trees:
        _logger.warning("Travatar takes parsed input, matches it exactly, and has its own glue.")
        weights |= {n: model.weight_of(n) for n in (CROSSING, LABEL_MISMATCH, GAP_MISMATCH)}
        target_labels = len(table.target_fragments.pool.values) > 0
        sections |= {"binarize": ["right"], "consider_trg": [str(target_labels).lower()]}
    else:
        glue, goal = plan.bare_glue()
        write_lines(plan.folder / "glue-rules", travatar_lines(glue, trees))
        sections = {
            "tm_file": [plan.name_of("rule-table"), plan.name_of("glue-rules")],
            "hiero_span_limit": [plan.span_limit, ANY_LENGTH + 1],
            "tm_storage": ["fsm"],
            "in_format": ["word"],
            "binarize": ["none"],
            "root_symbol": [goal],
            "unk_symbol": [spell_label(plan.unknown_label)],
        }
    if model.language_model:
        sections["lm_file"] = [plan.name_of(LM_FILE)]
    sections["weight_vals"] = [*weight_lines(weights or {_UNKNOWN: 0}, "=")]
    return section_lines(sections)


def _with_word_counts(table: RuleTable, name: str) -> RuleTable:
    pool, ids = table.targets
    counts = pool.sums(pool.values >= 0).astype(np.float32)[ids]
    sparse = table.sparse._replace(ids=table.sparse.ids.with_values(table.sparse.ids.values + 1))
    dense = np.column_stack([counts, table.dense])
    return replace(table, feature_names=[name, *table.feature_names], dense=dense, sparse=sparse)
