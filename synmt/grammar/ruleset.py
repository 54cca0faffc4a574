"""Some of a model's rules, in order."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, overload

import numpy as np

from synmt.forest.display import Drawable, add_node, new_graph
from synmt.grammar.rule import Rule
from synmt.grammar.summary import Summary, summarize, uses_of
from synmt.grammar.table import RuleTable
from synmt.runtime.arrays import Array
from synmt.runtime.errors import InputError

if TYPE_CHECKING:
    from synmt.forest.display import Graph

PAGE_SIZE = 20
_SAMPLING = 100


@dataclass(frozen=True, eq=False, repr=False)
class RuleSet(Sequence[Rule], Drawable):
    """A `Rule` is made only when it is asked for, and only as many are sorted as are read."""

    table: RuleTable
    members: Array
    keys: Array | None = None  # By member; the highest comes first. None keeps their order.

    @cached_property
    def ids(self) -> Array:
        """The rules' rows in the table, in order."""
        if self.keys is None:
            return self.members
        return self.members[np.argsort(-self.keys, kind="stable")]

    def _first_ids(self, count: int) -> Array:
        """At least the first `count` of `ids`."""
        if self.keys is None or "ids" in vars(self) or not 0 < count < len(self) // _SAMPLING:
            return self.ids
        lowest = np.sort(self.keys[::_SAMPLING])[-count]  # Enough rules reach this.
        above, tied = np.flatnonzero(self.keys > lowest), np.flatnonzero(self.keys == lowest)
        best = np.append(above, tied[:count])
        return RuleSet(self.table, self.members[best], self.keys[best]).ids

    def __len__(self) -> int:
        return len(self.members)

    def __iter__(self) -> Iterator[Rule]:
        return (self.table[rule] for rule in self.ids)

    @overload
    def __getitem__(self, index: int) -> Rule: ...
    @overload
    def __getitem__(self, index: slice) -> "RuleSet": ...
    def __getitem__(self, index: int | slice) -> "Rule | RuleSet":
        chosen = range(len(self))[index]
        if isinstance(chosen, int):
            return self.table[self._first_ids(chosen + 1)[chosen]]
        ids = self._first_ids(max(chosen.start + 1, chosen.stop))
        return RuleSet(self.table, ids[np.arange(chosen.start, chosen.stop, chosen.step)])

    def page(self, number: int, size: int = PAGE_SIZE) -> "RuleSet":
        """Pages count from 1."""
        if number < 1 or size < 1:
            raise InputError("a page's number and size must be at least 1")
        return self[(number - 1) * size : number * size]

    def __str__(self) -> str:
        return "\n".join(map(str, self))

    def __repr__(self) -> str:
        return f"<RuleSet of {len(self):,} rules>"

    def _repr_svg_(self) -> None:  # type: ignore[override]
        """A table reads better than a graph."""

    def _repr_html_(self) -> str:
        from synmt.view.pages import fragment

        return fragment("first_rules", self)

    def summary(self, top: int = 10) -> Summary:
        """The `top` labels, shapes and reorderings."""
        return summarize(self.table, self.members, top)

    def to_networkx(self) -> "Graph":
        """Each label points to its rules, and each rule to the labels of its gaps."""
        graph = new_graph()
        for id_, rule in zip(self.ids.tolist(), self, strict=True):
            scores = {f"feature:{name}": float(value) for name, value in rule.features.items()}
            node = add_node(graph, f"rule:{id_}", "rule", str(rule), count=rule.count, **scores)
            graph.add_edge(_add_label(graph, rule.label), node, kind="rewrites")
            for label, gaps in Counter(gap.label for gap in rule.gaps).items():
                graph.add_edge(node, _add_label(graph, label), kind="gap", gaps=gaps)
        return graph

    def label_graph(self, limit: int | None = None) -> "Graph":
        """What rewrites to what, weighted by count. `limit` keeps only the heaviest edges."""
        pool, ids = self.table.signatures
        labels, signatures = self.table.labels, ids[self.members]
        uses = np.bincount(signatures, uses_of(self.table, self.members), pool.size)
        heads, owners = pool.values[pool.offsets[:-1]].astype(np.int64), pool.owners
        is_gap = uses[owners] > 0
        is_gap[pool.offsets[:-1]] = False
        keys = (heads[owners] * len(labels) + pool.values)[is_gap]
        edges, which = np.unique(keys, return_inverse=True)
        weights = np.bincount(which, uses[owners[is_gap]])
        totals = np.bincount(heads, uses, len(labels)).tolist()

        graph = new_graph()

        def node(label: int) -> str:
            return add_node(graph, labels[label], "label", labels[label], count=totals[label])

        for edge in np.argsort(-weights, kind="stable")[:limit]:
            head, gap = divmod(int(edges[edge]), len(labels))
            graph.add_edge(node(head), node(gap), kind="rewrites", weight=float(weights[edge]))
        if limit is None or len(edges) < limit:
            for label in np.argsort(totals)[::-1][: np.count_nonzero(totals)][:limit]:
                node(label)
        return graph


def _add_label(graph: "Graph", label: str) -> str:
    return add_node(graph, f"label:{label}", "label", label)
