"""Text in any script: its width, its direction, and laying it out in a terminal."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from synmt.forest.display import legible

# Generous widths for a sans-serif font, in ems: the viewer chooses the real one.
_EMS = dict.fromkeys(" iljI.,:;'|!", 0.32) | dict.fromkeys('tfr()[]/\\-"', 0.42)
_EMS |= dict.fromkeys("mwMW@%…жшщюыфмЖШЩЮЫФМ", 0.98)
_RIGHT_TO_LEFT_RUN = re.compile("[\u0590-\u08ff\ufb1d-\ufdff\ufe70-\ufefc]+")


def ems(text: str) -> float:
    return sum(map(_character_ems, legible(text)))


def _character_ems(character: str) -> float:
    if (cells := cell_len(character)) != 1:
        return cells / 2
    return _EMS.get(character) or (0.76 if character.isupper() else 0.62)


def cells(text: str) -> int:
    """Width in a terminal."""
    return cell_len(legible(text))


def direction(words: Iterable[str], mirror: bool) -> int:
    """What to multiply x by: -1 to `mirror` words that are mostly read from the right, else 1."""
    kinds = Counter(map(unicodedata.bidirectional, "".join(words)))
    return -1 if mirror and kinds["R"] + kinds["AL"] > kinds["L"] else 1


def symbol_by_symbol(text: str) -> str:
    """Keep notation left to right, by a left-to-right mark after each right-to-left word."""
    return _RIGHT_TO_LEFT_RUN.sub("\\g<0>\u200e", text)


def columns(rows: Sequence[Sequence[str]], alignments: str) -> str:
    """A table. Each column's alignment is `<` or `>`."""
    widths = [max(map(cells, column)) for column in zip(*rows, strict=True)]

    def padded(text: str, width: int, alignment: str) -> str:
        room = " " * (width - cells(text))
        return legible(text) + room if alignment == "<" else room + legible(text)

    return "\n".join("  ".join(map(padded, row, widths, alignments)).rstrip() for row in rows)


class Grid:
    """Text placed by row and column. Pieces must not overlap."""

    def __init__(self) -> None:
        self._rows: defaultdict[int, dict[int, str]] = defaultdict(dict)

    def put(self, row: int, middle: float, text: str) -> None:
        self._rows[row][int(middle - cells(text) / 2 + 0.5)] = legible(text)

    def lines(self) -> list[str]:
        """From the lowest row number to the highest."""
        lines = []
        for row in sorted(self._rows):
            pieces, reached = [], 0
            for column, text in sorted(self._rows[row].items()):
                pieces += [" " * (column - reached), symbol_by_symbol(text)]
                reached = max(column, reached) + cell_len(text)
            lines.append("".join(pieces))
        return lines
