"""Lazy k-best derivations (Huang and Chiang 2005, algorithm 3), without recursion.

A derivation is an edge and one derivation of each tail. Each node has a list of those found,
best first, and a skew heap of candidates for the next. For distinct strings, a node drops a
derivation whose output it has already, so spurious ambiguity costs nothing higher up.
"""

from typing import NamedTuple

import numpy as np

from synmt.forest.hypergraph import MAX_ROOM, NONE, Hypergraph
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.errors import InputError
from synmt.runtime.jit import inline, lean, wide
from synmt.runtime.tables import new_table, scramble, set_default

_WORDS_PER_CANDIDATE = 8

_CANDIDATE = np.dtype(
    [("score", np.float64)]
    + [
        (name, np.int32)
        for name in ("edge", "advanced", "lesser", "other", "next", "start", "stop")
    ]
)
_PROGRESS = np.dtype(
    [("best", np.float64)]
    + [(name, np.int32) for name in ("started", "heap", "first", "latest", "popped", "exhausted")]
)


class Derivations(NamedTuple):
    scores: Array
    edges: Ragged  # In preorder.
    words: Ragged

    def take(self, ranks: Array) -> "Derivations":
        return Derivations(self.scores[ranks], self.edges.take(ranks), self.words.take(ranks))


class _Search(NamedTuple):
    progress: Array  # By node.
    candidates: Array  # 0 is none. `start` and `stop` are those of its output in `words`.
    children: Array  # [candidate, tail]; 0 stands for the tail's best until that is needed.
    words: Array
    outputs_seen: Array
    stack: Array
    used: Array  # Candidates, words.


def kbest(graph: Hypergraph, count: int, distinct: bool) -> Derivations:
    """The `count` best derivations, or all if there are fewer."""
    room = 64 + 2 * min(len(graph.edges), 4096) + 16 * min(count, 1024)
    while room <= MAX_ROOM:
        size = min(count, room)
        search = _Search(
            np.zeros(len(graph.nodes), _PROGRESS),
            np.empty(room, _CANDIDATE),
            np.empty((room, graph.tails.shape[1]), np.int32),
            np.empty(room * _WORDS_PER_CANDIDATE, np.int32),
            new_table(room if distinct else 0),
            np.empty(room + len(graph.nodes), np.int32),
            np.array([1, 0]),
        )
        scores = np.empty(size)
        edges = Ragged(np.empty_like(search.words), np.zeros(size + 1, np.int64))
        words = Ragged(np.empty_like(search.words), np.zeros(size + 1, np.int64))
        found = _enumerate(graph, search, distinct, Derivations(scores, edges, words))
        if found != NONE:
            return Derivations(scores[:found], edges.head(found), words.head(found))
        room *= 4
    raise InputError("the translations asked for are too many or too long to hold in memory")


@inline
def _merge(candidates: Array, first: int, second: int) -> int:
    """Merge two skew heaps. Of equal scores, the older candidate comes first."""
    root = parent = 0
    while first or second:
        a, b = candidates[first], candidates[second]
        if not first or (second and (b.score > a.score or (b.score == a.score and second < first))):
            first, second = second, first
        if parent:
            candidates[parent].lesser = first
        root, parent = root or first, first
        if not second:
            break
        top = candidates[first]
        first, top.other = top.other, top.lesser
    return root


@lean
def _offer(graph: Hypergraph, search: _Search, node: int, edge: int, base: int, tail: int) -> None:
    """Make a candidate: an edge's best, or `base` with the next derivation of one tail."""
    index = search.used[0]
    search.used[0] += 1
    new = search.candidates[index]
    new.score, new.edge, new.advanced = graph.edges[edge].score, edge, tail
    new.lesser = new.other = new.next = 0
    for k in range(graph.tails.shape[1]):
        child = search.children[base, k] if base else 0
        child = search.candidates[child].next if base and k == tail else child
        search.children[index, k] = child
        if graph.tails[edge, k] != NONE:
            below = search.progress[graph.tails[edge, k]]
            new.score += search.candidates[child].score if child else below.best
    search.progress[node].heap = _merge(search.candidates, wide(search.progress[node].heap), index)


