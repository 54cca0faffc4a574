"""An SVG drawing that grows to hold whatever is put on it. All text is escaped here."""

import math
import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from html import escape

from synmt.forest.display import legible
from synmt.view.text import ems

Point = tuple[float, float]

FONTS = "Helvetica, Arial, 'Liberation Sans', 'Noto Sans', 'DejaVu Sans', sans-serif"
# Left to itself, a renderer may set Japanese in a Chinese or a serif font.
_JAPANESE_FONTS = f"'Noto Sans CJK JP', 'Hiragino Sans', 'Yu Gothic', {FONTS}"
_KANA = re.compile("[\u3041-\u30ff]")
_COMMON_SCRIPTS = {
    "",
    "LATIN",
    "GREEK",
    "CYRILLIC",
    "CJK",
    "HIRAGANA",
    "KATAKANA",
    "KATAKANA-HIRAGANA",
}
INK, MUTED, FAINT = "#1b1f24", "#69717c", "#d9dde3"
WORD_SIZE, LABEL_SIZE, NOTE_SIZE = 15, 13, 10
_PALETTE = "#0b62a4", "#c2500a", "#0a7d58", "#9b3d92", "#8a6d00", "#c02f4a", "#4f52c4", "#087f8c"
_MARGIN = 12
_BASELINE = 0.35  # Ems below the middle of a line.


def colour_of(number: int) -> str:
    """The colour of a step, a pair or a gap. They count from 1."""
    return _PALETTE[(number - 1) % len(_PALETTE)]


class Canvas:
    """Keyword arguments are SVG attributes, with `_` for `-`. Lines lie under all else."""

    def __init__(self, title: str) -> None:
        self._title = title
        self._lines: list[str] = []
        self._parts: list[str] = []
        self._points: list[Point] = []

    def text(
        self,
        x: float,
        y: float,
        text: str,
        size: float,
        anchor: str = "middle",
        angle: float = 0,
        **style: object,
    ) -> None:
        """Text whose middle is at height `y`, turned anticlockwise by `angle` degrees."""
        width = ems(text) * size
        left = {"start": 0, "middle": -width / 2, "end": -width}[anchor]
        cos, sin = math.cos(math.radians(angle)), math.sin(math.radians(angle))
        self._points += [
            (x + along * cos + across * sin, y - along * sin + across * cos)
            for along in (left, left + width)
            for across in (-size / 2, size / 2)
        ]
        turn = f"rotate({-angle} {x:.1f} {y:.1f})" if angle else None
        place = {"x": x, "y": y + _BASELINE * size, "transform": turn}
        attributes = _attributes(
            **place, font_family=_script_fonts(text), font_size=size, text_anchor=anchor, **style
        )
        self._parts.append(f"<text {attributes}>{escape(legible(text))}</text>")

    def box(self, x: float, y: float, width: float, height: float, **style: object) -> None:
        self._points += [(x, y), (x + width, y + height)]
        self._parts.append(f"<rect {_attributes(x=x, y=y, width=width, height=height, **style)}/>")

    def tinted(
        self, x: float, y: float, width: float, height: float, colour: str, tint: float = 0.12
    ) -> None:
        self.box(x, y, width, height, rx=5, fill=colour, fill_opacity=f"{tint:.2f}", stroke=colour)

    def path(self, commands: str, points: Sequence[Point], **style: object) -> None:
        """`commands` is an SVG path with `{}` for each point."""
        self._points += points
        outline = commands.format(*(f"{x:.1f},{y:.1f}" for x, y in points))
        self._lines.append(f"<path {_attributes(d=outline, **({'fill': 'none'} | style))}/>")

    def line(self, *points: Point, **style: object) -> None:
        self.path("M" + "L".join(["{}"] * len(points)), points, **style)

    def curve(self, start: Point, end: Point, **style: object) -> None:
        self.path("M{}C{} {} {}", upright_curve(start, end), **style)

    @contextmanager
    def group(self, **attributes: object) -> Iterator[None]:
        self._parts.append(f"<g {_attributes(**attributes)}>")
        yield
        self._parts.append("</g>")

    def svg(self) -> str:
        xs, ys = zip(*self._points or [(0, 0)], strict=True)
        x, y = math.floor(min(xs)) - _MARGIN, math.floor(min(ys)) - _MARGIN
        width, height = math.ceil(max(xs)) + _MARGIN - x, math.ceil(max(ys)) + _MARGIN - y
        fonts = _JAPANESE_FONTS if any(map(_KANA.search, self._parts)) else FONTS
        return "\n".join(
            [
                f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
                f'viewBox="{x} {y} {width} {height}" font-family="{fonts}" fill="{INK}" '
                f'stroke-linejoin="round" {_attributes(aria_label=self._title)}>',
                f"<rect {_attributes(x=x, y=y, width=width, height=height, fill='#fff')}/>",
                *self._lines,
                *self._parts,
                "</svg>",
            ]
        )


def upright_curve(start: Point, end: Point) -> list[Point]:
    """A cubic curve that leaves and arrives vertically."""
    middle = (start[1] + end[1]) / 2
    return [start, (start[0], middle), (end[0], middle), end]


def _script_fonts(text: str) -> str | None:
    """For a word in one script such as Arabic, its own font: a fallback may well be bold."""
    scripts = {unicodedata.name(c, "").partition(" ")[0] for c in text if c.isalpha()}
    if len(scripts) != 1 or scripts <= _COMMON_SCRIPTS:
        return None
    return f"'Noto Sans {scripts.pop().title()}', {FONTS}"


def _attributes(**values: object) -> str:
    def spelt(value: object) -> str:
        return f"{value:.1f}" if isinstance(value, float) else escape(legible(str(value)))

    named = ((name.replace("_", "-"), value) for name, value in values.items())
    return " ".join(f'{name}="{spelt(value)}"' for name, value in named if value is not None)
