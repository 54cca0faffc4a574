"""Reads corpora from files, NLTK corpus readers and lists."""

import os
from collections.abc import Iterable
from typing import Any

from synmt.corpus.parallel import Corpus, Side
from synmt.corpus.trees import Parse, looks_like_trees, parse_of, read_brackets
from synmt.runtime.errors import InputError
from synmt.runtime.files import PathLike, format_suffix, normalized, read_lines, split_words

# A path, an NLTK corpus reader, or a list of trees, strings or token lists.
Sentences = PathLike | Iterable[Any] | Any

FORMATS = ("text", "trees", "mrg")
_SEPARATOR = "|||"


def read_corpus(
    source: Sentences,
    target: Sentences | None = None,
    *,
    source_format: str | None = None,
    target_format: str | None = None,
) -> Corpus:
    """Read a parallel corpus from its two sides, or from `source ||| target` lines.

    A side is a path, an NLTK reader, or a list of `nltk.Tree`s, strings or token lists. A file's
    suffix names its format (`.trees`, `.mrg`, else text) unless one is given.
    """
    if target is None:
        return _read_joined(source)
    sources, targets = read_parses(source, source_format), read_parses(target, target_format)
    size = common_length(sources, name_of(source, "source"), targets, name_of(target, "target"))
    return Corpus(Side.of(sources[:size]), Side.of(targets[:size]))


def read_side(sentences: Sentences, format: str | None = None) -> Side:
    """Read one language's sentences."""
    return sentences if isinstance(sentences, Side) else Side.of(read_parses(sentences, format))


def read_parses(sentences: Sentences, format: str | None = None) -> list[Parse]:
    if format is not None and format not in FORMATS:
        raise InputError(f"unknown format {format!r}; choose from {', '.join(FORMATS)}")
    name = name_of(sentences, "the list")
    if isinstance(sentences, str | os.PathLike):
        return _parse_lines(list(read_lines(sentences)), name, format or format_of(sentences))
    if isinstance(sentences, Side):
        return [sentences.parse(index) for index in range(len(sentences))]
    if hasattr(sentences, "label"):
        raise InputError("a side is a list of trees, not one tree")
    reader = getattr(sentences, "parsed_sents", None) or getattr(sentences, "sents", None)
    items = list(reader() if reader else sentences)
    if all(isinstance(item, str) for item in items):
        return _parse_lines([normalized(item) for item in items], name, format)
    parses = []
    for number, item in enumerate(items, 1):
        try:  # Dependency treebanks give graphs, not trees.
            parses.append(_dependency_parse(item) if hasattr(item, "triples") else parse_of(item))
        except InputError as error:
            raise InputError(f"{name}, item {number}: {error}") from None
    return parses


def format_of(path: PathLike) -> str | None:
    """The format that a file's suffix announces, if any."""
    suffix = format_suffix(path).lstrip(".")
    if suffix in ("conllu", "funql"):
        raise InputError(f"{path}: .{suffix} files cannot be read; give text or bracketed trees")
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


def _parse_lines(lines: list[str], name: str, format: str | None) -> list[Parse]:
    if format == "text" or (format is None and not looks_like_trees(lines[:100])):
        return [Parse(split_words(line)) for line in lines]
    return read_brackets(lines, name, keep_blanks=format != "mrg")


def _dependency_parse(graph: Any) -> Parse:
    """The words of an `nltk.DependencyGraph`, under a phrase for each head with a solid yield."""
    words = [graph.nodes[address] for address in sorted(graph.nodes) if address]
    covered: list[list[int]] = [[] for _ in words]
    for position in range(len(words)):
        head = position
        while 0 <= head < len(words) and covered[head][-1:] != [position]:
            covered[head].append(position)
            head = (words[head]["head"] or 0) - 1
    tags = [str(word["ctag"] or word["tag"] or "X") for word in words]
    phrases = {(0, len(words)): "S"} if words else {}
    for tag, span in zip(tags, covered, strict=True):
        if 1 < len(span) == span[-1] - span[0] + 1:
            phrases.setdefault((span[0], span[-1] + 1), f"{tag}P")
    nodes = [(label, *span) for span, label in phrases.items()]
    nodes += [(tag, position, position + 1) for position, tag in enumerate(tags)]
    spelt = ["_".join(parse_of(str(word["word"])).words) or "_" for word in words]
    return Parse(spelt, sorted(nodes, key=lambda node: (node[1], -node[2])))


def _read_joined(pairs: Sentences) -> Corpus:
    sources, targets = [], []
    for number, (words, _) in enumerate(read_parses(pairs, "text"), 1):
        if words and words.count(_SEPARATOR) != 1:
            cause = (
                f"expected 'source ||| target', but '|||' occurs {words.count(_SEPARATOR)} times"
            )
            raise InputError.at(name_of(pairs, "the list"), number, cause)
        cut = words.index(_SEPARATOR) if words else 0
        sources.append(Parse(words[:cut]))
        targets.append(Parse(words[cut + 1 :]))
    return Corpus(Side.of(sources), Side.of(targets))
