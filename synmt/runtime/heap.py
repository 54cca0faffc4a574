"""A binary max-heap of (priority, item) records in a caller's array."""

import numpy as np

from synmt.runtime.arrays import Array
from synmt.runtime.jit import inline

HEAP_ENTRY = np.dtype([("priority", np.float64), ("item", np.int64)])


@inline
def heap_push(heap: Array, size: int, priority: float, item: int) -> None:
    """Add to a heap of `size` entries; the caller counts the new one."""
    hole = size
    while hole > 0 and heap[(hole - 1) >> 1].priority < priority:
        heap[hole] = heap[(hole - 1) >> 1]
        hole = (hole - 1) >> 1
    heap[hole].priority, heap[hole].item = priority, item


@inline
def heap_pop(heap: Array, size: int) -> int:
    """Remove the best of `size` entries and return its item; the caller counts it out."""
    best, size = heap[0].item, size - 1
    priority, hole = heap[size].priority, 0
    while 2 * hole + 1 < size:
        child = 2 * hole + 1
        child += heap[child + 1].priority > heap[child].priority
        if heap[child].priority <= priority:
            break
        heap[hole] = heap[child]
        hole = child
    heap[hole] = heap[size]
    return best
