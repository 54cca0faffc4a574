"""Minimum error rate training (Och 2003): exact line searches for the best BLEU on a pool."""

import numpy as np

from synmt.runtime.arrays import Array
from synmt.runtime.jit import kernel, lean
from synmt.tuning.bleu import bleu
from synmt.tuning.pool import Candidates

ROUNDS = 3
MOST_FEATURES = 40  # The commonest. Line searches do not scale to sparse ones.
_LEAST_GAIN = 1e-5
_PAST_THE_END = 0.1


def mert(pool: Candidates, weights: Array, random: np.random.Generator) -> Array:
    """Search along each feature's axis and as many random directions, until none helps."""
    ids, values = pool.features
    uses = np.bincount(ids.values[values != 0], minlength=len(weights))
    tuned = np.argsort(-uses, kind="stable")[: min(MOST_FEATURES, np.count_nonzero(uses))]
    if not len(tuned):
        return weights.copy()
    columns = np.stack([pool.features.dot(np.arange(len(weights)) == name) for name in tuned])
    weights, scores, size = weights.copy(), pool.features.dot(weights), np.abs(weights).sum()
    _, best = line_search(pool, scores, np.zeros(len(scores)))
    for _ in range(ROUNDS):
        before = best
        directions = np.concatenate([np.eye(len(tuned)), random.normal(size=(len(tuned),) * 2)])
        for direction in random.permutation(directions):
            slopes = np.einsum("f,fc->c", direction, columns)
            step, score = line_search(pool, scores, slopes)
            if score > best + _LEAST_GAIN:
                weights[tuned] += step * direction
                scores, best = scores + step * slopes, score
        if best == before:
            break
    return weights * (size / np.abs(weights).sum() if size else 1)


def line_search(pool: Candidates, scores: Array, slopes: Array) -> tuple[float, float]:
    """The step at which `scores + step * slopes` picks the best candidates, and their BLEU."""
    first = np.empty(len(pool.bounds) - 1, np.int64)
    steps, changes = np.empty(len(scores)), np.empty((len(scores), 2), np.int64)
    count = _envelopes(pool.bounds, scores, slopes, first, steps, changes)
    order = np.argsort(steps[:count], kind="stable")
    steps, (old, new) = steps[order], changes[order].T
    moves = pool.statistics[new] - pool.statistics[old]
    qualities = _each_bleu(np.vstack([pool.statistics[first].sum(axis=0), moves]).cumsum(axis=0))
    if not count:
        return 0.0, float(qualities[0])
    edges = np.concatenate([steps[:1] - _PAST_THE_END, steps, steps[-1:] + _PAST_THE_END])
    best = np.argmax(np.where(np.diff(edges) > 1e-7, qualities, -1))
    return float(edges[best : best + 2].mean()), float(qualities[best])


@kernel
def _each_bleu(sums: Array) -> Array:
    qualities = np.empty(len(sums))
    for row in range(len(sums)):
        qualities[row] = bleu(sums[row])
    return qualities


@lean
def _envelopes(
    bounds: Array, scores: Array, slopes: Array, first: Array, steps: Array, changes: Array
) -> int:
    """Wrap each sentence's lines from the left, and note where the top one changes."""
    count = 0
    for sentence in range(len(first)):
        top = bounds[sentence]
        for line in range(bounds[sentence], bounds[sentence + 1]):
            flatter = slopes[line] < slopes[top] - 1e-9
            if flatter or (slopes[line] < slopes[top] + 1e-9 and scores[line] > scores[top]):
                top = line
        first[sentence] = top
        while True:
            successor, crossing = top, np.inf
            for line in range(bounds[sentence], bounds[sentence + 1]):
                if slopes[line] > slopes[top] + 1e-9:
                    step = (scores[top] - scores[line]) / (slopes[line] - slopes[top])
                    if step < crossing:
                        successor, crossing = line, step
            if successor == top:
                break
            steps[count], changes[count, 0], changes[count, 1] = crossing, top, successor
            top, count = successor, count + 1
    return count
