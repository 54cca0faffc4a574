"""Tuning a model's weights on a development set."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeVar

from synmt.corpus.parallel import Corpus
from synmt.corpus.readers import Sentences, read_parses
from synmt.corpus.references import read_references
from synmt.grammar.filtering import usable_rules
from synmt.grammar.model import RuleModel
from synmt.pipeline.decoding import decode_forest
from synmt.pipeline.preparing import prepared_references
from synmt.runtime.arrays import Array
from synmt.runtime.errors import InputError, SynmtError
from synmt.runtime.sharding import shard_map
from synmt.tuning.loop import DEFAULT_OPTIMIZER, DEFAULT_ROUNDS, best_weights
from synmt.tuning.pool import Candidates

Model = TypeVar("Model", bound=RuleModel)

NBEST = 50
BEAM = 120  # The weights carry over to wider beams.
_PAIRS_A_JOB = 16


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

    `references` are further translations of `dev`, beside its own target side.
    """
    parses = read_parses(dev.source)
    sources = [model.prepare(parse).words for parse in parses]
    wanted = read_references(parses, "the development set", [dev.target, *references])
    wanted = prepared_references(model, wanted)
    pairs = [(words, refs) for words, refs in zip(sources, wanted, strict=True) if words and refs]
    small = model.with_table(model.table.select(usable_rules(model.table, sources)))
    small = replace(small, source_preparation=None, corpus=None, stored_reorders=None)

    def named(weights: Array) -> dict[str, float]:
        chosen = zip(model.feature_names, weights.tolist(), strict=True)
        return {name: weight for name, weight in chosen if weight or name in model.weights}

    def decode(weights: Array) -> Candidates:
        trial = small.with_weights(named(weights))
        shared = trial, beam or BEAM
        lists = shard_map(_candidates, shared, pairs, threads, ahead=16, batch=_PAIRS_A_JOB)
        found = [each for each in lists if each]
        trial.scratch.clear()  # Its decoder refers back to it, which would delay freeing both.
        if not found:
            raise InputError("the model can translate no sentence of the development set")
        return Candidates.concatenate(found)

    settings = optimizer or DEFAULT_OPTIMIZER, rounds or DEFAULT_ROUNDS, seed
    return model.with_weights(named(best_weights(decode, model.weight_vector, *settings)))


def _candidates(
    model: RuleModel, beam: int, pair: tuple[list[str], list[list[str]]]
) -> Candidates | None:
    try:
        return Candidates.of(decode_forest(model, pair[0], beam=beam), pair[1], NBEST)
    except SynmtError:  # Too long, or underivable: under any weights alike.
        return None
