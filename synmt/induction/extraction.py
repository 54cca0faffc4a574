"""From aligned text to a scored rule table, in three passes that each work part by part.

Shards of sentences are cut into rules. Partitions by source side count and prune those. Then
partitions by target side total them.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from synmt.corpus.parallel import Corpus
from synmt.grammar.table import FeatureRows, Pooled, RuleTable
from synmt.induction.buckets import USUAL_PARTS, partitions
from synmt.induction.counting import Counts, Job, count_partition
from synmt.induction.lexical import count_lexicon
from synmt.induction.naming import name_labels
from synmt.induction.occurrences import extract_shard
from synmt.induction.phrases import AlignedText, Limits
from synmt.induction.pruning import usual_max_rules
from synmt.induction.scoring import scored
from synmt.induction.targets import total_targets
from synmt.runtime.arrays import Ragged, offsets_of
from synmt.runtime.memory import release_memory
from synmt.runtime.parallel import ordered_map, shards
from synmt.runtime.progress import track
from synmt.runtime.sharding import shard_map
from synmt.runtime.shelf import Shelf
from synmt.runtime.tables import Interner

_SHARD_WORDS = 4000, 32_000  # The least and the most.
_BYTES_A_WORD, _BYTES_A_CUT = 6000, 250  # While a shard or a partition is under way.


def extract_rules(
    corpus: Corpus,
    text: AlignedText,
    limits: Limits,
    phrases: bool,
    threads: int | None,
    max_rules: int | None = None,
) -> RuleTable:
    """With `phrases`, the rules also get the reordering model's probabilities."""
    side_labels = [
        corpus.source.labels if len(text.source_nodes.values) else [],
        corpus.target.labels if len(text.target_nodes.values) else [],
    ]
    shelf, max_rules = Shelf(), max_rules or usual_max_rules(len(text.source.values))
    labels, parts = _count(shelf, text, side_labels, limits, phrases, max_rules, threads)
    release_memory()
    targets = total_targets([part.tally for part in parts], threads)

    columns = "signatures", "links", "source_fragments", "target_fragments"
    pieces = ([getattr(part, name) for part in parts] for name in columns)
    pooled = dict(zip(columns, ordered_map(_merged, pieces, threads), strict=True))
    tree_labels = list(dict.fromkeys(side_labels[0] + side_labels[1]))
    in_fragments = pooled["target_fragments"].pool.values[::3]
    in_fragments[:] = np.array([*map(tree_labels.index, side_labels[1]), 0])[in_fragments]
    firsts = offsets_of([part.sources.pool.size for part in parts]).tolist()
    size = sum(len(part.counts) for part in parts)
    table = RuleTable(
        source_vocabulary=corpus.source.vocabulary,
        target_vocabulary=corpus.target.vocabulary,
        labels=labels,
        tree_labels=tree_labels,
        feature_names=[],
        sources=Pooled(
            Ragged.concatenate(part.sources.pool for part in parts),
            np.concatenate([part.sources.ids + firsts[k] for k, part in enumerate(parts)]),
        ),
        targets=Pooled(
            targets.pool,
            np.concatenate([targets.ids.row(k)[part.targets] for k, part in enumerate(parts)]),
        ),
        **pooled,
        dense=np.zeros((size, 0), np.float32),
        sparse=FeatureRows.empty(size),
        counts=np.concatenate([part.counts for part in parts]),
        witnesses=np.concatenate([part.witnesses for part in parts]),
        framing=np.zeros(size, np.bool_),
    )
    return scored(table, parts, targets.totals, phrases, threads)


def _count(
    shelf: Shelf,
    text: AlignedText,
    side_labels: list[list[str]],
    limits: Limits,
    phrases: bool,
    max_rules: int,
    threads: int | None,
) -> tuple[list[str], list[Counts]]:
    words = int(np.clip(len(text.source.values) // USUAL_PARTS, *_SHARD_WORDS))
    jobs = shards(np.maximum(text.source.lengths, 1), words)
    extract = partial(extract_shard, shelf, limits)
    found = shard_map(extract, [text], jobs, threads, bytes_each=words * _BYTES_A_WORD)
    extracted = list(track(found, "Extracting rules", len(jobs)))

    labels, label_ids = name_labels(extracted, side_labels)
    runs, sizes = zip(*partitions(each.sizes for each in extracted), strict=True)
    occurrences = [each.occurrences for each in extracted]
    count = partial(count_partition, Job(occurrences, shelf, max_rules, phrases))
    shared = text, count_lexicon(text), label_ids
    parts = shard_map(
        count, shared, runs, threads, bytes_each=sum(sizes) // len(runs) * _BYTES_A_CUT
    )
    return labels, list(track(parts, "Counting rules", len(runs)))


def _merged(parts: Sequence[Pooled]) -> Pooled:
    distinct = Interner()
    ids = np.concatenate([distinct.add(pool)[rows] for pool, rows in parts])
    return Pooled(distinct.rows, ids)
