"""From the two directions' posteriors to links."""

import numpy as np

from synmt.alignment.grid import Shard, length
from synmt.alignment.heuristics import FORWARD, REVERSE, choose
from synmt.alignment.hmm import Weights
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.jit import lean

POSTERIOR = "posterior"


def decode_links(
    shard: Shard, forward: Weights, reverse: Weights, method: str, threshold: float
) -> tuple[Ragged, Array]:
    """A shard's links, with the mean of each one's two posteriors.

    They are the links whose mean reaches `threshold`, or a heuristic's choice among each word's
    likeliest link.
    """
    back = shard.reversed()  # Its cells are in the order of sorted links.
    means = (shard.transposed(forward.links) + reverse.links) / 2
    if method == POSTERIOR:
        cells = np.flatnonzero(means >= threshold)
        return _links_at(back, cells), means[cells]
    flags = FORWARD * shard.transposed(_best(shard, forward)) + REVERSE * _best(back, reverse)
    cells = np.flatnonzero(flags)
    candidates = _links_at(back, cells)
    taken = choose(candidates, flags[cells].astype(np.uint8), method)
    return candidates.where(taken), means[cells[taken]]


def _links_at(shard: Shard, cells: Array) -> Ragged:
    """The row and column of each of some sorted cells."""
    found = Ragged(cells, np.searchsorted(cells, shard.cells))
    pairs = found.owners
    places = np.divmod(cells - shard.cells[pairs], shard.source.lengths[pairs])
    return found.with_values(np.stack(places, axis=1, dtype=np.int32))


def _best(shard: Shard, posteriors: Weights) -> Array:
    marks = np.zeros_like(posteriors.links)
    _mark_best(shard, posteriors, marks)
    return marks


@lean
def _mark_best(shard: Shard, posteriors: Weights, marks: Array) -> None:
    """Mark each target word's likeliest link, unless NULL is likelier."""
    start = 0
    for pair in range(len(shard.cells) - 1):
        width = length(shard.source, pair)
        for token in range(shard.target.offsets[pair], shard.target.offsets[pair + 1]):
            best = start
            for cell in range(start, start + width):
                if posteriors.links[cell] > posteriors.links[best]:
                    best = cell
            marks[best] = posteriors.links[best] >= posteriors.nulls[token]
            start += width