@inline
def _write_output(graph: Hypergraph, search: _Search, index: int) -> bool:
    """Spell a derivation out at the end of `words`; False if there is no room."""
    derivation, words, size = search.candidates[index], search.words, search.used[1]
    derivation.start = size
    symbols, offsets = graph.outputs
    for symbol in symbols[offsets[derivation.edge] : offsets[derivation.edge + 1]]:
        child = search.candidates[search.children[index, -symbol - 1] if symbol < 0 else index]
        if size + (child.stop - child.start if symbol < 0 else 1) > len(words):
            return False
        if symbol >= 0:
            words[size] = symbol
            size += 1
        else:
            for word in words[child.start : child.stop]:
                words[size] = word
                size += 1
    derivation.stop = size
    return True


@inline
def _is_repeat(search: _Search, node: int, index: int) -> bool:
    new, code = search.candidates[index], scramble(node + 1)
    for word in search.words[new.start : new.stop]:
        code = scramble(code + 1) + word
    holder = set_default(search.outputs_seen, scramble(code), index)
    old = search.candidates[holder]
    same = holder != index and old.stop - old.start == new.stop - new.start
    for k in range(new.stop - new.start):
        same = same and search.words[old.start + k] == search.words[new.start + k]
    return same


@lean
def _find_next(graph: Hypergraph, search: _Search, distinct: bool) -> bool:
    """Give the root one more derivation, or mark it exhausted; False if room ran out."""
    candidates, children, stack = search.candidates, search.children, search.stack
    arity, depth = graph.tails.shape[1], 1
    stack[0] = len(graph.nodes) - 1
    while depth:
        node = wide(stack[depth - 1])
        progress, first, last = (
            search.progress[node],
            graph.first_edges[node],
            graph.first_edges[node + 1],
        )
        if search.used[0] + (arity if progress.started else last - first) > len(candidates):
            return False
        if not progress.started:
            progress.started = True
            for edge in range(first, last):
                _offer(graph, search, node, edge, wide(0), wide(0))

        # A tail must first find what this step needs: the successor of the child that the
        # candidate popped last used, or its best derivation for the candidate on top.
        current = wide(progress.popped or progress.heap)
        if not current:
            progress.exhausted = True
            depth -= 1
            continue
        edge, waiting = wide(candidates[current].edge), depth
        for k in range(candidates[current].advanced if progress.popped else 0, arity):
            if graph.tails[edge, k] != NONE and waiting == depth:
                below = search.progress[graph.tails[edge, k]]
                needed = children[current, k] if progress.popped else 0
                if below.latest == needed and not below.exhausted:
                    stack[depth] = graph.tails[edge, k]
                    depth += 1
                children[current, k] = children[current, k] or below.first
        if waiting < depth:
            continue

        if progress.popped:  # Each candidate has one predecessor, so none is made twice.
            for k in range(candidates[current].advanced, arity):
                if children[current, k] and candidates[children[current, k]].next:
                    _offer(graph, search, node, edge, current, k)
            progress.popped = 0
            continue
        top = candidates[current]
        progress.heap = _merge(candidates, wide(top.lesser), wide(top.other))
        progress.popped = current
        if not _write_output(graph, search, current):
            return False
        if not (distinct and _is_repeat(search, node, current)):
            search.used[1] = top.stop
            candidates[progress.latest].next = current
            progress.first, progress.latest = progress.first or current, current
            depth -= 1
    return True


@lean
def _enumerate(graph: Hypergraph, search: _Search, distinct: bool, out: Derivations) -> int:
    """Fill `out`, and count its derivations; NONE if room ran out."""
    for node in range(len(graph.nodes)):
        search.progress[node].best = graph.nodes[node].score
    root, edge_count, word_count = search.progress[len(graph.nodes) - 1], 0, 0
    for rank in range(len(out.scores)):
        if not _find_next(graph, search, distinct):
            return NONE
        if root.exhausted:
            return rank
        found = search.candidates[root.latest]
        for word in search.words[found.start : found.stop]:
            out.words.values[word_count] = word
            word_count += 1
        search.stack[0], depth = root.latest, 1
        while depth:
            depth -= 1
            step = search.stack[depth]
            if edge_count == len(out.edges.values) or depth + graph.tails.shape[1] > len(
                search.stack
            ):
                return NONE
            out.edges.values[edge_count] = search.candidates[step].edge
            edge_count += 1
            for k in range(graph.tails.shape[1] - 1, -1, -1):
                search.stack[depth] = search.children[step, k]
                depth += search.children[step, k] != 0
        out.scores[rank] = found.score
        out.edges.offsets[rank + 1], out.words.offsets[rank + 1] = edge_count, word_count
    return len(out.scores)
