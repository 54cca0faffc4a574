"""What the readers of rule tables share.

Sides, labels and links repeat, so a reader parses each distinct text once and then only looks
up its row. A reader raises `ValueError` for a bad line, and `each_line` says where it is.
"""

import gc
import re
from array import array
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache

from synmt.formats.escapes import WORDS, Escapes
from synmt.grammar.labels import ANY, GLUE, GOAL
from synmt.grammar.rule import Marker
from synmt.grammar.table import RuleColumns
from synmt.runtime.errors import InputError
from synmt.runtime.files import PathLike, read_lines

Links = tuple[tuple[int, int], ...]

MARKERS = {"<s>": Marker.SENTENCE_BEGIN, "</s>": Marker.SENTENCE_END}
_LINK = re.compile(r"(\d{1,6})-(\d{1,6})")
_LARGEST = 1e38  # Features are single precision.


def each_line(path: PathLike, parse: Callable[[str], object]) -> None:
    for number, line in enumerate(read_lines(path), 1):
        try:
            if line and not line.isspace():
                parse(line)
        except ValueError as error:
            raise InputError.at(path, number, error) from None


def first_line(path: PathLike) -> str:
    return next((line for line in read_lines(path) if line.strip()), "")


@contextmanager
def uncollected() -> Iterator[None]:
    """Keep the cycle collector from walking millions of new tuples again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def numbers_of(texts: Sequence[str]) -> list[float]:
    try:
        values = list(map(float, texts))
        if sum(map(abs, values)) < _LARGEST:
            return values
    except ValueError:
        pass
    raise ValueError(f"expected finite numbers, not {' '.join(texts)!r}")


def word_of(token: str) -> str | Marker:
    return MARKERS.get(token) or WORDS.read(token)


def label_of(token: str, escapes: Escapes) -> str:
    label = escapes.read(token)
    if label in (GLUE, GOAL, ANY, ""):
        raise ValueError(f"{token!r} cannot be a label")
    return label


def links_of(text: str, source_length: int, target_length: int) -> Links:
    links = []
    for token in text.split():
        match = _LINK.fullmatch(token)
        if not match or int(match[1]) >= source_length or int(match[2]) >= target_length:
            raise ValueError(f"{token!r} does not link a source symbol to a target symbol")
        links.append((int(match[1]), int(match[2])))
    return tuple(links)


def check_gaps(numbers: Sequence[int], arity: int) -> None:
    if sorted(numbers) != list(range(1, arity + 1)):
        raise ValueError("the target must use each of the source's nonterminals once")


class TableReader:
    """Fills one set of columns from any number of files."""

    def __init__(self) -> None:
        self.columns = RuleColumns()
        pools = self.columns.pools
        self.sources, self.targets, self.signatures, self.links, self.fragments, _ = pools
        self.nothing = max(pool[()] for pool in pools[3:])  # No links, or no fragment.
        self.feature = self.columns.features.__getitem__
        self._numbered = cache(self._number_features)

    def __len__(self) -> int:
        return len(self.columns.counts)

    def add_rule(
        self, source: int, target: int, signature: int, links: int, fragment: int, count: float
    ) -> None:
        """Close a rule, whose features have been added."""
        columns = self.columns
        columns.ids += source, target, signature, links, fragment, self.nothing
        columns.feature_stops.append(len(columns.values))
        columns.counts.append(count)

    def add_features(self, ids: Sequence[int], values: list[float]) -> None:
        self.columns.feature_ids.extend(ids)
        self.columns.values.fromlist(values)

    def add_named_features(self, text: str, unnamed: str, sign: int = 1) -> None:
        """Read `name=value ...`. Bare values are numbered after `unnamed`, and take `sign`."""
        parts = text.replace("=", " ").split()
        if len(parts) == 2 * text.count("="):
            return self.add_features(self._numbered(*parts[::2]), numbers_of(parts[1::2]))
        bare = 0
        for token in text.split():
            name, _, value = token.rpartition("=")
            [number] = numbers_of([value])
            if not name:
                name, number, bare = f"{unnamed}{bare}", sign * number, bare + 1
            self.add_features([self.feature(name)], [number])

    def _number_features(self, *names: str) -> Sequence[int]:
        return array("i", map(self.feature, names))
