"""Word alignments: 0-based (source, target) links, for one sentence pair and for many.

>>> alignment = Alignment.fromstring("0-0 2-1 2p2", lengths=(3, 4))
>>> str(alignment.reversed()), alignment.fertilities, alignment.unaligned_target
('0-0 1-2 2p2', [1, 0, 2], [3])
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import TYPE_CHECKING, Any, overload

import numpy as np
from numpy.typing import ArrayLike

from synmt.runtime.arrays import Array, Ragged, offsets_of, ranges
from synmt.runtime.errors import InputError
from synmt.runtime.files import PathLike, write_lines

if TYPE_CHECKING:
    import nltk.translate

Link = tuple[int, int]

POSITION_LIMIT = 1_000_000
_PHARAOH = re.compile(r"([0-9]{1,6})([-pP?])([0-9]{1,6})")


@dataclass(frozen=True, repr=False)
class Alignment:
    """One pair's links, in order. Iterating gives the sure and the possible ones alike."""

    links: tuple[Link, ...]
    possible: frozenset[Link] = frozenset()  # The links that are not sure.
    lengths: tuple[int, int] | None = field(default=None, compare=False)  # Of the sentences.
    posteriors: dict[Link, float] | None = field(default=None, compare=False)

    @classmethod
    def of(cls, links: Any, lengths: tuple[int, int] | None = None) -> "Alignment":
        """Convert Pharaoh text, (source, target) pairs, or NLTK's `Alignment` or `AlignedSent`.

        An `AlignedSent`'s `words` are the source. NLTK's links to `None` are dropped.
        """
        if isinstance(links, Alignment):
            return links
        if isinstance(links, str):
            return cls.fromstring(links, lengths)
        if hasattr(links, "mots"):
            return cls.of(links.alignment, (len(links.words), len(links.mots)))
        try:
            pairs = [(i, j) for i, j, *_ in links if i is not None and j is not None]
            valid = all(k == int(k) and 0 <= k < POSITION_LIMIT for pair in pairs for k in pair)
        except (TypeError, ValueError):
            valid = False
        if not valid:
            raise InputError(f"expected (source, target) positions from 0, not {links!r:.60}")
        return cls(tuple(sorted({(int(i), int(j)) for i, j in pairs})), lengths=lengths)

    @classmethod
    def fromstring(cls, text: str, lengths: tuple[int, int] | None = None) -> "Alignment":
        """Read Pharaoh's notation: `0-1` is a sure link, `0p1` or `0?1` a possible one."""
        sure: set[Link] = set()
        possible: set[Link] = set()
        for token in text.split():
            if not (match := _PHARAOH.fullmatch(token)):
                raise InputError(f"expected a link such as 0-1 or 2p3, not {token[:40]!r}")
            (sure if match[2] == "-" else possible).add((int(match[1]), int(match[3])))
        return cls(tuple(sorted(sure | possible)), frozenset(possible - sure), lengths)

    def __iter__(self) -> Iterator[Link]:
        return iter(self.links)

    def __len__(self) -> int:
        return len(self.links)

    def __str__(self) -> str:
        return " ".join(_spelt(*link, link in self.possible) for link in self)

    def __repr__(self) -> str:
        return f"Alignment.fromstring({str(self)!r})"

    @property
    def sure(self) -> frozenset[Link]:
        return frozenset(self.links) - self.possible

    @property
    def fertilities(self) -> list[int]:
        """The links of each source word; up to the last linked one if `lengths` is unknown."""
        sources = np.array([i for i, _ in self], np.int64)
        return np.bincount(sources, minlength=self.lengths[0] if self.lengths else 0).tolist()

    @property
    def unaligned_source(self) -> list[int]:
        return [i for i, fertility in enumerate(self.fertilities) if not fertility]

    @property
    def unaligned_target(self) -> list[int]:
        return self.reversed().unaligned_source

    def reversed(self) -> "Alignment":
        """The same links, with source and target swapped."""
        return Alignment(
            tuple(sorted((j, i) for i, j in self)),
            frozenset((j, i) for i, j in self.possible),
            self.lengths and self.lengths[::-1],
            self.posteriors and {(j, i): p for (i, j), p in self.posteriors.items()},
        )

    def to_nltk(self) -> "nltk.translate.Alignment":
        from nltk import translate

        return translate.Alignment(self.links)

    def to_aligned_sent(
        self, source: Iterable[str], target: Iterable[str]
    ) -> "nltk.translate.AlignedSent":
        from nltk import translate

        return translate.AlignedSent(list(source), list(target), self.to_nltk())


