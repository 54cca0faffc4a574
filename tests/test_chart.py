"""The chart decoder and its forest, against a list of all derivations."""

import functools
import math
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from random import Random

import numpy as np
import oracles
import pytest
from nltk import Tree
from pytest import approx

import synmt
from synmt import Gap, InputError, LanguageModel, NoDerivationError, Rule, TreeGrammar
from synmt.chart import workspace
from synmt.corpus.trees import Parse
from synmt.forest.semirings import VITERBI

WIDE = 10**6
LABELS = ["S", "A", "X"]
SHAPES = {
    "plain": {},
    "many gaps": {"longest": 5},
    "unary cycles": {"unary": 5, "length": 2},
    "glue": {"glue": True, "unary": 1, "length": 3},
    "span limit": {"glue": True, "tree": True, "width": 2, "length": 4},
    "tree": {"tree": True, "unary": 1},
    "tree and glue": {"tree": True, "glue": True, "length": 3},
}


def random_rule(random, source, copying):
    numbers = iter(range(1, 9))
    source = [Gap(s, next(numbers)) if s in LABELS else s for s in source]
    gaps = [symbol for symbol in source if isinstance(symbol, Gap)]
    if copying and gaps:
        gaps = random.choices(gaps, k=random.randint(0, 3))
    target = gaps + random.choices("pqrz", k=random.randint(0, 2))
    random.shuffle(target)
    return Rule(random.choice(LABELS), tuple(source), tuple(target), {"f": random.uniform(-2, 1)})


def random_case(
    random, order, longest=3, unary=0, length=5, glue=False, tree=False, copying=False, width=None
):
    """The language model lacks `z` and `d`, and knows `c`, which no rule has."""
    sources = [[word] for word in "aabb"] + [[random.choice(LABELS)] for _ in range(unary)]
    sources += [
        random.choices([*LABELS * 2, *"ab"], k=random.randint(2, longest)) for _ in range(9)
    ]
    rules = list(dict.fromkeys(random_rule(random, source, copying) for source in sources))
    weights = {"f": 0.7, "words": 0 if copying else 0.3, "crossing": -0.9, "label_mismatch": -0.4}
    lm = None
    if order:
        lm = LanguageModel.train(oracles.random_sentences(random, "pqrc", 12), order=order)
        weights |= {"language_model": 0.6, "unknown_to_language_model": -0.5}
    if glue:
        weights |= {"glue": -0.2, "pass_through": -1.1}
    grammar = TreeGrammar.from_rules(rules, glue=glue, language_model=lm, weights=weights)
    words = random.choices(
        "aabbcdp" if glue else "ab", k=random.randint(max(length - 2, 1), length)
    )
    nodes = oracles.random_nodes(random, [*LABELS, "Q"], 0, len(words)) if tree else []
    derivations = oracles.chart_derivations(
        rules, words, None if glue else rules[0].label, nodes, width
    )
    return replace(grammar, span_limit=width), rules, Parse(words, nodes), derivations


def check(grammar, rules, sentence, derivations):
    costs = grammar.weights | {n: 0.7 * rule.features["f"] for n, rule in enumerate(rules)}
    outside = functools.cache(functools.partial(oracles.output_score, grammar))
    scored = [(outside(out) + sum(map(costs.get, steps)), out) for out, steps in derivations]
    scores = sorted((score for score, _ in scored), reverse=True)
    close = functools.partial(approx, abs=1e-4)

    best = synmt.decode(grammar, sentence, beam=WIDE)
    assert best.score == close(scores[0])
    assert best.tree.leaves() == best.tokens
    assert best.source_tree.leaves() == sentence.words

    forest = synmt.decode_forest(grammar, sentence, beam=WIDE)
    total = np.logaddexp.reduce(scores)
    assert forest.count() == len(scores)
    assert forest.total() == close(total)
    assert forest.inside_outside(VITERBI).inside[-1] == close(scores[0])
    everything = forest.kbest(len(scores) + 5, distinct=False)
    assert [result.score for result in everything] == close(scores)
    assert Counter(tuple(r.tokens) for r in everything) == Counter(out for _, out in scored)
    for result in best, *everything[:3], everything[-1]:
        assert oracles.weighted(grammar, result) == close(result.score)

    by_output, distinct = oracles.best_by_output(scored), forest.kbest(len(scores) + 5)
    assert [result.score for result in distinct] == close(sorted(by_output.values(), reverse=True))
    assert {tuple(result.tokens): result.score for result in distinct} == close(by_output)

    expected = Counter()
    for (score, _), (_, steps) in zip(scored, derivations, strict=True):
        for step in steps:
            expected[step] += math.exp(score - total)
    posteriors = forest.rule_posteriors()
    assert [posteriors.get(rule, 0) for rule in rules] == close(
        [expected[number] for number in range(len(rules))]
    )
    assert synmt.decode(grammar, sentence, beam=1).score <= scores[0] + 1e-4


def check_many(order, cases=12, **shape):
    derived = 0
    for seed in range(400):
        try:
            grammar, rules, sentence, derivations = random_case(Random(seed), order, **shape)
        except oracles.TooMany:
            continue
        if derivations:
            check(grammar, rules, sentence, derivations)
        else:
            with pytest.raises(NoDerivationError):
                synmt.decode(grammar, sentence, beam=WIDE)
        derived += bool(derivations)
        if derived == cases:
            break
    assert derived == cases


@pytest.mark.parametrize("order", [None, 1, 2, 4])
@pytest.mark.parametrize("shape", SHAPES)
def test_search_equals_brute_force(shape, order):
    check_many(order, **SHAPES[shape])


