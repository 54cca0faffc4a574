"""Gives plain text trees, from a treebank or from any parser."""

import os
from typing import Any

from synmt.corpus.parallel import Side
from synmt.corpus.readers import read_side
from synmt.corpus.trees import Parse, parse_of
from synmt.parser.model import Pcfg
from synmt.runtime import storage
from synmt.runtime.errors import InputError
from synmt.runtime.progress import track
from synmt.runtime.stages import staged


def parsed_by(parser: Any, words: list[str]) -> Parse:
    """Ask an `nltk.parse.ParserI` or a function for a tree. Without one, the words stay plain."""
    tree = getattr(parser, "parse_one", parser)(words) if words else None
    if tree is not None and not hasattr(tree, "label"):
        tree = next(iter(tree), None)
    if tree is None:
        return Parse(words)
    parse = parse_of(tree)
    if len(parse.words) != len(words):
        raise InputError(f"the parser gave {len(parse.words)} words for: {' '.join(words):.80}")
    return Parse(words, parse.nodes)


def with_trees(side: Side, treebank: Any, threads: int | None) -> tuple[Side, Pcfg | None]:
    """Parse a side, and give the parser too if it is one that a model can carry.

    `treebank` is trees to learn a parser from, a saved parser's folder, or any parser.
    """
    if isinstance(treebank, str | os.PathLike) and os.path.isdir(treebank):
        parser = storage.load(treebank, {"parser": Pcfg})
    elif isinstance(getattr(treebank, "pcfg", None), Pcfg):
        parser = treebank.pcfg
    elif hasattr(treebank, "parse_one") or callable(treebank):
        lines = track(range(len(side)), "Parsing")
        return Side.of(parsed_by(treebank, side.words(line)) for line in lines), None
    else:
        parser = staged("parser", Pcfg, Pcfg.train, read_side(treebank), threads=threads)
    return staged("parses", Side, Pcfg.annotate, parser, side, threads=threads), parser
