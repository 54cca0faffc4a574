"""Parse trees as labelled spans, from Penn brackets and to and from `nltk.Tree`.

Reading drops traces, function tags and an unlabelled wrapper, and spells brackets out:

    >>> parse, = read_brackets(["( (S (NP-SBJ (-NONE- *)) (VP (VB go) (-LRB- -LRB-))) )"], "text")
    >>> parse.words, parse.nodes
    (['go', '('], [('S', 0, 2), ('VP', 0, 2), ('VB', 0, 1), ('-LRB-', 1, 2)])
"""

import functools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from synmt.runtime.errors import InputError
from synmt.runtime.files import normalized, split_words
from synmt.runtime.settings import FUNCTION_TAGS

if TYPE_CHECKING:
    from nltk import Tree

Node = tuple[str, int, int]  # Label, first word, one past the last word.

ROOT = "ROOT"
_TRACE = "-NONE-"
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_ESCAPES = str.maketrans({"(": "-LRB-", ")": "-RRB-"})
_ESCAPED = re.compile("|".join(_BRACKETS))
_TOKEN = re.compile(r"\([ \t]*[^ \t\r\n()]*|\)|[^ \t\r\n()]+")
_TREE_START = re.compile(
    r"""\s*+\(\s*+[^\s()]*+\s*+\([^\s()]++[\s(]  # A node opens in a node,
    | \s*+\([A-Z][^\s()]*+\s[^()]*+\([A-Z][^\s()]*+\s.*\)\s*$  # or after some words;
    | \s*+\(\s*+\(\s*+\)\s*+\)  # or a parser has failed.""",
    re.VERBOSE,
)


class Parse(NamedTuple):
    """A sentence and its constituents, in preorder. Plain text has no nodes."""

    words: list[str]
    nodes: Sequence[Node] = ()

    def bracketed(self) -> str:
        """The tree on one line, as the Penn Treebank writes it."""
        pieces = [word.translate(_ESCAPES) for word in self.words]
        for label, start, stop in reversed(self.nodes if pieces else ()):
            pieces[start] = f"({label.translate(_ESCAPES)} {pieces[start]}"
            pieces[stop - 1] += ")"
        return " ".join(pieces)

    def to_tree(self) -> "Tree | None":
        from nltk import Tree

        if self.nodes and not self.words:
            return Tree(self.nodes[0][0], [])
        top = Tree(ROOT, [])
        path = [(top, len(self.words) + 1)]
        position = 0
        for label, start, end in [*self.nodes, ("", len(self.words), 0)]:
            while position < start:
                path[-1][0].append(self.words[position])
                position += 1
                while path[-1][1] == position:
                    path.pop()
            if start < end:
                path[-1][0].append(child := Tree(label, []))
                path.append((child, end))
        return top[0] if self.nodes else None


@functools.lru_cache(maxsize=4096)
def category(label: str, function_tags: bool) -> str:
    """`NP`, or else `NP-SBJ`, for `NP-SBJ-1`. Labels such as `-LRB-` stay whole."""
    label = label.strip()
    if label.startswith(("-", "=")):
        return label
    return re.sub(r"[-=]\d+(?=[-=]|$)" if function_tags else "[-=].*", "", label)


def unescaped(word: str) -> str:
    """`(` for `-LRB-`, and so on."""
    return _ESCAPED.sub(lambda m: _BRACKETS[m[0]], word) if "B-" in word else word


