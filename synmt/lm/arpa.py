r"""ARPA files. A plain word that is spelt like `<s>`, `</s>` or `<unk>` is written `\<s>`."""

import math
import re
from array import array
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

import numpy as np

from synmt.corpus.vocabulary import RESERVED, UNKNOWN, Vocabulary
from synmt.lm.ngrams import IMPOSSIBLE, MAX_ORDER, Level
from synmt.runtime.arrays import Array
from synmt.runtime.errors import InputError
from synmt.runtime.files import split_words
from synmt.runtime.tables import Interner

_ABSENT = -100.0  # The log probability of a reserved word that the file lacks.
_ROUNDING = 1e-3  # Some tools write a certain word's log probability as a little above 0.
_BLOCK = 1 << 17  # N-grams that are spelt at once.
_MARKER = re.compile(r"\\*(</?s>|<unk>)")


@dataclass
class _Section:
    promised: int
    words: "array[int]" = field(default_factory=lambda: array("I"))
    logprobs: "array[float]" = field(default_factory=lambda: array("d"))
    backoffs: "array[float]" = field(default_factory=lambda: array("d"))


def parse_arpa(lines: Iterable[str], name: object) -> tuple[Vocabulary, list[Level]]:
    ids = {word: index for index, word in enumerate(RESERVED)}
    sections = _read_sections(lines, name, ids)
    if "<UNK>" in ids and UNKNOWN not in sections[0].words:  # Some tools' spelling of <unk>.
        for section in sections:
            words = np.frombuffer(section.words, np.int32)
            words[words == ids["<UNK>"]] = UNKNOWN
    spelt = list(ids)[len(RESERVED) :]
    vocabulary = Vocabulary.of(word[1:] if _MARKER.fullmatch(word) else word for word in spelt)
    return vocabulary, _link(sections, len(ids))


def _read_sections(lines: Iterable[str], name: object, ids: dict[str, int]) -> list[_Section]:
    sections: list[_Section] = []
    length, number = -1, 0  # -1 before \data\, and 0 in the counts that follow it.
    for number, line in enumerate(lines, 1):
        fields = split_words(line)
        try:
            if length < 0:
                length = 0 if fields == ["\\data\\"] else -1
            elif not fields:
                continue
            elif fields[0][0] == "\\":
                if length and (found := len(sections[length - 1].words) // length) != (
                    promised := sections[length - 1].promised
                ):
                    raise ValueError(f"the header promises {promised} {length}-grams, not {found}")
                length += 1
                expected = f"\\{length}-grams:" if length <= max(len(sections), 1) else "\\end\\"
                if fields != [expected] or not sections:
                    raise ValueError(f"expected {expected if sections else 'ngram 1=COUNT'}")
                if length > len(sections):
                    return sections
            elif length:
                _add_ngram(sections[length - 1], length, fields, ids)
            else:
                count = re.fullmatch(rf"ngram{len(sections) + 1}=(\d+)", "".join(fields))
                if not count or len(sections) == MAX_ORDER:
                    raise ValueError(f"expected ngram {len(sections) + 1}=COUNT, up to {MAX_ORDER}")
                sections.append(_Section(int(count[1])))
        except ValueError as error:
            raise InputError.at(name, number, error) from None
    cause = "not an ARPA file: no \\data\\ line" if length < 0 else "cut short: no \\end\\ line"
    raise InputError.at(name, max(number, 1), cause)


def _add_ngram(section: _Section, length: int, fields: list[str], ids: dict[str, int]) -> None:
    if not length < len(fields) <= length + 2:
        raise ValueError(f"expected a log probability, {length} words and perhaps a back-off")
    logprob = float(fields[0])
    backoff = float(fields[-1]) if len(fields) == length + 2 else 0.0
    if not (logprob < _ROUNDING and backoff < -IMPOSSIBLE):
        raise ValueError(f"{logprob} and {backoff} are not both logarithms of probabilities")
    if length == 1:
        ids.setdefault(fields[1], len(ids))
    try:
        section.words.extend(map(ids.__getitem__, fields[1 : length + 1]))
    except KeyError as error:
        raise ValueError(f"the word {error} is not among the 1-grams") from None
    section.logprobs.append(logprob)
    section.backoffs.append(backoff)


def _link(sections: list[_Section], vocabulary_size: int) -> list[Level]:
    """Find each n-gram's context and suffix, adding those that pruning has removed."""
    tables = [Interner() for _ in sections]
    tables[0].add_columns(np.arange(vocabulary_size))
    listed = [
        table.add_columns(*np.frombuffer(section.words, np.int32).reshape(-1, length).T)
        for length, (table, section) in enumerate(zip(tables, sections, strict=True), 1)
    ]
    levels: list[Level] = []
    for below in reversed(range(len(sections))):
        columns = tables[below].rows.values.reshape(-1, below + 1).T
        context = suffix = np.zeros(tables[below].size, np.int32)
        if below:
            context = tables[below - 1].add_columns(*columns[:-1])
            suffix = tables[below - 1].add_columns(*columns[1:])
        logprob, backoff = np.full(len(context), math.nan), np.zeros(len(context))
        logprob[listed[below]] = np.nan_to_num(sections[below].logprobs, neginf=IMPOSSIBLE)
        backoff[listed[below]] = np.nan_to_num(sections[below].backoffs, neginf=IMPOSSIBLE)
        levels.insert(0, Level(context, columns[-1].copy(), suffix, logprob, backoff))
    np.nan_to_num(levels[0].logprob, copy=False, nan=_ABSENT)
    for lower, level in pairwise(levels):
        backed_off = lower.backoff[level.context] + lower.logprob[level.suffix]
        np.copyto(level.logprob, backed_off, where=np.isnan(level.logprob))
    with np.errstate(over="ignore"):
        return [
            Level(context, word, suffix, logprob.astype(np.float32), backoff.astype(np.float32))
            for context, word, suffix, logprob, backoff in levels
        ]


def format_arpa(vocabulary: Vocabulary, levels: list[Level]) -> Iterator[str]:
    """The file's lines, many at a time."""
    yield "\\data\\"
    yield from (f"ngram {length}={len(level.word)}" for length, level in enumerate(levels, 1))
    words = [*RESERVED, *(f"\\{w}" if _MARKER.fullmatch(w) else w for w in vocabulary.ids)]
    first, later = (np.array([gap + word for word in words], object) for gap in "\t ")
    for length, level in enumerate(levels, 1):
        yield f"\n\\{length}-grams:"
        for start in range(0, len(level.word), _BLOCK):
            rows = block = np.arange(start, min(start + _BLOCK, len(level.word)))
            columns = [_numerals("\t", level.backoff[block])] if length < len(levels) else []
            for lower in reversed(levels[1:length]):
                columns.append(later[lower.word[rows]])
                rows = lower.context[rows]
            columns += [first[rows], _numerals("\n", level.logprob[block])]
            yield "".join(np.stack(columns[::-1], axis=1).ravel().tolist())[1:]
    yield "\n\\end\\"


def _numerals(before: str, values: Array) -> Array:
    """Nine digits, which give a float32 back exactly. Many values repeat."""
    distinct, which = np.unique(values, return_inverse=True)
    return np.array([f"{before}{value:.9g}" for value in distinct.tolist()], object)[which]
