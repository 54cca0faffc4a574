"""Stack decoding with cube pruning (Huang and Chiang 2007).

Stack `k` holds translations of any `k` source words. Its nodes that cover the same words and end
at the same place form a list, best first. A cube is such a list times the entries of a span.
"""

from typing import NamedTuple

import numpy as np

from synmt.corpus.vocabulary import BEGIN, END, UNKNOWN
from synmt.forest.hypergraph import NODE, NONE, Arena, link_edge
from synmt.grammar.index import COPY, RuleIndex, WordScoring, word_piece
from synmt.grammar.trie import ROOT
from synmt.lm.automaton import CLOSED, Automaton, join
from synmt.runtime.arrays import Array
from synmt.runtime.heap import HEAP_ENTRY, heap_pop, heap_push
from synmt.runtime.jit import inline, kernel, lean, wide
from synmt.runtime.tables import MISSING, find, pair_key, scramble

MONOTONE, SWAP, APART = range(3)
NEXT = 3  # Where the orientations to the next phrase start.

# The words before `gap` are covered; bit `b` of `window` says whether word `gap + b` is.
_COVERAGE = [("window", np.int64), ("future", np.float64), ("gap", np.int32)]
_STATE = np.dtype(
    [*_COVERAGE, *((name, np.int32) for name in ("rule", "next", "is_head"))], align=True
)
_CANDIDATE = np.dtype(
    [("own_score", np.float64), ("score", np.float64), *_COVERAGE]
    + [(name, np.int32) for name in ("tail", "entry", "start", "stop", "right", "first_entry")],
    align=True,
)


class Problem(NamedTuple):
    words: Array
    copies: Array  # Each word's id in the language model.
    options: Array  # [start, length - 1] -> the first entry, or NONE.
    futures: Array  # [start, length] -> the best estimate; the last column is for all that is left.
    features: Array  # The rules' dense features.
    reordering_weights: Array  # Empty without a reordering model.
    reordering_column: int
    distortion_weight: float
    distortion_limit: int
    scoring: WordScoring
    frame_rule: int
    beam: int
    whole: bool  # Keep the edges that lose.


class Stacks(NamedTuple):
    arena: Arena
    states: Array  # By node.
    candidates: Array
    heap: Array
    fresh: Array  # The current stack's nodes and states, not yet sorted.
    fresh_states: Array
    slots: Array  # A hash table whose entries count only under the current stamp.
    joins: Array
    used: Array  # Nodes, edges, stamp.

    @classmethod
    def of_size(cls, edges: int, candidates: int, joins: Array) -> "Stacks":
        scratch = (np.zeros(candidates, dtype) for dtype in (_CANDIDATE, HEAP_ENTRY, NODE, _STATE))
        slots = np.zeros(2 * candidates, np.int64)
        return cls(
            Arena.of_size(edges, 1),
            np.zeros(edges, _STATE),
            *scratch,
            slots,
            joins,
            np.zeros(3, np.int64),
        )  # type: ignore[call-arg]


NODES, EDGES, STAMP = range(3)
NO_CANDIDATES, NO_EDGES = -1, -2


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
def _add_corners(problem: Problem, stacks: Stacks, bounds: Array, covered: int) -> int:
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


@inline
def orientation(previous_start: int, previous_stop: int, start: int, stop: int) -> int:
    return MONOTONE if start == previous_stop else SWAP if stop == previous_start else APART


@inline
def _reordering(problem: Problem, rule: int, feature: int) -> float:
    return (
        problem.reordering_weights[feature]
        * problem.features[rule, problem.reordering_column + feature]
    )


