"""Reads the two sides of a corpus from the columns of one CSV or TSV file."""

import csv
import logging
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from synmt.runtime.errors import InputError

Columns = Sequence[str | int]  # The source's and the target's: headings, or numbers from 1.

SUFFIXES = (".csv", ".tsv")
_DELIMITERS = "\t;,"  # The likeliest first, should several fit.
_HEADING = re.compile(
    r"(source|target|src|tgt|trg|text|sentence|translation|original|gloss|english|french|german"
    r"|spanish|japanese|chinese|russian|en|eng)([ _-](text|sentence|language|[a-z]{2}))?",
    re.IGNORECASE,
)
_TARGET_THEN_SOURCE = re.compile(r"(target|tgt|trg)([ _-].*)?\t(source|src)([ _-].*)?", re.I)
_NUMBERING = re.compile(r"[-\d.,:/ ]*")
_NUMBERING_HEADING = re.compile(r"id|no\.?|nr\.?|#|index|line|row", re.IGNORECASE)
_TITLE_ROWS = 10

_logger = logging.getLogger(__name__)


class _Row(NamedTuple):
    line: int
    cells: tuple[str, ...]  # Up to the last filled one.

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))


def read_columns(
    lines: list[str],
    name: str,
    is_tsv: bool,
    columns: Columns | None = None,
    header: bool | None = None,
    of_sentences: bool = True,
) -> dict[int, tuple[str, str]]:
    """Each row's source and target, by line. Blank rows, and titles above a header, are skipped."""
    rows = _tab_rows(lines, name) if is_tsv else _csv_rows(lines, name)
    top = next((place for place, row in enumerate(rows[:_TITLE_ROWS]) if row.filled > 1), 0)
    if not rows:
        raise InputError(f"{name} is empty")
    if header is None:
        is_named = any(not str(column).isdecimal() for column in columns or ())
        header = is_named or _is_header(rows[top], rows[top + 1 :] if of_sentences else [])
        if header and not is_named:
            _logger.info(f"Line {rows[top].line} of {name} is taken for a header.")
    headings, body = (rows[top].cells, rows[top + 1 :]) if header else ((), rows)
    width = max(len(headings), _commonest_width(body))
    for row in body:
        if len(row.cells) > width and (header or not columns):
            cause = f"{len(row.cells)} cells, not {width}; quote a cell that holds the separator"
            raise InputError.at(name, row.line, cause)
    if columns is None:
        chosen = _text_columns(body, headings, width, name)
    else:
        chosen = [_column(column, headings, width, name) for column in columns]
    if len(chosen) != 2:
        raise InputError(f"expected a source and a target column, not {len(chosen)} columns")
    return {row.line: (row.cell(chosen[0]), row.cell(chosen[1])) for row in body}


def _rows(lines: list[str], name: str, delimiter: str, quoted: bool = True) -> list[_Row]:
    reader = csv.reader(
        (f"{line}\n" for line in lines),
        delimiter=delimiter,
        quotechar='"' if quoted else None,
        quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE,
        skipinitialspace=True,
        strict=True,
    )
    rows, line = [], 1
    try:
        for read in reader:
            cells = list(map(str.strip, read))
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                rows.append(_Row(line, tuple(cells)))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError.at(name, line, f"malformed row: {error}") from None
    return rows


def _tab_rows(lines: list[str], name: str) -> list[_Row]:
    """Spreadsheets quote cells, but in most TSV files a quotation mark is only text."""
    with suppress(InputError):
        rows = _rows(lines, name, "\t")
        if not any("\t" in cell for row in rows for cell in row.cells):
            return rows
    return _rows(lines, name, "\t", quoted=False)


def _csv_rows(lines: list[str], name: str) -> list[_Row]:
    if lines and re.fullmatch(r"sep=[^\r\n\" ]", lines[0]):  # Excel's own hint.
        return _rows(["", *lines[1:]], name, lines[0][-1])
    unquoted = re.sub(r'"[^"]*"', "", "\n".join(lines[:1000])).split("\n")

    def regularity(delimiter: str) -> int:
        counts = Counter(line.count(delimiter) for line in unquoted if delimiter in line)
        return max(counts.values(), default=0)

    delimiter = max(_DELIMITERS, key=regularity)
    return _tab_rows(lines, name) if delimiter == "\t" else _rows(lines, name, delimiter)


def _commonest_width(rows: list[_Row]) -> int:
    widths = Counter(len(row.cells) for row in rows if len(row.cells) > 1)
    return max(widths, key=widths.__getitem__, default=1)


def _is_header(row: _Row, below: list[_Row]) -> bool:
    """Whether a row has a usual heading, or single words above columns of sentences."""
    if any(map(_HEADING.fullmatch, row.cells)):
        return True
    sentences = sum(any(" " in cell for cell in each.cells) for each in below)
    return all(map(str.isalpha, filter(None, row.cells))) and sentences > 0.9 * len(below) > 0


def _text_columns(rows: list[_Row], headings: Sequence[str], width: int, name: str) -> list[int]:
    """The two columns that are neither blank nor numbering, the source first."""
    columns = list(range(width))
    if width > 2 or (headings and _NUMBERING_HEADING.fullmatch(headings[0])):
        columns = [c for c in columns if not all(_NUMBERING.fullmatch(row.cell(c)) for row in rows)]
    if len(columns) < 2:
        raise InputError(f"{name} needs two columns of text, between tabs, commas or semicolons")
    if len(columns) > 2:
        names = f" ({', '.join(headings)})" if headings else ""
        raise InputError(f"{name} has {width} columns{names}; keep two, or choose by --columns")
    if _TARGET_THEN_SOURCE.fullmatch("\t".join(headings[c] for c in columns if c < len(headings))):
        columns.reverse()
    return columns


def _column(column: str | int, headings: Sequence[str], width: int, name: str) -> int:
    folded = [heading.casefold() for heading in headings]
    if folded.count(str(column).casefold()) == 1:
        return folded.index(str(column).casefold())
    if str(column).isdecimal() and 1 <= int(column) <= width:
        return int(column) - 1
    choices = ", ".join([*headings, f"1 to {width}"])
    raise InputError(f"{name} has no single column {column!r}; choose from {choices}")
