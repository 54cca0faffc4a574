"""A parser learnt from a treebank: a coarse PCFG, and latent grammars that vote on its forest."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from synmt.corpus.parallel import LABEL, START, Side
from synmt.corpus.trees import Parse
from synmt.parser.binarize import binarize
from synmt.parser.choice import best_tree, draw_trees
from synmt.parser.coarse import Coarse, learn_coarse, likely_forest
from synmt.parser.defaults import GRAMMARS, STATES
from synmt.parser.evaluation import BracketScores, score_brackets
from synmt.parser.forest import SYMBOL, Forest
from synmt.parser.latent import Latent, edge_posteriors
from synmt.parser.lexicon import Lexicon, learn_lexicon
from synmt.parser.training import gold_forests, learn_latent
from synmt.runtime import storage
from synmt.runtime.arrays import Array, Ragged, offsets_of
from synmt.runtime.errors import InputError
from synmt.runtime.files import PathLike
from synmt.runtime.parallel import ordered_map, shards
from synmt.runtime.progress import track

LONGEST_PIECE = 60  # Words. This bounds the cubic time, and keeps inside scores within range.
TRAINING_WORDS = 1_500_000  # A larger treebank is sampled.
_LEAST_POSTERIOR = 1e-4  # In the coarse grammar, for an edge to reach the latent ones.
_SHARD_WORDS = 1000
_KIND = "parser"
_FULL_STOP = 3  # The strongest pause.
_PAUSES = (
    dict.fromkeys(".!?。！？।؟", _FULL_STOP)
    | dict.fromkeys(";:；：", 2)
    | dict.fromkeys(",，、،", 1)
)


@dataclass(frozen=True, eq=False, repr=False)
class Pcfg:
    """Immutable and thread-safe. A tree is its (label, start, stop) rows, in preorder."""

    labels: list[str]
    root: int  # The commonest label at the top of a tree.
    root_nests: bool  # Whether it also occurs lower down.
    spellings: Ragged  # Per symbol, the labels that it stands for.
    lexicon: Lexicon
    coarse: Coarse
    latent: Latent  # Its weights and affinities have one more axis, for the grammar.

    @classmethod
    def train(
        cls,
        side: Side,
        threads: int | None = None,
        *,
        states: int = STATES,
        grammars: int = GRAMMARS,
    ) -> "Pcfg":
        """Learn `grammars` grammars, with up to `states` states for each label.

        They see `TRAINING_WORDS` words at most, so that time and memory are bounded.
        """
        if states < 1 or grammars < 1:
            raise InputError("a parser needs at least one grammar and one state for each label")
        side = side.select(_sampled(_lines_with_trees(side, "train a parser on"), side))
        labels = side.nodes.values[:, LABEL]
        tops = np.bincount(labels[side.nodes.offsets[:-1]])
        root = int(tops.argmax())
        root_nests = bool(np.count_nonzero(labels == root) > tops[root])

        trees = binarize(side, root)
        frequencies = np.bincount(trees.items[:, SYMBOL])
        lexicon, pairs = learn_lexicon(side, trees.items[trees.is_leaf, SYMBOL], frequencies)
        coarse, rules = learn_coarse(trees, frequencies)
        forests = gold_forests(trees, rules, pairs)
        learnt = learn_latent(
            forests, coarse, lexicon.pair_symbols, frequencies, states, grammars, threads
        )
        shapes, weights, affinities = zip(*learnt, strict=True)
        latent = Latent(shapes[0], np.stack(weights), np.stack(affinities))
        return cls(side.labels, root, root_nests, trees.spellings, lexicon, coarse, latent)

    @classmethod
    def load(cls, path: PathLike) -> "Pcfg":
        return storage.load(path, {_KIND: cls})

    def save(self, path: PathLike) -> None:
        storage.save(self, path, _KIND)

    def __repr__(self) -> str:
        return f"<Pcfg with {len(self.labels)} labels and {len(self.coarse.probabilities):,} rules>"

    def best(self, words: list[str]) -> Array:
        """The tree with the greatest product of rule posteriors in all grammars (Petrov 2010)."""

        def choose(forest: Forest, posteriors: Array) -> Ragged:
            return best_tree(forest, np.log(posteriors + 1e-30).sum(axis=0), self.spellings)

        return self._parse(words, 1, choose).values

    def sample(self, words: list[str], count: int) -> Ragged:
        """`count` trees, always the same ones, in which each rule occurs by its mean posterior."""

        def choose(forest: Forest, posteriors: Array) -> Ragged:
            return draw_trees(forest, posteriors.sum(axis=0), self.spellings, count)

        return self._parse(words, count, choose)

    def parse(self, words: list[str]) -> Parse:
        return self.spell(words, self.best(words))

    def spell(self, words: list[str], tree: Array) -> Parse:
        return Parse(words, [(self.labels[label], i, j) for label, i, j in tree.tolist()])

    def annotate(self, side: Side, threads: int | None = None) -> Side:
        """The same sentences, with their best trees."""

        def parse(shard: range) -> Ragged:
            return _rows([self.best(side.words(index)) for index in shard])

        jobs = shards(side.sentences.lengths, _SHARD_WORDS)
        nodes = Ragged.concatenate(track(ordered_map(parse, jobs, threads), "Parsing", len(jobs)))
        return Side(side.vocabulary, side.sentences, self.labels, nodes)

    def evaluate(self, gold: Side, threads: int | None = None) -> BracketScores:
        """Parse the sentences that have trees, and compare the labelled brackets."""
        gold = gold.select(_lines_with_trees(gold, "score a parser against"))
        guess, indices = self.annotate(gold, threads), range(len(gold))
        return score_brackets(map(gold.parse, indices), map(guess.parse, indices))

    def posteriors(self, words: list[str], least: float = _LEAST_POSTERIOR) -> tuple[Forest, Array]:
        """The likely parses of a short sentence, and each grammar's posterior for each edge."""
        forest = likely_forest(self.coarse, self.lexicon, self.lexicon.look_up(words), least)
        shapes, *stacked = self.latent
        grammars = (Latent(shapes, *arrays) for arrays in zip(*stacked, strict=True))
        return forest, np.array([edge_posteriors(forest, grammar) for grammar in grammars])

    def _parse(
        self, words: list[str], count: int, choose: Callable[[Forest, Array], Ragged]
    ) -> Ragged:
        if not words:
            return _rows([np.empty((0, 3), np.int32)] * count)
        if len(words) <= LONGEST_PIECE:
            return choose(*self.posteriors(words))
        trees = [[np.array([(self.root, 0, len(words))], np.int32)] for _ in range(count)]
        for start, stop in _pieces(words):
            part = choose(*self.posteriors(words[start:stop]))
            part.values[:, START:] += start
            if not self.root_nests:
                part = part.where(part.values[:, LABEL] != self.root)
            for index, tree in enumerate(trees):
                tree.append(part.row(index))
        return _rows([np.concatenate(tree) for tree in trees])


