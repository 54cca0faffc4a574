"""Combines the links of the two directions (Och and Ney 2003; Koehn et al. 2003)."""

import numpy as np

from synmt.alignment.grid import span
from synmt.alignment.links import Alignments
from synmt.alignment.readers import Links, read_alignments
from synmt.runtime.arrays import Array, Ragged, offsets_of
from synmt.runtime.errors import InputError
from synmt.runtime.grouping import distinct
from synmt.runtime.jit import lean

# A candidate link's flags: who proposed it, and whether it has been taken.
FORWARD, REVERSE, TAKEN = 1, 2, 4
_NEVER = 3

# The flags that are taken at once; how far a neighbour may be, in steps along the grid; and how
# many of its two words a last link must find unaligned.
HEURISTICS = {
    "forward": ((FORWARD, FORWARD | REVERSE), 0, _NEVER),
    "reverse": ((REVERSE, FORWARD | REVERSE), 0, _NEVER),
    "intersect": ((FORWARD | REVERSE,), 0, _NEVER),
    "union": ((FORWARD, REVERSE, FORWARD | REVERSE), 0, _NEVER),
    "grow": ((FORWARD | REVERSE,), 1, _NEVER),
    "grow-final": ((FORWARD | REVERSE,), 1, 1),
    "grow-diag": ((FORWARD | REVERSE,), 2, _NEVER),
    "grow-diag-final": ((FORWARD | REVERSE,), 2, 1),
    "grow-diag-final-and": ((FORWARD | REVERSE,), 2, 2),
}


def symmetrize(
    forward: Links, reverse: Links, heuristic: str = "grow-diag-final-and"
) -> Alignments:
    """Combine two alignments of one corpus. Both must give the source first."""
    if heuristic not in HEURISTICS:
        raise InputError(f"unknown heuristic {heuristic!r}; choose from {', '.join(HEURISTICS)}")
    forward, reverse = read_alignments(forward), read_alignments(reverse)
    if len(forward) != len(reverse):
        raise InputError(f"the directions have {len(forward)} and {len(reverse)} pairs")
    sides = forward.links, reverse.links
    shape = (len(forward) + 1, *np.max([s.values.max(0, initial=0) + 1 for s in sides], axis=0))
    first, second = (np.ravel_multi_index((s.owners, *s.values.T), shape) for s in sides)
    codes = distinct(np.append(first, second))
    flags = FORWARD * np.isin(codes, first) + REVERSE * np.isin(codes, second)
    pairs, *positions = np.unravel_index(codes, shape)
    offsets = offsets_of(np.bincount(pairs, minlength=len(forward)))
    candidates = Ragged(np.stack(positions, axis=1, dtype=np.int32), offsets)
    return Alignments(
        candidates.where(choose(candidates, flags, heuristic)), lengths=forward.lengths
    )


def choose(candidates: Ragged, flags: Array, heuristic: str) -> Array:
    """Which of each pair's sorted candidate links the heuristic takes."""
    seeds, steps, unaligned = HEURISTICS[heuristic]
    flags = (flags + TAKEN * np.isin(flags, seeds)).astype(np.uint8)
    if steps:
        free = np.ones((2, candidates.values.max(initial=0) + 1), np.uint8)
        _grow(candidates, flags, steps, unaligned, free)
    return flags >= TAKEN


@lean
def _grow(candidates: Ragged, all_flags: Array, steps: int, unaligned: int, free: Array) -> None:
    for pair in range(len(candidates.offsets) - 1):
        links, flags = (
            candidates.values[span(candidates, pair)],
            all_flags[candidates.offsets[pair] :],
        )
        for k in range(len(links)):
            if flags[k] & TAKEN:
                free[0, links[k, 0]] = free[1, links[k, 1]] = 0
        while _sweep(links, flags, free, FORWARD | REVERSE, 1, steps):
            pass
        for direction in (FORWARD, REVERSE):
            _sweep(links, flags, free, direction, unaligned, 0)
        for k in range(len(links)):
            free[0, links[k, 0]] = free[1, links[k, 1]] = 1


@lean
def _sweep(
    links: Array, flags: Array, free: Array, wanted: int, unaligned: int, steps: int
) -> bool:
    """Take each wanted link with enough free words and, if `steps`, a taken neighbour."""
    added = False
    for k in range(len(links)):
        i, j = links[k, 0], links[k, 1]
        if flags[k] & wanted and free[0, i] + free[1, j] >= unaligned:
            near = steps == 0
            for other in range(len(links)):
                across, down = abs(links[other, 0] - i), abs(links[other, 1] - j)
                near |= flags[other] >= TAKEN and max(across, down) == 1 and across + down <= steps
            if near:
                flags[k] |= TAKEN
                free[0, i] = free[1, j] = 0
                added = True
    return added
