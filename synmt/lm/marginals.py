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

_FLOW = np.dtype([(name, np.float64) for name in ("mass", "arrived", "taken", "total")])


def marginal_logprobs(ngrams: Array) -> Array:
    flows = np.zeros(len(ngrams), _FLOW)
    probabilities = 10.0 ** np.minimum(ngrams["logprob"].astype(np.float64), 0)
    probabilities[BEGIN + 1] = 0
    _generate(ngrams, probabilities, 10.0 ** ngrams["backoff"].astype(np.float64), flows)
    totals = np.nan_to_num(flows["total"] / _STEPS)
    return np.log10(np.clip(totals, _FLOOR, 1))


@lean
def _generate(ngrams: Array, probabilities: Array, backoffs: Array, flows: Array) -> None:
    """Push probability mass through the automaton, and total what passes each n-gram."""
    start = ngrams[BEGIN + 1].state
    flows[start].mass = 1.0
    for _ in range(_STEPS):
        for flow in flows:
            flow.arrived, flow.mass, flow.taken = flow.mass, 0.0, 0.0
        for index in range(len(ngrams) - 1, 0, -1):
            flows[ngrams[index].suffix].arrived += flows[index].arrived * backoffs[index]
        for index in range(len(ngrams) - 1, 0, -1):
            ngram, flow = ngrams[index], flows[index]
            arrived = flows[ngram.context].arrived
            flows[ngram.suffix].taken += arrived * backoffs[ngram.context]  # Never backs off to it.
            emitted = max(arrived - flow.taken, 0.0) * probabilities[index]
            flows[start if ngram.word == END else ngram.state].mass += emitted
            flow.total += emitted
    for index in range(len(ngrams) - 1, 0, -1):
        flows[ngrams[index].suffix].total += flows[index].total
