"""The language model as kernels see it: scoring left to right, and joining fragments.

A *fragment* is a run of words whose left context is not known yet. Its state is two n-gram ids
(Heafield et al. 2011):

- `right` is the longest suffix that can still affect a later word.
- `left >> 1` is the longest prefix that some longer n-gram ends with. Its words are scored by an
  estimate until their context arrives. `left & 1` says that the prefix is *closed*: more words
  follow it, whose score can change by back-off weights only.

Fragments with equal states score alike in every context. All scores are log10.
"""

from typing import NamedTuple

import numpy as np

from synmt.corpus.vocabulary import BEGIN, END
from synmt.lm.marginals import marginal_logprobs
from synmt.lm.ngrams import Level
from synmt.runtime.arrays import Array, Ragged, offsets_of
from synmt.runtime.jit import inline, lean
from synmt.runtime.tables import MISSING, find, new_table, pair_key, scramble, set_default

EMPTY = 0  # The id of the n-gram of no words, and both halves of the empty fragment's state.
CLOSED = 1

NGRAM = np.dtype(
    [
        ("context", np.int32),
        ("word", np.int32),
        ("suffix", np.int32),
        ("state", np.int32),  # The right state after this n-gram.
        ("logprob", np.float32),
        ("backoff", np.float32),
        ("estimate", np.float32),  # Of all its words, in an unknown context.
        ("length", np.int16),
        ("extends_left", np.int16),
    ]
)
JOIN = np.dtype([("key", np.int64), ("gain", np.float64), ("left", np.int32), ("right", np.int32)])


class Automaton(NamedTuple):
    ngrams: Array  # By length. Word `w`'s unigram has id `w + 1`.
    table: Array  # (context, word) -> id


NO_AUTOMATON = Automaton(np.zeros(0, NGRAM), new_table(0))  # Every state is then EMPTY.


def build_automaton(levels: list[Level]) -> Automaton:
    starts = offsets_of([1, *(len(level.word) for level in levels)])
    ngrams = np.zeros(starts[-1], NGRAM)
    for below, level in enumerate(levels):
        _fill_level(ngrams[starts[below + 1] :], level, starts[below], below + 1)
    del levels, level  # Freed here, unless the caller keeps them.
    ngrams["backoff"][starts[-2] :] = ngrams["logprob"][BEGIN + 1] = 0
    _link(ngrams, np.zeros(len(ngrams), np.bool_), np.zeros(len(ngrams), np.bool_))
    ngrams["estimate"][1:] = marginal_logprobs(ngrams)[1:]
    automaton = Automaton(ngrams, new_table(len(ngrams)))
    _fill_table(automaton)
    return automaton


def levels_of(automaton: Automaton) -> list[Level]:
    """The inverse of `build_automaton`."""
    starts = offsets_of(np.bincount(automaton.ngrams["length"]))
    levels = []
    for below in range(len(starts) - 2):
        part = automaton.ngrams[starts[below + 1] : starts[below + 2]]
        context, suffix = part["context"] - starts[below], part["suffix"] - starts[below]
        levels.append(Level(context, part["word"], suffix, part["logprob"], part["backoff"]))
    return levels


@lean
def _fill_level(ngrams: Array, level: Level, start_below: int, length: int) -> None:
    for index in range(len(level.word)):
        ngram = ngrams[index]
        ngram.context = start_below + level.context[index]
        ngram.suffix = start_below + level.suffix[index]
        ngram.word, ngram.length = level.word[index], length
        ngram.logprob, ngram.backoff = level.logprob[index], level.backoff[index]


@lean
def _link(ngrams: Array, is_context: Array, is_suffix: Array) -> None:
    """Set each n-gram's `extends_left` and `state`, from the n-grams that build on it."""
    for ngram in ngrams:
        is_context[ngram.context] = is_suffix[ngram.suffix] = True
    is_suffix[BEGIN + 1] = False
    for index in range(len(ngrams)):
        ngram = ngrams[index]
        ngram.extends_left = is_suffix[index]
        if ngram.word == END:
            ngram.state = EMPTY
        elif is_context[index] or ngram.backoff != 0:
            ngram.state = index
        else:
            ngram.state = ngrams[ngram.suffix].state


