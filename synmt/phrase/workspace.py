"""What the stack kernels read and write."""

from typing import NamedTuple

import numpy as np

from synmt.forest.hypergraph import NODE, Arena
from synmt.grammar.index import WordScoring
from synmt.runtime.arrays import Array
from synmt.runtime.heap import HEAP_ENTRY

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
