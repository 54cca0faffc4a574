"""Scores a hypothesis by Model III and the language model."""

from typing import NamedTuple

import numpy as np

from synmt.alignment.fertility import FERTILITIES
from synmt.corpus.vocabulary import BEGIN, END
from synmt.grammar.index import WordScoring, word_piece
from synmt.lm.automaton import Automaton, join
from synmt.runtime.arrays import Array
from synmt.runtime.jit import inline, lean, wide
from synmt.word.hypothesis import NULL, Hypothesis


class Problem(NamedTuple):
    """One piece of input. Its *words* are each input word's candidates, then the fillers.

    The channel's tables hold natural logarithms.
    """

    first_candidates: Array  # By input word; then the first filler.
    lm_ids: Array  # By word.
    translation: Array  # By word and input word. The last row is NULL's.
    distortion: Array  # By output length, output position and input word.
    fertility: Array  # By word and fertility n: n! P(n | word).
    null_fertility: Array  # By the number of input words that NULL gives.
    weights: Array  # Of the channel's features.
    scoring: WordScoring
    left: int  # The language model's state before the piece.
    right: int
    is_last: bool


def sentence_start(lm: Automaton, scoring: WordScoring) -> tuple[int, int]:
    return word_piece(lm, BEGIN, scoring)[1:]


@lean
def weigh(problem: Problem, lm: Automaton, joins: Array, hypothesis: Hypothesis) -> bool:
    """Fill in the score, the features and the state; False if the hypothesis is impossible."""
    if not _weigh_channel(problem, hypothesis):
        return False
    score, left, right = 0.0, problem.left, problem.right
    for k in range(len(problem.weights)):
        score += problem.weights[k] * hypothesis["features"][k]
    for i in range(hypothesis["length"] + problem.is_last):
        word = problem.lm_ids[hypothesis["words"][i]] if i < hypothesis["length"] else END
        own, next_left, next_right = word_piece(lm, wide(word), problem.scoring)
        gain, left, right = join(lm, joins, left, right, next_left, next_right)
        score += own + problem.scoring.lm_weight * gain
    hypothesis["score"], hypothesis["left"], hypothesis["right"] = score, left, right
    return bool(np.isfinite(score))


@inline
def _weigh_channel(problem: Problem, hypothesis: Hypothesis) -> bool:
    words, fertilities, length = (
        hypothesis["words"],
        hypothesis["fertilities"],
        hypothesis["length"],
    )
    if length >= len(problem.distortion):
        return False
    translation = distortion = fertility = 0.0
    nulls = 0
    for j in range(problem.translation.shape[1]):
        i = hypothesis["links"][j]
        if i == NULL:
            translation += problem.translation[NULL, j]
            nulls += 1
        else:
            translation += problem.translation[words[i], j]
            distortion += problem.distortion[length, i, j]
    for i in range(length):
        if fertilities[i] >= FERTILITIES:
            return False
        fertility += problem.fertility[words[i], fertilities[i]]
    if nulls >= len(problem.null_fertility):
        return False
    features = hypothesis["features"]
    features[0], features[1], features[2] = translation, distortion, fertility
    features[3] = problem.null_fertility[nulls]
    return True
