"""Which pictures there are of what."""

from collections.abc import Callable
from functools import cache, partial
from typing import TYPE_CHECKING

from synmt.forest.display import legible
from synmt.forest.forest import Forest
from synmt.grammar.derivation import Derivation
from synmt.grammar.model import RuleModel
from synmt.grammar.rule import Rule
from synmt.grammar.ruleset import RuleSet
from synmt.grammar.translation import Translation, TranslationForest
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.induction.hierarchy import Hierarchy
from synmt.runtime.errors import InputError
from synmt.view.chart import chart_svg, chart_text
from synmt.view.graphs import graph_svg, graph_text
from synmt.view.matrix import matrix_svg, matrix_text
from synmt.view.picture import Picture
from synmt.view.segments import segments_svg, segments_text
from synmt.view.trees import trees_svg, trees_text

if TYPE_CHECKING:
    from synmt.forest.display import Graph

_LIMIT = 24  # As many rules or edges as a page can show.


def draw(thing: object, kind: str | None = None, *, limit: int | None = None) -> Picture:
    """A picture of one of these. The first kind that suits it is the default.

    Translation    trees, segments, matrix, derivation, chart, forest
    Rule           trees, matrix
    Hierarchy      matrix, trees
    Derivation     derivation
    a forest       chart, forest
    a set of rules or a model    rules, labels

    `limit` is the most rules or edges that a graph has, or the longest span filled in a chart.
    """
    if limit is not None and limit < 1:
        raise InputError(f"the limit must be at least 1, not {limit}")
    pictures = _pictures(thing, limit)
    if kind not in (None, *pictures):
        raise InputError(f"this has no picture {kind!r}; choose from {', '.join(pictures)}")
    return pictures[kind or next(iter(pictures))]


def _pictures(thing: object, limit: int | None) -> dict[str, Picture]:
    match thing:
        case Rule():
            return _of_pairing(thing)
        case Hierarchy():
            return dict(reversed(_of_pairing(thing).items()))
        case Translation():
            pictures = _of_pairing(thing)
            segments = {"segments": _of_segments(thing)}
            first = {} if isinstance(thing.forest.model, TreeGrammar) else segments
            rest = _pictures(thing.derivation, limit) | _pictures(thing.forest, limit)
            return first | pictures | segments | rest
        case Derivation():
            graph = thing.to_networkx
            text = partial(_legible_lines, thing)
            return {"derivation": Picture(lambda: graph_svg(graph(), "LR"), text, graph)}
        case Forest():
            pictures = {"forest": _of_graph(partial(thing.to_networkx, limit or _LIMIT), "LR")}
            if not (isinstance(thing, TranslationForest) and isinstance(thing.model, TreeGrammar)):
                return pictures
            svg, text = partial(chart_svg, thing, limit), partial(chart_text, thing, limit)
            return {"chart": Picture(svg, text, thing.to_networkx)} | pictures
        case RuleSet():
            return {
                "rules": _of_graph(lambda: thing[: limit or _LIMIT].to_networkx(), "LR"),
                "labels": _of_graph(partial(thing.label_graph, limit or _LIMIT), "TB"),
            }
        case RuleModel():
            return dict(reversed(_pictures(thing.rules(), limit).items()))
    raise InputError(f"cannot draw a {type(thing).__name__}")


def _of_pairing(thing: Rule | Hierarchy | Translation) -> dict[str, Picture]:
    pairing, graph = thing.pairing, thing.to_networkx
    return {
        "trees": Picture(partial(trees_svg, pairing), partial(trees_text, pairing), graph),
        "matrix": Picture(partial(matrix_svg, pairing), partial(matrix_text, pairing), graph),
    }


def _of_segments(translation: Translation) -> Picture:
    return Picture(
        lambda: segments_svg(translation.segments),
        lambda: segments_text(translation.segments),
        translation.to_networkx,
    )


def _of_graph(make: Callable[[], "Graph"], direction: str) -> Picture:
    graph = cache(make)
    return Picture(lambda: graph_svg(graph(), direction), lambda: graph_text(graph()), graph)


def _legible_lines(thing: object) -> str:
    return "\n".join(map(legible, str(thing).split("\n")))
