"""Reads alignments from Pharaoh files, GIZA's A3 files, lists and NLTK."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from synmt.alignment.links import Alignment, Alignments
from synmt.corpus.parallel import Corpus
from synmt.corpus.readers import name_of
from synmt.corpus.treebanks import aligned_sentences
from synmt.runtime.errors import InputError
from synmt.runtime.files import PathLike, read_lines, split_words

# A path, or a list of anything that `Alignment.of` takes.
Links = PathLike | Alignments | Iterable[Any]

_GIZA_HEADER = re.compile(r"\s*# Sentence pair \((\d{1,18})\)")
_GIZA_WORD = re.compile(r"[^ \t]+[ \t]+\(\{((?:[0-9]{0,6}[ \t])*[0-9]{0,6})\}\)[ \t]*")
_GIZA_SOURCE = re.compile(rf"[ \t]*(?:{_GIZA_WORD.pattern})+")


def read_alignments(links: Links, corpus: Corpus | None = None) -> Alignments:
    """Read a Pharaoh or A3 file, or a list of Pharaoh strings, pair lists or NLTK alignments.

    Given the corpus, check that the links fit it.
    """
    name = name_of(links, "the alignment list")
    if isinstance(links, Alignments):
        return links if corpus is None else _fitted(links, corpus, name, 1)
    items = aligned_sentences(read_lines(links) if isinstance(links, str | os.PathLike) else links)
    giza = bool(items) and isinstance(items[0], str) and _GIZA_HEADER.match(items[0])
    alignments = Alignments.of(list(_read_giza(items, name) if giza else _read_items(items, name)))
    return alignments if corpus is None else _fitted(alignments, corpus, name, 3 if giza else 1)


def _read_items(items: list[Any], name: str) -> Iterator[Alignment]:
    for number, item in enumerate(items, 1):
        if isinstance(item, str) and "\r" in item.strip():
            raise InputError.at(name, number, "a lone CR; end lines with LF or CRLF")
        try:
            yield Alignment.of(item)
        except InputError as error:
            raise InputError.at(name, number, error) from None


def _read_giza(lines: list[str], name: str) -> Iterator[Alignment]:
    """Each pair has a header, the target, and the source as `NULL ({ 1 }) chat ({ 3 }) ...`."""
    while not lines[-1].strip():
        lines.pop()
    for start in range(0, len(lines), 3):
        header, number = _GIZA_HEADER.match(lines[start]), start // 3 + 1
        if not header or int(header[1]) != number:
            cause = f"expected '# Sentence pair ({number})'; merge mgiza's parts into one file"
            raise InputError.at(name, start + 1, cause)
        if start + 3 > len(lines):
            raise InputError.at(name, len(lines), "the file ends inside a sentence pair")
        length, source = len(split_words(lines[start + 1])), lines[start + 2]
        if not _GIZA_SOURCE.fullmatch(source):
            raise InputError.at(name, start + 3, "expected 'NULL ({ 1 }) word ({ 2 3 }) ...'")
        groups = _GIZA_WORD.findall(source)[1:]
        links = [(i, int(j) - 1) for i, group in enumerate(groups) for j in group.split()]
        if not all(0 <= j < length for _, j in links):
            raise InputError.at(name, start + 3, f"positions must lie between 1 and {length}")
        yield Alignment.of(links, (len(groups), length))


def _fitted(alignments: Alignments, corpus: Corpus, name: str, lines_a_pair: int) -> Alignments:
    """The alignments with their sentences' lengths, if every link lies inside those."""
    if len(alignments) > len(corpus) and not alignments.links.lengths[len(corpus) :].any():
        alignments = alignments[: len(corpus)]  # The file ends in blank lines.
    if len(alignments) != len(corpus):
        raise InputError(
            f"{name} has links for {len(alignments)} pairs but the corpus has {len(corpus)}"
        )
    lengths = np.stack([corpus.source.sentences.lengths, corpus.target.sentences.lengths], axis=1)
    links, pairs = alignments.links.values, alignments.links.owners
    outside = np.flatnonzero((links >= lengths[pairs]).any(axis=1))
    if not len(outside):
        return replace(alignments, lengths=lengths)
    (i, j), pair = links[outside[0]], pairs[outside[0]]
    cause = f"link {i}-{j} is outside a pair of {lengths[pair, 0]} and {lengths[pair, 1]} words"
    if links.min() > 0 and (links <= lengths[pairs]).all():
        cause += "; the links seem to be 1-based, but must count from 0"
    elif (links[:, ::-1] < lengths[pairs]).all():
        cause += "; the links seem to be reversed, but the source must come first"
    raise InputError.at(name, (pair + 1) * lines_a_pair, cause)
