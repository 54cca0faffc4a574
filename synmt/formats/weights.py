"""Weights as the peers write them: `name value`, `name=value` or `name= value value ...`."""

from collections.abc import Iterable, Mapping

from synmt.formats.reading import each_line, numbers_of
from synmt.runtime.errors import InputError
from synmt.runtime.files import PathLike


def numbered(name: str, count: int) -> list[str]:
    """The names of the features that share a line."""
    return [name] if count == 1 else [f"{name}_{k}" for k in range(count)]


def parse_weights(line: str) -> dict[str, float]:
    first, *rest = tokens = line.split()
    if first[0] == "#":
        return {}
    if all("=" in token.strip("=") for token in tokens):
        names, _, values = zip(*(token.rpartition("=") for token in tokens), strict=True)
        return dict(zip(names, numbers_of(values), strict=True))
    rest = rest[1:] if rest[:1] == ["="] else rest
    if not rest:
        raise ValueError(f"expected a feature's name and its weight, not {first!r}")
    return dict(zip(numbered(first.removesuffix("="), len(rest)), numbers_of(rest), strict=True))


def read_weights(path: PathLike) -> dict[str, float]:
    weights: dict[str, float] = {}
    each_line(path, lambda line: weights.update(parse_weights(line)))
    if not weights:
        raise InputError(f"{path} has no weights")
    return weights


def weight_lines(weights: Mapping[str, float], separator: str = " ") -> Iterable[str]:
    return (f"{name}{separator}{weight:.12g}" for name, weight in weights.items())
