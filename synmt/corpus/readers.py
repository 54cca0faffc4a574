"""Reads corpora from files, NLTK corpus readers and lists."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice, tee
from typing import Any

from synmt.corpus.dependencies import (
    SentenceId,
    check_same_sentences,
    looks_like_conllu,
    parse_of_graph,
    read_conllu,
)
from synmt.corpus.parallel import Corpus, Side
from synmt.corpus.spreadsheets import SUFFIXES, Columns, read_columns
from synmt.corpus.terms import read_terms
from synmt.corpus.treebanks import aligned_sentences, explaining_nltk, sentences_of
from synmt.corpus.trees import Parse, looks_like_trees, parse_of, read_brackets, scan_brackets
from synmt.runtime.arrays import Array
from synmt.runtime.errors import InputError
from synmt.runtime.files import (
    STANDARD_STREAM,
    PathLike,
    format_suffix,
    normalized,
    read_lines,
    split_words,
)
from synmt.runtime.settings import reading

# A path, an NLTK corpus reader, or a list of trees, dependency graphs, strings or token lists.
Sentences = PathLike | Iterable[Any] | Any

FORMATS = ("text", "trees", "mrg", "conllu", "funql")
_SEPARATOR = "|||"
# The first line of a sentence that has several: an open tree, a Penn header, or CoNLL-U.
_OPENS_RECORD = re.compile(
    r"(\(\s*)+[A-Z][^\s()]*\s*$|\*x\*|# *(sent_id|text|newdoc|newpar)\b|1(-\d+)?(\t[^\t]+){9}$"
)
_SNIFFED = 100  # Lines.


@dataclass
class _Stream:
    """A side's sentences, read as they are drawn. The other fields are filled meanwhile."""

    parses: Iterable[Parse]
    ids: list[SentenceId | None] = field(default_factory=list)  # Only CoNLL-U has them.
    spacers: set[int] = field(default_factory=set)  # Blank lines that proved to be no sentences.

    def listed(self) -> list[Parse]:
        parses = list(self.parses)
        return [parse for index, parse in enumerate(parses) if index not in self.spacers]

    def packed(self) -> Side:
        return Side.of(self.parses).without_blanks(self.spacers)


def read_corpus(
    source: Sentences,
    target: Sentences | None = None,
    *,
    source_format: str | None = None,
    target_format: str | None = None,
    columns: Columns | None = None,
    header: bool | None = None,
    encoding: str | None = None,
    function_tags: bool | None = None,
) -> Corpus:
    """Read a parallel corpus from its two sides, or from one thing that holds both.

    A side is a path, an NLTK reader, or a list of `nltk.Tree`s, `nltk.DependencyGraph`s, strings
    or token lists. A file's suffix names its format (`.trees`, `.mrg`, `.conllu`, `.funql`,
    else text) unless one is given. Both sides may be in a spreadsheet's `columns`, in
    `source ||| target` lines, or in NLTK's aligned sentences.
    """
    with reading(encoding, function_tags):
        if target is None or (_is_spreadsheet(source) and source == target):
            source, target = _both_sides(source, columns, header)
        elif name_of(source, "source") == name_of(target, "target") == STANDARD_STREAM:
            raise InputError("standard input can be only one side; or give both sides in one file")
        elif columns is not None or header is not None:
            raise InputError("columns and a header belong to one spreadsheet, not to two sides")
        return _read_sides(source, target, source_format, target_format)


def _read_sides(
    source: Sentences, target: Sentences, source_format: str | None, target_format: str | None
) -> Corpus:
    source_name, target_name = name_of(source, "source"), name_of(target, "target")
    sources, source_ids = _read_packed(source, source_format)
    targets, target_ids = _read_packed(target, target_format)
    check_same_sentences(source_ids, source_name, target_ids, target_name)
    size = common_length(
        sources.sentences.lengths, source_name, targets.sentences.lengths, target_name
    )
    return Corpus(*(side.without_blanks(range(size, len(side))) for side in (sources, targets)))


def _read_packed(sentences: Sentences, format: str | None) -> tuple[Side, list[SentenceId | None]]:
    stream = _read(sentences, format)
    return stream.packed(), stream.ids


def read_side(sentences: Sentences, format: str | None = None) -> Side:
    """Read one language's sentences."""
    return sentences if isinstance(sentences, Side) else _read(sentences, format).packed()


def read_parses(sentences: Sentences, format: str | None = None) -> list[Parse]:
    return _read(sentences, format).listed()


def stream_parses(path: PathLike, format: str | None = None) -> Iterator[Parse]:
    """Like `read_parses`, but a pipe of text or of one-line trees gives each line as it comes."""
    if os.path.isfile(path) or (format or format_of(path)) not in (None, "text", "trees"):
        yield from read_parses(path, format)
        return
    lines = read_lines(path)
    for number, line in enumerate(lines, 1):
        if number == 1 and format != "text" and _OPENS_RECORD.match(line):
            yield from _parse_lines([line, *lines], str(path), format).listed()
            return
        if format == "trees" or (format is None and looks_like_trees([line])):
            parses = read_brackets([line], path, first_line=number)
            if len(parses) > 1:
                raise InputError.at(path, number, f"expected one tree, not {len(parses)}")
            yield from parses
        else:
            yield Parse(split_words(line))


