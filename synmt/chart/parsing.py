"""CKY+ (Chappelier and Rajman 1998), fused with search.

Cells are filled from the last start to the first, so rule prefixes are needed for one start at a
time (Sennrich 2014). Each prefix that completes some rules is a corner of the cell's cubes.
"""

from synmt.chart.cubes import add_edge, pop_cubes, publish
from synmt.chart.workspace import (
    NO_CANDIDATES,
    NO_EDGES,
    NO_ITEMS,
    OK,
    UNFINISHED,
    Chart,
    Sentence,
    Settings,
    cell_index,
)
from synmt.corpus.vocabulary import END, UNKNOWN
from synmt.forest.hypergraph import NONE
from synmt.grammar.index import RuleIndex
from synmt.grammar.trie import CHILD, KIND, ROOT
from synmt.lm.automaton import Automaton
from synmt.runtime.heap import heap_pop, heap_push
from synmt.runtime.jit import inline, lean, wide
from synmt.runtime.tables import MISSING, find, pair_key, scramble

_WORK_PER_CALL = 1 << 19  # Edges and items. Python can take Ctrl-C between calls.
_EMPTY_PREFIX = 0  # The first item of every start.


@lean
def _extend_by_word(index: RuleIndex, chart: Chart, first: int, last: int, word: int) -> int:
    used = chart.used[0]
    if used.items + last - first > len(chart.items):
        return NO_ITEMS
    for item in range(first, last):
        node = find(index.trie.word_arcs, pair_key(chart.items[item].node, word))
        if node != MISSING:
            chart.items[used.items] = chart.items[item]
            chart.items[used.items].node = node
            used.items += 1
    return OK


@inline
def _extend_by_gap(
    index: RuleIndex,
    sentence: Sentence,
    chart: Chart,
    items: tuple[int, int],
    heads: tuple[int, int],
) -> int:
    """Extend a range of items by each of a range of node lists."""
    used, nodes, (arcs, offsets) = chart.used[0], chart.arena.nodes, index.trie.gap_arcs
    for head in chart.heads[heads[0] : heads[1]]:
        chart.by_kind[sentence.kinds[nodes[head].label]] = head + 1
    for item in range(items[0], items[1]):
        old = chart.items[item]
        for arc in range(offsets[old.node], offsets[old.node + 1]):
            if chart.by_kind[arcs[arc, KIND]]:
                if used.items == len(chart.items):
                    return NO_ITEMS
                new = chart.items[used.items]
                new.node, new.child = arcs[arc, CHILD], chart.by_kind[arcs[arc, KIND]] - 1
                new.previous, new.arity = item, old.arity + 1
                new.score = old.score + nodes[new.child].score
                used.items += 1
    for head in chart.heads[heads[0] : heads[1]]:
        chart.by_kind[sentence.kinds[nodes[head].label]] = 0
    return OK


@lean
def _limit_splits(chart: Chart, first: int, limit: int) -> int:
    """Keep the best ways for each long prefix to cover the span: all are exponentially many."""
    used, items, size = chart.used[0], chart.items, 0
    for place in range(first, used.items):
        if items[place].arity > 2:
            if size == len(chart.heap):
                return NO_CANDIDATES
            heap_push(chart.heap, size, items[place].score, place)
            size += 1
    if size <= limit:
        return OK
    mask, tallies = len(chart.slots) - 1, chart.chains  # A tally is a node and its count.
    for remaining in range(size, 0, -1):
        item = items[heap_pop(chart.heap, remaining)]
        slot = scramble(wide(item.node)) & mask
        while chart.slots[slot] >> 32 == used.stamp:
            if tallies[chart.slots[slot] & 0xFFFFFFFF] >> 32 == item.node:
                break
            slot = (slot + 1) & mask
        else:
            chart.slots[slot] = used.stamp << 32 | remaining - 1
            tallies[remaining - 1] = pair_key(item.node, 0)
        tally = chart.slots[slot] & 0xFFFFFFFF
        tallies[tally] += 1
        if tallies[tally] & 0xFFFFFFFF > limit:
            item.node = NONE
    kept = first
    for item in items[first : used.items]:
        if item.node != NONE:
            items[kept] = item
            kept += 1
    used.items, used.stamp = kept, used.stamp + 1
    return OK


@lean
def _add_corners(index: RuleIndex, chart: Chart, first: int) -> int:
    """Start a cube for every group of rules that the items from `first` on complete."""
    used, (groups, offsets) = chart.used[0], index.groups
    for item in range(first, used.items):
        node = chart.items[item].node
        for entry in groups[offsets[node] : offsets[node + 1]]:
            if used.candidates == len(chart.candidates):
                return NO_CANDIDATES
            corner, tails = (
                chart.candidates[used.candidates],
                chart.candidate_tails[used.candidates],
            )
            corner.entry, corner.variant, corner.advanced = entry, NONE, 0
            link = item
            for gap in range(len(tails) - 1, -1, -1):
                tails[gap] = NONE
                if gap < chart.items[item].arity:
                    tails[gap], link = chart.items[link].child, chart.items[link].previous
            used.candidates += 1
    return OK


