"""Learns to put logical forms into words, from how their semantic parser derives each pair.

A parser may ignore words that a fluent sentence needs, so its rules are not simply inverted.
Each step of a derivation pairs a subterm with a phrase; cutting steps out of others gives rules.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from synmt.chart.decoder import ChartDecoder
from synmt.corpus.terms import CLOSE, COMMA, OPEN
from synmt.corpus.trees import Parse
from synmt.grammar.derivation import in_target
from synmt.grammar.labels import CATCH_ALL, SENTENCE
from synmt.grammar.model import LM, WORDS
from synmt.grammar.rule import Gap, Marker, Rule, Symbol
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.induction.styles import COMPACT
from synmt.lm.model import LanguageModel
from synmt.runtime.errors import NoDerivationError
from synmt.semantics.likelihood import Pair
from synmt.semantics.slots import slots_of

_CANDIDATES = 30  # Derivations among which to look for right ones.
_MOST_GAPS = 2
_FORWARD, _BACKWARD, _RULES, _UNSAID = "text_given_term", "term_given_text", "rules", "unsaid"
WEIGHTS = {_FORWARD: 1.0, _BACKWARD: 1.0, _RULES: -2.0, _UNSAID: -20.0, LM: 0.5, WORDS: 0.5}

Span = tuple[int, int]
Step = tuple[Span, Span]  # A subterm and its phrase.


def learn_verbalizer(
    parser: TreeGrammar, pairs: Sequence[Pair], language_model: LanguageModel
) -> TreeGrammar:
    """`pairs` are the sentences and logical forms that `parser` was trained on."""
    decoder = ChartDecoder(parser)
    counts: dict[Rule, float] = defaultdict(float)
    for (words, term), repeats in Counter((tuple(w), tuple(t)) for w, t in pairs).items():
        for steps, probability in _analyses(decoder, words, term).items():
            for rule in _rules(term, words, steps):
                counts[rule] += repeats * probability
    terms: dict[object, float] = defaultdict(float)
    texts: dict[object, float] = defaultdict(float)
    for rule, count in counts.items():
        terms[rule.label, rule.source] += count
        texts[rule.label, rule.target] += count

    def scored(rule: Rule, count: float) -> Rule:
        features = {
            _FORWARD: math.log(count / (terms[rule.label, rule.source] + 1)),
            _BACKWARD: math.log(count / (texts[rule.label, rule.target] + 1)),
            _RULES: 1.0,
        }
        return replace(rule, features=features, count=count, alignment=rule.links)

    rules = [*map(scored, counts, counts.values()), *_last_resorts([t for _, t in pairs])]
    grammar = TreeGrammar.from_rules(rules, start=SENTENCE, language_model=language_model)
    return replace(grammar, style=COMPACT.name, weights=dict(WEIGHTS), reads_terms=True)


def _analyses(
    decoder: ChartDecoder, words: Sequence[str], term: Sequence[str]
) -> dict[tuple[Step, ...], float]:
    """Ways to give subterms the narrowest phrases that mean them, with their probabilities."""
    whole: Step = (0, len(term)), (0, len(words))
    try:
        forest = decoder.search(Parse(list(words)), None, whole=True)
    except NoDerivationError:
        return {(whole,): 1.0}
    odds: dict[tuple[Step, ...], float] = defaultdict(float)
    parses = [p for p in forest.kbest(_CANDIDATES, distinct=False) if p.tokens == list(term)]
    for parse in parses:
        phrases = dict([whole])
        for step, bounds in in_target(parse.derivation):
            if 0 < bounds[0] < bounds[-1]:
                phrases[bounds[0], bounds[-1]] = step.start, step.stop
        odds[tuple(phrases.items())] += math.exp(parse.score - parses[0].score)
    return {steps: odd / sum(odds.values()) for steps, odd in odds.items()} or {(whole,): 1.0}


def _rules(term: Sequence[str], words: Sequence[str], steps: Sequence[Step]) -> Iterator[Rule]:
    for step in steps:
        (start, stop), _ = step
        inside = sorted(s for s in steps if start < s[0][0] and s[0][1] <= stop)
        for number in range(_MOST_GAPS + 1):
            for holes in combinations(inside, number):
                if number < 2 or holes[0][0][1] <= holes[1][0][0]:
                    source, target = (
                        _cut(side, step[k], [hole[k] for hole in holes])
                        for k, side in enumerate((term, words))
                    )
                    yield Rule(SENTENCE if step is steps[0] else CATCH_ALL, source, target)


def _cut(words: Sequence[str], span: Span, holes: Sequence[Span]) -> tuple[Symbol, ...]:
    symbols: list[Symbol] = [*words[: span[1]]]
    for (start, stop), number in sorted(((hole, k) for k, hole in enumerate(holes)), reverse=True):
        symbols[start:stop] = [Gap(CATCH_ALL, number + 1)]
    return tuple(symbols[span[0] :])


def _last_resorts(terms: Sequence[Sequence[str]]) -> Iterator[Rule]:
    """A function may go unsaid, and a name that has no rule is copied."""
    arities = {slot.rpartition("/")[::2] for term in terms for slot, _ in [*slots_of(term)][1:]}
    for function, arity in sorted(arities):
        gaps = tuple(Gap(CATCH_ALL, number + 1) for number in range(int(arity)))
        arguments = [symbol for gap in gaps for symbol in (COMMA, gap)][1:]
        yield Rule(CATCH_ALL, (function + OPEN, *arguments, CLOSE), gaps, {_UNSAID: 1})
    whole, name = (Gap(CATCH_ALL, 1),), (Marker.UNKNOWN_WORD,)
    yield Rule(SENTENCE, whole, whole, {_UNSAID: 1})
    yield Rule(CATCH_ALL, name, name, {_UNSAID: 1}, [(0, 0)])
