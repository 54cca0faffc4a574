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
from synmt.pairs.samples import Sample
from synmt.phrase.model import PhraseModel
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


def draw(
    thing: object, kind: str | None = None, *, limit: int | None = None, mirror: bool = True
) -> Picture:
    """A picture of one of these. The first kind that suits it is the default.

    Translation    trees, segments, matrix, derivation, chart, forest
    Rule           trees, matrix
    Hierarchy      matrix, trees
    Derivation     derivation
    a forest       chart, forest
    a set of rules or a model    rules, labels

    `limit` is the most rules or edges that a graph has, or the longest span filled in a chart.
    Right-to-left sentences run from the right, unless `mirror` is off.
    """
    if limit is not None and limit < 1:
        raise InputError(f"the limit must be at least 1, not {limit}")
    pictures = _pictures(thing, limit, mirror)
    if kind not in (None, *pictures):
        raise InputError(f"this has no picture {kind!r}; choose from {', '.join(pictures)}")
    return pictures[kind or next(iter(pictures))]


def _pictures(thing: object, limit: int | None, mirror: bool) -> dict[str, Picture]:
    match thing:
        case Rule() | Sample():
            return _of_pairing(thing, mirror)
        case Hierarchy():
            return dict(reversed(_of_pairing(thing, mirror).items()))
        case Translation():
            return _of_translation(thing, limit, mirror)
        case Derivation():
            graph = thing.to_networkx
            text = partial(_legible_lines, thing)
            return {"derivation": Picture(lambda: graph_svg(graph()), text, graph)}
        case TranslationForest(model=TreeGrammar()):
            return {"chart": _of_chart(thing.best(), limit, mirror)} | _of_forest(thing, limit)
        case Forest():
            return _of_forest(thing, limit)
        case RuleSet():
            return {
                "rules": _of_graph(lambda: thing[: limit or _LIMIT].to_networkx()),
                "labels": _of_graph(partial(thing.label_graph, limit or _LIMIT)),
            }
        case RuleModel():
            return dict(reversed(_pictures(thing.rules(), limit, mirror).items()))
    raise InputError(f"cannot draw a {type(thing).__name__}")


def _of_pairing(thing: Rule | Hierarchy | Translation | Sample, mirror: bool) -> dict[str, Picture]:
    pairing, graph = thing.pairing, thing.to_networkx
    return {
        "trees": Picture(partial(trees_svg, pairing, mirror), partial(trees_text, pairing), graph),
        "matrix": Picture(partial(matrix_svg, pairing), partial(matrix_text, pairing), graph),
    }


def _of_translation(thing: Translation, limit: int | None, mirror: bool) -> dict[str, Picture]:
    pictures, segments = _of_pairing(thing, mirror), {"segments": _of_segments(thing, mirror)}
    pictures |= _pictures(thing.derivation, limit, mirror) | _of_forest(thing.forest, limit)
    if isinstance(thing.forest.model, TreeGrammar):
        return pictures | segments | {"chart": _of_chart(thing, limit, mirror)}
    return (
        segments | pictures if isinstance(thing.forest.model, PhraseModel) else pictures | segments
    )


def _of_chart(chosen: Translation, up_to: int | None, mirror: bool) -> Picture:
    svg, text = partial(chart_svg, chosen, up_to, mirror), partial(chart_text, chosen, up_to)
    return Picture(svg, text, chosen.forest.to_networkx)


def _of_forest(forest: Forest, limit: int | None) -> dict[str, Picture]:
    return {"forest": _of_graph(partial(forest.to_networkx, limit or _LIMIT))}


def _of_segments(translation: Translation, mirror: bool) -> Picture:
    return Picture(
        lambda: segments_svg(translation.segments, mirror),
        lambda: segments_text(translation.segments),
        translation.to_networkx,
    )


def _of_graph(make: Callable[[], "Graph"]) -> Picture:
    graph = cache(make)
    return Picture(lambda: graph_svg(graph()), lambda: graph_text(graph()), graph)


def _legible_lines(thing: object) -> str:
    return "\n".join(map(legible, str(thing).split("\n")))
