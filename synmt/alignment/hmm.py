"""Link posteriors under Models I and II, and under the HMM (Vogel et al. 1996).

Each target word comes from a source position or from NULL. In the HMM that position is a jump
away from the last one that was not NULL; the first jump starts just before the source, and a
last one lands just after it. Jumps beyond `REACH` share a bucket on each side, spread evenly
over the positions there, which makes forward-backward linear in the number of cells.
"""

from typing import NamedTuple

import numpy as np

from synmt.alignment.grid import MAX_LENGTH, Shard, length, span
from synmt.runtime.arrays import Array
from synmt.runtime.jit import inline, lean

REACH = 7
NEAR = 2 * REACH + 1  # Bucket b < NEAR holds the jump b - REACH.
FAR_BACK, FAR_AHEAD, BUCKETS = NEAR, NEAR + 1, NEAR + 2
_LANES = 8
_STRIDE = MAX_LENGTH + 5 * _LANES


class Weights(NamedTuple):
    """A number for each way to explain a shard's target words."""

    links: Array  # Per cell.
    nulls: Array  # Per target word.

    def blank(self) -> "Weights":
        return Weights(np.empty_like(self.links), np.empty_like(self.nulls))

    def times(self, other: "Weights") -> "Weights":
        return Weights(self.links * other.links, self.nulls * other.nulls)


class _Trellis(NamedTuple):
    """Scratch space. State 0 is the start, state i + 1 is source word i, and the last the end."""

    moves: Array  # By bucket and state, the chance to reach one position in that bucket.
    uses: Array  # Expected uses of each move, divided by its chance.
    forward: Array  # By target position and state, scaled to sum to one.
    scales: Array
    backward: Array
    padded: Array  # A number for each state, with zeros on both sides.
    worth: Array  # What a jump from each state leads to.


def independent_posteriors(shard: Shard, weights: Weights) -> tuple[Weights, float]:
    """Posteriors and log likelihood where each target word chooses on its own."""
    posteriors = weights.blank()
    return posteriors, _normalize_rows(shard, weights, posteriors)


def markov_posteriors(
    shard: Shard, weights: Weights, jumps: Array, classes: Array
) -> tuple[Weights, float, Array]:
    """Posteriors, log likelihood and expected jump counts.

    `jumps` has a row of buckets for each class. `classes` gives each source word's; the start
    has class 0. The weights include the chances of NULL and of not NULL.
    """
    states, height = (
        side.lengths.max(initial=0) + 2 + _LANES for side in (shard.source, shard.target)
    )
    trellis = _Trellis(
        moves=np.zeros(BUCKETS * _STRIDE),
        uses=np.zeros(BUCKETS * _STRIDE),
        forward=np.zeros((height, states)),
        scales=np.zeros(height),
        backward=np.zeros(states),
        padded=np.zeros(states + NEAR),
        worth=np.zeros(states),
    )
    posteriors, counts = weights.blank(), np.zeros_like(jumps)
    likelihood = _forward_backward(shard, weights, jumps, classes, trellis, posteriors, counts)
    return posteriors, likelihood, counts


@lean
def _normalize_rows(shard: Shard, weights: Weights, posteriors: Weights) -> float:
    likelihood, start = 0.0, 0
    for pair in range(len(shard.cells) - 1):
        width = length(shard.source, pair)
        for token in range(shard.target.offsets[pair], shard.target.offsets[pair + 1]):
            given, found = weights.links[start : start + width], posteriors.links[start:]
            total = np.float64(weights.nulls[token])
            for i in range(width):
                total += given[i]
            scale = 1 / total
            for i in range(width):
                found[i] = given[i] * scale
            posteriors.nulls[token] = weights.nulls[token] * scale
            likelihood += np.log(total)
            start += width
    return likelihood


@lean
def _forward_backward(
    shard: Shard,
    weights: Weights,
    jumps: Array,
    classes: Array,
    trellis: _Trellis,
    posteriors: Weights,
    counts: Array,
) -> float:
    likelihood = 0.0
    for pair in range(len(shard.cells) - 1):
        kinds = classes[span(shard.source, pair)]
        if not len(kinds):
            continue
        given, found = _of_pair(weights, shard, pair), _of_pair(posteriors, shard, pair)
        _set_moves(trellis, jumps, kinds)
        likelihood += _forward(trellis, given, len(kinds))
        _backward(trellis, given, len(kinds), found)
        for state in range(len(kinds) + 1):
            tally = counts[kinds[state - 1] if state else 0]
            for bucket in range(BUCKETS):
                at = REACH + state
                tally[bucket] += trellis.uses[_at(bucket, at)] * trellis.moves[_at(bucket, at)]
    return likelihood


@inline
def _at(bucket: int, place: int) -> np.uint64:
    """A constant stride and an unsigned index let the compiler vectorise loops over states."""
    return np.uint64(bucket * _STRIDE + place)


@inline
def _whole_vectors(count: int) -> int:
    """A loop of this length has no slow scalar tail. Its extra results are never read."""
    return (count + _LANES - 1) & -_LANES


