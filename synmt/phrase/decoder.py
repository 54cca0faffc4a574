"""Runs the stack kernels on one sentence at a time, from any number of threads."""

import numpy as np

from synmt.corpus.trees import Parse
from synmt.forest.hypergraph import MAX_ROOM, NONE, finish
from synmt.grammar.translation import copy_ids
from synmt.lm.automaton import new_join_cache
from synmt.phrase.forest import PhraseForest
from synmt.phrase.model import DISTORTION, REORDERING, PhraseModel
from synmt.phrase.options import find_options
from synmt.phrase.stacks import fill_stacks
from synmt.phrase.workspace import NO_EDGES, Problem, Stacks
from synmt.runtime.arrays import Array
from synmt.runtime.errors import InputError

DEFAULT_BEAM = 200
_KEPT_EDGES = 1 << 20  # Larger stacks are not kept for the next sentence.


class StackDecoder:
    def __init__(self, model: PhraseModel) -> None:
        self.model = model
        self._index = model.index
        self._longest = int(model.table.sources.pool.lengths.max())
        weights = [] if model.reordering_column is None else map(model.weight_of, REORDERING)
        self._constants = (
            model.table.dense,
            np.fromiter(weights, np.float64),
            model.reordering_column or 0,
            model.weight_of(DISTORTION),
            model.distortion_limit,
            model.word_scoring,
            len(model.table) - 1,
        )
        self._idle: list[Stacks] = []

    def search(
        self, source: Parse, beam: int | None, whole: bool, ids: Array | None = None
    ) -> PhraseForest:
        """The forest of a sentence: all that search kept if `whole`, else the best derivation."""
        model, words, lm = self.model, source.words, self.model.automaton
        futures = np.full((len(words) + 1, model.distortion_limit + 2), -np.inf)
        futures[:, 0] = futures[-1, -1] = 0
        problem = Problem(
            model.table.source_vocabulary.encode(words) if ids is None else ids,
            model.copied_lm_ids(words),
            np.full((len(words), self._longest), NONE, np.int32),
            futures,
            *self._constants,
            beam or DEFAULT_BEAM,
            whole,
        )
        find_options(self._index, lm, problem)
        try:
            stacks = self._idle.pop()
        except IndexError:
            stacks = Stacks.of_size(1 << 14, 1 << 12, new_join_cache())
        bounds = np.empty(len(words) + 2, np.int64)
        while (root := fill_stacks(self._index, lm, problem, stacks, bounds)) < 0:
            edges, candidates = len(stacks.states), len(stacks.candidates)
            sizes = (4 * edges, candidates) if root == NO_EDGES else (edges, 4 * candidates)
            if max(sizes) > MAX_ROOM:
                raise InputError("the stacks are too large; use a narrower beam")
            stacks = Stacks.of_size(*sizes, stacks.joins)
        graph = finish(
            stacks.arena, root, whole, *model.table.targets, copy_ids(model, words), True
        )
        if len(stacks.states) <= _KEPT_EDGES and not stacks.used[-1] >> 30:
            self._idle.append(stacks)
        return PhraseForest(graph, model, source)
