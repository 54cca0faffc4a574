"""A feed-forward word predictor with one hidden layer (Devlin et al. 2014).

It is trained to normalise itself, so scoring a word needs no sum over the vocabulary.
"""

from typing import NamedTuple

import numpy as np

from synmt.rescoring.contexts import HISTORY, NO_WORD, PLACED, WORD
from synmt.runtime.arrays import Array
from synmt.runtime.jit import inline, lean


class Network(NamedTuple):
    embeddings: Array  # The predicted side's words, then the other's in a window, then in the bag.
    hidden: Array
    outputs: Array  # By predicted word.
    priors: Array  # Each word's log frequency.


@inline
def embedding_row(network: Network, column: int, word: int) -> int:
    own = len(network.priors)
    if column <= HISTORY:
        return word
    return word + own + (len(network.embeddings) - own) // 2 * (column > PLACED)


@lean
def _embed(network: Network, rows: Array, inputs: Array) -> None:
    for index in range(len(rows)):
        for column in range(1, rows.shape[1]):
            if rows[index, column] == NO_WORD:
                break
            vector = network.embeddings[embedding_row(network, column, rows[index, column])]
            total = inputs[index, min(column - 1, PLACED)]
            for k in range(len(vector)):
                total[k] += vector[k]


def forward(network: Network, rows: Array) -> tuple[Array, Array]:
    """The input and hidden layers for some contexts. Hidden unit 0 is the outputs' bias."""
    slots = np.zeros((len(rows), PLACED + 1, network.embeddings.shape[1]), np.float32)
    _embed(network, rows, slots)
    inputs = slots.reshape(len(rows), -1)
    hidden = inputs @ network.hidden
    np.maximum(hidden, 0, out=hidden)
    hidden[:, 0] = 1
    return inputs, hidden


def word_scores(network: Network, hidden: Array, rows: Array) -> Array:
    """About the log probability of each context's word."""
    words = rows[:, WORD]
    return np.einsum("rh,rh->r", hidden, network.outputs[words]) + network.priors[words]
