"""Grammars as text, and operations that return grammars."""

import math
from collections import Counter
from dataclasses import astuple
from importlib.resources import files

import nltk
import pytest
from pytest import approx

import synmt
from synmt import InputError, Rule, TreeGrammar

HOUSE = str(files("synmt.grammars") / "blue_house.scfg")
LEARNT = [("hiero", False), ("string-to-tree", False), ("tree-to-tree", True)]
FAULTY = "S -> A ||| A\nS -> B C ||| C B\nA -> 'a' ||| 'x'\nB -> 'b' ||| 'y'\nD -> 'd' ||| 'z'"


def contents(grammar):
    return [astuple(rule) for rule in grammar.table]


def pairs(grammar):
    return {(" ".join(p.source), " ".join(p.target)) for p in synmt.language(grammar)}


def scored(grammar, corpus):
    results = (synmt.decode(grammar, pair.source, beam=10**5) for pair in corpus)
    return [(str(result), round(result.score, 3)) for result in results]


@pytest.mark.parametrize(
    "text",
    [
        "S -> 'a' ||| 'b' [0.25]\n",
        "%start B\n%A -> 'a' ||| '#'\nB -> %A:1 '{\"' ||| %A:1 %A:1 [1e-09]\n",
        "%span_limit 3\n%weight f 0.0\n%weight glue -1.5\n%glue\nS -> 'a' ||| [f=2 g=0.1]\n",
        "%start B\n%glue\nA -> 'a' ||| 'b'\nB -> 'c' ||| 'd'\n",
        "%soft\n%glue\n%correction <any> -> 'c' ||| 'd'\nS -> 'a' ||| 'b' []\n",
        "%frame <goal> -> <s> S:1 S:2 </s> ||| <s> S:2 S:1 </s>\nS -> 'a' ||| 'b'\n",
    ],
)
def test_written_grammars_round_trip(text):
    assert TreeGrammar.fromstring(text).tostring() == text


def test_awkward_feature_names_round_trip():
    grammar = TreeGrammar.from_rules([Rule("S", ("a",), (), {"a b]": 2, "x=#}": 3, "c": 1})])
    grammar = grammar.with_weights({"a b]": 0.5})
    again = TreeGrammar.fromstring(grammar.tostring())
    assert (contents(again), again.weights) == (contents(grammar), grammar.weights)


@pytest.mark.parametrize(("style", "strict"), LEARNT)
def test_learnt_grammars_round_trip_and_filter(trained, unseen, style, strict):
    whole, text = trained(style, strict), unseen[:3]
    grammar = whole.for_text([pair.source for pair in text])
    again = TreeGrammar.fromstring(
        grammar.tostring(), language_model=whole.language_model, parser=whole.parser
    )
    assert len(grammar) < len(whole)
    assert (contents(again), again.weights) == (contents(grammar), grammar.weights)
    assert scored(again, text) == scored(whole, text)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("%begin S", "column 1: %begin is no directive"),
        ("%start T", "column 8: no rule has"),
        ("%span_limit 1.5", "column 13: expected a whole number"),
        ("%weight typo 1", "column 9: there is no feature typo"),
        ("%weight words nan", "column 15: expected a weight"),
        ("%glue on", "column 7: expected the end"),
        ("""S -> 'a' ||| 'b' {"alignment":[[0,1]]}""", "column 18: expected JSON"),
    ],
)
def test_errors_name_line_and_column(line, message):
    with pytest.raises(InputError, match=f"line 2, {message}"):
        TreeGrammar.fromstring(f"S -> 'x' ||| 'y'\n{line}")


def test_check_and_prune_find_useless_labels():
    grammar = TreeGrammar.fromstring(FAULTY)
    assert grammar.check() == (["D"], ["C"])
    assert [rule.label for rule in grammar.pruned().rules()] == ["S", "A"]
    assert grammar.pruned().check().ok


def test_inverting_swaps_the_language():
    grammar = TreeGrammar.fromstring(
        "S -> A B 'w' C ||| C A 'v' B\nA -> 'a' ||| 'x'\nB -> 'b' ||| 'y'\nC -> 'c' ||| 'z' 'z'"
    )
    assert pairs(grammar.inverted()) == {("z z x v y", "a b w c")}
    with pytest.raises(InputError, match="copies"):
        TreeGrammar.fromstring("S -> S 'twice' ||| S S").inverted()
    edited = synmt.edit(synmt.load(HOUSE), {"car": "auto"})
    assert str(synmt.decode(edited.inverted(), "la auto")) == "the car"


