"""Parse trees as labelled spans, from Penn brackets and to and from `nltk.Tree`.

Reading drops traces, function tags and an unlabelled wrapper, and spells brackets out:

    >>> parse, = read_brackets(["( (S (NP-SBJ (-NONE- *)) (VP (VB go) (-LRB- -LRB-))) )"], "text")
    >>> parse.words, parse.nodes
    (['go', '('], [('S', 0, 2), ('VP', 0, 2), ('VB', 0, 1), ('-LRB-', 1, 2)])
"""

import functools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from synmt.runtime.errors import InputError
from synmt.runtime.files import normalized, split_words
from synmt.runtime.settings import FUNCTION_TAGS

if TYPE_CHECKING:
    from nltk import Tree

Node = tuple[str, int, int]  # Label, first word, one past the last word.
# A step of a walk over trees: the label that it opens if any, the words that it then passes, and
# how many nodes it then closes.
_Step = tuple[str | None, Sequence[str], int]

ROOT = "ROOT"
_TRACE = "-NONE-"
_UNCLOSED = ("", 0, 0)
_BRACKETS = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}"}
_ESCAPES = str.maketrans({"(": "-LRB-", ")": "-RRB-"})
_ESCAPED = re.compile("|".join(_BRACKETS))
_STEP = re.compile(r"[^) \t\r\n][^()]*+[) ]*+|\)")
_KEPT_STEPS = 1 << 15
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


class _OutsideError(Exception):
    """A step passes a word, or closes a node, where none is open."""

    def __init__(self, is_word: bool) -> None:
        self.is_word = is_word


class _Builder:
    """Collects trees from a walk over them, without recursion."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self.nodes: list[Node] = []
        self.path: list[tuple[int, str, int]] = []  # Each open node's index, label and start.

    def follow(self, steps: Iterable[_Step]) -> list[Parse]:
        """The trees that these steps complete."""
        words, nodes, path, parses = self.words, self.nodes, self.path, []
        for label, passed, closes in steps:
            if label is not None:
                path.append((len(nodes), label, len(words)))
                nodes.append(_UNCLOSED)
            elif not path:
                raise _OutsideError(bool(passed))
            words += passed
            while closes:
                closes -= 1
                index, label, start = path.pop()
                stop = len(words)
                if label == _TRACE or start == stop:
                    del words[start:], nodes[index:]
                elif label:
                    nodes[index] = label, start, stop
                elif path or (nodes[1:] and nodes[1][1:] == (0, stop)):
                    del nodes[index]
                else:
                    nodes[index] = ROOT, start, stop
                if not path:
                    if closes:
                        raise _OutsideError(False)
                    parses.append(Parse(words, nodes))
                    self.words, self.nodes = words, nodes = [], []
        return parses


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
    return _Builder().follow(_walk(sentence))[0]


def _walk(tree: "Tree") -> Iterator[_Step]:
    function_tags, walk = FUNCTION_TAGS.get(), [iter([tree])]
    while walk:
        child = next(walk[-1], None)
        if child is None:
            walk.pop()
            if walk:
                yield None, (), 1
        elif hasattr(child, "label"):
            label = "_".join(split_words(normalized(str(child.label()))))
            yield category(label, function_tags), (), 0
            walk.append(iter(child))
        else:  # A leaf is a word, or a (word, tag) pair.
            words = parse_of(str(child[0] if isinstance(child, tuple) else child)).words
            yield None, list(map(unescaped, words)), 0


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
    spacers: set[int] = set()
    parses = list(scan_brackets(lines, name, spacers, keep_blanks, first_line))
    return [parse for index, parse in enumerate(parses) if index not in spacers]


def scan_brackets(
    lines: Iterable[str], name: object, spacers: set[int], keep_blanks: bool, first_line: int = 1
) -> Iterator[Parse]:
    """`read_brackets` as a stream.

    A later tree can show that the blank lines so far were no sentences. Their places in the
    stream are then added to `spacers`.
    """
    builder, step_of = _Builder(), _step_reader(FUNCTION_TAGS.get())
    first, count, blanks = 0, 0, list[int]()
    unclosed = "this tree lacks a closing bracket"
    for number, line in enumerate(lines, first_line):
        if not builder.path:
            if line.startswith("*x*"):  # The Penn Treebank's file header.
                continue
            first = number
        elif line.startswith("(") and builder.words:
            raise InputError.at(name, first, unclosed)
        texts = _STEP.findall(line)
        unread = iter(texts)
        try:
            parses = builder.follow(map(step_of, unread))
        except _OutsideError as error:
            token = _TOKEN.findall(texts[-1 - len(list(unread))])[0] if error.is_word else ")"
            cause = "outside any tree" if error.is_word else "one closing bracket too many"
            raise InputError.at(name, number, f"malformed tree: {token!r} is {cause}") from None
        if parses and first < number:
            spacers.update(blanks)
            first, keep_blanks, blanks = number, False, []
        elif keep_blanks and not texts and not builder.path:
            blanks.append(count)
            parses = [Parse([])]
        count += len(parses)
        yield from parses
    if builder.path:
        raise InputError.at(name, first, unclosed)


@functools.cache
def _step_reader(function_tags: bool) -> Callable[[str], _Step]:
    """Reads a step such as `(NN dog))`. A treebank repeats most of its steps many times."""

    @functools.lru_cache(maxsize=_KEPT_STEPS)
    def step_of(text: str) -> _Step:
        tokens = _TOKEN.findall(text)
        label = category(tokens.pop(0)[1:], function_tags) if text[0] == "(" else None
        return label, tuple(unescaped(word) for word in tokens if word != ")"), tokens.count(")")

    return step_of