@dataclass(frozen=True, eq=False, repr=False)
class Alignments(Sequence[Alignment]):
    """A corpus's alignments, held flat. A slice of them is an `Alignments` too."""

    links: Ragged  # Rows of (source, target), sorted within each pair.
    possible: Array | None = None  # Per link.
    posteriors: Array | None = None  # Per link.
    lengths: Array | None = None  # Per pair, its two sentence lengths.

    @classmethod
    def of(cls, alignments: Sequence[Alignment]) -> "Alignments":
        links = Ragged.of([each.links for each in alignments], np.dtype((np.int32, 2)))
        possible = [link in each.possible for each in alignments for link in each]
        posteriors = [p[link] for each in alignments if (p := each.posteriors) for link in each]
        lengths = [each.lengths for each in alignments if each.lengths]
        return cls(
            links,
            np.array(possible) if any(possible) else None,
            np.array(posteriors, np.float32) if len(posteriors) == len(possible) else None,
            np.array(lengths).reshape(-1, 2) if len(lengths) == len(alignments) else None,
        )

    def __len__(self) -> int:
        return self.links.size

    @overload
    def __getitem__(self, index: int) -> Alignment: ...
    @overload
    def __getitem__(self, index: slice) -> "Alignments": ...
    def __getitem__(self, index: int | slice) -> "Alignment | Alignments":
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return self.select(chosen)
        span = slice(*self.links.offsets[chosen : chosen + 2])
        links = tuple((i, j) for i, j in self.links.values[span].tolist())
        possible = [] if self.possible is None else np.flatnonzero(self.possible[span]).tolist()
        return Alignment(
            links,
            frozenset(links[k] for k in possible),
            None if self.lengths is None else tuple(self.lengths[chosen].tolist()),
            None
            if self.posteriors is None
            else dict(zip(links, self.posteriors[span].tolist(), strict=True)),
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Alignments) and list(self.lines()) == list(other.lines())

    def __repr__(self) -> str:
        return f"<Alignments of {len(self):,} pairs, {len(self.links.values):,} links>"

    def select(self, indices: ArrayLike) -> "Alignments":
        rows = np.arange(len(self))[np.asarray(indices, np.int64)]
        counts = self.links.lengths[rows]
        kept = ranges(self.links.offsets[rows], counts)
        links = Ragged(self.links.values[kept], offsets_of(counts))
        return self._rearranged(links, kept, None if self.lengths is None else self.lengths[rows])

    def reversed(self) -> "Alignments":
        """The same links, with source and target swapped."""
        order = np.lexsort((*self.links.values.T, self.links.owners))
        links = self.links.with_values(np.ascontiguousarray(self.links.values[order, ::-1]))
        lengths = None if self.lengths is None else self.lengths[:, ::-1]
        return self._rearranged(links, order, lengths)

    def _rearranged(self, links: Ragged, kept: Array, lengths: Array | None) -> "Alignments":
        possible, posteriors = (
            None if column is None else column[kept] for column in (self.possible, self.posteriors)
        )
        return Alignments(links, possible, posteriors, lengths)

    def lines(self) -> Iterator[str]:
        """Each pair's links in Pharaoh's notation."""
        possible = 0 if self.possible is None else self.possible
        shape = (POSITION_LIMIT, POSITION_LIMIT, 2)
        codes = np.ravel_multi_index((*self.links.values.T, possible), shape)
        distinct = np.unique(codes)  # Spell each distinct link once.
        spellings = np.array(list(map(_spelt, *np.unravel_index(distinct, shape))), object)
        tokens = spellings[np.searchsorted(distinct, codes)].tolist()
        return (" ".join(tokens[a:b]) for a, b in pairwise(self.links.offsets.tolist()))

    def write(self, path: PathLike) -> None:
        """Write a Pharaoh file, with a line for every pair."""
        write_lines(path, self.lines())


def _spelt(source: int, target: int, possible: bool) -> str:
    return f"{source}{'p' if possible else '-'}{target}"
