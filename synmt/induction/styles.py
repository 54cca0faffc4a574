"""The styles of model: which trees each uses, which rules it keeps, and its untuned weights."""

from typing import NamedTuple

from synmt.corpus.parallel import Corpus
from synmt.grammar.model import LM, LM_UNKNOWN, WORDS
from synmt.grammar.tree_grammar import (
    CROSSING,
    GAP_MISMATCH,
    LABEL_MISMATCH,
    SUBSTITUTION,
    WRONG_ROOT,
)
from synmt.induction.phrases import Limits
from synmt.phrase.model import DISTORTION, REORDERING
from synmt.runtime.errors import InputError


class Style(NamedTuple):
    name: str
    source_trees: bool = False
    target_trees: bool = False

    @property
    def has_trees(self) -> bool:
        return self.source_trees or self.target_trees


HIERO, PHRASE, WORD = Style("hiero"), Style("phrase"), Style("word")
COMPACT = Style("compact")
STYLES = (
    HIERO,
    Style("tree-to-string", source_trees=True),
    Style("string-to-tree", target_trees=True),
    Style("tree-to-tree", source_trees=True, target_trees=True),
    COMPACT,
    PHRASE,
    WORD,
)

SOFT_LIMITS = Limits(source_span=15, target_span=30, symbols=5, gaps=2, loose=True)
STRICT_LIMITS = Limits(source_span=40, target_span=80, symbols=5, gaps=2, strict=True)
MINIMAL_LIMITS = SOFT_LIMITS._replace(symbols=0, gaps=0, loose=False, strict=True)
PHRASE_LIMITS = Limits(source_span=7, target_span=7, symbols=7, gaps=0, loose=True)
PARSED_SPAN = 20  # Where the output is to be one parse, rules apply to spans this long.
TABLE_LIMIT, PHRASE_TABLE_LIMIT = 50, 20
DISTORTION_LIMIT = 10  # The usual 6 costs English-Japanese three points of BLEU.

# About the mean of tuned weights, over several language pairs and sizes.
_COMMON_WEIGHTS = {
    "target_given_source": 0.35,
    "smoothed_target_given_source": 0.3,
    "lexical_target_given_source": -0.2,
    "best_lexical_target_given_source": 0.45,
    "source_given_target": 0.4,
    "smoothed_source_given_target": 0.2,
    "lexical_source_given_target": 0.3,
    "best_lexical_source_given_target": 0.25,
    "seen_once": -0.7,
    "seen_twice": -0.3,
    "source_seen_once": -0.4,
    "target_seen_once": -0.2,
    "rules": -0.1,
    "pass_through": -2.0,
    LM: 1.0,
    LM_UNKNOWN: -1.0,
    WORDS: 1.0,
}
_PHRASE_WEIGHTS = {DISTORTION: 0.1, **dict.fromkeys(REORDERING, 0.5)}
_GRAMMAR_WEIGHTS = {"glue": -0.6, "has_gaps": 0.3, "edge_gaps": -0.2}
_SOURCE_WEIGHTS = {CROSSING: -0.4, LABEL_MISMATCH: -0.5, GAP_MISMATCH: -0.5}
_TARGET_WEIGHTS = {"glue": -8.0, WRONG_ROOT: -8.0}  # So that the output is one parse.


def choose_style(name: str, corpus: Corpus) -> Style:
    """Look a style up, and check that the corpus has the trees that it needs."""
    has_source, has_target = corpus.source.has_trees, corpus.target.has_trees
    if name == "auto" and (corpus.source.separator or corpus.target.separator):
        return COMPACT
    if name == "auto":
        name = "tree-to-string" if has_source else "string-to-tree" if has_target else "hiero"
    style = next((style for style in STYLES if style.name == name), None)
    if style is None:
        names = ", ".join(style.name for style in STYLES)
        raise InputError(f"unknown style {name!r}; choose from auto, {names}")
    for side, needs, has in (
        ("source", style.source_trees, has_source),
        ("target", style.target_trees, has_target),
    ):
        if needs and not has:
            raise InputError(f"the style {name} needs {side} trees, or a {side} treebank")
    return style


def limits_of(style: Style, strict: bool) -> Limits:
    if style == PHRASE:
        return PHRASE_LIMITS
    return (STRICT_LIMITS if style.has_trees else MINIMAL_LIMITS) if strict else SOFT_LIMITS


def default_weights(style: Style, strict: bool) -> dict[str, float]:
    if style == PHRASE:
        return _COMMON_WEIGHTS | _PHRASE_WEIGHTS
    weights = _COMMON_WEIGHTS | _GRAMMAR_WEIGHTS
    if style.has_trees:
        weights["labels_given_rule"] = 0.2
    if style.source_trees:
        weights |= _SOURCE_WEIGHTS
    if style.target_trees:
        weights |= _TARGET_WEIGHTS | ({} if strict else {SUBSTITUTION: -0.5})
    return weights