@inline
def _score(index: RuleIndex, lm: Automaton, problem: Problem, stacks: Stacks, point: int) -> None:
    candidate = stacks.candidates[point]
    entry, tail = index.entries[candidate.entry], stacks.arena.nodes[candidate.tail]
    score = entry.score - problem.distortion_weight * abs(candidate.start - tail.stop)
    if len(problem.reordering_weights):
        turn = orientation(tail.start, tail.stop, candidate.start, candidate.stop)
        score += _reordering(problem, index.variants[entry.first_variant].rule, turn)
        score += _reordering(problem, stacks.states[candidate.tail].rule, NEXT + turn)
    right = wide(tail.right)
    for piece in index.pieces[entry.first_piece : entry.first_piece + entry.pieces]:
        next_left, next_right = wide(piece.left), wide(piece.right)
        if next_left == COPY:
            word = wide(problem.copies[candidate.start])
            word_score, next_left, next_right = word_piece(lm, word, problem.scoring)
            score += word_score
        if len(lm.ngrams):
            gain, _, right = join(lm, stacks.joins, wide(CLOSED), right, next_left, next_right)
            score += problem.scoring.lm_weight * gain
    candidate.own_score, candidate.score, candidate.right = score, score + tail.score, right


@inline
def _add_edge(stacks: Stacks, node: np.void, rule: int, tail: int, score: float) -> None:
    edge = stacks.used[EDGES]
    stacks.used[EDGES] += 1
    stacks.arena.edges[edge].score, stacks.arena.edges[edge].rule = score, rule
    stacks.arena.tails[edge, 0] = tail
    link_edge(
        stacks.arena.edges,
        node,
        edge,
        score + (0.0 if tail == NONE else stacks.arena.nodes[tail].score),
    )


@inline
def _recombine(problem: Problem, stacks: Stacks, point: int, rule: int, fresh: int) -> int:
    """Record a candidate under the fresh node that has its state; give the new number of nodes."""
    candidate, stamp, mask = stacks.candidates[point], stacks.used[STAMP], len(stacks.slots) - 1
    code = pair_key(candidate.right, candidate.start << 16 | candidate.stop) ^ scramble(
        candidate.window
    )
    slot = scramble(code) & mask
    while stacks.slots[slot] >> 32 == stamp:
        node, state = (
            stacks.fresh[stacks.slots[slot] & 0xFFFFFFFF],
            stacks.fresh_states[stacks.slots[slot] & 0xFFFFFFFF],
        )
        same = state.window == candidate.window and state.gap == candidate.gap
        same &= (
            node.right == candidate.right
            and node.start == candidate.start
            and node.stop == candidate.stop
        )
        for feature in range(NEXT, len(problem.reordering_weights)):
            same = same and _reordering(problem, state.rule, feature) == _reordering(
                problem, rule, feature
            )
        if same:
            break
        slot = (slot + 1) & mask
    else:
        stacks.slots[slot] = stamp << 32 | fresh
        node, state = stacks.fresh[fresh], stacks.fresh_states[fresh]
        node.right, node.start, node.stop, node.edge = (
            candidate.right,
            candidate.start,
            candidate.stop,
            NONE,
        )
        state.window, state.gap, state.future, state.rule = (
            candidate.window,
            candidate.gap,
            candidate.future,
            rule,
        )
        fresh += 1
    node = stacks.fresh[stacks.slots[slot] & 0xFFFFFFFF]
    if problem.whole or node.edge == NONE or candidate.score > node.score:
        _add_edge(stacks, node, rule, candidate.tail, candidate.own_score)
    return fresh


@lean
def _pop_cubes(
    index: RuleIndex, lm: Automaton, problem: Problem, stacks: Stacks, count: int
) -> int:
    """Search from `count` corners, and give the number of fresh nodes."""
    candidates, scored, size, fresh = stacks.candidates, 0, 0, 0
    stacks.used[STAMP] += 1
    for _ in range(problem.beam):
        for point in range(scored, count):
            _score(index, lm, problem, stacks, point)
            heap_push(stacks.heap, size, candidates[point].score + candidates[point].future, point)
            size += 1
        if not size:
            break
        if count + 2 > len(candidates):
            return NO_CANDIDATES
        if stacks.used[EDGES] == len(stacks.states):
            return NO_EDGES
        point, size, scored = heap_pop(stacks.heap, size), size - 1, count
        candidate = candidates[point]
        entry = index.entries[candidate.entry]
        fresh = _recombine(problem, stacks, point, index.variants[entry.first_variant].rule, fresh)
        if not entry.last:
            candidates[count] = candidate
            candidates[count].entry += 1
            count += 1
        if candidate.entry == candidate.first_entry and stacks.states[candidate.tail].next != NONE:
            candidates[count] = candidate
            candidates[count].tail = stacks.states[candidate.tail].next
            count += 1
    return fresh


