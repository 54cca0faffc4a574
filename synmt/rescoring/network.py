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
    """The input and hidden layers for some contexts."""
    slots = np.zeros((len(rows), PLACED + 1, network.embeddings.shape[1]), np.float32)
    _embed(network, rows, slots)
    inputs = slots.reshape(len(rows), -1)
    return inputs, _activated(inputs @ network.hidden)


def shared_hidden(network: Network, rows: Array) -> Array:
    """The hidden layer alone, for contexts with few words among them: each is multiplied once."""
    size, width = network.embeddings.shape
    keys = np.empty((len(rows), rows.shape[1] - 1), np.int32)
    _fill_keys(network, rows, keys)
    distinct, which = np.unique(keys.ravel(), return_inverse=True)
    bounds = np.searchsorted(distinct, np.arange(PLACED + 2) * size).tolist()
    vectors = network.embeddings[distinct % size]
    parts = np.zeros((len(distinct), network.hidden.shape[1]), np.float32)
    for weights, start, stop in zip(
        network.hidden.reshape(PLACED + 1, width, -1), bounds, bounds[1:], strict=False
    ):
        np.matmul(vectors[start:stop], weights, out=parts[start:stop])
    hidden = np.zeros((len(rows), parts.shape[1]), np.float32)
    _add_parts(parts, which.reshape(keys.shape), bounds[0], hidden)
    return _activated(hidden)


@lean
def _fill_keys(network: Network, rows: Array, keys: Array) -> None:
    """A key for each word in its slot."""
    for index in range(len(rows)):
        for column in range(1, rows.shape[1]):
            word, slot = rows[index, column], min(column - 1, PLACED)
            key = slot * len(network.embeddings) + embedding_row(network, column, word)
            keys[index, column - 1] = NO_WORD if word == NO_WORD else key


@lean
def _add_parts(parts: Array, which: Array, first: int, totals: Array) -> None:
    for index in range(len(which)):
        total = totals[index]
        for chosen in which[index]:
            if chosen >= first:
                part = parts[chosen]
                for k in range(len(total)):
                    total[k] += part[k]


def _activated(hidden: Array) -> Array:
    """Unit 0 is the outputs' bias."""
    np.maximum(hidden, 0, out=hidden)
    hidden[:, 0] = 1
    return hidden


def word_scores(network: Network, hidden: Array, rows: Array) -> Array:
    """About the log probability of each context's word."""
    words = rows[:, WORD]
    return np.einsum("rh,rh->r", hidden, network.outputs[words]) + network.priors[words]
