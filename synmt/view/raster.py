"""SVG to PNG, with a warning for the characters that no installed font has."""

import io
import logging
import unicodedata
from html import escape
from xml.etree import ElementTree

import numpy as np
import resvg_py
from PIL import Image

from synmt.view.canvas import FONTS

_ZOOM, _MOST_PIXELS = 2, 50_000_000
_IN_NO_FONT = "\U0010fffd"
_UNSEEN = "Cf", "Mn", "Me"  # Formatting, and marks that need a letter to sit on.
_CELL = 32
_MOST_NAMED = 20

_logger = logging.getLogger(__name__)


def to_png(svg: str) -> bytes:
    root = ElementTree.fromstring(svg)
    if missing := missing_characters("".join(root.itertext())):
        _logger.warning(
            "No installed font has %s, so the PNG cannot show them. "
            "Install one that does, such as Noto, or write SVG.",
            " ".join(missing[:_MOST_NAMED]) + " ..." * (len(missing) > _MOST_NAMED),
        )
    area = float(root.attrib["width"]) * float(root.attrib["height"])
    return resvg_py.svg_to_bytes(svg, zoom=min(_ZOOM, (_MOST_PIXELS / area) ** 0.5))


def missing_characters(text: str) -> list[str]:
    """Draw each character, and see which look the same as one that no font has."""
    characters = [
        c for c in dict.fromkeys(text) if c.strip() and unicodedata.category(c) not in _UNSEEN
    ]
    samples = [_IN_NO_FONT, *characters]
    rows = "".join(
        f'<text x="4" y="{row * _CELL + 20}">{escape(character)}</text>'
        for row, character in enumerate(samples)
    )
    sheet = resvg_py.svg_to_bytes(
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{_CELL}" height="{len(samples) * _CELL}" '
        f'font-family="{FONTS}" font-size="14">{rows}</svg>'
    )
    inked = np.asarray(Image.open(io.BytesIO(sheet)).getchannel("A")) > 100
    absent, *drawn = inked.reshape(len(samples), -1)
    return [c for c, ink in zip(characters, drawn, strict=True) if (ink == absent).all()]
