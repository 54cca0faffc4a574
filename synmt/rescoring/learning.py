"""Trains a network by sampled softmax, with a penalty on its normaliser's logarithm."""

import numpy as np

from synmt.corpus.vocabulary import UNKNOWN
from synmt.rescoring.contexts import NO_WORD, PLACED, WORD
from synmt.rescoring.network import Network, embedding_row, forward, word_scores
from synmt.runtime.arrays import Array
from synmt.runtime.jit import inline, lean

WIDTH, HIDDEN = 64, 256
BATCH, SAMPLES = 256, 256
WORD_DROPOUT, HIDDEN_DROPOUT = 0.15, 0.2
_SELF_NORMALISATION = 0.1
_HIDDEN_RATE, _EMBEDDING_RATE, _OUTPUT_RATE = 0.003, 0.3, 0.05
_WARM_UP = 50  # Steps.
_LARGEST_LOGIT = 30


class Learner:
    """One network's training, which can be advanced a few steps at a time."""

    def __init__(self, rows: Array, words: int, other_words: int, steps: int, seed: int) -> None:
        self._rows, self._steps, self._step = rows, steps, 0
        self._random = random = np.random.default_rng(seed)
        self._queue = np.zeros(0, np.int64)
        counts = np.bincount(rows[:, WORD], minlength=words) + 0.1
        inputs = (PLACED + 1) * WIDTH
        self.network = Network(
            random.normal(0, 0.1, (words + 2 * other_words, WIDTH)).astype(np.float32),
            random.normal(0, 2 / inputs**0.5, (inputs, HIDDEN)).astype(np.float32),
            np.zeros((words, HIDDEN), np.float32),
            np.log(counts / counts.sum()).astype(np.float32),
        )
        self._embedding_squares = np.full(len(self.network.embeddings), 1e-3, np.float32)
        self._output_squares = np.full(words, 1e-2, np.float32)
        self._moments = np.zeros((2, self.network.hidden.size), np.float32)

        # Each word's chance of being in a sample. The commonest always are.
        self._sample_size, chances = min(SAMPLES, words), counts**0.6
        for _ in range(30):
            chances = np.minimum(1, chances * self._sample_size / chances.sum())
        self._ladder = np.cumsum(chances) * (self._sample_size / chances.sum())
        self._sampled_priors = (self.network.priors - np.log(chances)).astype(np.float32)

    def advance(self, steps: int) -> None:
        for _ in range(min(steps, self._steps - self._step)):
            self._step += 1
            if len(self._queue) < BATCH:
                self._queue = self._random.permutation(len(self._rows))
            rows, self._queue = self._rows[self._queue[:BATCH]], self._queue[BATCH:]
            placed = rows[:, 1 : 1 + PLACED]
            placed[self._random.random(placed.shape) < WORD_DROPOUT] = UNKNOWN
            self._learn(rows, min(self._step / _WARM_UP, 1, 1.5 * (1 - self._step / self._steps)))

    def _learn(self, rows: Array, pace: float) -> None:
        network, words = self.network, rows[:, WORD].astype(np.int64)
        inputs, hidden = forward(network, rows)
        kept = self._random.integers(0, 256, hidden.shape, np.uint8) >= 256 * HIDDEN_DROPOUT
        hidden *= kept * np.float32(1 / (1 - HIDDEN_DROPOUT))
        hidden[:, 0] = 1
        rungs = np.arange(self._sample_size) + self._random.random()
        rivals = np.searchsorted(self._ladder[:-1], rungs)
        rival_outputs = network.outputs[rivals]
        shares = hidden @ rival_outputs.T
        shares += self._sampled_priors[rivals]
        np.exp(np.minimum(shares, _LARGEST_LOGIT, out=shares), out=shares)
        shares *= rivals != words[:, None]
        own = np.exp(np.minimum(word_scores(network, hidden, rows), _LARGEST_LOGIT))
        total = shares.sum(axis=1) + own + 1e-30

        # From here on, gradients of the loss: first by the logits.
        scale = (1 + 2 * _SELF_NORMALISATION * np.log(total)) / total
        shares *= scale[:, None]
        own = (own * scale - 1)[:, None]
        by_hidden = shares @ rival_outputs + own * network.outputs[words]
        by_hidden *= hidden > 0
        by_hidden[:, 0] = 0
        by_inputs = (by_hidden @ network.hidden.T).reshape(len(rows), PLACED + 1, -1)
        for ids, gradients in (rivals, shares.T @ hidden), (words, own * hidden):
            _update_outputs(
                network.outputs, self._output_squares, ids, gradients, _OUTPUT_RATE * pace
            )
        _update_embeddings(
            network, self._embedding_squares, rows, by_inputs, _EMBEDDING_RATE * pace
        )
        _adam(
            network.hidden.ravel(),
            self._moments,
            (inputs.T @ by_hidden).ravel(),
            _HIDDEN_RATE * pace,
        )


@inline
def _adagrad(
    table: Array, squares: Array, row: int, gradient: Array, square: float, rate: float
) -> None:
    """One step for a whole row, whose gradient has the mean `square`."""
    squares[row] += square
    step, vector = np.float32(rate / np.sqrt(squares[row])), table[row]
    for k in range(len(vector)):
        vector[k] -= step * gradient[k]


def _update_outputs(
    table: Array, squares: Array, ids: Array, gradients: Array, rate: float
) -> None:
    _step_rows(table, squares, ids, gradients, _mean_squares(gradients), rate)


def _update_embeddings(
    network: Network, squares: Array, rows: Array, gradients: Array, rate: float
) -> None:
    _step_embeddings(network, squares, rows, gradients, _mean_squares(gradients), rate)


def _mean_squares(gradients: Array) -> Array:
    return np.einsum("...k,...k->...", gradients, gradients) / gradients.shape[-1]


@lean
def _step_rows(
    table: Array, squares: Array, ids: Array, gradients: Array, sizes: Array, rate: float
) -> None:
    for index in range(len(ids)):
        _adagrad(table, squares, ids[index], gradients[index], sizes[index], rate)


@lean
def _step_embeddings(
    network: Network, squares: Array, rows: Array, gradients: Array, sizes: Array, rate: float
) -> None:
    for index in range(len(rows)):
        for column in range(1, rows.shape[1]):
            if rows[index, column] != NO_WORD:
                row, slot = (
                    embedding_row(network, column, rows[index, column]),
                    min(column - 1, PLACED),
                )
                _adagrad(
                    network.embeddings,
                    squares,
                    row,
                    gradients[index, slot],
                    sizes[index, slot],
                    rate,
                )


@lean
def _adam(weights: Array, moments: Array, gradient: Array, rate: float) -> None:
    """The small constant also keeps an idle weight's moments from the slow subnormal range."""
    means, squares, small = moments[0], moments[1], np.float32(1e-12)
    for k in range(len(weights)):
        means[k] += np.float32(0.1) * (gradient[k] + small - means[k])
        squares[k] += np.float32(0.01) * (gradient[k] * gradient[k] + small - squares[k])
        weights[k] -= np.float32(rate) * means[k] / np.sqrt(squares[k] + small)
