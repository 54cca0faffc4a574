"""Batch k-best MIRA (Cherry and Foster 2012)."""

import numpy as np

from synmt.runtime.arrays import Array
from synmt.runtime.jit import inline, kernel
from synmt.tuning.bleu import REFERENCE_LENGTH, STATISTICS, bleu
from synmt.tuning.pool import Candidates

RUNS, EPOCHS = 4, 20  # Several runs halve the difference between seeds.
STEP_LIMIT = 0.001
_DECAY = 0.999


def mira(pool: Candidates, weights: Array, random: np.random.Generator) -> Array:
    """The mean of the weights after every step of several runs."""
    total, sentences = np.zeros(len(weights)), len(pool.bounds) - 1
    for _ in range(RUNS):
        moving, background = weights.copy(), np.ones(STATISTICS)
        for _ in range(EPOCHS):
            _run_epoch(pool, random.permutation(sentences), moving, total, background, STEP_LIMIT)
    return total / (RUNS * EPOCHS * sentences)


@inline
def _score(pool: Candidates, candidate: int, weights: Array) -> float:
    (ids, offsets), values = pool.features
    score = 0.0
    for place in range(offsets[candidate], offsets[candidate + 1]):
        score += weights[ids[place]] * values[place]
    return score


@kernel
def pool_bleu(pool: Candidates, weights: Array) -> float:
    """The BLEU of each sentence's best candidate under `weights`."""
    sums = np.zeros(STATISTICS)
    for sentence in range(len(pool.bounds) - 1):
        best, best_score = pool.bounds[sentence], -np.inf
        for candidate in range(pool.bounds[sentence], pool.bounds[sentence + 1]):
            score = _score(pool, candidate, weights)
            if score > best_score:
                best, best_score = candidate, score
        for column in range(STATISTICS):
            sums[column] += pool.statistics[best, column]
    return bleu(sums)


@kernel
def _run_epoch(
    pool: Candidates, order: Array, weights: Array, total: Array, background: Array, limit: float
) -> None:
    """Move towards each sentence's *hope*, likely and good, and from its *fear*, likely and bad.

    A candidate's gain is its BLEU together with a decaying sum of earlier hopes.
    """
    (ids, offsets), values = pool.features
    sums, difference = np.empty(STATISTICS), np.zeros(len(weights))
    for sentence in order:
        hope = fear = pool.bounds[sentence]
        hope_score = fear_score = -np.inf
        hope_gain = fear_gain = 0.0
        for candidate in range(pool.bounds[sentence], pool.bounds[sentence + 1]):
            for column in range(STATISTICS):
                sums[column] = background[column] + pool.statistics[candidate, column]
            score, gain = _score(pool, candidate, weights), bleu(sums) * sums[REFERENCE_LENGTH]
            if score + gain > hope_score:
                hope, hope_score, hope_gain = candidate, score + gain, gain
            if score - gain > fear_score:
                fear, fear_score, fear_gain = candidate, score - gain, gain
        loss = (hope_gain - fear_gain) - ((hope_score - hope_gain) - (fear_score + fear_gain))
        for place in range(offsets[hope], offsets[hope + 1]):
            difference[ids[place]] += values[place]
        for place in range(offsets[fear], offsets[fear + 1]):
            difference[ids[place]] -= values[place]
        norm = 0.0
        for value in difference:
            norm += value * value
        step = min(limit, loss / norm) if loss > 0 and norm > 0 else 0.0
        for feature in range(len(weights)):
            weights[feature] += step * difference[feature]
            total[feature] += weights[feature]
            difference[feature] = 0
        for column in range(STATISTICS):
            background[column] = _DECAY * background[column] + pool.statistics[hope, column]
