"""The noisy channel (Brown et al. 1993): the best output maximises P(input | output) P(output)."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from synmt.alignment.classical import ClassicalModel
from synmt.alignment.training import Training
from synmt.corpus.parallel import Corpus
from synmt.grammar.model import LM, RuleModel
from synmt.lm.model import LanguageModel
from synmt.runtime.arrays import Array
from synmt.runtime.errors import InputError
from synmt.word.dictionary import build_dictionary, choose_fillers

# The logarithms of Model III's four factors.
CHANNEL_FEATURES = ["translation", "distortion", "fertility", "null_fertility"]
_SMOOTHING = 2.0  # Pseudo-counts a row. Translation wants fewer than alignment does.


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class WordModel(RuleModel):
    """Its rules are a dictionary, which only proposes words; the channel scores them."""

    KIND = "words"

    channel: ClassicalModel  # Model III. Its source is this model's target.
    fillers: Array  # The target words that search may insert, as translations of nothing.

    @classmethod
    def train(
        cls, corpus: Corpus, language_model: LanguageModel, threads: int | None = None
    ) -> Self:
        """The textbook's model: the channel and the language model have weight 1."""
        training = Training(corpus.reversed(), smoothing=_SMOOTHING, threads=threads)
        if not len(training.grid.keys):
            raise InputError("the corpus has no pair that Model III can learn from")
        channel = training.run("ibm3")
        assert channel.fertility
        target = corpus.target
        frequencies = np.bincount(target.sentences.values, minlength=len(target.vocabulary))
        return cls(
            table=build_dictionary(channel.translation, channel.fertility, frequencies),
            weights=dict.fromkeys([*CHANNEL_FEATURES, LM], 1.0),
            language_model=language_model,
            channel=channel,
            fillers=choose_fillers(channel.fertility, frequencies),
        )

    @property
    def style(self) -> str:
        return "word"

    @property
    def decoder_features(self) -> list[str]:
        return [*super().decoder_features, *CHANNEL_FEATURES]
