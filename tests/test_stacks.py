"""The stack decoder, against a list of all segmentations and orders."""

import functools
from dataclasses import replace
from random import Random

import oracles
import pytest
from pytest import approx

import synmt
from synmt import InputError, LanguageModel, PhraseModel, Rule
from synmt.grammar.table import RuleTable
from synmt.phrase.model import MAX_DISTORTION, REORDERING, phrase_frame
from synmt.phrase.stacks import Stacks

WIDE = 10**6


def phrase_model(rules, weights, **options):
    table = RuleTable.of(rules).extended(phrase_frame())
    return PhraseModel(table=table, weights=weights, **options)


def rule_score(weights, row):
    score, previous = 0.0, (0, 0, None)
    for start, stop, rule in row:
        turn = "monotone" if start == previous[1] else "swap" if stop == previous[0] else "apart"
        score -= weights["distortion"] * abs(start - previous[1])
        score += weights["f"] * rule.features["f"] if rule else weights["pass_through"]
        for payer, name in (rule, f"{turn}_previous"), (previous[2], f"{turn}_next"):
            score += weights[name] * payer.features.get(name, 0) if payer else 0
        previous = start, stop, rule
    return score


def check(random, order, limit, lexicalised):
    names = ["f", *REORDERING] if lexicalised else ["f"]
    rules = [
        Rule(
            "X",
            tuple(source),
            tuple(random.choices("pqrz", k=random.randint(0, 3))),
            {name: random.uniform(-2, 0) for name in names},
        )
        for source in [["a"], *oracles.random_sentences(random, "ab", 6, longest=3)]
    ]
    others = ["distortion", "pass_through", "words", "language_model", "unknown_to_language_model"]
    weights = {name: random.uniform(-0.3, 1) for name in ["f", *REORDERING, *others]}
    lm = order and LanguageModel.train(oracles.random_sentences(random, "pqrc", 12), order=order)
    model = phrase_model(rules, weights, language_model=lm, distortion_limit=limit)
    words = random.choices("aabbcd", k=random.randint(0, 4 if limit > 3 else 5))
    outside = functools.cache(functools.partial(oracles.output_score, model))
    scored = []
    for row in oracles.phrase_derivations(rules, words, limit):
        output = sum((rule.target if rule else (words[i],) for i, _, rule in row), ())
        scored.append((rule_score(weights, row) + outside(output), output))
    scores = sorted((score for score, _ in scored), reverse=True)

    forest = synmt.decode_forest(model, words, beam=WIDE)
    everything, distinct = forest.kbest(WIDE, distinct=False), forest.kbest(WIDE)
    assert forest.count() == len(scores)
    assert [result.score for result in everything] == approx(scores, abs=1e-4)
    assert {tuple(result.tokens): result.score for result in distinct} == approx(
        oracles.best_by_output(scored), abs=1e-4
    )
    best, greedy = (synmt.decode(model, words, beam=beam) for beam in (WIDE, 1))
    assert best.score == approx(scores[0], abs=1e-4)
    for result in best, greedy, everything[-1]:
        assert oracles.weighted(model, result) == approx(result.score, abs=1e-4)
        assert [word for part in result.segments for word in part.target] == result.tokens
        assert [word for part in sorted(result.segments) for word in part.source] == words
        assert result.tree.leaves() == result.tokens
        assert all(len(subtree) for subtree in result.tree)


@pytest.mark.parametrize("lexicalised", [False, True])
@pytest.mark.parametrize("limit", [0, 1, 2, 3, MAX_DISTORTION])
@pytest.mark.parametrize("order", [None, 3])
def test_search_equals_brute_force(order, limit, lexicalised):
    for seed in range(10):
        check(Random(seed), order, limit, lexicalised)


def test_stacks_can_grow(monkeypatch):
    def cramped(edges, candidates, joins):
        return (
            roomy(2, 2, joins) if (edges, candidates) == first else roomy(edges, candidates, joins)
        )

    roomy, first = Stacks.of_size, (1 << 14, 1 << 12)
    monkeypatch.setattr(Stacks, "of_size", cramped)
    for seed in range(10):
        check(Random(seed), 2, 3, True)


def test_segments_show_the_order():
    rules = [Rule("X", ("blue",), ("bleue",)), Rule("X", ("the", "house"), ("la", "maison"))]
    lm = LanguageModel.train(["la maison bleue"])
    model = phrase_model(rules, {"language_model": 1}, language_model=lm)
    result = synmt.decode(model, "blue the house")
    assert result.segments == [
        (1, 3, ["the", "house"], ["la", "maison"]),
        (0, 1, ["blue"], ["bleue"]),
    ]
    assert result.features["distortion"] == -4


@pytest.mark.parametrize("limit", [3, MAX_DISTORTION])
def test_a_model_that_loves_jumps_still_finishes(limit):
    model = phrase_model([Rule("X", ("a",), ("p",))], {"distortion": -1}, distortion_limit=limit)
    words = [str(number) for number in range(150)]
    result = synmt.decode(model, words, beam=1)
    assert sorted(result.tokens) == sorted(words) and result.tokens != words
    with pytest.raises(InputError, match="distortion limit"):
        replace(model, distortion_limit=MAX_DISTORTION + 1)
