"""Decode, pool the n-best lists, optimise, and go round again."""

from collections.abc import Callable

import numpy as np

from synmt.runtime.arrays import Array
from synmt.runtime.errors import InputError
from synmt.runtime.progress import track
from synmt.tuning.mert import mert
from synmt.tuning.mira import mira, pool_bleu
from synmt.tuning.pool import Candidates

OPTIMIZERS = {"mira": mira, "mert": mert}
DEFAULT_OPTIMIZER = "mira"
DEFAULT_ROUNDS = 7


def best_weights(
    decode: Callable[[Array], Candidates], weights: Array, optimizer: str, rounds: int, seed: int
) -> tuple[float, Array]:
    """The best BLEU and its weights, of those that `decode` was tried with, the first too."""
    if optimizer not in OPTIMIZERS:
        raise InputError(f"unknown optimizer {optimizer!r}; choose from {', '.join(OPTIMIZERS)}")
    random = np.random.default_rng(seed)
    pool, tried = None, []
    for number in track(range(rounds + 1), "Tuning"):
        found = decode(weights)
        tried.append((pool_bleu(found, weights), weights))
        if number < rounds:
            pool = pool.merged(found, len(weights)) if pool else found
            weights = OPTIMIZERS[optimizer](pool, weights, random)
    return max(tried, key=lambda attempt: attempt[0])
