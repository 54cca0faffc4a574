"""How likely each n-gram is anywhere in the text that a back-off model generates.

Search needs this for words whose context is not known yet. The model's own lower orders are a
poor guess, as they assume that it has backed off (Heafield et al. 2012).
"""

import numpy as np

from synmt.corpus.vocabulary import BEGIN, END
from synmt.runtime.arrays import Array
from synmt.runtime.jit import lean

_STEPS = 12  # Words into a sentence. More give search no better guess.
_FLOOR = 1e-30

# Per n-gram, the mass that stands at it or backs off through it before a step's word; and what
# longer n-grams hand it during the step: the mass that will back off to it after the word, and the
# part of its context's mass that never reaches it, because they emit the word themselves.
_FLOW = np.dtype([(name, np.float64) for name in ("arrived", "arriving", "taken")])


def marginal_logprobs(ngrams: Array) -> Array:
    probabilities = _powers(np.minimum(ngrams["logprob"], 0))
    probabilities[BEGIN + 1] = 0
    backoffs, flows = _powers(ngrams["backoff"]), np.zeros(len(ngrams), _FLOW)
    totals = np.zeros(len(ngrams), np.float32)
    flows["arrived"][[0, BEGIN + 1]] = backoffs[BEGIN + 1], 1
    for _ in range(_STEPS):
        _step(ngrams, probabilities, backoffs, flows, totals)
    del probabilities, backoffs, flows
    _add_to_suffixes(ngrams, totals)
    totals /= _STEPS
    return np.log10(np.fmin(np.fmax(totals, _FLOOR), 1))


def _powers(logarithms: Array) -> Array:
    with np.errstate(over="ignore"):
        return np.exp(logarithms * np.float32(np.log(10)))


@lean
def _step(
    ngrams: Array, probabilities: Array, backoffs: Array, flows: Array, totals: Array
) -> None:
    """Push probability mass one word further, and add what each n-gram emits to its total.

    Longer n-grams come first, so a context's mass is still the last step's. Mass stays at the
    n-gram that emits it: one that is no state backs off at no cost. Only suffixes miss the cache.
    """
    ended = 0.0
    for index in range(len(ngrams) - 1, 0, -1):
        ngram, flow = ngrams[index], flows[index]
        offered = flows[ngram.context].arrived
        emitted = max(offered - flow.taken, 0.0) * probabilities[index]
        totals[index] += emitted
        ending = emitted if ngram.word == END else 0.0
        ended += ending
        flow.arrived = flow.arriving + (ended if index == BEGIN + 1 else emitted - ending)
        flow.arriving, flow.taken = 0.0, 0.0
        flows[ngram.suffix].arriving += flow.arrived * backoffs[index]
        flows[ngram.suffix].taken += offered * backoffs[ngram.context]
    flows[0].arrived, flows[0].arriving = flows[0].arriving, 0.0


@lean
def _add_to_suffixes(ngrams: Array, totals: Array) -> None:
    for index in range(len(ngrams) - 1, 0, -1):
        totals[ngrams[index].suffix] += totals[index]
