"""Puts text into a model's tokens, for every stage that takes some."""

import logging
from collections.abc import Iterator
from dataclasses import replace
from itertools import chain
from typing import TypeVar

import numpy as np

from synmt.corpus.habits import learn_preparation, looks_raw, prepared_side
from synmt.corpus.parallel import Corpus, Side
from synmt.corpus.preparation import Preparation, Tokenizer
from synmt.corpus.readers import Sentences, read_parses, read_side, stream_parses
from synmt.corpus.trees import Parse
from synmt.corpus.vocabulary import UNKNOWN
from synmt.grammar.model import RuleModel
from synmt.lm.model import LanguageModel
from synmt.runtime.files import PathLike

Model = TypeVar("Model", bound=RuleModel)

_UNKNOWN_SHARE = 0.1  # Of the target's tokens, that a fitting language model may lack.

_logger = logging.getLogger(__name__)


class PreparedCorpus:
    """A training corpus as tokens, with what it taught about its two languages' text."""

    def __init__(
        self,
        corpus: Corpus,
        source_tokenizer: Tokenizer | None = None,
        target_tokenizer: Tokenizer | None = None,
        has_links: bool = False,
    ) -> None:
        source, self.source = learn_preparation(corpus.source, source_tokenizer, has_links)
        target, self.target = learn_preparation(corpus.target, target_tokenizer, has_links)
        self.corpus = Corpus(source, target)
        for name, preparation in ("source", self.source), ("target", self.target):
            if preparation and preparation.is_raw:
                _logger.info(f"The {name} is raw text; its tokenizer is '{preparation.tokenizer}'.")

    def pairs(self, more: Corpus) -> Corpus:
        return Corpus(
            _like(more.source, self.corpus.source, self.source), self.target_text(more.target)
        )

    def target_text(self, more: Sentences) -> Side:
        return _like(read_side(more), self.corpus.target, self.target)

    def check_fits(self, lm: LanguageModel) -> None:
        """A ready language model is not prepared here, so it may have other tokens."""
        side = self.corpus.target
        ids = side.vocabulary.mapping_to(lm.vocabulary)[side.sentences.values]
        if (share := np.mean(ids == UNKNOWN)) > _UNKNOWN_SHARE:
            _logger.warning(
                f"The language model lacks {share:.0%} of the target's tokens. If its text was "
                "tokenised or cased in another way, give that text by --lm-text instead."
            )

    def attached_to(self, model: Model) -> Model:
        return replace(model, source_preparation=self.source, target_preparation=self.target)


def _like(more: Side, known: Side, preparation: Preparation | None) -> Side:
    return prepared_side(more, preparation, known.vocabulary.__contains__)


def prepared_references(model: RuleModel, wanted: list[list[list[str]]]) -> list[list[list[str]]]:
    """Each sentence's references as the model's tokens. Tokenised ones stay as they are."""
    preparation = model.target_preparation
    if not preparation or not (preparation.is_raw or looks_raw(list(chain.from_iterable(wanted)))):
        return wanted
    return [[model.prepare_target(Parse(words)).words for words in each] for each in wanted]


def read_input(model: RuleModel, sentences: Sentences) -> list[Parse]:
    """Read sentences for a model: trees keep their function tags if its own did."""
    with model.reading():
        return read_parses(sentences)


def stream_input(model: RuleModel, path: PathLike, format: str | None = None) -> Iterator[Parse]:
    with model.reading():
        yield from stream_parses(path, format)
