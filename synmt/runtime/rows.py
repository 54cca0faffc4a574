"""Ragged arrays inside kernels."""

import numpy as np

from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.jit import kernel, macro


@macro
def row_of(rows: Ragged, index: int) -> Array:
    return rows.values[rows.offsets[index] : rows.offsets[index + 1]]


@kernel
def enlarged(values: Array, size: int) -> Array:
    """A copy of a flat array, with room for twice `size` items."""
    larger = np.empty(2 * size, values.dtype)
    for index in range(len(values)):
        larger[index] = values[index]
    return larger
