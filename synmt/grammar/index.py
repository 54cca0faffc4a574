"""The rules as search reads them: scored under one set of weights, sorted and cut.

A trie node has *groups*, one for each kind of left-hand label. A group is a run of *entries*,
best first. An entry is a target side, cut into *pieces*: gaps, and runs of words that the
language model has scored already. Under soft matching, the rules that differ only in their
labels are *variants* of one entry, and search picks the variant that fits its place best.
"""

from typing import NamedTuple

import numpy as np

from synmt.corpus.vocabulary import BEGIN, END, UNKNOWN
from synmt.grammar.table import RuleTable
from synmt.grammar.trie import Trie, build_trie
from synmt.lm.automaton import CLOSED, EMPTY, Automaton, join_states, word_fragment
from synmt.runtime.arrays import Array, Ragged, offsets_of, ranges
from synmt.runtime.grouping import rank_in_run, run_starts, sort_runs, sorted_by
from synmt.runtime.jit import lean, wide

ENTRY = np.dtype(
    [
        ("score", np.float64),  # Of its best variant and its runs of words.
        ("first_piece", np.int32),
        ("first_variant", np.int32),
        ("pieces", np.int16),
        ("variants", np.int16),
        ("arity", np.int16),
        ("last", np.int16),  # In its group.
    ]
)
VARIANT = np.dtype([("loss", np.float32), ("rule", np.int32), ("labels", np.int32)])
# A run of words has its language model state. Gap number n has left = -n.
PIECE = np.dtype([("left", np.int32), ("right", np.int32)])
COPY = np.iinfo(np.int32).min  # The `left` of a source word that is passed through.

MAX_VARIANTS = 64


class RuleIndex(NamedTuple):
    trie: Trie
    groups: Ragged  # By trie node, each group's first entry.
    entries: Array
    variants: Array  # `loss` is against the entry's best; `labels` points into `signatures`.
    signatures: Array
    pieces: Array


class WordScoring(NamedTuple):
    """What output words cost, already weighted."""

    lm_weight: float  # Per unit of log10 probability.
    word: float
    unknown: float  # For a word that the language model lacks.


def build_index(
    table: RuleTable,
    kinds: Array,
    scores: Array,
    lm: Automaton,
    lm_ids: Array,
    scoring: WordScoring,
    limit: int | None,
) -> RuleIndex:
    """Index rules that have these `scores`, keeping the `limit` best entries of each group."""
    trie, nodes = build_trie(table, kinds)
    targets = table.targets.pool
    pieces = Ragged(np.empty(len(targets.values), PIECE), np.zeros_like(targets.offsets))
    word_scores = np.zeros(targets.size)
    _cut_targets(targets, lm, lm_ids, scoring, pieces, word_scores)

    totals = scores + word_scores[table.targets.ids]
    kind, target = kinds[table.rule_labels], table.targets.ids
    soft = len(kinds) > kinds.max() + 1
    members, sizes, firsts = _ranked(nodes, kind, target if soft else None, -totals, limit)
    best = members[offsets_of(sizes)[:-1]]
    variants = np.empty(len(members), VARIANT)
    variants["rule"] = members
    variants["loss"] = np.repeat(totals[best], sizes) - totals[members]
    variants["labels"] = table.signatures.pool.offsets[table.signatures.ids[members]]
    pieces = pieces.take(target[best])
    entries = np.empty(len(best), ENTRY)
    entries["score"], entries["arity"] = totals[best], table.arities[best]
    entries["first_piece"], entries["pieces"] = pieces.offsets[:-1], pieces.lengths
    entries["first_variant"], entries["variants"] = offsets_of(sizes)[:-1], sizes
    entries["last"] = np.roll(firsts, -1)
    per_node = np.bincount(nodes[best[firsts]], minlength=trie.gap_arcs.size)
    groups = Ragged(np.flatnonzero(firsts).astype(np.int32), offsets_of(per_node))
    return RuleIndex(trie, groups, entries, variants, table.signatures.pool.values, pieces.values)


def _ranked(
    nodes: Array, kind: Array, target: Array | None, costs: Array, limit: int | None
) -> tuple[Array, Array, Array]:
    """The rules in the index's order; how many each entry has; which entries open a group.

    Without `target`, each rule is an entry of its own.
    """
    rules = sorted_by(nodes, kind)
    opens_group, opens = run_starts(nodes[rules], kind[rules]), np.ones(len(rules), np.bool_)
    if target is not None:
        sort_runs(rules, opens_group, target)
        opens = opens_group | run_starts(target[rules])
        sort_runs(rules, opens, costs)
    heads, firsts = np.flatnonzero(opens), opens_group[opens]
    entries = np.arange(len(heads))
    sort_runs(entries, firsts, costs[rules[heads]])
    if limit:
        kept = rank_in_run(firsts) < limit
        entries, firsts = entries[kept], firsts[kept]
    sizes = np.minimum(np.diff(heads, append=len(rules)), MAX_VARIANTS)[entries]
    return rules[ranges(heads[entries], sizes)], sizes, firsts


@lean
def word_piece(lm: Automaton, word: int, scoring: WordScoring) -> tuple[float, int, int]:
    """The weighted score and the state of one output word, given its language model id."""
    score = 0.0 if word in (BEGIN, END) else scoring.word
    if not len(lm.ngrams):
        return score, wide(EMPTY), wide(EMPTY)
    logprob, left, right = word_fragment(lm, word)
    return score + scoring.lm_weight * logprob + scoring.unknown * (word == UNKNOWN), left, right


@lean
def _cut_targets(
    targets: Ragged, lm: Automaton, lm_ids: Array, scoring: WordScoring, out: Ragged, scores: Array
) -> None:
    size = 0
    for target in range(len(scores)):
        in_run = False
        for symbol in targets.values[targets.offsets[target] : targets.offsets[target + 1]]:
            if symbol < 0 or symbol == UNKNOWN:
                out.values[size].left = symbol if symbol < 0 else COPY
                out.values[size].right = EMPTY
                size, in_run = size + 1, False
                continue
            score, left, right = word_piece(lm, wide(lm_ids[symbol]), scoring)
            scores[target] += score
            if in_run and len(lm.ngrams):
                size -= 1
                run, closed = out.values[size], left & CLOSED
                gain, left, after = join_states(lm, wide(run.left), wide(run.right), left)
                right = right if closed else after
                scores[target] += scoring.lm_weight * gain
            out.values[size].left, out.values[size].right = left, right
            size, in_run = size + 1, True
        out.offsets[target + 1] = size
