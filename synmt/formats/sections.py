"""The configuration files of Moses and Travatar: `[name]`, then one value a line."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from synmt.formats.weights import parse_weights
from synmt.runtime.errors import InputError
from synmt.runtime.files import read_lines

Section = list[tuple[int, str]]  # Its lines, with their numbers.


def read_sections(path: Path) -> dict[str, Section]:
    sections: dict[str, Section] = {}
    section = None
    for number, line in enumerate(map(str.strip, read_lines(path)), 1):
        if line.startswith("[") and line.endswith("]"):
            section = sections.setdefault(line[1:-1], [])
        elif line and line[0] != "#":
            if section is None:
                raise InputError.at(path, number, "expected a section's name in square brackets")
            section.append((number, line))
    return sections


def section_weights(path: Path, section: Section) -> dict[str, float]:
    weights: dict[str, float] = {}
    for number, line in section:
        try:
            weights |= parse_weights(line)
        except ValueError as error:
            raise InputError.at(path, number, error) from None
    return weights


def section_lines(sections: Mapping[str, Iterable[object]]) -> list[str]:
    return [str(line) for name, values in sections.items() for line in (f"[{name}]", *values, "")]
