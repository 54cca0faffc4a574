"""What rules look like once their words are forgotten, and whether they reorder."""

from itertools import groupby

import numpy as np

from synmt.grammar.notation import format_label, format_symbol
from synmt.grammar.rule import Gap, Rule, Symbol
from synmt.grammar.table import Pooled, RuleTable
from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.jit import lean
from synmt.runtime.tables import Interner

_WORDS = "…"


def format_shape(rule: Rule, labelled: bool) -> str:
    """`VP -> … NP:1 ||| NP:1 …`, or without labels `… 1 ||| 1 …`."""

    def spelt(symbol: Symbol) -> str:
        if not isinstance(symbol, Gap):
            return _WORDS
        return format_symbol(symbol) if labelled else str(symbol.number)

    source, target = (
        " ".join(text for text, _ in groupby(map(spelt, side)))
        for side in (rule.source, rule.target)
    )
    return f"{format_label(rule.label)} -> " * labelled + f"{source} ||| {target}"


def shape_ids(side: Pooled, rules: Array) -> Array:
    """Number the rules' sources or targets, taking every run of words for the same."""
    pool, ids = side.select(rules) if len(rules) < side.pool.size else (side.pool, side.ids[rules])
    shapes = Ragged(np.empty_like(pool.values), np.zeros_like(pool.offsets))
    _fill_shapes(pool, shapes)
    return Interner().add(shapes.run(range(pool.size)))[ids]


@lean
def _fill_shapes(sides: Ragged, shapes: Ragged) -> None:
    size = 0
    for row in range(len(sides.offsets) - 1):
        previous = -1
        for symbol in sides.values[sides.offsets[row] : sides.offsets[row + 1]]:
            if symbol < 0 or previous < 0:
                shapes.values[size], size = min(symbol, 0), size + 1
            previous = symbol
        shapes.offsets[row + 1] = size


def reordering(table: RuleTable, rules: Array) -> Array:
    """Which of these rules put two of their gaps or linked words the other way round."""
    found = np.zeros(len(rules), np.bool_)
    _mark_reordering(*table.sources, *table.targets, *table.links, table.counts, rules, found)
    return found


@lean
def _mark_reordering(
    sources: Ragged,
    source_ids: Array,
    targets: Ragged,
    target_ids: Array,
    links: Ragged,
    link_ids: Array,
    counts: Array,
    rules: Array,
    found: Array,
) -> None:
    """A symbol goes to its first place in the target. A written rule's words go together."""
    for index in range(len(rules)):
        rule = rules[index]
        source, target, row = source_ids[rule], target_ids[rule], link_ids[rule]
        first, last = targets.offsets[target], targets.offsets[target + 1]
        unlinked = links.offsets[row] == links.offsets[row + 1] and counts[rule] == 0
        gap = reached = 0
        for position in range(sources.offsets[source + 1] - sources.offsets[source]):
            place = last
            if sources.values[sources.offsets[source] + position] < 0:
                gap, place = gap - 1, first
                while place < last and targets.values[place] != gap:
                    place += 1
            elif unlinked:
                unlinked, place = False, first
                while place < last and targets.values[place] < 0:
                    place += 1
            else:
                for link in range(links.offsets[row], links.offsets[row + 1], 2):
                    if links.values[link] == position:
                        place = min(place, first + links.values[link + 1])
            if place < reached:
                found[index] = True
                break
            if place < last:
                reached = place