def _read(sentences: Sentences, format: str | None) -> _Stream:
    if format is not None and format not in FORMATS:
        raise InputError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    name = name_of(sentences, "the list")
    if isinstance(sentences, _Stream):
        return sentences
    if isinstance(sentences, str | os.PathLike):
        return _parse_lines(read_lines(sentences), name, format or format_of(sentences))
    if isinstance(sentences, Side):
        return _Stream(map(sentences.parse, range(len(sentences))))
    with explaining_nltk(sentences):
        items = _items_of(sentences)
    if all(isinstance(item, str) for item in items):
        return _parse_lines(map(normalized, items), name, format)
    return _Stream(_parse_items(items, name))


def _parse_items(items: list[Any], name: str) -> Iterator[Parse]:
    for number, item in enumerate(items, 1):
        try:  # Dependency treebanks give graphs, not trees.
            yield parse_of_graph(item) if hasattr(item, "triples") else parse_of(item)
        except InputError as error:
            raise InputError(f"{name}, item {number}: {error}") from None


def _items_of(sentences: Any) -> list[Any]:
    if hasattr(sentences, "label") or hasattr(sentences, "triples"):
        raise InputError("a side is a list of trees, not one tree")
    if (items := sentences_of(sentences)) is not None:
        return items
    if not (hasattr(sentences, "__iter__") or hasattr(sentences, "__getitem__")):
        kind = type(sentences).__name__
        raise InputError(f"expected a path, an NLTK corpus reader or a list, not {kind}")
    return list(sentences)


def format_of(path: PathLike) -> str | None:
    """The format that a file's suffix announces, if any."""
    suffix = format_suffix(path).lstrip(".")
    return suffix if suffix in FORMATS else None


def name_of(sentences: object, default: str) -> str:
    return str(sentences) if isinstance(sentences, str | os.PathLike) else default


def common_length(
    first: Sequence[int] | Array, name: str, second: Sequence[int] | Array, other_name: str
) -> int:
    """How many pairs two sides make, from their sentences' lengths. One may end in blank lines."""
    if len(first) < len(second):
        return common_length(second, other_name, first, name)
    if any(first[len(second) :]):
        raise InputError(
            f"{name} has {len(first)} sentences but {other_name} has {len(second)}: "
            f"line {len(second) + 1} has no partner"
        )
    return len(second)


def _parse_lines(lines: Iterable[str], name: str, format: str | None) -> _Stream:
    if format is None:
        lines, rows, trees = tee(lines, 3)
        if looks_like_conllu(rows):
            format = "conllu"
        else:
            format = "trees" if looks_like_trees(islice(trees, _SNIFFED)) else "text"
    stream = _Stream(())
    if format == "text":
        stream.parses = map(Parse, map(split_words, lines))
    elif format == "funql":
        stream.parses = read_terms(lines, name)
    elif format == "conllu":
        stream.parses = read_conllu(lines, name, stream.ids)
    else:
        stream.parses = scan_brackets(lines, name, stream.spacers, keep_blanks=format != "mrg")
    return stream


def _is_spreadsheet(pairs: Sentences) -> bool:
    return isinstance(pairs, str | os.PathLike) and format_suffix(pairs) in SUFFIXES


def _both_sides(
    pairs: Sentences, columns: Columns | None, header: bool | None
) -> tuple[Sentences, Sentences]:
    name, is_path = name_of(pairs, "the list"), isinstance(pairs, str | os.PathLike)
    items: list[Any] = list(read_lines(name)) if is_path else aligned_sentences(pairs)
    if items and all(hasattr(item, "mots") for item in items):
        return [item.words for item in items], [item.mots for item in items]
    lines = [item if isinstance(item, str) else " ".join(parse_of(item).words) for item in items]
    has_tabs = any("\t" in line for line in lines[:_SNIFFED])
    is_joined = 2 * sum(_SEPARATOR in line for line in lines) >= sum(map(bool, lines))
    if _is_spreadsheet(pairs) or columns or (has_tabs and not is_joined):
        is_tsv = has_tabs and format_suffix(name) != ".csv"
        rows = read_columns(lines, name, is_tsv, columns, header).values()
        return [source for source, _ in rows], [target for _, target in rows]
    return _Stream(_halves(lines, name, False)), _Stream(_halves(lines, name, True))


def _halves(lines: list[str], name: str, is_target: bool) -> Iterator[Parse]:
    """One side of `source ||| target` lines."""
    for number, words in enumerate(map(split_words, map(normalized, lines)), 1):
        if words and (count := words.count(_SEPARATOR)) != 1:
            cause = f"expected 'source ||| target', but '|||' occurs {count} times"
            raise InputError.at(name, number, cause)
        cut = words.index(_SEPARATOR) if words else 0
        yield Parse(words[cut + 1 :] if is_target else words[:cut])