@lean
def _fill_table(lm: Automaton) -> None:
    for index in range(1, len(lm.ngrams)):
        set_default(lm.table, pair_key(lm.ngrams[index].context, lm.ngrams[index].word), index)


@inline
def _longest_match(lm: Automaton, state: int, known: int) -> tuple[int, float]:
    """The longest n-gram that ends with n-gram `known` after `state`, and the back-offs paid."""
    paid = 0.0
    while lm.ngrams[state].length >= lm.ngrams[known].length:
        match = find(lm.table, pair_key(state, lm.ngrams[known].word))
        if match != MISSING:
            return match, paid
        paid += lm.ngrams[state].backoff
        state = lm.ngrams[state].suffix
    return known, paid


@lean
def score_words(lm: Automaton, sentences: Ragged, scores: Array) -> None:
    """Score every word from left to right, and after each sentence's words its end."""
    for index in range(len(sentences.offsets) - 1):
        state, stop = lm.ngrams[BEGIN + 1].state, sentences.offsets[index + 1]
        for position in range(sentences.offsets[index], stop + 1):
            word = sentences.values[position] if position < stop else END
            match, paid = _longest_match(lm, state, word + 1)
            scores[position + index] = paid + lm.ngrams[match].logprob
            state = lm.ngrams[match].state


@inline
def word_fragment(lm: Automaton, word: int) -> tuple[float, int, int]:
    """The score, left state and right state of one word."""
    unigram = lm.ngrams[word + 1]
    if unigram.extends_left:
        return unigram.estimate + 0.0, (word + 1) << 1, unigram.state + 0
    return unigram.logprob + 0.0, CLOSED, unigram.state + 0


@lean
def join_states(lm: Automaton, left: int, right: int, next_left: int) -> tuple[float, int, int]:
    """Rescore the second fragment's prefix after the first fragment.

    Gives the change in score, the joint left state, and the right state after the prefix.
    """
    ngrams, prefix = lm.ngrams, next_left >> 1
    length = ngrams[prefix].length
    gain = 0.0 - ngrams[prefix].estimate - ngrams[left >> 1].estimate
    for remaining in range(length - 1, -1, -1):
        known = prefix
        for _ in range(remaining):
            known = ngrams[known].context
        match, paid = _longest_match(lm, right, known)
        if not left & CLOSED and ngrams[match].context == left >> 1 and ngrams[match].extends_left:
            left = match << 1
        else:
            left |= CLOSED
            gain += paid + ngrams[match].logprob
        right = ngrams[match].state
    if next_left & CLOSED:
        left |= CLOSED
        while ngrams[right].length > length:
            gain += ngrams[right].backoff
            right = ngrams[right].suffix
    return gain + ngrams[left >> 1].estimate, left, right


def new_join_cache(bits: int = 16) -> Array:
    """A direct-mapped cache for `join`. Zeroed, it holds the join of two empty fragments."""
    return np.zeros(1 << bits, JOIN)


@inline
def join(
    lm: Automaton, cache: Array, left: int, right: int, next_left: int, next_right: int
) -> tuple[float, int, int]:
    """The change in score when one fragment follows another, and their joint state."""
    closed = left & CLOSED
    key = pair_key(right << 1 | CLOSED if closed else left, next_left)  # Open: left fixes right.
    entry = cache[scramble(key) & (len(cache) - 1)]
    if entry.key != key:
        entry.key = key
        entry.gain, entry.left, entry.right = join_states(lm, left, right, next_left)
    return (
        entry.gain,
        left if closed else entry.left,
        next_right if next_left & CLOSED else entry.right,
    )