@lean
def _match(index: RuleIndex, sentence: Sentence, settings: Settings, chart: Chart) -> int:
    """Find the prefixes that cover the current span, other than a lone gap."""
    used, ends = chart.used[0], chart.item_ends
    start, stop, word = used.start, used.stop, wide(sentence.words[used.stop - 1])
    if 0 < start < stop - 1 and stop > settings.reach:
        return OK
    first = _EMPTY_PREFIX if stop == start + 1 else ends[stop - 2]
    status = OK if word == UNKNOWN else _extend_by_word(index, chart, first, ends[stop - 1], word)
    if stop == start + 1 and word > END:
        node = chart.items[used.items - 1].node
        if index.groups.offsets[node] == index.groups.offsets[node + 1]:
            status = status or _extend_by_word(index, chart, first, first + 1, wide(UNKNOWN))
    for middle in range(max(start + 1, stop - settings.width), stop):
        cell = cell_index(middle, stop, len(sentence.words), settings.width)
        heads = wide(chart.cells[cell, 0]), wide(chart.cells[cell, 1])
        if ends[middle - 1] < ends[middle] and heads[0] < heads[1]:
            items = ends[middle - 1], ends[middle]
            status = status or _extend_by_gap(index, sentence, chart, items, heads)
    return status or _limit_splits(chart, ends[stop - 1], settings.splits)


@lean
def _merge_depths(sentence: Sentence, settings: Settings, chart: Chart, first_node: int) -> int:
    """Recombine the nodes that unary chains of different shapes gave the same state."""
    used, (nodes, edges, tails), candidate = chart.used[0], chart.arena, chart.candidates[0]
    if used.nodes - first_node > len(chart.fresh):
        return NO_CANDIDATES
    for node in nodes[first_node : used.nodes]:
        candidate.left, candidate.right, candidate.label = node.left, node.right, node.label
        edge = node.edge
        while edge != NONE:
            if used.edges == len(edges):
                return NO_EDGES
            candidate.score = candidate.own_score = edges[edge].score
            for gap in range(tails.shape[1]):
                chart.candidate_tails[0, gap] = tails[edge, gap]
                candidate.score += (
                    0.0 if tails[edge, gap] == NONE else nodes[tails[edge, gap]].score
                )
            add_edge(sentence, settings, chart, wide(0), edges[edge].rule, wide(0))
            edge = edges[edge].next
    publish(sentence, chart)
    return OK


@inline
def _fill_cell(
    index: RuleIndex, lm: Automaton, sentence: Sentence, settings: Settings, chart: Chart
) -> int:
    """Apply the rules, then unary rules over their results, one depth at a time."""
    used = chart.used[0]
    first_node, first_item, first_head = used.nodes, used.items, used.heads
    status = _match(index, sentence, settings, chart) or _add_corners(index, chart, first_item)
    matched, depth, merged = used.items, 0, False
    while status == OK:
        if used.candidates:
            first_head = used.heads
            status = pop_cubes(index, lm, sentence, settings, chart, wide(depth))
            publish(sentence, chart)
            depth += 1
        elif depth > 1 and not merged:
            first_head, merged = used.heads, True
            status = _merge_depths(sentence, settings, chart, first_node)
        else:
            break
        used.items = matched
        items, heads = (wide(_EMPTY_PREFIX), wide(1)), (first_head, used.heads)
        status = status or _extend_by_gap(index, sentence, chart, items, heads)
        status = status or (OK if merged else _add_corners(index, chart, matched))
    cell = cell_index(used.start, used.stop, len(sentence.words), settings.width)
    chart.cells[cell, 0], chart.cells[cell, 1] = first_head, used.heads
    chart.item_ends[used.stop] = used.items
    return status


@lean
def fill_chart(
    index: RuleIndex, lm: Automaton, sentence: Sentence, settings: Settings, chart: Chart
) -> int:
    """Carry on from the current cell. A cell that runs out of room is left to be done again."""
    used, length, work = chart.used[0], len(sentence.words), 0
    while used.start >= 0:
        if used.stop == used.start + 1:
            empty = chart.items[_EMPTY_PREFIX]
            empty.node, empty.arity, empty.score = ROOT, 0, 0.0
            used.items = chart.item_ends[used.start] = 1
        used.candidates = used.fresh = 0
        used.stamp += 1
        before = used.nodes, used.edges, used.heads, used.items
        status = _fill_cell(index, lm, sentence, settings, chart)
        if status != OK:
            used.nodes, used.edges, used.heads, used.items = before
            return status
        work += used.edges - before[1] + used.items - before[3]
        if used.stop == length or (used.start and used.stop - used.start == settings.width):
            used.start, used.stop = used.start - 1, used.start
        else:
            used.stop += 1
        if work > _WORK_PER_CALL:
            return UNFINISHED
    return OK
