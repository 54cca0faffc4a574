"""The alignment matrix, with a box around each nested pair. Source words are rows."""

from collections import Counter, defaultdict

from synmt.grammar.labels import CATCH_ALL, GLUE
from synmt.grammar.pairing import SOURCE, TARGET, Pair, Pairing, holds
from synmt.view.canvas import FAINT, INK, LABEL_SIZE, WORD_SIZE, Canvas, colour_of
from synmt.view.text import cells, columns, ems

_CELL, _DOT, _INSET = 26, 9, 2.5
_LONG_VOWEL = "ー"
_SHADES = " ░▒▓"


def matrix_svg(pairing: Pairing) -> str:
    canvas = Canvas("Alignment matrix")
    source, target = (parse.words for parse in pairing.parses)
    pairs = _boxes(pairing)
    insets = _insets(pairs)
    deepest = max((inset for four in insets for inset in four), default=0)
    cell = max(_CELL, 2 * deepest + _DOT + 5)
    width, height = len(target) * cell, len(source) * cell
    for row in range(len(source) + 1):
        canvas.line((0, row * cell), (width, row * cell), stroke=FAINT)
    for column in range(len(target) + 1):
        canvas.line((column * cell, 0), (column * cell, height), stroke=FAINT)
    for row, word in enumerate(source):
        canvas.text(-8, (row + 0.5) * cell, word, WORD_SIZE, "end")
    stacked = all(cells(word) == 2 * len(word) or len(word) == 1 for word in target)
    for column, word in enumerate(target):
        _draw_heading(canvas, (column + 0.5) * cell, word, stacked)

    margins: defaultdict[int, float] = defaultdict(lambda: width + 10)
    for pair, (top, bottom, left, right) in zip(pairs, insets, strict=True):
        (first, last), (start, stop) = pair.spans
        x, y, colour = start * cell + left, first * cell + top, colour_of(pair.number)
        canvas.tinted(x, y, stop * cell - right - x, last * cell - bottom - y, colour, tint=0.07)
        if pair.label not in (CATCH_ALL, GLUE):  # Named in the margin of its first row.
            middle = (first + 0.5) * cell
            canvas.text(margins[first], middle, pair.label, LABEL_SIZE, "start", fill=colour)
            margins[first] += ems(pair.label) * LABEL_SIZE + 8
    for row, column in pairing.links:
        x, y = (column + 0.5) * cell - _DOT / 2, (row + 0.5) * cell - _DOT / 2
        canvas.box(x, y, _DOT, _DOT, rx=_DOT / 2, fill=INK)
    return canvas.svg()


def _draw_heading(canvas: Canvas, x: float, word: str, stacked: bool) -> None:
    """Chinese, Japanese and Korean can be written downwards; other scripts slant."""
    if not stacked:
        canvas.text(x - 2, -10, word, WORD_SIZE, "start", angle=55)
        return
    for place, character in enumerate(word, -len(word)):
        turn = 90 if character == _LONG_VOWEL else 0
        canvas.text(x, 2 + place * (WORD_SIZE + 1), character, WORD_SIZE, angle=turn)


def _boxes(pairing: Pairing) -> list[Pair]:
    """The pairs that have words on both sides; a rule's gaps count."""
    pairs = [*pairing.pairs, *pairing.gaps]
    return [pair for pair in pairs if all(start < stop for start, stop in pair.spans)]


def _insets(pairs: list[Pair]) -> list[list[float]]:
    """How far in each box's top, bottom, left and right lie, to clear the boxes around it."""
    insets = []
    for index, pair in enumerate(pairs):
        shared = Counter(
            2 * side + end
            for outer in pairs[:index]
            if all(map(holds, outer.spans, pair.spans))
            for side in (SOURCE, TARGET)
            for end in (0, 1)
            if outer.spans[side][end] == pair.spans[side][end]
        )
        insets.append([1 + _INSET * shared[edge] for edge in range(4)])
    return insets


def matrix_text(pairing: Pairing) -> str:
    """Shades show how deep the boxes nest. Columns are numbered, and spelt out below."""
    source, target = (parse.words for parse in pairing.parses)
    links, boxes = set(pairing.links), _boxes(pairing)

    def cell(i: int, j: int) -> str:
        depth = sum(i in range(*box.spans[0]) and j in range(*box.spans[1]) for box in boxes)
        shade = _SHADES[max(depth - 1, 0) % len(_SHADES)]
        return shade + ("●" if (i, j) in links else "·" if shade == " " else shade) + shade

    places = range(len(target))
    rows = [["", "".join(f"{j:^3}" for j in places)]]
    rows += [[word, "".join(cell(i, j) for j in places)] for i, word in enumerate(source)]
    legend = [[f"{j} {word}" for j, word in enumerate(target)]]
    return f"{columns(rows, '><')}\n\n{columns(legend, '<' * len(target))}"
