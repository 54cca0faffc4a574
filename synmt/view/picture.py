"""A picture, in whichever form is asked for."""

import io
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from synmt.runtime.errors import InputError
from synmt.runtime.files import STANDARD_STREAM, PathLike, replacing

if TYPE_CHECKING:
    from synmt.forest.display import Graph

FORMATS = "svg", "png", "dot", "graphml", "txt"


@dataclass(frozen=True, repr=False)
class Picture:
    """Jupyter shows its SVG, and a terminal its text."""

    _draw: Callable[[], str]
    _write: Callable[[], str]
    to_networkx: Callable[[], "Graph"]

    @cached_property
    def svg(self) -> str:
        return self._draw()

    def __repr__(self) -> str:
        return self._write()

    def _repr_svg_(self) -> str:
        return self.svg

    def encode(self, format: str) -> bytes:
        """The contents of an svg, png, dot, graphml or txt file."""
        match format:
            case "svg":
                return f"{self.svg}\n".encode()
            case "txt":
                return f"{self}\n".encode()
            case "png":
                from synmt.view.raster import to_png

                return to_png(self.svg)
            case "dot":
                from synmt.view.graphs import to_dot

                return f"{to_dot(self.to_networkx())}\n".encode()
            case "graphml":
                from networkx import write_graphml

                write_graphml(self.to_networkx(), file := io.BytesIO())
                return file.getvalue()
        raise InputError(f"a picture's format is one of {', '.join(FORMATS)}, not {format!r}")

    def save(self, path: PathLike, format: str | None = None) -> None:
        """By default the suffix names the format. `-` is standard output."""
        default = "txt" if path == STANDARD_STREAM else Path(path).suffix[1:].lower()
        contents = self.encode(format or default)
        if path == STANDARD_STREAM:
            sys.stdout.buffer.write(contents)
        elif Path(path).exists() and not Path(path).is_file():  # A pipe or device stays in place.
            Path(path).write_bytes(contents)
        else:
            with replacing(path) as scratch:
                scratch.write_bytes(contents)