def _lines_with_trees(side: Side, purpose: str) -> Array:
    if not len(side.nodes.values):
        raise InputError(f"there are no trees to {purpose}; give bracketed trees or CoNLL-U")
    return np.flatnonzero(side.nodes.lengths)


def _sampled(lines: Array, side: Side) -> Array:
    """As many random lines as `TRAINING_WORDS` allows, always the same ones and at least one."""
    shuffled = np.random.default_rng(0).permutation(lines)
    fitting = np.count_nonzero(np.cumsum(side.sentences.lengths[shuffled]) <= TRAINING_WORDS)
    return np.sort(shuffled[: max(fitting, 1)])


def _rows(trees: list[Array]) -> Ragged:
    nodes = np.concatenate([np.empty((0, 3), np.int32), *trees])
    return Ragged(nodes, offsets_of([len(tree) for tree in trees]))


def _pieces(words: list[str]) -> Iterator[tuple[int, int]]:
    """Cut a long line at each sentence's end, or failing that at the last strongest pause."""
    pauses = [_PAUSES.get(word, 0) for word in words[:-1]] + [_FULL_STOP]
    start = 0
    while start < len(words):
        window = pauses[start : start + LONGEST_PIECE]
        if _FULL_STOP in window:
            size = window.index(_FULL_STOP) + 1
        else:
            size = len(window) - window[::-1].index(max(window))
        yield start, start + size
        start += size
