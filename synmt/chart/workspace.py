"""What the chart kernels read and write. Positions count `<s>` as word 0."""

from typing import NamedTuple

import numpy as np

from synmt.forest.hypergraph import MAX_ROOM, NODE, Arena
from synmt.grammar.index import WordScoring
from synmt.lm.automaton import new_join_cache
from synmt.runtime.arrays import Array, grown
from synmt.runtime.errors import InputError
from synmt.runtime.heap import HEAP_ENTRY
from synmt.runtime.jit import inline

# What a kernel reports: success, or which room ran out.
OK, UNFINISHED, NO_ITEMS, NO_CANDIDATES, NO_EDGES = range(5)

# A rule prefix that covers a span: its trie node, and its gaps' best nodes as a linked list.
ITEM = np.dtype(
    [("score", np.float64), *((name, np.int32) for name in ("node", "arity", "child", "previous"))]
)
# A point of a cube: an entry over one node for each gap. `advanced` is the axis moved last.
CANDIDATE = np.dtype(
    [(name, np.float64) for name in ("fit", "own_score", "score")]
    + [(name, np.int32) for name in ("entry", "variant", "advanced", "left", "right", "label")]
)
_COUNTERS = "start", "stop", "nodes", "edges", "heads", "items", "candidates", "fresh", "stamp"
COUNTERS = np.dtype([(name, np.int64) for name in _COUNTERS])


class Settings(NamedTuple):
    width: int  # The span limit.
    reach: int  # Past this position, only glue joins a word to others.
    pops: int  # For each cell.
    unary_pops: int  # For each step of a chain of unary rules.
    splits: int  # The most ways in which a prefix with three or more gaps may cover a span.
    every_kind: bool  # Keep each derivable kind of label, past the limits.
    whole: bool  # Keep the edges that lose.
    scoring: WordScoring
    crossing_cut: float  # The share of its pops that a span loses by crossing every tree.
    crossing_cost: float
    label_cost: float  # Weighted, for each tree that disagrees.
    gap_cost: float
    substitution_cost: float
    root_cost: float


class Sentence(NamedTuple):
    words: Array
    copies: Array  # Each word's id in the language model.
    kinds: Array  # By label.
    states: Array  # By label: what a parent can tell of it.
    wrong_roots: Array  # By label, or empty.
    # The source trees' evidence, indexed [start, length - 1]; empty without any.
    crossing: Array
    dissent: Array  # [..., column]: how many trees give the span some other label.
    columns: Array  # By label.


class Chart(NamedTuple):
    arena: Arena
    heads: Array  # The best node of each kind in each cell. The others follow it in `arena`.
    cells: Array  # [cell] -> its range of `heads`.
    items: Array  # Only those that begin where the current cell does.
    item_ends: Array  # [stop] -> where the items that end there stop.
    candidates: Array
    candidate_tails: Array
    heap: Array
    fresh: Array  # The current cell's nodes, not yet sorted.
    chains: Array  # By fresh node: a hash of the labels that unary rules passed through.
    slots: Array  # A hash table whose entries count only under the current `stamp`.
    by_kind: Array  # Scratch, left zeroed.
    joins: Array
    used: Array  # One COUNTERS record.


def new_chart(arity: int, kinds: int) -> Chart:
    return Chart(
        arena=Arena.of_size(1 << 14, arity),
        heads=np.zeros(1 << 14, np.int32),
        cells=np.zeros((0, 2), np.int32),
        items=np.zeros(1 << 10, ITEM),
        item_ends=np.zeros(0, np.int64),
        **_cell_room(1 << 11, arity),
        by_kind=np.zeros(kinds, np.int32),
        joins=new_join_cache(),
        used=np.zeros(1, COUNTERS),
    )


def _cell_room(size: int, arity: int) -> dict[str, Array]:
    return {
        "candidates": np.zeros(size, CANDIDATE),
        "candidate_tails": np.zeros((size, arity), np.int32),
        "heap": np.zeros(size, HEAP_ENTRY),
        "fresh": np.zeros(size, NODE),
        "chains": np.zeros(size, np.int64),
        "slots": np.zeros(2 * size, np.int64),
    }


def enlarged(chart: Chart, shortage: int) -> Chart:
    """The same chart with twice the room of the sort that ran out."""
    short = {NO_ITEMS: chart.items, NO_CANDIDATES: chart.candidates, NO_EDGES: chart.heads}
    size = 2 * len(short[shortage])
    if size > MAX_ROOM:
        raise InputError("the chart is too large; use a shorter sentence or a narrower beam")
    chart.by_kind.fill(0)
    if shortage == NO_ITEMS:
        return chart._replace(items=grown(chart.items, size))
    if shortage == NO_CANDIDATES:
        return chart._replace(**_cell_room(size, chart.arena.tails.shape[1]))  # type: ignore[arg-type]
    arena = Arena(*(grown(array, size) for array in chart.arena))
    return chart._replace(arena=arena, heads=grown(chart.heads, size))


def restarted(chart: Chart, length: int, width: int) -> Chart:
    """Ready for a sentence of `length` positions."""
    stamp = int(chart.used["stamp"][0])
    if stamp >> 30:
        chart.slots.fill(stamp := 0)
    chart.used[0] = (length - 1, length, 0, 0, 0, 0, 0, 0, stamp)
    cells = grown(chart.cells, length * (width + 1))
    return chart._replace(cells=cells, item_ends=grown(chart.item_ends, length + 1))


@inline
def cell_index(start: int, stop: int, length: int, width: int) -> int:
    """Spans that start at `<s>` have any length, and come first."""
    return stop - 1 if start == 0 else length + (start - 1) * width + stop - start - 1
