"""Draws pairs from a grammar, top down. Every gap gets a rule of its own label; glue is not used.

Tries that break a limit are thrown away, so the rest keep their relative probabilities.
"""

import logging
from collections.abc import Callable, Iterator
from itertools import islice

import numpy as np

from synmt.corpus.parallel import Corpus
from synmt.corpus.readers import Sentences
from synmt.grammar.checks import useful_rules
from synmt.grammar.operations import normalised
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.pairs.biparsing import MAX_TOKENS, bare
from synmt.pairs.drawing import Choices, drawn
from synmt.pairs.samples import Sample, Sieve, Speller
from synmt.runtime.arrays import Array, Ragged, offsets_of
from synmt.runtime.errors import InputError
from synmt.runtime.grouping import sorted_by

DEFAULT_MAX_LENGTH = 100
PATIENCE = 200_000  # Tries in a row that give nothing, after which there are held to be no more.
_RANDOMS_A_BATCH = 1 << 15

_logger = logging.getLogger(__name__)


def sample(
    grammar: TreeGrammar,
    n: int | None = None,
    *,
    seed: int = 0,
    start: str | None = None,
    min_length: int = 1,
    max_length: int | None = None,
    max_target_length: int = MAX_TOKENS,
    temperature: float = 1.0,
    distinct: bool = False,
    exclude: Corpus | Sentences | None = None,
) -> Iterator[Sample]:
    """`n` pairs, or an endless stream. It ends early if no new pair turns up for long.

    Lengths count source words. A `temperature` above 1 evens the rules' probabilities out.
    No pair has the source of a sentence in `exclude`.
    """
    if n is not None and n < 0:
        raise InputError(f"cannot draw {n} samples")
    sampler = Sampler(bare(grammar), temperature, seed)
    lengths = source_lengths(grammar, min_length, max_length, DEFAULT_MAX_LENGTH)
    label, keep = start_label(grammar, start), Sieve(grammar, distinct, exclude)

    def samples() -> Iterator[Sample]:
        count = 0
        for found in sampler.stream(label, lengths, max_target_length, keep):
            count += 1
            yield found
        if not count:
            raise InputError(f"{PATIENCE:,} tries gave no pair that meets the conditions")
        _logger.warning("Stopped at %d pairs, as %d more tries gave no other.", count, PATIENCE)

    return islice(samples(), n)


def source_lengths(grammar: TreeGrammar, least: int, most: int | None, default: int) -> range:
    """Without glue, no sentence is longer than the span limit."""
    longest = min(default if most is None else most, grammar.span_limit or MAX_TOKENS)
    if longest < max(least, 1):
        raise InputError(f"no sentence has at least {max(least, 1)} words and at most {longest}")
    return range(max(least, 1), longest + 1)


def start_label(grammar: TreeGrammar, start: str | None) -> int:
    name = start or grammar.start
    if name not in grammar.heads:
        raise InputError(f"no rule has the start label {name}")
    label = grammar.table.labels.index(name)
    if not rules_below(grammar, label).size:
        raise InputError(f"{name} derives no words")
    return label


def rules_below(grammar: TreeGrammar, label: int) -> Array:
    """The rules that a derivation from a label can use, without the frame."""
    table = grammar.table
    rules = np.flatnonzero(~table.framing)
    return rules[useful_rules(table.signatures.select(rules), np.arange(len(table.labels)), label)]


def _choices(grammar: TreeGrammar, temperature: float) -> Choices:
    table = grammar.table
    labels = table.rule_labels
    rules = sorted_by(labels, order=np.flatnonzero(~table.framing))
    offsets = offsets_of(np.bincount(labels[rules], minlength=len(table.labels)))
    shares = np.exp(normalised(grammar.log_probabilities[rules] / temperature, labels[rules]))
    sums = np.append(0, np.cumsum(shares))
    cumulative = sums[1:] - sums[offsets[labels[rules]]]
    sizes = table.sources.pool.lengths[table.sources.ids]
    return Choices(Ragged(rules, offsets), cumulative, table.signatures, sizes)


class Sampler:
    def __init__(self, grammar: TreeGrammar, temperature: float, seed: int) -> None:
        if not 0 < temperature < np.inf or seed < 0:
            raise InputError("the temperature must be above 0, and the seed at least 0")
        if grammar.scratch.get("temperature") != temperature:  # Slow to make for a large grammar.
            grammar.scratch["sampler"] = _choices(grammar, temperature), Speller(grammar)
            grammar.scratch["temperature"] = temperature
        self._choices, self._speller = grammar.scratch["sampler"]
        self.random = np.random.default_rng(seed)

    def stream(
        self,
        label: int,
        lengths: range,
        longest_target: int,
        keep: Callable[[Sample], bool] = bool,
    ) -> Iterator[Sample]:
        idle = 0
        while idle < PATIENCE:
            rows, tries = drawn(self._choices, label, lengths, self.random.random(_RANDOMS_A_BATCH))
            idle += tries
            for found in filter(keep, self._speller.samples(rows, lengths[-1], longest_target)):
                idle = 0
                yield found
