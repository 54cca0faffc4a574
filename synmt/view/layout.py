"""Where a tree's vertices go, so that words keep their order and no two labels overlap.

Each subtree has a column of its own, as wide as its widest row, and stays inside it.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from itertools import accumulate
from typing import NamedTuple

from synmt.grammar.pairing import Vertex


class Layout(NamedTuple):
    x: dict[str, float]  # Each vertex's middle.
    level: dict[str, int]  # Its height above the words.
    children: dict[str | None, list[str]]
    width: float


def lay_out(vertices: Sequence[Vertex], width_of: Callable[[Vertex], float]) -> Layout:
    """`vertices` are in preorder."""
    slots = [0.0] * max((vertex.span[1] for vertex in vertices), default=0)
    for vertex in reversed(vertices):
        start, stop = vertex.span
        lack = max(width_of(vertex) - sum(slots[start:stop]), 0)
        slots[start:stop] = [slot + lack / (stop - start) for slot in slots[start:stop]]
    edges = [0.0, *accumulate(slots)]

    layout = Layout({}, {}, defaultdict(list), edges[-1])
    for vertex in reversed(vertices):
        (left, right), half = (edges[place] for place in vertex.span), width_of(vertex) / 2
        below = layout.children[vertex.id]
        middle = (layout.x[below[0]] + layout.x[below[-1]] if below else left + right) / 2
        layout.x[vertex.id] = min(max(middle, left + half), right - half)
        layout.level[vertex.id] = max((layout.level[child] + 1 for child in below), default=0)
        layout.children[vertex.parent].append(vertex.id)
    return layout
