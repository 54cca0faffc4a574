"""Word alignment of a corpus."""

import numpy as np

from synmt.alignment.decoding import decode_links
from synmt.alignment.grid import Grid, Shard, add_at
from synmt.alignment.hmm import BUCKETS, Weights, independent_posteriors, markov_posteriors
from synmt.alignment.links import Alignments
from synmt.corpus.parallel import Corpus
from synmt.runtime.arrays import Ragged
from synmt.runtime.parallel import ordered_map


def align(corpus: Corpus, *, symmetrize="grow-diag-final-and", threshold=0.5, threads=None):
    """Model I, then an HMM, with both directions trained to agree."""
    grid = Grid.of(corpus.source.sentences, corpus.target.sentences)
    counts, jumps = np.ones(len(grid.sources)), np.ones((2, 1, BUCKETS))
    nulls = [np.ones(len(side.vocabulary)) for side in (corpus.target, corpus.source)]

    def expect(shard: Shard):
        found = []
        for k, view in enumerate((shard, shard.reversed())):
            weights = Weights(tables[k][view.slots.values], nulls[k][view.target.values])
            if step < 4:
                found.append((independent_posteriors(view, weights)[0], 0, 1))
            else:
                found.append(markov_posteriors(view, weights, jumps[k], 0 * view.source.values))
        return shard, found

    for step in range(9):
        tables = [
            (counts / np.bincount(words, counts)[words]).astype(np.float32)
            for words in (grid.sources, grid.targets)
        ]
        nulls = [(0.1 * null / null.sum()).astype(np.float32) for null in nulls]
        results = list(ordered_map(expect, grid.shards, threads))
        counts = np.full_like(counts, 1e-6)
        nulls = [np.full(len(null), 1e-6) for null in nulls]
        jumps = np.ones_like(jumps)
        for shard, found in results:
            agreed = shard.transposed(found[0][0].links) * found[1][0].links
            add_at(counts, shard.transposed(shard.slots.values), agreed)
            for k, words in enumerate((shard.target, shard.source)):
                add_at(nulls[k], words.values, found[k][0].nulls)
                jumps[k] += found[k][2]
    links, posteriors = zip(
        *(decode_links(s, f[0][0], f[1][0], symmetrize, threshold) for s, f in results), strict=True
    )
    return Alignments(Ragged.concatenate(links), posteriors=np.concatenate(posteriors))
