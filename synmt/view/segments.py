"""A translation's segments, crossing over from the source's order to the target's."""

from itertools import accumulate

from synmt.grammar.translation import Segment
from synmt.view.canvas import WORD_SIZE, Canvas, colour_of, upright_curve
from synmt.view.text import columns, direction, ems

_HEIGHT, _PADDING, _WORD_SPACE, _SPACING, _BAND = 28, 7, 6, 8, 7


def segments_svg(segments: list[Segment], mirror: bool) -> str:
    """`segments` are in the target's order."""
    canvas = Canvas("Segments")
    in_order = sorted(segments)
    colours = {segment.start: colour_of(n) for n, segment in enumerate(in_order, 1)}
    gap = min(60 + 8 * len(segments), 180)
    tops = _draw_row(canvas, [(s.source, colours[s.start]) for s in in_order], -_HEIGHT, mirror)
    bottoms = _draw_row(canvas, [(s.target, colours[s.start]) for s in segments], gap, mirror)
    for segment, bottom in zip(segments, bottoms, strict=True):
        top = tops[in_order.index(segment)]
        down = upright_curve((top - _BAND, 0), (bottom - _BAND, gap))
        up = upright_curve((bottom + _BAND, gap), (top + _BAND, 0))
        style = {"fill": colours[segment.start], "stroke": colours[segment.start], "opacity": 0.4}
        canvas.path("M{}C{} {} {}L{}C{} {} {}Z", down + up, **style)
    return canvas.svg()


def _draw_row(
    canvas: Canvas, phrases: list[tuple[list[str], str]], y: float, mirror: bool
) -> list[float]:
    """Draw boxed phrases side by side, centred on 0, and give their middles."""
    sign = direction((word for words, _ in phrases for word in words), mirror)
    slots = [[ems(word) * WORD_SIZE + _WORD_SPACE for word in words] for words, _ in phrases]
    widths = [sum(phrase) + 2 * _PADDING for phrase in slots]
    x, middles = -(sum(widths) + _SPACING * (len(widths) - 1)) / 2, []
    for (words, colour), width, word_slots in zip(phrases, widths, slots, strict=True):
        middles.append(sign * (x + width / 2))
        canvas.tinted(middles[-1] - width / 2, y, width, _HEIGHT, colour)
        for word, slot, end in zip(words, word_slots, accumulate(word_slots), strict=True):
            canvas.text(sign * (x + _PADDING + end - slot / 2), y + _HEIGHT / 2, word, WORD_SIZE)
        x += width + _SPACING
    return middles


def segments_text(segments: list[Segment]) -> str:
    """Both orders; a segment has the same number in each."""
    numbers = {segment.start: str(n) for n, segment in enumerate(sorted(segments), 1)}
    rows = [
        [f"[{' '.join(getattr(segment, side))}]_{numbers[segment.start]}" for segment in order]
        for side, order in (("source", sorted(segments)), ("target", segments))
    ]
    return columns([[" ".join(row)] for row in rows], "<")