@pytest.mark.parametrize(("style", "strict"), LEARNT)
def test_operations_on_learnt_grammars(trained, treebank, style, strict):
    grammar, pair = trained(style, strict), treebank[0]
    assert synmt.biparse(grammar.inverted(), pair.target, pair.source).count()
    small = grammar.pruned(min_count=8, top=2)
    rules = list(small.rules())
    assert min(rule.count for rule in rules) >= 8
    shapes = Counter(tuple(s if isinstance(s, str) else 0 for s in r.source) for r in rules)
    assert max(shapes.values()) == 2
    assert contents(small.inverted().inverted()) == contents(small)
    merged = small.merged(grammar, synmt.load(HOUSE))
    assert len(merged) == len(grammar) + len(synmt.load(HOUSE))
    assert synmt.biparse(merged, "the blue house", "la maison bleue").count()
    totals = Counter()
    for rule in rules:
        totals[rule.label] += rule.count
    for rule in small.normalized().rules():
        assert rule.features == {
            "log_probability": approx(math.log(rule.count / totals[rule.label]), abs=1e-5)
        }
    assert small.to_pcfg("target").productions()


def test_merging_pools_the_rules():
    more = TreeGrammar.fromstring("NN_M -> 'cat' ||| 'chat' [f=2]\nNN_F -> 'house' ||| 'maison'")
    merged = synmt.load(HOUSE).merged(more)
    assert len(merged) == len(synmt.load(HOUSE)) + 1 and merged.start == "NP"
    result = synmt.decode(merged, "the blue cat")
    assert (str(result), result.score) == ("le chat bleu", 2)
    assert synmt.biparse(merged, "the house", "la maison").probability == approx(0.9)


def test_probabilities_by_source():
    grammar = TreeGrammar.fromstring("S -> 'a' ||| 'x' [3]\nS -> 'a' ||| 'y'\nS -> 'b' ||| 'z'")
    assert synmt.biparse(grammar.normalized("source"), "a", "x").probability == approx(0.75)
    assert synmt.biparse(grammar.normalized(), "a", "x").probability == approx(0.6)
    assert pairs(grammar.pruned(min_probability=0.5)) == {("a", "x"), ("b", "z")}


def test_projections_have_the_marginal_probabilities():
    grammar = synmt.load(HOUSE).normalized()
    for side in "source", "target":
        marginals = Counter()
        for pair in synmt.language(grammar):
            forest = synmt.biparse(grammar, pair.source, pair.target)
            marginals[tuple(getattr(pair, side))] += forest.probability
        parser = nltk.InsideChartParser(grammar.to_pcfg(side))
        for words, probability in marginals.items():
            assert sum(tree.prob() for tree in parser.parse(words)) == approx(probability)
            assert list(nltk.ChartParser(grammar.to_cfg(side)).parse(words))


def test_the_commands(cli, tmp_path):
    faulty, text, model = tmp_path / "faulty.scfg", tmp_path / "text", tmp_path / "model"
    faulty.write_text(FAULTY, encoding="utf-8")
    text.write_text("la maison\n", encoding="utf-8")
    checked = cli("grammar", "check", faulty)
    assert (checked.code, checked.out) == (1, "unreachable: D\nunproductive: C\n")
    assert cli("grammar", "prune", faulty).out == "S -> A:1 ||| A:1\nA -> 'a' ||| 'x'\n"
    assert cli("grammar", "invert", HOUSE, "-o", model).code == 0
    assert cli("grammar", "convert", model).out == synmt.load(HOUSE).inverted().tostring()
    assert cli("grammar", "filter", model, text).out.count("\n") == 2
    assert cli("grammar", "merge", HOUSE, faulty).out.count("\n") == 17
    assert "[0.25]" in cli("grammar", "normalize", HOUSE).out
    projection = nltk.PCFG.fromstring(cli("grammar", "project", model, "--pcfg").out)
    assert list(nltk.ViterbiParser(projection).parse(["la", "maison"]))
