"""Counts the rules of one partition, which holds every occurrence of its source sides."""

from typing import NamedTuple

import numpy as np

from synmt.grammar.table import WITNESSES, Pooled
from synmt.induction.buckets import BUCKETS, gathered
from synmt.induction.lexical import Lexicon, lexical_scores
from synmt.induction.occurrences import Occurrences
from synmt.induction.phrases import SOURCE, TARGET, AlignedText
from synmt.induction.pruning import Pairs, kept_pairs
from synmt.induction.spelling import Spans, spell_fragments, spell_links, spell_symbols
from synmt.induction.targets import Tally, tally
from synmt.runtime.arrays import Array, Ragged, offsets_of
from synmt.runtime.grouping import run_ids, run_starts, sorted_by
from synmt.runtime.jit import lean
from synmt.runtime.shelf import Kept, Shelf
from synmt.runtime.tables import Interner


class Job(NamedTuple):
    shards: list[Kept[Occurrences]]
    shelf: Shelf
    max_rules: int  # In all partitions.
    phrases: bool  # Whether to count orientations.


class Counts(NamedTuple):
    """The kept rules, in order of source and target. Those of a *pair* differ only in labels."""

    sources: Pooled
    targets: Array  # The tally's numbers.
    signatures: Pooled
    links: Pooled
    source_fragments: Pooled
    target_fragments: Pooled
    counts: Array
    witnesses: Array
    pair_of: Array
    pair_counts: Array  # By pair, as are the next three.
    source_totals: Array
    lexical: Array
    orientations: Array
    tally: Tally


def count_partition(
    job: Job, text: AlignedText, lexicon: Lexicon, label_ids: Ragged, buckets: range
) -> Counts:
    (cuts, _), (members, _), codes = gathered(job.shards, buckets)
    spans = Spans(cuts, Ragged(members, offsets_of(cuts["members"])))
    labels = label_ids.values[codes.values + np.repeat(label_ids.offsets[:-1], codes.lengths)]
    sources = _pooled(spell_symbols(spans, SOURCE, text.source))
    targets = _pooled(spell_symbols(spans, TARGET, text.target))
    signatures = _pooled(spans.members.with_values(labels))

    order = sorted_by(sources.ids, targets.ids, signatures.ids)
    opens_pair = run_starts(sources.ids[order], targets.ids[order])
    opens_rule = opens_pair | run_starts(signatures.ids[order])
    pair_of, firsts = run_ids(opens_pair), order[opens_pair]
    counts = np.bincount(pair_of, cuts["counts"][order]).astype(np.float32)
    source = sources.ids[firsts]
    pairs = Pairs(
        source,
        counts,
        np.bincount(source, counts).astype(np.float32)[source],
        sources.pool.lengths[source],
        cuts["members"][firsts] - 1,
        np.bincount(pair_of[opens_rule]),
    )
    kept = kept_pairs(pairs, job.max_rules * len(buckets) // BUCKETS)
    target_totals = np.bincount(targets.ids[firsts], counts)
    is_kept = np.zeros(targets.pool.size, np.bool_)
    is_kept[targets.ids[firsts[kept]]] = True

    stays = kept[pair_of]
    order, opens_pair, opens_rule = order[stays], opens_pair[stays], opens_rule[stays]
    rules, bounds = order[opens_rule], np.append(np.flatnonzero(opens_rule), len(order))
    links, source_trees, target_trees, witnesses = _payloads(text, spans, order, bounds)
    opens = opens_pair[opens_rule]
    earliest = rules == np.minimum.reduceat(rules, np.flatnonzero(opens))[run_ids(opens)]
    turns = run_ids(opens_pair) * 9 + cuts["orientation"][order] if job.phrases else order[:0]
    return Counts(
        sources.select(rules),
        (np.cumsum(is_kept, dtype=np.int32) - 1)[targets.ids[rules]],
        signatures.select(rules),
        links,
        source_trees,
        target_trees,
        np.diff(bounds).astype(np.float32),
        witnesses,
        run_ids(opens),
        counts[kept],
        pairs.source_totals[kept],
        lexical_scores(
            lexicon,
            Pooled(sources.pool, sources.ids[firsts[kept]]),
            Pooled(targets.pool, targets.ids[firsts[kept]]),
            Pooled(links.pool, links.ids[earliest]),
        ),
        np.bincount(turns, minlength=9 * opens.sum() * job.phrases).astype(np.int32).reshape(-1, 9),
        tally(job.shelf, targets.pool, target_totals, is_kept),
    )


def _pooled(rows: Ragged) -> Pooled:
    distinct = Interner()
    ids = distinct.add(rows)
    return Pooled(distinct.rows, ids)


def _payloads(
    text: AlignedText, spans: Spans, order: Array, bounds: Array
) -> tuple[Pooled, Pooled, Pooled, Array]:
    """Each rule's commonest links and tree fragments, taken together, and its witnesses."""
    links = _pooled(spell_links(spans, order, text.links))
    source = _pooled(spell_fragments(spans, order, SOURCE, text.source_nodes))
    target = _pooled(spell_fragments(spans, order, TARGET, text.target_nodes))
    shapes = Interner().add_columns(links.ids, source.ids, target.ids)
    commonest = np.empty(len(bounds) - 1, np.int64)
    witnesses = np.full((len(commonest), WITNESSES), -1, np.int32)
    sentences = spans.cuts["sentence"][order]
    _summarize(bounds, shapes, sentences, np.zeros(len(order), np.int32), commonest, witnesses)
    return links.select(commonest), source.select(commonest), target.select(commonest), witnesses


@lean
def _summarize(
    bounds: Array, shapes: Array, sentences: Array, seen: Array, commonest: Array, witnesses: Array
) -> None:
    """For each rule, an occurrence that has its commonest shape, and its first few sentences."""
    for rule in range(len(commonest)):
        commonest[rule], found = bounds[rule], 0
        for index in range(bounds[rule], bounds[rule + 1]):
            seen[shapes[index]] += 1
            if seen[shapes[index]] > seen[shapes[commonest[rule]]]:
                commonest[rule] = index
            if found < WITNESSES and (not found or witnesses[rule, found - 1] < sentences[index]):
                witnesses[rule, found] = sentences[index]
                found += 1
        for index in range(bounds[rule], bounds[rule + 1]):
            seen[shapes[index]] = 0
