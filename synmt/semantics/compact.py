"""The compact style: a smallest grammar, labelled, and weighted to choose among its parses."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from synmt.corpus.terms import subterms
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.induction.styles import COMPACT
from synmt.runtime.errors import InputError
from synmt.semantics.association import Association, name_rules
from synmt.semantics.compression import smallest_grammar
from synmt.semantics.features import Featured, term_rules, text_rules
from synmt.semantics.likelihood import Pair, fit_scores
from synmt.semantics.slots import start_rule
from synmt.semantics.templates import GAPS, Alphabet, Template
from synmt.semantics.variants import analogues, reworded, single_words

SCORE = "score"
_MOST_WEIGHTED = 2000  # Pairs that the weights are learnt from.


class Settings(NamedTuple):
    """`benchmarks/semantic_parsing.py cross-validation` compares these with others."""

    caution: float = 100  # How much larger an unreliable rule counts as.
    weakest_link: float = 0.2  # The correlation that earns a word and a function a rule.
    surest_link: float = 0.9  # And the one at which the search starts from that rule.
    decay: float = 0.1  # The penalty on large weights.


def learn_compact(
    pairs: Sequence[Pair], separator: str | None, settings: Settings | None = None
) -> TreeGrammar:
    """The targets are logical forms if they have a `separator`."""
    settings, alphabet = settings or Settings(), Alphabet()
    pairs = list(dict.fromkeys((tuple(source), tuple(target)) for source, target in pairs))
    if not pairs:
        raise InputError("the corpus has no pair with words on both sides")
    wrapper = None if separator is None else _wrapper([target for _, target in pairs])
    examples = [
        Template(alphabet.encode(source), alphabet.encode(target[1:-1] if wrapper else target))
        for source, target in pairs
    ]
    induce = _for_text if separator is None else _for_terms
    rules, features = zip(
        (start_rule(wrapper), {}), *induce(examples, alphabet, settings), strict=True
    )
    chosen = [pairs[i] for i in np.random.default_rng(0).permutation(len(pairs))[:_MOST_WEIGHTED]]
    scores, uses = fit_scores(TreeGrammar.from_rules(rules), features, chosen, settings.decay)
    grammar = TreeGrammar.from_rules(
        replace(rule, features={SCORE: score}, count=round(count, 2), alignment=rule.links)
        for rule, score, count in zip(rules, scores.tolist(), uses.tolist(), strict=True)
    )
    return replace(grammar, style=COMPACT.name, weights={SCORE: 1.0}, term_separator=separator)


def _wrapper(terms: Sequence[Sequence[str]]) -> str | None:
    """The function of one argument, if any, that is around every term."""
    first = terms[0][0]
    wrapped = all(t[0] == first and len(t) > 2 and subterms(t)[1][2] == len(t) - 1 for t in terms)
    return first if wrapped else None


def _for_text(pairs: list[Template], alphabet: Alphabet, settings: Settings) -> Iterator[Featured]:
    names = name_rules(pairs, alphabet, terms=False)
    return text_rules(smallest_grammar(pairs, names, None, settings.caution), alphabet)


def _for_terms(pairs: list[Template], alphabet: Alphabet, settings: Settings) -> Iterator[Featured]:
    """Rules that only drop words are left out, as any word may be skipped at a learnt cost."""
    association = Association(pairs)
    seeds = name_rules(pairs, alphabet, terms=True)
    seeds.update(single_words(pairs, association, alphabet, settings.surest_link))
    smallest = smallest_grammar(pairs, seeds, alphabet.is_term, settings.caution)
    kinds = {rule: "smallest" for rule in smallest if rule.target != GAPS[0]}
    kinds = (
        dict.fromkeys(single_words(pairs, association, alphabet, settings.weakest_link), "single")
        | dict.fromkeys(analogues(kinds, association, alphabet), "analogue")
        | reworded(kinds, association)
        | kinds
    )
    return term_rules(kinds, pairs, association, alphabet)
