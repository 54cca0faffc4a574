"""Reads corpora from files, NLTK corpus readers and lists."""

import os
import re
from collections.abc import Iterable, Iterator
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
from synmt.corpus.trees import Parse, looks_like_trees, parse_of, read_brackets
from synmt.runtime.errors import InputError
from synmt.runtime.files import PathLike, format_suffix, normalized, read_lines, split_words
from synmt.runtime.settings import reading

# A path, an NLTK corpus reader, or a list of trees, dependency graphs, strings or token lists.
Sentences = PathLike | Iterable[Any] | Any

FORMATS = ("text", "trees", "mrg", "conllu", "funql")
_SEPARATOR = "|||"
# The first line of a sentence that has several: an open tree, a Penn header, or CoNLL-U.
_OPENS_RECORD = re.compile(
    r"(\(\s*)+[A-Z][^\s()]*\s*$|\*x\*|# *(sent_id|text|newdoc|newpar)\b|1(-\d+)?(\t[^\t]+){9}$"
)
_Read = tuple[list[Parse], list[SentenceId | None]]  # Only CoNLL-U has ids.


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
        elif columns is not None or header is not None:
            raise InputError("columns and a header belong to one spreadsheet, not to two sides")
        return _read_sides(source, target, source_format, target_format)


def _read_sides(
    source: Sentences, target: Sentences, source_format: str | None, target_format: str | None
) -> Corpus:
    source_name, target_name = name_of(source, "source"), name_of(target, "target")
    sources, source_ids = _read(source, source_format)
    targets, target_ids = _read(target, target_format)
    check_same_sentences(source_ids, source_name, target_ids, target_name)
    size = common_length(sources, source_name, targets, target_name)
    return Corpus(Side.of(sources[:size]), Side.of(targets[:size]))


def read_side(sentences: Sentences, format: str | None = None) -> Side:
    """Read one language's sentences."""
    return sentences if isinstance(sentences, Side) else Side.of(read_parses(sentences, format))


def read_parses(sentences: Sentences, format: str | None = None) -> list[Parse]:
    return _read(sentences, format)[0]


def stream_parses(path: PathLike, format: str | None = None) -> Iterator[Parse]:
    """Like `read_parses`, but a pipe of text or of one-line trees gives each line as it comes."""
    if os.path.isfile(path) or (format or format_of(path)) not in (None, "text", "trees"):
        yield from read_parses(path, format)
        return
    lines = read_lines(path)
    for number, line in enumerate(lines, 1):
        if number == 1 and format != "text" and _OPENS_RECORD.match(line):
            yield from _parse_lines([line, *lines], str(path), format)[0]
            return
        if format == "trees" or (format is None and looks_like_trees([line])):
            parses = read_brackets([line], path, first_line=number)
            if len(parses) > 1:
                raise InputError.at(path, number, f"expected one tree, not {len(parses)}")
            yield from parses
        else:
            yield Parse(split_words(line))


def _read(sentences: Sentences, format: str | None) -> _Read:
    if format is not None and format not in FORMATS:
        raise InputError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    name = name_of(sentences, "the list")
    if isinstance(sentences, str | os.PathLike):
        return _parse_lines(list(read_lines(sentences)), name, format or format_of(sentences))
    if isinstance(sentences, Side):
        return [sentences.parse(index) for index in range(len(sentences))], []
    with explaining_nltk(sentences):
        items = _items_of(sentences)
    if all(isinstance(item, str) for item in items):
        return _parse_lines([normalized(item) for item in items], name, format)
    parses = []
    for number, item in enumerate(items, 1):
        try:  # Dependency treebanks give graphs, not trees.
            parses.append(parse_of_graph(item) if hasattr(item, "triples") else parse_of(item))
        except InputError as error:
            raise InputError(f"{name}, item {number}: {error}") from None
    return parses, []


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


def common_length(first: list[Parse], name: str, second: list[Parse], other_name: str) -> int:
    """The length of two parallel lists, of which the longer may end in blank lines."""
    if len(first) < len(second):
        return common_length(second, other_name, first, name)
    if any(parse.words for parse in first[len(second) :]):
        raise InputError(
            f"{name} has {len(first)} sentences but {other_name} has {len(second)}: "
            f"line {len(second) + 1} has no partner"
        )
    return len(second)


def _parse_lines(lines: list[str], name: str, format: str | None) -> _Read:
    if format == "funql":
        return read_terms(lines, name), []
    if format == "conllu" or (format is None and looks_like_conllu(lines)):
        return read_conllu(lines, name)
    if format == "text" or (format is None and not looks_like_trees(lines[:100])):
        return [Parse(split_words(line)) for line in lines], []
    return read_brackets(lines, name, keep_blanks=format != "mrg"), []


def _is_spreadsheet(pairs: Sentences) -> bool:
    return isinstance(pairs, str | os.PathLike) and format_suffix(pairs) in SUFFIXES


def _both_sides(
    pairs: Sentences, columns: Columns | None, header: bool | None
) -> tuple[list[Any], list[Any]]:
    name, is_path = name_of(pairs, "the list"), isinstance(pairs, str | os.PathLike)
    items: list[Any] = list(read_lines(name)) if is_path else aligned_sentences(pairs)
    if items and all(hasattr(item, "mots") for item in items):
        return [item.words for item in items], [item.mots for item in items]
    lines = [item if isinstance(item, str) else " ".join(parse_of(item).words) for item in items]
    has_tabs = any("\t" in line for line in lines[:100])
    is_joined = 2 * sum(_SEPARATOR in line for line in lines) >= sum(map(bool, lines))
    if _is_spreadsheet(pairs) or columns or (has_tabs and not is_joined):
        is_tsv = has_tabs and format_suffix(name) != ".csv"
        return read_columns(lines, name, is_tsv, columns, header)
    sources, targets = [], []
    for number, words in enumerate(map(split_words, lines), 1):
        if words and (count := words.count(_SEPARATOR)) != 1:
            cause = f"expected 'source ||| target', but '|||' occurs {count} times"
            raise InputError.at(name, number, cause)
        cut = words.index(_SEPARATOR) if words else 0
        sources.append(words[:cut])
        targets.append(words[cut + 1 :])
    return sources, targets
