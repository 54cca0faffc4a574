"""New pairs from a real one: one aligned subtree gives way to another of its label."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import islice
from typing import Any

from synmt.corpus.parallel import Corpus
from synmt.corpus.readers import Sentences
from synmt.grammar.derivation import Derivation, in_target
from synmt.grammar.labels import GLUE
from synmt.grammar.rule import Rule
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.pairs.biparsing import MAX_TOKENS, biparse
from synmt.pairs.samples import Sample, Sieve
from synmt.pairs.sampling import DEFAULT_MAX_LENGTH, Sampler, source_lengths
from synmt.runtime.errors import InputError

_PATIENCE = 1000  # Draws in a row that give nothing new, after which a subtree is left alone.


def vary(
    grammar: TreeGrammar,
    source: Any,
    target: Any,
    n: int | None = None,
    *,
    seed: int = 0,
    min_length: int = 1,
    max_length: int | None = None,
    max_target_length: int = MAX_TOKENS,
    temperature: float = 1.0,
    exclude: Corpus | Sentences | None = None,
) -> Iterator[Sample]:
    """Up to `n` distinct pairs that differ from this one in one subtree of its best derivation."""
    if n is not None and n < 0:
        raise InputError(f"cannot draw {n} samples")
    forest = biparse(grammar, source, target)
    grammar, best = forest.model, forest.best()
    real = Sample(forest.source.words, best.tokens, grammar, lambda: best.derivation.rules)
    sampler, keep = Sampler(grammar, temperature, seed), Sieve(grammar, True, exclude)
    keep(real)
    lengths = source_lengths(grammar, 1, max_length, DEFAULT_MAX_LENGTH)

    @cache
    def subtrees(label: str) -> Iterator[Sample]:
        return sampler.stream(grammar.table.labels.index(label), lengths, max_target_length)

    def fits(new: Sample) -> bool:
        spans = (s.stop - s.start for s in new.derivation if s.rule.label != GLUE)
        return (
            min_length <= len(new.source) <= (max_length or MAX_TOKENS)
            and len(new.target) <= max_target_length
            and keep(new)
            and max(spans) <= (grammar.span_limit or MAX_TOKENS)
        )

    def samples() -> Iterator[Sample]:
        steps = _swappable(real.derivation, grammar.heads)
        while steps:
            step = steps[sampler.random.integers(len(steps))]
            parts = islice(subtrees(step.rule.label), _PATIENCE)
            if new := next(filter(fits, map(partial(_swapped, grammar, real, step), parts)), None):
                yield new
            else:
                steps.remove(step)

    return islice(samples(), n)


def _swappable(root: Derivation, labels: list[str]) -> list[Derivation]:
    """The steps that are less than their parent: a unary chain goes whole or not at all."""
    steps = (child for step in root for child in step.children if len(step.rule.source) > 1)
    return [step for step in steps if step.rule.label in labels]


def _swapped(grammar: TreeGrammar, real: Sample, step: Derivation, part: Sample) -> Sample:
    source = [*real.source[: step.start], *part.source, *real.source[step.stop :]]
    target = real.target[:]
    for placed, bounds in reversed(in_target(real.derivation)):
        if placed is step:
            target[bounds[0] : bounds[-1]] = part.target

    def rules() -> list[Rule]:
        at = list(real.derivation).index(step)
        return [*real.rules[:at], *part.rules, *real.rules[at + len(step.rules) :]]

    return Sample(source, target, grammar, rules)
