"""The tags that a word may take: from its own counts, its shape, its ending and its case.

A word backs off to its last three letters, to two, to one, and then to its shape (Brants 2000).
Words are looked up in lower case. Capitals are separate evidence, used only in a sentence that
has both cases, so the treebank and the text need not agree on them.
"""

from dataclasses import dataclass

import numpy as np

from synmt.corpus.parallel import Side
from synmt.corpus.vocabulary import RESERVED, UNKNOWN, Vocabulary
from synmt.runtime.arrays import Array, Ragged, offsets_of

ENTRY = np.dtype([("symbol", np.int32), ("pair", np.int32), ("score", np.float64)])
UNCASED, LOWER, CAPITAL = range(3)

_ENDING = 3  # Letters.
_RARE = 10  # Words seen at most this often stand for the unseen ones.
_CLASS_PRIOR = 4.0  # How many words a class's more general class is worth.
_WORD_PRIOR = 0.5  # How many occurrences a word's class is worth.
_LEAST_SHARE = 1e-3  # An unseen tag is dropped if it is this much less likely than the best.
_LEAST_CASE_SCORE = 0.01


@dataclass(frozen=True, eq=False, repr=False)
class Lexicon:
    keys: Vocabulary  # Words and classes of words. `UNKNOWN` is the class of all.
    entries: Ragged  # Per key, its tags. A score is P(word | tag) / P(word).
    pair_symbols: Array  # Pair `s` is symbol `s` over a new word; the rest are in the treebank.
    case_scores: Array  # By case and symbol.

    def look_up(self, words: list[str]) -> Array:
        """Each word's most specific key, and its case."""
        ids = self.keys.ids
        keys = [
            ids.get(word) or next((ids[key] for key in _classes(word) if key in ids), UNKNOWN)
            for word in map(str.lower, words)
        ]
        return np.array([keys, _cases(words)], np.int32)


def learn_lexicon(side: Side, tags: Array, frequencies: Array) -> tuple[Lexicon, Array]:
    """From each word's symbol and each symbol's count: a lexicon, and each word's pair in it."""
    symbols, tags = np.unique(tags, return_inverse=True)
    used, tokens = np.unique(side.sentences.values, return_inverse=True)
    spellings = [word.lower() for word in side.vocabulary.decode(used)]
    words = Vocabulary.of(spellings)
    tokens = words.encode(spellings)[tokens]
    keys, shares, counts = _tag_shares(words, tokens, tags)

    seen = np.flatnonzero(counts)
    pairs = np.tile(symbols.astype(np.int32), (len(keys), 1))
    pairs.flat[seen] = len(frequencies) + np.arange(len(seen))
    kept = shares >= _LEAST_SHARE * shares.max(axis=1, keepdims=True)
    kept.flat[seen] = True
    entries = np.empty(kept.sum(), ENTRY)
    entries["symbol"], entries["pair"] = symbols[np.nonzero(kept)[1]], pairs[kept]
    entries["score"] = shares[kept] * len(tokens) / frequencies[entries["symbol"]]

    pair_symbols = np.append(np.arange(len(frequencies)), symbols[seen % len(symbols)])
    case_scores = _case_scores(side, symbols[tags], len(frequencies))
    lexicon = Lexicon(keys, Ragged(entries, offsets_of(kept.sum(1))), pair_symbols, case_scores)
    return lexicon, pairs[tokens, tags]


def _tag_shares(words: Vocabulary, tokens: Array, tags: Array) -> tuple[Vocabulary, Array, Array]:
    """The keys, which start with the words; P(tag | key); and the counts of (word, tag)."""
    counts = np.zeros((len(words), tags.max() + 1), np.float32)
    np.add.at(counts, (tokens, tags), np.float32(1))
    first = len(RESERVED)
    totals = counts[first:].sum(axis=1, keepdims=True)
    votes = counts[first:] / totals * np.minimum(1, _RARE / totals) ** 2
    classes = [_classes(word) for word in words.ids]
    keys = words.extended(key for row in classes for key in row)

    shares = np.zeros((len(keys), counts.shape[1]), np.float32)
    shares[:first] = votes.sum(axis=0) / votes.sum()
    general = np.full(len(classes), UNKNOWN)
    for level in reversed(list(zip(*classes, strict=True))):
        specific = keys.encode(level)
        np.add.at(shares, specific, votes)
        rows, members = np.unique(specific, return_index=True)
        shares[rows] += _CLASS_PRIOR * shares[general[members]]
        shares[rows] /= shares[rows].sum(axis=1, keepdims=True)
        general = specific
    shares[first : len(words)] = counts[first:] + _WORD_PRIOR * shares[general]
    shares[first : len(words)] /= totals + _WORD_PRIOR
    return keys, shares, counts


def _classes(word: str) -> list[str]:
    """From the most specific to the most general. Each holds a space, which no word does."""
    has_digit, has_letter = any(map(str.isdigit, word)), any(map(str.isalpha, word))
    shape = "9" * has_digit + "a" * has_letter + "-" * ("-" in word)
    return [f"{shape} {size}{word[-size:] if size else ''}" for size in range(_ENDING, -1, -1)]


def _cases(words: list[str]) -> list[int]:
    text = "".join(words)
    if text.islower() or text.isupper():
        return [UNCASED] * len(words)
    return [UNCASED] + [CAPITAL if word[:1].isupper() else LOWER for word in words[1:]]


def _case_scores(side: Side, tags: Array, symbol_count: int) -> Array:
    """P(case | symbol) / P(case), or all ones if the treebank has only one case."""
    cases = [case for words in side.all_words() for case in _cases(words)]
    counts = np.bincount(np.array(cases) * symbol_count + tags, minlength=3 * symbol_count)
    counts = counts.reshape(3, symbol_count)[LOWER:]
    if not counts.any(axis=1).all():
        return np.ones((3, symbol_count))
    overall = (counts.sum(axis=1, keepdims=True) + 1) / (counts.sum() + 2)
    scores = (counts + overall) / (counts.sum(axis=0) + 1) / overall
    return np.vstack([np.ones(symbol_count), np.maximum(scores, _LEAST_CASE_SCORE)])
