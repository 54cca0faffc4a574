"""Stack decoding with cube pruning (Huang and Chiang 2007).

Stack `k` holds translations of any `k` source words. Its nodes that cover the same words and end
at the same place form a list, best first. A cube is such a list times the entries of a span.
"""

import numpy as np

from synmt.corpus.vocabulary import BEGIN, END
from synmt.forest.hypergraph import NONE, link_edge
from synmt.grammar.index import COPY, RuleIndex, word_piece
from synmt.lm.automaton import CLOSED, Automaton, join
from synmt.phrase.options import add_corners
from synmt.phrase.workspace import EDGES, NO_CANDIDATES, NO_EDGES, NODES, STAMP, Problem, Stacks
from synmt.runtime.arrays import Array
from synmt.runtime.heap import heap_pop, heap_push
from synmt.runtime.jit import inline, kernel, lean, wide
from synmt.runtime.tables import pair_key, scramble

MONOTONE, SWAP, APART = range(3)
NEXT = 3  # Where the orientations to the next phrase start.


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
        count = add_corners(problem, stacks, bounds, covered)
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
