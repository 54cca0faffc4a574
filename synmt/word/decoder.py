"""Runs greedy search on one sentence at a time, from any number of threads."""

import math
from functools import cache

import numpy as np

from synmt.alignment.fertility import FERTILITIES
from synmt.corpus.trees import Parse
from synmt.corpus.vocabulary import UNKNOWN
from synmt.grammar.translation import copy_ids
from synmt.runtime.arrays import Array, Ragged, offsets_of
from synmt.runtime.errors import NoDerivationError
from synmt.word.dictionary import candidates_of
from synmt.word.forest import WordForest
from synmt.word.greedy import climb
from synmt.word.hypothesis import MAX_INPUT, NULL, longest_output
from synmt.word.model import CHANNEL_FEATURES, WordModel
from synmt.word.scoring import Problem, sentence_start

DEFAULT_BEAM = 200
_WIDEST_BEAM = 10_000


class GreedyDecoder:
    def __init__(self, model: WordModel) -> None:
        assert model.channel.fertility
        self.model = model
        self._candidates = candidates_of(model.table)
        self._weights = np.array([model.weight_of(name) for name in CHANNEL_FEATURES])
        factorials = [math.factorial(n) for n in range(FERTILITIES)]
        self._fertility = np.log(model.channel.fertility.probabilities * factorials)
        self._length_tables = cache(self._tabulate_length)

    def search(self, source: Parse, beam: int | None, whole: bool) -> WordForest:
        """The local optimum and, if `whole`, the best hypotheses on the way, `beam` in all.

        A long sentence is cut into pieces. The channel scores each alone, the language model runs
        through them all, and only the last has alternatives.
        """
        model, words, lm = self.model, source.words, self.model.automaton
        pieces = np.array_split(np.arange(len(words)), math.ceil(len(words) / MAX_INPUT) or 1)
        copies, state = copy_ids(model, words), sentence_start(lm, model.word_scoring)
        scores, features = np.zeros(1), np.zeros((1, len(CHANNEL_FEATURES)))
        outputs, links = [np.zeros(0, np.int32)], np.zeros((1, len(words)), np.int64)
        for piece in pieces:
            is_last = piece is pieces[-1]
            problem, ids = self._pose([words[j] for j in piece], copies[piece], state, is_last)
            count = min(beam or DEFAULT_BEAM, _WIDEST_BEAM) if whole and is_last else 1
            found = climb(problem, lm, count)
            if not len(found):
                raise NoDerivationError("under these weights no translation has a finite score")
            own, links = (
                found["links"][:, : len(piece)].astype(np.int64),
                links.repeat(len(found), 0),
            )
            links[:, piece] = np.where(own == NULL, NULL, own + len(outputs[0]))
            outputs = [
                np.append(outputs[0], ids[each["words"][: each["length"]]]) for each in found
            ]
            scores, features = scores + found["score"], features + found["features"]
            state = int(found["left"][0]), int(found["right"][0])
        packed = Ragged(np.concatenate(outputs), offsets_of([len(each) for each in outputs]))
        return WordForest.of(model, source, scores, packed, links, features)

    def _pose(
        self, piece: list[str], copies: Array, state: tuple[int, int], is_last: bool
    ) -> tuple[Problem, Array]:
        """A piece's problem, and the output id of each of the problem's words."""
        model, table = self.model, self.model.channel.translation
        inputs = model.table.source_vocabulary.encode(piece)
        candidates = self._candidates.take(inputs)
        unknown = candidates.lengths == 0
        words = np.insert(candidates.values, candidates.offsets[:-1][unknown], UNKNOWN)
        words = np.concatenate([words, model.fillers])
        firsts = offsets_of(np.maximum(candidates.lengths, 1))

        pairs = words.repeat(len(inputs)), np.tile(inputs, len(words))
        chances = table.look_up(*pairs).reshape(len(words), len(inputs))
        chances = np.vstack([chances, table.nulls[inputs]])
        ids, lm_ids, copied = words.copy(), model.lm_ids[words], firsts[:-1][unknown]
        chances[:, unknown] = 0  # Only its copy gives an unknown word.
        chances[copied, np.flatnonzero(unknown)] = 1
        ids[copied], lm_ids[copied] = copies[unknown], model.copied_lm_ids(piece)[unknown]
        with np.errstate(divide="ignore"):
            translation = np.log(chances)
        distortion, null_fertility = self._length_tables(len(piece))
        tables = translation, distortion, self._fertility[words], null_fertility
        weights = self._weights, model.word_scoring
        return Problem(firsts, lm_ids, *tables, *weights, *state, is_last), ids

    def _tabulate_length(self, inputs: int) -> tuple[Array, Array]:
        """The distortion and NULL fertility tables for pieces of one length."""
        channel, longest = self.model.channel, longest_output(inputs)
        assert channel.distortion
        distortion = np.zeros((longest + 1, longest, inputs))
        for length in range(1, longest + 1 if inputs else 0):
            distortion[length, :length] = np.log(channel.distortion.block(length, inputs)[:, 1:].T)
        null_fertility = [
            math.log(math.comb(inputs - n, n))
            + n * math.log(channel.p1)
            + (inputs - 2 * n) * math.log1p(-channel.p1)
            for n in range(inputs // 2 + 1)
        ]
        return distortion, np.array(null_fertility)
