"""Kernels that draw derivations, as rows of rule ids in preorder, and spell them out."""

from typing import NamedTuple

import numpy as np

from synmt.grammar.table import Pooled
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.jit import inline, lean
from synmt.runtime.rows import row_of

_NO_PARENT = -1


class Choices(NamedTuple):
    rules: Ragged  # By label.
    cumulative: Array  # Beside `rules.values`: the probability so far within the label.
    signatures: Pooled
    sizes: Array  # By rule: its source's words and gaps.


def drawn(choices: Choices, label: int, lengths: range, randoms: Array) -> tuple[Ragged, int]:
    """The derivations that `randoms` give and whose source has a fitting length; and the tries."""
    rows = Ragged(np.empty(len(randoms), np.int32), np.zeros(len(randoms) + 1, np.int64))
    stack, parents = np.empty((lengths.stop, 2), np.int64), np.empty(len(randoms), np.int64)
    count, tries = _draw(choices, label, lengths.start, randoms, stack, parents, rows)
    return rows.head(count), tries


def spelt(side: Pooled, arities: Array, rows: Ragged, longest: int, is_source: bool) -> Ragged:
    """One side's words. A row of more than `longest` is cut after one more."""
    room = min(8 * len(rows.values), rows.size * (longest + 1)) + 1
    ends, path = np.empty(len(rows.values), np.int64), np.empty((len(rows.values), 2), np.int64)
    while True:
        out = Ragged(np.empty(room, np.int32), np.zeros(rows.size + 1, np.int64))
        if _spell(side, arities, rows, longest, is_source, ends, path, out):
            return out.head(rows.size)
        room *= 4


@inline
def _choose(choices: Choices, label: int, random: float) -> int:
    low, high = choices.rules.offsets[label], choices.rules.offsets[label + 1] - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (low, middle) if choices.cumulative[middle] > random else (middle + 1, high)
    return choices.rules.values[low]


@lean
def _draw(
    choices: Choices,
    start: int,
    shortest: int,
    randoms: Array,
    stack: Array,  # Open gaps, as a label and a unary parent. Its size bounds the source's length.
    parents: Array,  # By step: the step above, if that is a unary rule.
    out: Ragged,
) -> tuple[int, int]:
    """A try stops as soon as it is too long, or repeats a label in a chain of unary rules."""
    pool, ids = choices.signatures
    count = tries = size = depth = length = 0
    for random in randoms:
        if not depth:
            size, depth, length, tries = out.offsets[count], 1, 1, tries + 1
            stack[0, 0], stack[0, 1] = start, _NO_PARENT
        depth -= 1
        label, above = stack[depth, 0], stack[depth, 1]
        if not len(row_of(choices.rules, label)):
            depth = 0
            continue
        rule = out.values[size] = _choose(choices, label, random)
        parents[size] = above
        while above != _NO_PARENT and row_of(pool, ids[out.values[above]])[0] != label:
            above = parents[above]
        length += choices.sizes[rule] - 1
        if above != _NO_PARENT or length >= len(stack):
            depth = 0
            continue
        signature = row_of(pool, ids[rule])
        for gap in range(len(signature) - 1, 0, -1):
            stack[depth, 0] = signature[gap]
            stack[depth, 1] = size if choices.sizes[rule] == 1 else _NO_PARENT
            depth += 1
        size += 1
        if not depth and length >= shortest:
            count += 1
            out.offsets[count] = size
    return count, tries


@lean
def _spell(
    side: Pooled,
    arities: Array,
    rows: Ragged,
    longest: int,
    is_source: bool,
    ends: Array,  # By step: one past its last descendant.
    path: Array,  # Steps, each with the number of its next symbol.
    out: Ragged,
) -> bool:
    """False if `out` has too little room."""
    size = 0
    for row in range(len(rows.offsets) - 1):
        rules = row_of(rows, row)
        for step in range(len(rules) - 1, -1, -1):
            ends[step] = step + 1
            for _ in range(arities[rules[step]]):
                ends[step] = ends[ends[step]]
        path[0, 0] = path[0, 1] = depth = visited = 0
        while depth >= 0 and size - out.offsets[row] <= longest:
            step, index = path[depth, 0], path[depth, 1]
            symbols = row_of(side.pool, side.ids[rules[step]])
            path[depth, 1] += 1
            if index == len(symbols):
                depth -= 1
            elif symbols[index] < 0:
                visited += 1  # A source meets its gaps in preorder.
                child = visited if is_source else step + 1
                for _ in range(-symbols[index] - 1):
                    child = ends[child]
                depth += 1
                path[depth, 0], path[depth, 1] = child, 0
            elif size == len(out.values):
                return False
            else:
                out.values[size] = symbols[index]
                size += 1
        out.offsets[row + 1] = size
    return True
