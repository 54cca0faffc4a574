"""The treebank parser as an NLTK parser."""

from collections.abc import Iterable, Iterator
from typing import Any

from nltk import Tree
from nltk.parse import ParserI

from synmt.corpus.readers import Sentences, read_side
from synmt.corpus.trees import parse_of
from synmt.parser.defaults import GRAMMARS, STATES
from synmt.parser.evaluation import BracketScores
from synmt.parser.model import Pcfg
from synmt.runtime.files import PathLike


class TreebankParser(ParserI):  # type: ignore[misc]
    """Gives a tree in a treebank's own labels to any sentence that has words."""

    def __init__(self, pcfg: Pcfg) -> None:
        self.pcfg = pcfg

    @classmethod
    def train(
        cls,
        treebank: Sentences,
        *,
        format: str | None = None,
        states: int = STATES,
        grammars: int = GRAMMARS,
        threads: int | None = None,
    ) -> "TreebankParser":
        """Learn from a path, an NLTK corpus reader, or a list of trees or dependency graphs."""
        side = read_side(treebank, format)
        return cls(Pcfg.train(side, threads, states=states, grammars=grammars))

    @classmethod
    def load(cls, path: PathLike) -> "TreebankParser":
        return cls(Pcfg.load(path))

    def save(self, path: PathLike) -> None:
        self.pcfg.save(path)

    def __repr__(self) -> str:
        return f"<TreebankParser with {len(self.pcfg.labels)} labels>"

    def grammar(self) -> Pcfg:
        return self.pcfg

    def parse(self, sent: str | Iterable[str], *args: Any, **kwargs: Any) -> Iterator[Tree]:
        """The best tree of a string or of tokens; none if there are no words."""
        words = parse_of(sent).words
        return iter([self.pcfg.parse(words).to_tree()] if words else [])

    def sample(self, sent: str | Iterable[str], count: int) -> list[Tree]:
        """Trees drawn from the posterior: the same ones each time."""
        words = parse_of(sent).words
        trees = self.pcfg.sample(words, count if words else 0)
        return [self.pcfg.spell(words, trees.row(index)).to_tree() for index in range(trees.size)]

    def evaluate(
        self, gold: Sentences, *, format: str | None = None, threads: int | None = None
    ) -> BracketScores:
        """Parse the words of gold trees, and compare the labelled brackets."""
        return self.pcfg.evaluate(read_side(gold, format), threads)
