"""Fills one cell by cube pruning (Chiang 2007).

A cube is a group of entries times one list of nodes for each gap, all best first. A point may
advance only along its last axis or a later one, so it has one predecessor and needs no seen-set
(Gesmundo and Henderson 2010).
"""

import numpy as np

from synmt.chart.workspace import (
    NO_CANDIDATES,
    NO_EDGES,
    OK,
    Chart,
    Sentence,
    Settings,
)
from synmt.forest.hypergraph import NONE, link_edge
from synmt.grammar.index import COPY, RuleIndex, word_piece
from synmt.grammar.labels import WILDCARD
from synmt.lm.automaton import EMPTY, Automaton, join
from synmt.runtime.heap import heap_pop, heap_push
from synmt.runtime.jit import inline, lean, wide
from synmt.runtime.tables import pair_key, scramble


@inline
def _dissent(sentence: Sentence, start: int, stop: int, label: int) -> int:
    if start == 0 or stop > len(sentence.dissent):
        return 0
    return sentence.dissent[start, stop - start - 1, sentence.columns[label]]


@inline
def _choose_variant(
    index: RuleIndex, sentence: Sentence, settings: Settings, chart: Chart, point: int
) -> float:
    """Pick the labels that best fit the source tree and the children, and give what they cost."""
    candidate, used = chart.candidates[point], chart.used[0]
    entry, best = index.entries[candidate.entry], -np.inf
    for choice in range(entry.first_variant, entry.first_variant + entry.variants):
        variant = index.variants[choice]
        fit = -np.float64(variant.loss)
        if fit <= best:
            break
        label = index.signatures[variant.labels]
        fit += settings.label_cost * _dissent(sentence, used.start, used.stop, label)
        if settings.root_cost and used.start == 1 and used.stop == len(sentence.words) - 1:
            fit += settings.root_cost * sentence.wrong_roots[label]
        for gap in range(entry.arity):
            wanted = index.signatures[variant.labels + 1 + gap]
            child = chart.arena.nodes[chart.candidate_tails[point, gap]]
            if sentence.states[wanted] != WILDCARD:
                fit += settings.gap_cost * _dissent(sentence, child.start, child.stop, wanted)
                if sentence.states[wanted] != sentence.states[child.label]:
                    fit += settings.substitution_cost
        if fit > best:
            best, candidate.variant, candidate.label = fit, choice, label
    return best


@inline
def _score(
    index: RuleIndex,
    lm: Automaton,
    sentence: Sentence,
    settings: Settings,
    chart: Chart,
    point: int,
    span_score: float,
) -> None:
    """Give a candidate its score and its language model state."""
    candidate, nodes, used = chart.candidates[point], chart.arena.nodes, chart.used[0]
    entry = index.entries[candidate.entry]
    score = entry.score + span_score
    if len(sentence.dissent) or settings.substitution_cost or settings.root_cost:
        # Source trees judge a whole cube alike, so only a new entry or child label needs a look.
        if candidate.variant == NONE or settings.substitution_cost:
            candidate.fit = _choose_variant(index, sentence, settings, chart, point)
        score += candidate.fit
    else:
        candidate.variant = entry.first_variant
        candidate.label = index.signatures[index.variants[entry.first_variant].labels]
    left, right, gains = wide(EMPTY), wide(EMPTY), 0.0
    for place in range(entry.first_piece, entry.first_piece + entry.pieces):
        piece = index.pieces[place]
        next_left, next_right = wide(piece.left), wide(piece.right)
        if next_left == COPY:
            word = wide(sentence.copies[used.start])
            word_score, next_left, next_right = word_piece(lm, word, settings.scoring)
            score += word_score
        elif next_left < 0:
            child = nodes[chart.candidate_tails[point, -next_left - 1]]
            next_left, next_right = wide(child.left), wide(child.right)
        if left == EMPTY:
            left, right = next_left, next_right
        else:
            gain, left, right = join(lm, chart.joins, left, right, next_left, next_right)
            gains += gain
    score += settings.scoring.lm_weight * gains
    candidate.own_score, candidate.left, candidate.right = score, left, right
    for gap in range(entry.arity):
        score += nodes[chart.candidate_tails[point, gap]].score
    candidate.score = score


@inline
def _chain_hash(chart: Chart, point: int, depth: int) -> int:
    """A hash of the set of labels under a unary candidate, or NONE if its own is among them."""
    node, code = chart.candidate_tails[point, 0], 0
    for _ in range(depth):
        below = chart.arena.nodes[node]
        if below.label == chart.candidates[point].label:
            return NONE
        code ^= scramble(below.label + 1)
        node = chart.arena.tails[below.edge, 0]
    return code


