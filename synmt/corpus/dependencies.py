"""Dependency trees, from CoNLL-U and from NLTK, as phrase-structure trees.

A word with dependents heads one flat phrase, named after its tag:

    >>> project(["dogs", "bark"], ["NOUN", "VERB"], [2, 0]).nodes
    [('ROOT', 0, 2), ('VERB_P', 0, 2), ('NOUN', 0, 1), ('VERB', 1, 2)]
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, NamedTuple

from synmt.corpus.trees import ROOT, Node, Parse, unescaped
from synmt.runtime.errors import InputError
from synmt.runtime.files import normalized, split_words

_BLANK = "_"
_UNTAGGED = "X"
_COLUMNS = 10
_ID, _FORM, _UPOS, _XPOS, _HEAD = 0, 1, 3, 4, 6
_FIRST_ROW = re.compile(rf"[01][-.\d]*(\t[^\t]+){{{_COLUMNS - 1}}}")


class SentenceId(NamedTuple):
    text: str
    line: int


class _ArcError(InputError):
    """A fault in the head of one word."""

    def __init__(self, position: int, cause: str) -> None:
        super().__init__(f"word {position + 1} {cause}")
        self.position = position


def project(forms: Sequence[str], tags: Sequence[str], heads: Sequence[int | None]) -> Parse:
    """Heads count from 1, and 0 marks a root. A sentence with no heads at all is plain text.

    A phrase that other words cut off from its head moves up to the nearest ancestor that it
    touches, so non-projective arcs cost no words and no word order.
    """
    words = [_one_word(form) for form in forms]
    if all(head is None for head in heads):
        return Parse(words)
    tags = [_one_word(tag) for tag in tags]
    phrases: list[Node] = [(ROOT, 0, len(words))]
    # Per head, the phrases that wait to join it: each one's far end, by its left or right end.
    stops: list[dict[int, int]] = [{} for _ in range(len(words) + 1)]
    starts: list[dict[int, int]] = [{} for _ in range(len(words) + 1)]
    for word, head in reversed(_from_the_top(heads)):
        start, stop = word - 1, word
        while start in starts[word]:
            start = starts[word].pop(start)
            del stops[word][start]
        while stop in stops[word]:
            stop = stops[word].pop(stop)
            del starts[word][stop]
        if stop - start > 1:
            phrases.append((f"{tags[word - 1]}_P", start, stop))
        stops[head] |= stops[word] | {start: stop}
        starts[head] |= starts[word] | {stop: start}
    leaves = [(tag, position, position + 1) for position, tag in enumerate(tags)]
    return Parse(words, sorted(phrases + leaves, key=lambda node: (node[1], -node[2])))


def _one_word(text: str) -> str:
    return "_".join(split_words(normalized(text))) or _BLANK


def _from_the_top(heads: Sequence[int | None]) -> list[tuple[int, int]]:
    """Every (word, head) arc, with a head's own arc before its dependents'."""
    dependents: list[list[int]] = [[] for _ in range(len(heads) + 1)]
    for position, head in enumerate(heads):
        if head is None:
            raise _ArcError(position, "has no head")
        if not 0 <= head <= len(heads):
            raise _ArcError(position, f"has head {head}, but the sentence has {len(heads)} words")
        dependents[head].append(position + 1)
    arcs = [(word, 0) for word in dependents[0]]
    for head, _ in arcs:
        arcs.extend((word, head) for word in dependents[head])
    if len(arcs) < len(heads):
        lost = min(set(range(1, len(heads) + 1)) - {word for word, _ in arcs})
        raise _ArcError(lost - 1, "leads to a cycle of heads, not to a root")
    return arcs


def _tag(coarse: object, fine: object) -> str:
    return next((str(tag) for tag in (coarse, fine) if tag and tag != _BLANK), _UNTAGGED)


def parse_of_graph(graph: Any) -> Parse:
    """Read an `nltk.DependencyGraph`."""
    words = [node for _, node in sorted(graph.nodes.items()) if node["word"] and node["address"]]
    if [node["address"] for node in words] != list(range(1, len(words) + 1)):
        raise InputError("the graph's words are not numbered 1, 2, 3, ...")
    return project(
        [unescaped(str(node["word"])) for node in words],
        [_tag(node.get("ctag"), node.get("tag")) for node in words],
        [node.get("head") for node in words],
    )


def looks_like_conllu(lines: Iterable[str]) -> bool:
    """Whether lines that were not announced as CoNLL-U are that all the same."""
    rows = (line.strip() for line in lines if line.strip() and not line.startswith("#"))
    return bool(_FIRST_ROW.fullmatch(next(rows, "")))


def read_conllu(
    lines: Iterable[str], name: object, ids: list[SentenceId | None]
) -> Iterator[Parse]:
    """Each sentence's tree over its syntactic words. Its `sent_id` is added to `ids`."""
    for block in _blocks(lines):
        parse, sentence_id = _read_sentence(block, name)
        if parse.words or sentence_id:
            ids.append(sentence_id)
            yield parse


def _blocks(lines: Iterable[str]) -> Iterator[list[tuple[int, str]]]:
    numbered = enumerate(map(str.strip, lines), 1)
    return (list(run) for filled, run in groupby(numbered, lambda row: bool(row[1])) if filled)


def _read_sentence(block: list[tuple[int, str]], name: object) -> tuple[Parse, SentenceId | None]:
    from conllu.exceptions import ParseException
    from conllu.parser import parse_comment_line, parse_id_value, parse_int_value

    sentence_id, numbers, forms, tags, heads = None, list[int](), [], [], []
    for number, line in block:
        if "\r" in line:
            raise InputError.at(name, number, "a lone CR ends no line; save the file with LF")
        if line.startswith("#"):
            if text := dict(parse_comment_line(line)).get("sent_id"):
                sentence_id = SentenceId(text, number)
            continue
        row = [field.strip() for field in line.split("\t")]
        if len(row) != _COLUMNS:
            cause = f"expected {_COLUMNS} columns with tabs between them, but found {len(row)}"
            raise InputError.at(name, number, cause)
        try:
            word = parse_id_value(row[_ID])
            if isinstance(word, tuple):  # A multiword token or an empty node.
                continue
            heads.append(parse_int_value(row[_HEAD]))
        except ParseException:
            cause = f"ID and HEAD must be numbers, not {row[_ID]!r} and {row[_HEAD]!r}"
            raise InputError.at(name, number, cause) from None
        if word != len(heads):
            hint = "; put a blank line between sentences" if word == 1 else ""
            raise InputError.at(name, number, f"expected word {len(heads)}, not {row[_ID]}{hint}")
        numbers.append(number)
        forms.append(row[_FORM])
        tags.append(_tag(row[_UPOS], row[_XPOS]))
    try:
        return project(forms, tags, heads), sentence_id
    except _ArcError as error:
        raise InputError.at(name, numbers[error.position], error) from None


def check_same_sentences(
    ids: list[SentenceId | None], name: str, other_ids: list[SentenceId | None], other_name: str
) -> None:
    """Refuse two treebanks that name their sentences differently."""
    for own, other in zip(ids, other_ids, strict=False):
        if own and other and own.text != other.text:
            cause = (
                f"sent_id {own.text} is paired with sent_id {other.text} ({other_name}, line "
                f"{other.line}); put the sentences in the same order, or if they are, remove the "
                "sent_id comments of one side"
            )
            raise InputError.at(name, own.line, cause)
