"""Which phrases can come next, and what the words that are left will cost."""

import numpy as np

from synmt.corpus.vocabulary import UNKNOWN
from synmt.forest.hypergraph import NONE
from synmt.grammar.index import RuleIndex, word_piece
from synmt.grammar.trie import ROOT
from synmt.lm.automaton import Automaton
from synmt.phrase.workspace import NO_CANDIDATES, Problem, Stacks
from synmt.runtime.arrays import Array
from synmt.runtime.jit import inline, lean, wide
from synmt.runtime.tables import MISSING, find, pair_key


@lean
def find_options(index: RuleIndex, lm: Automaton, problem: Problem) -> None:
    """Look up every span, and estimate the best way to translate every run of words."""
    words, options, futures = problem.words, problem.options, problem.futures
    groups, offsets = index.groups
    for start in range(len(words) - 1, -1, -1):
        node = ROOT
        for size in range(1, min(options.shape[1], len(words) - start) + 1):
            word = words[start + size - 1]
            known = node != MISSING and word != UNKNOWN
            found = node = find(index.trie.word_arcs, pair_key(node, word)) if known else MISSING
            copied = size == 1 and (node == MISSING or offsets[node] == offsets[node + 1])
            if copied and word >= 0:  # A negative id is locked by a correction.
                found = find(index.trie.word_arcs, pair_key(ROOT, UNKNOWN))
            if found == MISSING or offsets[found] == offsets[found + 1]:
                continue
            options[start, size - 1] = groups[offsets[found]]
            score = index.entries[options[start, size - 1]].score
            if copied:
                score += word_piece(lm, wide(problem.copies[start]), problem.scoring)[0]
            for run in range(size, futures.shape[1] - 1):
                futures[start, run] = max(
                    futures[start, run], score + futures[start + size, run - size]
                )
            futures[start, -1] = max(futures[start, -1], score + futures[start + size, -1])


@inline
def _cover(problem: Problem, state: np.void, candidate: np.void) -> None:
    """Give a candidate its tail's coverage and its own span, and estimate what is left."""
    gap, window, size = (
        wide(state["gap"]),
        state["window"],
        candidate["stop"] - candidate["start"],
    )
    if candidate["start"] == gap:
        gap, window = gap + size, window >> min(size, 63)
        while window & 1:
            gap, window = gap + 1, window >> 1
    else:
        window |= ((1 << size) - 1) << (candidate["start"] - gap)
    candidate["gap"], candidate["window"], future, run = gap, window, 0.0, 0
    while window:
        if window & 1:
            future, run = future + problem.futures[gap - run, run], 0
        else:
            run += 1
        gap, window = gap + 1, window >> 1
    candidate["future"] = future + problem.futures[gap, -1]


@lean
def add_corners(problem: Problem, stacks: Stacks, bounds: Array, covered: int) -> int:
    """Start a cube for each list of nodes and span that make up `covered` words."""
    count, limit = 0, problem.distortion_limit
    for size in range(1, min(covered, problem.options.shape[1]) + 1):
        for tail in range(bounds[covered - size], bounds[covered - size + 1]):
            state, reached = stacks.states[tail], stacks.arena.nodes[tail].stop
            if not state.is_head:
                continue
            # A jump must leave the first gap within reach, so every node can be completed.
            last = min(max(state.gap, state.gap + limit - size), len(problem.words) - size)
            for start in range(state.gap, last + 1):
                taken = (state.window >> (start - state.gap)) & ((1 << min(size, 62)) - 1)
                if (
                    taken
                    or problem.options[start, size - 1] == NONE
                    or abs(start - reached) > limit
                ):
                    continue
                if count == len(stacks.candidates):
                    return NO_CANDIDATES
                corner = stacks.candidates[count]
                corner.tail, corner.start, corner.stop = tail, start, start + size
                corner.entry = corner.first_entry = problem.options[start, size - 1]
                _cover(problem, state, corner)
                count += 1
    return count