@inline
def add_edge(
    sentence: Sentence, settings: Settings, chart: Chart, point: int, rule: int, chain: int
) -> None:
    """Record a candidate under the fresh node that has its state."""
    candidate, used = chart.candidates[point], chart.used[0]
    state, mask = sentence.states[candidate.label], len(chart.slots) - 1
    slot = scramble(pair_key(candidate.left + state, candidate.right) ^ chain) & mask
    while chart.slots[slot] >> 32 == used.stamp:
        other = chart.slots[slot] & 0xFFFFFFFF
        node = chart.fresh[other]
        same = node.left == candidate.left and node.right == candidate.right
        if same and sentence.states[node.label] == state and chart.chains[other] == chain:
            break
        slot = (slot + 1) & mask
    else:
        chart.slots[slot], chart.chains[used.fresh] = used.stamp << 32 | used.fresh, chain
        node = chart.fresh[used.fresh]
        node.left, node.right, node.edge = candidate.left, candidate.right, NONE
        node.start, node.stop, node.last = used.start, used.stop, False
        used.fresh += 1
        chart.by_kind[sentence.kinds[candidate.label]] += 1
    node = chart.fresh[chart.slots[slot] & 0xFFFFFFFF]
    if node.edge == NONE or candidate.score > node.score:
        node.label = candidate.label
    elif not settings.whole:
        return
    edge = chart.arena.edges[used.edges]
    edge.score, edge.rule = candidate.own_score, rule
    for gap in range(chart.arena.tails.shape[1]):
        chart.arena.tails[used.edges, gap] = chart.candidate_tails[point, gap]
    link_edge(chart.arena.edges, node, used.edges, candidate.score)
    used.edges += 1


@inline
def _advance(index: RuleIndex, chart: Chart, point: int, count: int) -> int:
    """Append a candidate's successors to the `count` that exist. The last axis is the entries'."""
    candidate, tails = chart.candidates[point], chart.candidate_tails
    entry = index.entries[candidate.entry]
    for axis in range(candidate.advanced, entry.arity + 1):
        if entry.last if axis == entry.arity else chart.arena.nodes[tails[point, axis]].last:
            continue
        chart.candidates[count] = candidate
        successor = chart.candidates[count]
        successor.advanced = axis
        if axis == entry.arity:
            successor.entry, successor.variant = candidate.entry + 1, NONE
        for gap in range(tails.shape[1]):
            tails[count, gap] = tails[point, gap] + (gap == axis < entry.arity)
        count += 1
    return count


@lean
def pop_cubes(
    index: RuleIndex,
    lm: Automaton,
    sentence: Sentence,
    settings: Settings,
    chart: Chart,
    depth: int,
) -> int:
    """Search from the corners in `candidates`. `depth` counts the unary rules applied so far."""
    used, heap = chart.used[0], chart.heap
    limit = settings.unary_pops if depth else settings.pops
    crossing = 0.0
    if used.start and used.stop <= len(sentence.crossing):
        crossing = sentence.crossing[used.start, used.stop - used.start - 1]
    limit -= int(limit * settings.crossing_cut * crossing)
    count, scored, size, pops = used.candidates, 0, 0, 0
    while True:
        for point in range(scored, count):
            _score(index, lm, sentence, settings, chart, point, crossing * settings.crossing_cost)
            heap_push(heap, size, chart.candidates[point].score, point)
            size += 1
        scored = count
        if not size or (pops >= limit and not settings.every_kind):
            return OK
        if count + chart.candidate_tails.shape[1] >= len(heap):
            return NO_CANDIDATES
        if used.edges == len(chart.heads):
            return NO_EDGES
        point = heap_pop(heap, size)
        size -= 1
        candidate = chart.candidates[point]
        chain = _chain_hash(chart, point, depth)
        if chain != NONE and (pops < limit or not chart.by_kind[sentence.kinds[candidate.label]]):
            rule = index.variants[candidate.variant].rule
            add_edge(sentence, settings, chart, point, rule, chain)
            pops += 1
        if pops < limit:
            count = _advance(index, chart, point, count)


@lean
def publish(sentence: Sentence, chart: Chart) -> None:
    """Move the fresh nodes into the arena, as one list for each kind, and note their heads."""
    used, size = chart.used[0], chart.used[0].fresh
    for fresh in range(size):
        heap_push(chart.heap, fresh, chart.fresh[fresh].score, fresh)
    first_head = used.heads
    for remaining in range(size, 0, -1):
        fresh = heap_pop(chart.heap, remaining)
        kind = sentence.kinds[chart.fresh[fresh].label]
        if chart.by_kind[kind] > 0:  # It turns from a count into a cursor, complemented.
            chart.heads[used.heads], count = used.nodes, chart.by_kind[kind]
            chart.by_kind[kind] = ~used.nodes
            used.heads, used.nodes = used.heads + 1, used.nodes + count
        chart.arena.nodes[~chart.by_kind[kind]] = chart.fresh[fresh]
        chart.by_kind[kind] -= 1
    for head in chart.heads[first_head : used.heads]:
        kind = sentence.kinds[chart.arena.nodes[head].label]
        chart.arena.nodes[~chart.by_kind[kind] - 1].last = True
        chart.by_kind[kind] = 0
    used.fresh = used.candidates = 0
    used.stamp += 1