@inline
def _of_pair(weights: Weights, shard: Shard, pair: int) -> Weights:
    return Weights(weights.links[shard.cells[pair] :], weights.nulls[span(shard.target, pair)])


@inline
def _set_moves(trellis: _Trellis, jumps: Array, kinds: Array) -> None:
    """Normalise each state's jumps over the source words and the end."""
    end = len(kinds) + 1
    for state in range(end):
        chances = jumps[kinds[state - 1] if state else 0]
        behind, ahead = state - REACH - 1, end - state - REACH
        total = chances[FAR_BACK] * (behind > 0) + chances[FAR_AHEAD] * (ahead > 0)
        for bucket in range(max(0, -behind), min(NEAR, NEAR + ahead)):
            total += chances[bucket]
        scale = 1 / total
        for bucket in range(BUCKETS):
            trellis.moves[_at(bucket, REACH + state)] = chances[bucket] * scale
            trellis.uses[_at(bucket, REACH + state)] = 0
        trellis.moves[_at(FAR_BACK, REACH + state)] /= max(behind, 1)
        trellis.moves[_at(FAR_AHEAD, REACH + state)] /= max(ahead, 1)


@inline
def _arrive(trellis: _Trellis, before: Array, width: int, after: Array) -> None:
    """The mass that one jump from `before` brings to each state."""
    moves, padded = trellis.moves, trellis.padded
    for state in range(width + 1):
        padded[REACH + state] = before[state]
    for k in range(REACH + 1):
        padded[REACH + width + 1 + k] = 0
    for state in range(_whole_vectors(width + 2)):
        total = 0.0
        for k in range(NEAR):
            total += padded[np.uint64(state + k)] * moves[_at(NEAR - 1 - k, state + k)]
        after[state] = total
    from_behind = from_ahead = 0.0
    for k in range(width - REACH + 1):
        from_behind += before[k] * moves[_at(FAR_AHEAD, REACH + k)]
        after[k + REACH + 1] += from_behind
        from_ahead += before[width - k] * moves[_at(FAR_BACK, REACH + width - k)]
        if k < width - REACH:
            after[width - REACH - 1 - k] += from_ahead


@inline
def _depart(trellis: _Trellis, before: Array, width: int) -> None:
    """Count the jumps from `before` into the worths in `padded`; leave each state's in `worth`."""
    moves, uses, padded, worth = trellis.moves, trellis.uses, trellis.padded, trellis.worth
    for state in range(_whole_vectors(width + 1)):
        total, mass = 0.0, before[state]
        for k in range(NEAR):
            landing = padded[np.uint64(state + k)]
            total += landing * moves[_at(k, REACH + state)]
            uses[_at(k, REACH + state)] += landing * mass
        worth[state] = total
    behind = ahead = 0.0
    for k in range(width - REACH + 1):
        ahead += padded[REACH + width + 1 - k]
        state = width - REACH - k
        worth[state] += ahead * moves[_at(FAR_AHEAD, REACH + state)]
        uses[_at(FAR_AHEAD, REACH + state)] += ahead * before[state]
        state = REACH + k
        worth[state] += behind * moves[_at(FAR_BACK, REACH + state)]
        uses[_at(FAR_BACK, REACH + state)] += behind * before[state]
        behind += padded[REACH + k]


@lean
def _forward(trellis: _Trellis, weights: Weights, width: int) -> float:
    height, likelihood = len(weights.nulls), 0.0
    for state in range(width + 1):
        trellis.forward[0, state] = state == 0
    for j in range(height + 1):
        before, after = trellis.forward[j], trellis.forward[j + 1]
        _arrive(trellis, before, width, after)
        if j == height:
            total = after[width + 1]
        else:
            links, null = weights.links[j * width :], weights.nulls[j]
            total = after[0] = before[0] * null
            for i in range(width):
                after[i + 1] = after[i + 1] * links[i] + before[i + 1] * null
                total += after[i + 1]
        scale = trellis.scales[j] = 1 / total
        for state in range(width + 1):
            after[state] *= scale
        likelihood += np.log(total)
    return likelihood


@lean
def _backward(trellis: _Trellis, weights: Weights, width: int, posteriors: Weights) -> None:
    height, backward, padded = len(weights.nulls), trellis.backward, trellis.padded
    for k in range(width + NEAR + 1):
        padded[k] = 0
    for j in range(height, -1, -1):
        before, after, scale = trellis.forward[j], trellis.forward[j + 1], trellis.scales[j]
        null = weights.nulls[j] * scale if j < height else 0.0
        padded[REACH + width + 1] = 0 if j < height else scale
        if j < height:
            links, found = weights.links[j * width :], posteriors.links[j * width :]
            unaligned = before[0] * null * backward[0]
            for i in range(width):
                stayed = before[i + 1] * null
                found[i] = max(after[i + 1] - stayed, 0.0) * backward[i + 1]
                unaligned += stayed * backward[i + 1]
                padded[REACH + 1 + i] = backward[i + 1] * links[i] * scale
            posteriors.nulls[j] = unaligned
        _depart(trellis, before, width)
        for state in range(width + 1):
            backward[state] = trellis.worth[state] + backward[state] * null