class _Builder:
    """Collects one tree from a walk over it, without recursion."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self.nodes: list[Node] = []
        self.path: list[int] = []  # The open nodes.
        self.function_tags = FUNCTION_TAGS.get()

    def open(self, label: str) -> None:
        self.path.append(len(self.nodes))
        self.nodes.append((category(label, self.function_tags), len(self.words), 0))

    def add(self, word: str) -> None:
        self.words.append(unescaped(word))

    def close(self) -> None:
        index = self.path.pop()
        label, start, _ = self.nodes[index]
        if label == _TRACE or start == len(self.words):
            del self.words[start:], self.nodes[index:]
        elif label:
            self.nodes[index] = (label, start, len(self.words))
        elif self.path or (self.nodes[1:] and self.nodes[1][1:] == (0, len(self.words))):
            del self.nodes[index]
        else:
            self.nodes[index] = (ROOT, start, len(self.words))


def parse_of(sentence: "str | Iterable[str] | Tree | Parse") -> Parse:
    """Read a sentence given as a string, as tokens or as a tree."""
    if isinstance(sentence, Parse):
        return sentence
    if isinstance(sentence, str):
        return Parse(split_words(normalized(sentence)))
    if not hasattr(sentence, "label"):
        try:
            return parse_of(" ".join(sentence))
        except TypeError:
            kind = type(sentence).__name__
            raise InputError(f"expected a string, strings or an nltk.Tree, not {kind}") from None
    builder = _Builder()
    walk = [iter([sentence])]
    while walk:
        child = next(walk[-1], None)
        if child is None:
            walk.pop()
            if walk:
                builder.close()
        elif hasattr(child, "label"):
            builder.open("_".join(split_words(normalized(str(child.label())))))
            walk.append(iter(child))
        else:  # A leaf is a word, or a (word, tag) pair.
            for word in parse_of(str(child[0] if isinstance(child, tuple) else child)).words:
                builder.add(word)
    return Parse(builder.words, builder.nodes)


def looks_like_trees(lines: Iterable[str]) -> bool:
    """Whether lines that were not announced as trees are bracketed trees all the same."""
    filled = [line for line in lines if line.strip()]
    if not any(map(_TREE_START.match, [" ".join(filled[:3]), *filled[:10]])):
        return False
    bracketed = sum(line.lstrip().startswith("(") for line in filled)
    return 2 * bracketed > len(filled)


def read_sentence(text: str) -> Parse:
    """Typed words, or one bracketed tree."""
    if not looks_like_trees([text]):
        return parse_of(text)
    tree, *more = read_brackets([normalized(text)], "the sentence")
    if more:
        raise InputError(f"expected one tree, not {len(more) + 1}")
    return tree


def read_brackets(
    lines: Iterable[str], name: object, keep_blanks: bool = True, first_line: int = 1
) -> list[Parse]:
    """Read trees, one a line or indented over several.

    Where every tree has one line, a blank line is an empty sentence if `keep_blanks`.
    """
    parses: list[Parse | None] = []
    for first, last, parse in _scan(lines, name, first_line):
        parses.append(parse)
        keep_blanks = keep_blanks and first == last
    return [parse or Parse([]) for parse in parses if parse or keep_blanks]


def _scan(
    lines: Iterable[str], name: object, first_line: int
) -> Iterator[tuple[int, int, Parse | None]]:
    """Each tree, or None for a blank line between trees, with its first and last line."""
    builder, first = _Builder(), 0
    unclosed = "this tree lacks a closing bracket"
    for number, line in enumerate(lines, first_line):
        if builder.path and line.startswith("(") and builder.words:
            raise InputError.at(name, first, unclosed)
        if not builder.path and line.startswith("*x*"):  # The Penn Treebank's file header.
            continue
        tokens = _TOKEN.findall(line)
        if not tokens and not builder.path:
            yield number, number, None
        for token in tokens:
            if token[0] == "(":
                first = first if builder.path else number
                builder.open(token[1:])
            elif not builder.path:
                cause = "one closing bracket too many" if token == ")" else "outside any tree"
                raise InputError.at(name, number, f"malformed tree: {token!r} is {cause}")
            elif token != ")":
                builder.add(token)
            else:
                builder.close()
                if not builder.path:
                    yield first, number, Parse(builder.words, builder.nodes)
                    builder = _Builder()
    if builder.path:
        raise InputError.at(name, first, unclosed)
