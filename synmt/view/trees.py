"""The source and target trees facing each other, with their links between them."""

from collections import defaultdict

from synmt.grammar.pairing import SIDES, SOURCE, TARGET, Pairing, Span, Vertex, holds, leaf_id
from synmt.view.canvas import INK, LABEL_SIZE, MUTED, NOTE_SIZE, WORD_SIZE, Canvas, Point, colour_of
from synmt.view.layout import Layout, lay_out
from synmt.view.text import Grid, cells, direction, ems

_LEVEL, _HALF_HEIGHT, _PADDING, _SPACING = 35, 10, 6, 8
_WIDEST_SLANT = 150  # Flatter branches would run together, so all are then drawn square.
_SUBSCRIPTS = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
# A branch's piece, by whether it goes (left, right, to the parent, to a child).
_BRANCHES = " ╷╵│╶┌└├╴┐┘┤─┬┴┼"
_UPSIDE_DOWN = str.maketrans("┌└┐┘┬┴", "└┌┘┐┴┬")


def trees_svg(pairing: Pairing, mirror: bool) -> str:
    canvas = Canvas(" → ".join(" ".join(parse.words) for parse in pairing.parses))
    sides = [pairing.vertices(side) for side in SIDES]
    layouts = [_lay_out_side(vertices, mirror) for vertices in sides]

    half_gap = _draw_links(canvas, pairing, layouts)
    reaches = (
        abs(at.x[v.id] - at.x[v.parent])
        for at, vs in zip(layouts, sides, strict=True)
        for v in vs
        if v.parent
    )
    square = max(reaches, default=0) > _WIDEST_SLANT
    for side, outwards in ((SOURCE, -1), (TARGET, 1)):
        layout = layouts[side]
        base = half_gap + _HALF_HEIGHT + 2
        y = {id_: outwards * (base + level * _LEVEL) for id_, level in layout.level.items()}
        for vertex in sides[side]:
            x = layout.x[vertex.id]
            if vertex.parent:
                parent = layout.x[vertex.parent], y[vertex.parent]
                canvas.line(*_branch_points(parent, (x, y[vertex.id]), square), stroke=MUTED)
            pair = vertex.pair or pairing.innermost(side, vertex.span)
            with canvas.group(
                data_id=vertex.id,
                data_partners=" ".join(_partners(pairing, side, vertex, sides[1 - side])),
                data_step=pair and pair.number,
            ):
                _draw_vertex(canvas, vertex, x, y[vertex.id])
    return canvas.svg()


def _draw_links(canvas: Canvas, pairing: Pairing, layouts: list[Layout]) -> float:
    """Draw the links about height 0, and give how far they reach either way."""

    def ends(i: int, j: int) -> tuple[float, float]:
        return layouts[SOURCE].x[leaf_id(SOURCE, i)], layouts[TARGET].x[leaf_id(TARGET, j)]

    reach = max((abs(a - b) for a, b in (ends(i, j) for i, j in pairing.links)), default=0)
    half_gap = min(30 + reach / 14, 110)
    for i, j in pairing.links:
        (top, bottom), pair = ends(i, j), pairing.innermost(SOURCE, (i, i + 1))
        canvas.curve(
            (top, -half_gap),
            (bottom, half_gap),
            stroke=colour_of(pair.number) if pair else MUTED,
            stroke_width=1.5,
            data_ends=f"{leaf_id(SOURCE, i)} {leaf_id(TARGET, j)}",
        )
    for gap in pairing.gaps:
        top, bottom = ends(gap.spans[SOURCE][0], gap.spans[TARGET][0])
        style = {"stroke": colour_of(gap.number), "stroke_width": 1.5, "stroke_dasharray": "5 3"}
        canvas.curve((top, -half_gap), (bottom, half_gap), **style)
    return half_gap


def _branch_points(parent: Point, child: Point, square: bool) -> list[Point]:
    """Cross over within one level, then go straight, clear of other labels."""
    way = 1 if child[1] > parent[1] else -1
    fork, knee = parent[1] + way * _HALF_HEIGHT, parent[1] + way * (_LEVEL - _HALF_HEIGHT)
    bar = (fork + knee) / 2
    bends = [(parent[0], bar), (child[0], bar)] if square else [(child[0], knee)]
    return [(parent[0], fork), *bends, (child[0], child[1] - way * _HALF_HEIGHT)]