@lean
def _publish(stacks: Stacks, size: int) -> None:
    """Move the fresh nodes into the arena best first, and link them into their lists."""
    nodes, states, mask = stacks.arena.nodes, stacks.states, len(stacks.slots) - 1
    stacks.used[STAMP] += 1
    for fresh in range(size):
        heap_push(stacks.heap, fresh, stacks.fresh[fresh].score, fresh)
    for remaining in range(size, 0, -1):
        fresh, new = heap_pop(stacks.heap, remaining), stacks.used[NODES]
        nodes[new], states[new] = stacks.fresh[fresh], stacks.fresh_states[fresh]
        state, stop = states[new], nodes[new].stop
        state.next, state.is_head = NONE, True
        slot = scramble(pair_key(state.gap, stop) ^ scramble(state.window)) & mask
        while stacks.slots[slot] >> 32 == stacks.used[STAMP]:
            last = stacks.slots[slot] & 0xFFFFFFFF
            if (states[last].gap, states[last].window, nodes[last].stop) == (
                state.gap,
                state.window,
                stop,
            ):
                states[last].next, state.is_head = new, False
                break
            slot = (slot + 1) & mask
        stacks.slots[slot] = stacks.used[STAMP] << 32 | new
        stacks.used[NODES] += 1


@lean
def fill_stacks(
    index: RuleIndex, lm: Automaton, problem: Problem, stacks: Stacks, bounds: Array
) -> int:
    """The root node, or which room ran out. `bounds` gets each stack's first node."""
    nodes, empty = stacks.arena.nodes, stacks.states[0]
    stacks.used[NODES], stacks.used[EDGES] = 1, 0
    nodes[0].start, nodes[0].stop, nodes[0].edge = 0, 0, NONE
    nodes[0].right = word_piece(lm, wide(BEGIN), problem.scoring)[2]
    empty.window, empty.gap, empty.rule, empty.next, empty.is_head = (
        0,
        0,
        problem.frame_rule,
        NONE,
        True,
    )
    _add_edge(stacks, nodes[0], problem.frame_rule, NONE, 0.0)
    bounds[0], bounds[1] = 0, 1
    for covered in range(1, len(problem.words) + 1):
        count = _add_corners(problem, stacks, bounds, covered)
        count = count if count < 0 else _pop_cubes(index, lm, problem, stacks, count)
        if count < 0:
            return count
        _publish(stacks, count)
        bounds[covered + 1] = stacks.used[NODES]

    root, first = stacks.used[NODES], bounds[len(problem.words)]
    if stacks.used[EDGES] + root - first > len(nodes):
        return NO_EDGES
    nodes[root].start, nodes[root].stop, nodes[root].edge = 0, 0, NONE
    score, left, right = word_piece(lm, wide(END), problem.scoring)
    for tail in range(first, root):
        gain = 0.0
        if len(lm.ngrams):
            gain = join(lm, stacks.joins, wide(CLOSED), wide(nodes[tail].right), left, right)[0]
        _add_edge(
            stacks, nodes[root], problem.frame_rule, tail, score + problem.scoring.lm_weight * gain
        )
    return root


@kernel
def orientations(previous: Array, nodes: Array) -> Array:
    turns = np.empty(len(nodes), np.int64)
    for step in range(len(nodes)):
        before, node = previous[step], nodes[step]
        turns[step] = orientation(before.start, before.stop, node.start, node.stop)
    return turns
