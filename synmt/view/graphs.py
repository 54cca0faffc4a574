"""Any of our networkx graphs as DOT, as a layered picture and as an outline."""

import math
import textwrap
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

from synmt.forest.display import legible
from synmt.view.canvas import INK, LABEL_SIZE, MUTED, Canvas, Point, colour_of
from synmt.view.text import ems, symbol_by_symbol

if TYPE_CHECKING:
    from synmt.forest.display import Graph

_INCH, _LINE, _PADDING, _ARROW, _WRAP = 72, 17, 7, 8, 48
_PAGE = 4, 3  # The shape that a graph should fit best.


class _Plan(NamedTuple):
    places: dict[str, Point]
    routes: dict[tuple[str, str], list[Point]]  # A cubic spline's points, then its arrow's tip.
    size: float  # Of the smallest page that holds it.


def to_dot(graph: "Graph") -> str:
    """Nodes are numbered, so that only their labels hold users' words."""
    ids = {node: number for number, node in enumerate(graph)}
    lines = ["digraph {", '  ordering=out; node [shape=box, fontname="Helvetica"];']
    lines += [f"  {ids[n]} [label={_quoted(_caption(data))}];" for n, data in graph.nodes.items()]
    for tail, head, data in graph.edges(data=True):
        across = data["kind"] in ("link", "pair")
        style = " [style=dashed, dir=none, constraint=false]" if across else ""
        style = f' [label="{data["weight"]:g}"]' if "weight" in data else style
        lines.append(f"  {ids[tail]} -> {ids[head]}{style};")
    return "\n".join([*lines, "}"])


def _quoted(text: str) -> str:
    """Graphviz reads backslashes and HTML entities even between quotes."""
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") + '"'


def _caption(data: Mapping[str, Any]) -> str:
    span = f" {data['start']}:{data['stop']}" if data["kind"] == "node" and "start" in data else ""
    return legible(data["label"]) + span


def _lines(data: Mapping[str, Any]) -> list[str]:
    """A rule's source goes above its target."""
    sides = _caption(data).replace(" ||| ", "\n||| ", data["kind"] == "rule").split("\n")
    wrapped = (textwrap.wrap(side, _WRAP, break_on_hyphens=False) for side in sides)
    return [symbol_by_symbol(line) for lines in wrapped for line in lines]


def graph_svg(graph: "Graph") -> str:
    """Layers run downwards or rightwards, whichever fits a page better."""
    canvas = Canvas("Graph")
    lines = {node: _lines(data) for node, data in graph.nodes.items()}
    sizes = {
        node: (max(map(ems, text)) * LABEL_SIZE + 2 * _PADDING, len(text) * _LINE + _PADDING)
        for node, text in lines.items()
    }
    places, routes, _ = min(
        (_lay_out(graph, sizes, way) for way in ("TB", "LR")), key=lambda plan: plan.size
    )
    heaviest = max((data.get("weight", 0) for data in graph.edges.values()), default=0)
    for edge, (*route, tip) in routes.items():
        weight = graph.edges[edge].get("weight")
        width = 0.5 + 4 * weight / heaviest if weight else 1.0
        canvas.path(
            "M{}" + "C{} {} {}" * (len(route) // 3), route, stroke=MUTED, stroke_width=width
        )
        _draw_arrowhead(canvas, route[-1], tip, width)
    for node, (x, y) in places.items():
        (width, height), is_rule = sizes[node], graph.nodes[node]["kind"] == "rule"
        frame = x - width / 2, y - height / 2, width, height
        canvas.tinted(*frame, MUTED if is_rule else colour_of(1), 0.04 if is_rule else 0.14)
        for row, line in enumerate(lines[node]):
            middle = y + (row - (len(lines[node]) - 1) / 2) * _LINE
            canvas.text(x, middle, line, LABEL_SIZE, fill=INK if is_rule else colour_of(1))
    return canvas.svg()


def _draw_arrowhead(canvas: Canvas, base: Point, tip: Point, width: float) -> None:
    scale = (2.5 + width / 1.5) / (math.dist(base, tip) or 1)
    dx, dy = (tip[1] - base[1]) * scale, (base[0] - tip[0]) * scale
    corners = (base[0] + dx, base[1] + dy), tip, (base[0] - dx, base[1] - dy)
    canvas.line(*corners, fill=MUTED)


def _lay_out(graph: "Graph", sizes: Mapping[str, Point], direction: str) -> _Plan:
    """Graphviz places blank boxes, and never sees the words."""
    from pygraphviz import AGraph

    ids = {node: number for number, node in enumerate(graph)}
    plan = AGraph(directed=True, strict=False, rankdir=direction, nodesep=0.18, ranksep=0.42)
    for node, (width, height) in sizes.items():
        size = {"width": width / _INCH, "height": height / _INCH, "fixedsize": True}
        plan.add_node(ids[node], label="", shape="box", **size)
    for tail, head in graph.edges:
        plan.add_edge(ids[tail], ids[head], arrowsize=_ARROW / 10)
    if graph.number_of_edges() < len(graph):  # A tree: its children can keep their order.
        plan.graph_attr["ordering"] = "out"
    plan.layout("dot")

    def point(text: str) -> Point:
        x, y = text.removeprefix("e,").split(",")
        return float(x), -float(y)

    routes = {}
    for tail, head in graph.edges:
        tip, *route = map(point, plan.get_edge(ids[tail], ids[head]).attr["pos"].split())
        routes[tail, head] = [*route, tip]
    places = {node: point(plan.get_node(ids[node]).attr["pos"]) for node in graph}
    width, height = map(float, plan.graph_attr["bb"].split(",")[2:])
    return _Plan(places, routes, max(width / _PAGE[0], height / _PAGE[1]))


def graph_text(graph: "Graph") -> str:
    """Each node that points to others, with those under it."""

    def entries(node: str) -> Iterator[str]:
        yield _caption(graph.nodes[node])
        for other, edge in graph.adj[node].items():
            weight = f"  ({edge['weight']:,.0f})" if "weight" in edge else ""
            yield f"  → {_caption(graph.nodes[other])}{weight}"

    heads = (node for node, data in graph.nodes.items() if data["kind"] != "rule")
    shown = (node for node in heads if graph.adj[node] or not graph.degree[node])
    return "\n".join(line for node in shown for line in entries(node))
