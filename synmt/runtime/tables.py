"""Open-addressing hash tables for kernels."""

import numpy as np

from synmt.runtime.arrays import Array, Ragged, grown
from synmt.runtime.jit import inline, lean, wide

MISSING = -1

# A map from non-negative 64-bit keys. Keys are stored plus one, so that zeroed memory is empty.
SLOT = np.dtype([("key", np.int64), ("value", np.int32)])


def capacity_for(count: int) -> int:
    """A power of two that `count` entries fill by two thirds at most."""
    return 1 << (count * 3 // 2 + 1).bit_length()


def new_table(count: int) -> Array:
    return np.zeros(capacity_for(count), SLOT)


@inline
def pair_key(high: int, low: int) -> int:
    return (wide(high) << 32) | (wide(low) & 0xFFFFFFFF)


@inline
def scramble(key: int) -> int:
    """A 56-bit hash, so that sums of a few stay clear of signed overflow, which is undefined."""
    mixed = np.uint64(key ^ (key >> 29)) * np.uint64(0x9E3779B97F4A7C15)
    return wide((mixed ^ (mixed >> np.uint64(32))) & np.uint64((1 << 56) - 1))


@inline
def _probe(table: Array, key: int) -> int:
    mask = len(table) - 1
    slot = scramble(key) & mask
    while table[slot].key != key + 1 and table[slot].key != 0:
        slot = (slot + 1) & mask
    return slot


@inline
def find(table: Array, key: int) -> int:
    slot = table[_probe(table, key)]
    return slot.value if slot.key else MISSING


@inline
def set_default(table: Array, key: int, value: int) -> int:
    """The key's value, which becomes `value` if the key is new. The table must have room."""
    slot = table[_probe(table, key)]
    if not slot.key:
        slot.key, slot.value = key + 1, value
    return slot.value


@lean
def _intern(rows: Ragged, pool: Ragged, size: int, slots: Array, ids: Array) -> int:
    """Find each row in the pool, or append it. A slot holds 31 bits of hash and an id plus one."""
    mask = len(slots) - 1
    for index in range(len(ids)):
        row = rows.values[rows.offsets[index] : rows.offsets[index + 1]]
        code = len(row)
        for value in row:
            code = scramble(code) + value
        code = scramble(code) & 0x7FFFFFFF
        slot = code & mask
        while slots[slot]:
            if slots[slot] >> 32 == code:
                known = (slots[slot] & 0xFFFFFFFF) - 1
                start = pool.offsets[known]
                same = pool.offsets[known + 1] - start == len(row)
                for k in range(len(row)):
                    same = same and pool.values[start + k] == row[k]
                if same:
                    break
            slot = (slot + 1) & mask
        if not slots[slot]:
            for k in range(len(row)):
                pool.values[pool.offsets[size] + k] = row[k]
            pool.offsets[size + 1] = pool.offsets[size] + len(row)
            size += 1
            slots[slot] = (code << 32) | size
        ids[index] = (slots[slot] & 0xFFFFFFFF) - 1
    return size


@lean
def _rehash(old: Array, new: Array) -> None:
    mask = len(new) - 1
    for entry in old:
        if entry:
            slot = (entry >> 32) & mask
            while new[slot]:
                slot = (slot + 1) & mask
            new[slot] = entry


class Interner:
    """Numbers distinct rows of int32 in order of first appearance. Hash matches are verified."""

    def __init__(self) -> None:
        self.size = 0
        self._pool = Ragged(np.zeros(0, np.int32), np.zeros(1, np.int64))
        self._slots = np.zeros(0, np.int64)

    def add(self, rows: Ragged) -> Array:
        """The id of each row."""
        values, offsets = self._pool
        most = self.size + rows.size
        self._pool = Ragged(
            grown(values, offsets[self.size] + len(rows.values)), grown(offsets, most + 1)
        )
        if len(self._slots) < capacity_for(most):
            old, self._slots = self._slots, np.zeros(capacity_for(most), np.int64)
            _rehash(old, self._slots)
        ids = np.empty(rows.size, np.int32)
        self.size = _intern(rows, self._pool, self.size, self._slots, ids)
        return ids

    def add_columns(self, *columns: Array) -> Array:
        """The id of each row of a table that is given column by column."""
        values = np.stack(columns, axis=1, dtype=np.int32).ravel()
        return self.add(Ragged(values, np.arange(0, len(values) + 1, len(columns))))

    @property
    def rows(self) -> Ragged:
        """The distinct rows, by id."""
        values, offsets = self._pool
        return Ragged(values[: offsets[self.size]], offsets[: self.size + 1])