def _lay_out_side(vertices: list[Vertex], mirror: bool) -> Layout:
    """Centred on 0."""
    layout = lay_out(vertices, lambda vertex: _width(vertex) + _SPACING)
    sign = direction((vertex.text for vertex in vertices if vertex.kind == "word"), mirror)
    return layout._replace(x={id_: sign * (x - layout.width / 2) for id_, x in layout.x.items()})


def _number_width(vertex: Vertex) -> float:
    return ems(str(vertex.pair.number)) * NOTE_SIZE + 1 if vertex.pair else 0


def _width(vertex: Vertex) -> float:
    size = WORD_SIZE if vertex.kind == "word" else LABEL_SIZE
    return ems(vertex.text) * size + _number_width(vertex) + _PADDING * (2 if vertex.pair else 1)


def _draw_vertex(canvas: Canvas, vertex: Vertex, x: float, y: float) -> None:
    width = _width(vertex)
    frame = x - width / 2, y - _HALF_HEIGHT, width, 2 * _HALF_HEIGHT
    if vertex.pair:
        colour, number = colour_of(vertex.pair.number), str(vertex.pair.number)
        canvas.tinted(*frame, colour)
        seam = x + width / 2 - _PADDING - _number_width(vertex)
        canvas.text(seam, y, vertex.text, LABEL_SIZE, "end", fill=colour)
        canvas.text(seam + 1, y + 3, number, NOTE_SIZE, "start", fill=colour)
    else:
        canvas.box(*frame, rx=5, fill="#fff", fill_opacity=0)  # For the explorer to light.
        size, colour = (WORD_SIZE, INK) if vertex.kind == "word" else (LABEL_SIZE, MUTED)
        canvas.text(x, y, vertex.text, size, fill=colour)


def _partners(pairing: Pairing, side: int, vertex: Vertex, others: list[Vertex]) -> list[str]:
    """A word's linked words; for a constituent, the constituents that translate it as well."""
    linked = {link[1 - side] for link in pairing.links if link[side] in range(*vertex.span)}
    if vertex.kind == "word":
        return [leaf_id(1 - side, position) for position in sorted(linked)]
    hull: Span = (min(linked), max(linked) + 1) if linked else (0, 0)
    span = vertex.pair.spans[1 - side] if vertex.pair else hull
    twins = [other for other in others if vertex.pair and other.pair == vertex.pair]
    twins = twins or [other for other in others if other.span == span and other.kind != "word"]
    words = [other for other in others if other.kind == "word" and holds(span, other.span)]
    return [other.id for other in twins + words if vertex.pair or twins or other.span[0] in linked]


def trees_text(pairing: Pairing) -> str:
    """Between the trees, source words are numbered, and target words show their links' numbers."""
    linked = defaultdict(list)
    for i, j in pairing.links:
        linked[leaf_id(TARGET, j)].append(str(i))
    notes = {id_: ",".join(numbers) for id_, numbers in linked.items()}
    notes |= {leaf_id(SOURCE, i): str(i) for i, _ in pairing.links}
    source, target = (_tree_lines(pairing.vertices(side), notes, side) for side in SIDES)
    return "\n".join([*source[::-1], "", *target])


def _tree_lines(vertices: list[Vertex], notes: dict[str, str], side: int) -> list[str]:
    """From the words outwards."""
    texts = {
        v.id: v.text + (str(v.pair.number).translate(_SUBSCRIPTS) if v.pair else "")
        for v in vertices
    }
    layout = lay_out(vertices, lambda v: max(cells(texts[v.id]), len(notes.get(v.id, ""))) + 2)
    column = {id_: int(x) for id_, x in layout.x.items()}
    grid = Grid()
    for id_, text in texts.items():
        row, children = 2 * layout.level[id_], layout.children[id_]
        grid.put(row, layout.x[id_], text)
        if id_ in notes:
            grid.put(-1, layout.x[id_], notes[id_])
        for child in children:
            for between in range(2 * layout.level[child] + 1, row - 1):
                grid.put(between, column[child], "│")
        if children:
            branch = _branch(column[id_], [column[child] for child in children])
            for x, piece in branch.items():
                grid.put(row - 1, x, piece if side == SOURCE else piece.translate(_UPSIDE_DOWN))
    return grid.lines()


def _branch(parent: int, children: list[int]) -> dict[int, str]:
    left, right = min(parent, *children), max(parent, *children)
    return {
        x: _BRANCHES[8 * (x > left) + 4 * (x < right) + 2 * (x == parent) + (x in children)]
        for x in range(left, right + 1)
    }