@pytest.mark.parametrize("shape", SHAPES)
def test_rules_may_copy_and_drop_gaps(shape):
    check_many(None, copying=True, **SHAPES[shape])


@pytest.mark.parametrize("shape", ["many gaps", "unary cycles", "glue"])
def test_every_arena_can_grow(shape, monkeypatch):
    def cramped(arity, kinds):
        chart = workspace.new_chart(arity, kinds)
        return chart._replace(
            arena=type(chart.arena).of_size(2, arity),
            heads=chart.heads[:2],
            items=chart.items[:2],
            **workspace._cell_room(2, arity),
        )

    monkeypatch.setattr("synmt.chart.decoder.new_chart", cramped)
    check_many(3, **SHAPES[shape])


def test_counts_are_exact_beyond_64_bits():
    grammar = TreeGrammar.fromstring("X -> X:1 X:2 ||| X:1 X:2 \n X -> 'a' ||| 'b'")
    forest = synmt.decode_forest(grammar, ["a"] * 51)
    assert forest.count() == math.comb(100, 50) // 51
    assert [result.tokens for result in forest.kbest(5)] == [["b"] * 51]


def test_long_lists_outgrow_their_first_room():
    grammar = TreeGrammar.fromstring("X -> 'a' ||| 'p' [0.6] \n X -> 'a' ||| 'q' [0.4]", glue=True)
    results = synmt.decode_nbest(grammar, ["a"] * 13, 10_000)
    assert len({str(result) for result in results}) == len(results) == 2**13


def test_a_rule_with_many_gaps_is_not_exponential():
    gaps = [f"X:{number}" for number in range(1, 13)]
    grammar = TreeGrammar.fromstring(f"""
        S -> {" ".join(gaps)} ||| {" ".join(reversed(gaps))}
        X -> 'a' X ||| X 'p'
        X -> 'a' ||| 'q'""")
    assert Counter(synmt.decode(grammar, ["a"] * 60).tokens) == {"q": 12, "p": 48}


def test_a_derivation_may_be_a_thousand_rules_deep():
    grammar = TreeGrammar.fromstring("S -> 'a' S ||| S 'p' \n S -> 'b' ||| 'q'")
    result = synmt.decode(grammar, ["a"] * 999 + ["b"])
    assert result.tokens == ["q"] + ["p"] * 999
    assert len(result.derivation.rules) == len(result.parse.nodes) == 1000
    assert sorted(result.alignment) == [(i, 999 - i) for i in range(1000)]


def test_threads_do_not_disturb_each_other(trained, unseen):
    def best(pair):
        return [(str(r), r.score) for r in synmt.decode_nbest(grammar, pair.source, 3)]

    grammar, pairs = trained("tree-to-string"), list(unseen) * 3
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(best, pairs)) == list(map(best, pairs))


TOY = """
    NP -> 'the' JJ:1 NN:2 ||| 'la' NN:2 JJ:1 [1.0]
    JJ -> 'blue' ||| 'bleue'
    NN -> 'house' ||| 'maison'
"""


@pytest.mark.parametrize(
    "sentence",
    [
        "the blue  house\n",
        ["the", "blue", "house"],
        Tree.fromstring("(NP the (JJ blue) (NN house))"),
    ],
)
def test_a_translation_has_trees_links_and_rules(sentence):
    result = synmt.decode(TreeGrammar.fromstring(TOY), sentence)
    assert (str(result), result.score) == ("la maison bleue", 0)
    assert result.tree == Tree.fromstring("(NP la (NN maison) (JJ bleue))")
    assert result.source_tree == Tree.fromstring("(NP the (JJ blue) (NN house))")
    assert sorted(result.alignment) == [(0, 0), (1, 2), (2, 1)]
    assert [rule.label for rule in result.derivation.rules] == ["NP", "JJ", "NN"]


def test_markers_in_the_input_are_plain_words():
    result = synmt.decode(TreeGrammar.fromstring(TOY, glue=True), "<s> house <unk> </s>")
    assert str(result) == "<s> maison <unk> </s>"
    assert result.unknown_words == ["<s>", "<unk>", "</s>"]


@pytest.mark.parametrize(
    ("sentence", "options", "error", "message"),
    [
        ("the red car", {}, NoDerivationError, "'red', 'car'"),
        ("house blue", {}, NoDerivationError, "NN 'house', JJ 'blue'"),
        ("the " * 1001, {}, InputError, "1,001 tokens"),
        ("house", {"beam": 0}, InputError, "beam"),
        ("the blue house", {"n": 0}, InputError, "at least 1"),
        (7, {}, InputError, "not int"),
    ],
    ids=["unknown", "underivable", "long", "beam", "n", "type"],
)
def test_errors_name_their_cause(sentence, options, error, message):
    with pytest.raises(error, match=message):
        synmt.decode_nbest(TreeGrammar.fromstring(TOY), sentence, **options)


def test_copying_is_refused_with_a_language_model():
    with pytest.raises(InputError, match="copies or drops"):
        TreeGrammar.fromstring("X -> X 'twice' ||| X X", language_model=LanguageModel.train(["a"]))


def test_a_word_weight_counts_copied_words_or_is_refused():
    grammar = TreeGrammar.fromstring("X -> X 'twice' ||| X X \n X -> 'a' ||| 'p'")
    try:
        grammar = grammar.with_weights({"words": 1})
        result = synmt.decode(grammar, "a twice")
    except InputError as error:
        assert "copies or drops" in str(error)
    else:
        assert result.score == approx(oracles.weighted(grammar, result))
