"""Tuning a model's weights on a development set."""

import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple, TypeVar

from synmt.corpus.parallel import Corpus
from synmt.corpus.readers import Sentences, read_parses
from synmt.corpus.references import read_references
from synmt.grammar.filtering import usable_rules
from synmt.grammar.model import RuleModel
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.pipeline.decoding import decode_forest
from synmt.pipeline.preparing import prepared_references
from synmt.rescoring.model import REWEIGHTING, SCORES, Rescorer
from synmt.runtime.arrays import Array
from synmt.runtime.errors import InputError, SynmtError
from synmt.runtime.sharding import shard_map
from synmt.tuning.loop import DEFAULT_OPTIMIZER, DEFAULT_ROUNDS, best_weights
from synmt.tuning.mira import pool_bleu
from synmt.tuning.pool import Candidates

Model = TypeVar("Model", bound=RuleModel)

NBEST = 50
BEAM = 120  # The weights carry over to wider beams.
_RANKING_ROUNDS = 3
_PAIRS_A_JOB = 16

_logger = logging.getLogger(__name__)


class Tuned(NamedTuple):
    """What tuning chooses."""

    weights: dict[str, float]
    reweighting: dict[str, float]

    @classmethod
    def of(cls, model: RuleModel) -> "Tuned":
        rescorer = _rescorer_of(model)
        return cls(model.weights, rescorer.reweighting if rescorer else {})

    def applied_to(self, model: Model) -> Model:
        if isinstance(model, TreeGrammar) and model.rescorer:
            model = replace(model, rescorer=replace(model.rescorer, reweighting=self.reweighting))
        return model.with_weights(self.weights)


def tune(
    model: Model,
    dev: Corpus,
    *,
    references: Sequence[Sentences] = (),
    optimizer: str | None = None,
    rounds: int | None = None,
    seed: int = 0,
    beam: int | None = None,
    threads: int | None = None,
) -> Model:
    """The model with the weights that give the best BLEU on `dev`, read as plain text.

    `references` are further translations of `dev`, beside its own target side. With a rescorer,
    search is tuned without it first, and then the ranking of the lists that search gives.
    """
    parses = read_parses(dev.source)
    sources = [model.prepare(parse).words for parse in parses]
    wanted = read_references(parses, "the development set", [dev.target, *references])
    wanted = prepared_references(model, wanted)
    pairs = [(words, refs) for words, refs in zip(sources, wanted, strict=True) if words and refs]
    small = model.with_table(model.table.select(usable_rules(model.table, sources)))
    small = replace(small, source_preparation=None, corpus=None, stored_reorders=None)

    def decode(trial: RuleModel) -> Candidates:
        shared = trial, beam or BEAM
        lists = shard_map(_candidates, shared, pairs, threads, ahead=16, batch=_PAIRS_A_JOB)
        found = [each for each in lists if each]
        trial.scratch.clear()  # Its decoder refers back to it, which would delay freeing both.
        if not found:
            raise InputError("the model can translate no sentence of the development set")
        return Candidates.concatenate(found)

    optimize = partial(best_weights, optimizer=optimizer or DEFAULT_OPTIMIZER, seed=seed)
    bare = replace(small, rescorer=None) if _rescorer_of(small) else small  # type: ignore[call-arg]
    score, vector = optimize(
        lambda weights: decode(_weighted(bare, weights)),
        bare.weight_vector,
        rounds=rounds or DEFAULT_ROUNDS,
    )
    best = Tuned(_weighted(bare, vector).weights, {})
    if _rescorer_of(small):
        searching = best.applied_to(small)
        lists = decode(searching)
        score, vector = optimize(lambda _: lists, searching.weight_vector, rounds=_RANKING_ROUNDS)
        best = _reranking(searching, _weighted(searching, vector).weights)
    before = pool_bleu(decode(small), small.weight_vector)
    _logger.info("Dev BLEU: %.2f untuned, %.2f tuned.", 100 * before, 100 * max(before, score))
    return best.applied_to(model) if score >= before else model


def _rescorer_of(model: RuleModel) -> Rescorer | None:
    return model.rescorer if isinstance(model, TreeGrammar) else None


def _weighted(model: Model, vector: Array) -> Model:
    chosen = zip(model.feature_names, vector.tolist(), strict=True)
    return model.with_weights({name: w for name, w in chosen if w or name in model.weights})


def _reranking(searching: RuleModel, final: dict[str, float]) -> Tuned:
    """Weights that search as before, and then rank by the `final` ones."""
    own = {name: final[name] for name in SCORES} | {REWEIGHTING: 1.0}
    shifts = {name: w - searching.weights.get(name, 0.0) for name, w in final.items()}
    return Tuned(searching.weights | own, {n: s for n, s in shifts.items() if s and n not in own})


def _candidates(
    model: RuleModel, beam: int, pair: tuple[list[str], list[list[str]]]
) -> Candidates | None:
    try:
        return Candidates.of(decode_forest(model, pair[0], beam=beam), pair[1], NBEST)
    except SynmtError:  # Too long, or underivable: under any weights alike.
        return None
