"""The chart as a pyramid: a cell for each span, from the words up to the root."""

import math
from typing import NamedTuple

import numpy as np

from synmt.grammar.labels import GLUE, GOAL, source_label
from synmt.grammar.pairing import Span
from synmt.grammar.translation import Translation
from synmt.view.canvas import FAINT, MUTED, NOTE_SIZE, WORD_SIZE, Canvas, colour_of
from synmt.view.text import Grid, cells, direction, ems

_LABEL_SIZE, _HEIGHT, _SPACING = 11, 22, 4


class Cell(NamedTuple):
    labels: list[str]  # The chosen derivation's, from the top; or else the best hypothesis's.
    hypotheses: int
    step: int | None  # Its first step in the chosen derivation.

    @property
    def text(self) -> str:
        return " › ".join(dict.fromkeys(self.labels))


def _cells_of(chosen: Translation) -> dict[Span, Cell]:
    """The spans, in a translation's forest, that some whole derivation uses."""
    forest = chosen.forest
    found: dict[Span, Cell] = {}
    for node in np.argsort(-forest.graph.nodes["score"], kind="stable").tolist():
        if (label := forest.node_label(node)) not in (GLUE, GOAL):
            cell = found.get(span := forest.span_of(node), Cell([_shown(label)], 0, None))
            found[span] = cell._replace(hypotheses=cell.hypotheses + 1)
    for number, step in enumerate(chosen.derivation, 1):
        cell = found.get(span := (step.start, step.stop), Cell([], 1, None))
        cell = cell if cell.step else Cell([], cell.hypotheses, number)
        found[span] = cell._replace(labels=[*cell.labels, _shown(step.rule.label)])
    return {(i, j): cell for (i, j), cell in found.items() if i < j}


def _shown(label: str) -> str:
    return "glue" if label == GLUE else source_label(label)


def _rows(spans: dict[Span, Cell]) -> dict[int, int]:
    """The row of each length of span. Lengths that no span has take no room."""
    return {size: row for row, size in enumerate(sorted({j - i for i, j in spans}), 1)}


def chart_svg(chosen: Translation, up_to: int | None, mirror: bool) -> str:
    canvas, words = Canvas("Chart"), chosen.forest.source.words
    whole, sign = _cells_of(chosen), direction(words, mirror)
    rows = _rows(whole)
    widths = [ems(cell.text) * _LABEL_SIZE + 8 for cell in whole.values()]
    width = max([30, *widths, *(ems(word) * WORD_SIZE for word in words)])
    pitch, most = width + _SPACING, max((cell.hypotheses for cell in whole.values()), default=1)
    for position, word in enumerate(words):
        canvas.text(sign * (position + 0.5) * pitch, 2, word, WORD_SIZE)
    for size, row in rows.items():
        y = -row * (_HEIGHT + _SPACING)
        canvas.text(sign * (size * pitch / 2 - pitch / 2 - 10), y, str(size), NOTE_SIZE, fill=MUTED)
        for start in range(len(words) - size + 1):
            x = sign * (start + size / 2) * pitch
            frame = x - width / 2, y - _HEIGHT / 2, width, _HEIGHT
            cell = whole.get((start, start + size)) if size <= (up_to or size) else None
            if cell is None:
                canvas.box(*frame, rx=5, fill="none", stroke=FAINT, stroke_opacity=0.6)
            elif cell.step:
                canvas.box(*frame, rx=5, fill=colour_of(cell.step))
                canvas.text(x, y, cell.text, _LABEL_SIZE, fill="#fff")
            else:
                shade = 0.07 + 0.2 * math.log(cell.hypotheses) / math.log(most + 1)
                canvas.box(*frame, rx=5, fill=MUTED, fill_opacity=f"{shade:.2f}")
                canvas.text(x, y, cell.text, _LABEL_SIZE, fill="#454c56")
    return canvas.svg()


def chart_text(chosen: Translation, up_to: int | None) -> str:
    """The chosen derivation's cells are in brackets."""
    spans, words = _cells_of(chosen), chosen.forest.source.words
    texts = {span: f"[{cell.text}]" if cell.step else cell.text for span, cell in spans.items()}
    pitch = max(map(cells, [*texts.values(), *words]), default=0) + 1
    grid = Grid()
    for position, word in enumerate(words):
        grid.put(0, (position + 0.5) * pitch, word)
    for size in (size for size in _rows(spans) if size <= (up_to or size)):
        for start in range(len(words) - size + 1):
            grid.put(-size, (start + size / 2) * pitch, texts.get((start, start + size), "·"))
    return "\n".join(grid.lines())
