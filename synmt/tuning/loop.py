"""Decode, pool the n-best lists, optimise, and go round again."""

import logging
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
) -> Array:
    """Of the weights that `decode` was tried with, the starting ones too, those of best BLEU."""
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
    score, weights = max(tried, key=lambda attempt: attempt[0])
    logging.getLogger(__name__).info(
        "Dev BLEU: %.2f untuned, %.2f tuned.", 100 * tried[0][0], 100 * score
    )
    logging.getLogger(__name__).debug("By round: %s", [round(100 * score, 2) for score, _ in tried])
    return weights
