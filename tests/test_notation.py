"""Written grammars."""

import math
from importlib.resources import files
from random import Random

import oracles
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pytest import approx

import synmt
from synmt import Gap, InputError, Rule, TreeGrammar
from synmt.grammar.filtering import usable_rules
from synmt.grammar.notation import format_rule, parse_rules

names = st.text("aS1:'\"\\#|[]->$,=→“\xa0", min_size=1, max_size=4)


@given(names, names, names)
def test_any_label_and_word_round_trips(label, gap, word):
    rule = Rule(label, (Gap(gap, 1), word, Gap(label, 2)), (word, Gap(label, 2), Gap(gap, 1)))
    assert list(parse_rules([str(rule)])) == [rule]


@pytest.mark.parametrize(
    "features",
    [{"a": 0.25, "b": -3}, *({"log_probability": value} for value in (0, -1.5, -800, 800))],
)
def test_scores_round_trip(features):
    (rule,) = parse_rules([format_rule(Rule("S", ("a",), (), features), scores=True)])
    assert rule.features == approx(features, 1e-5)


@pytest.mark.parametrize(
    "line",
    [
        "S -> 'a' 'b' A:1 B:2 ||| B:2 A:1 [0.5]",
        "S->'a b' A B|||B A[.5]# note",
        '\tS → "a" "b" A:7 B:3 ||| B:3 A:7 [5e-1]\r',
    ],
)
def test_spellings_of_one_rule(line):
    (rule,) = parse_rules(["", "# A comment.", line])
    assert str(rule) == "S -> 'a' 'b' A:1 B:2 ||| B:2 A:1"
    assert rule.features == {"log_probability": approx(math.log(0.5))}


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("S 'a' ||| 'b'", "expected ->"),
        ("S -> 'a' 'b'", r"expected \|\|\|"),
        ("S -> 'a ||| b", "not closed"),
        ("S -> ‘a’ ||| 'b'", "straight quote"),
        ("S -> ||| 'b'", "source needs"),
        ("S -> 'a' ||| b", "quote it"),
        ("S -> A A ||| A", "occurs twice"),
        ("S -> A:1 ||| B:1", "no gap B:1"),
        ("S -> 'a' | 'b' ||| 'c'", "own line"),
        ("S -> 'a' ||| 'b' | 'c'", "own line"),
        ("S -> 'a' ||| 'b' [0]", "above 0"),
        ("S -> 'a' ||| 'b' [0,5]", "0,5"),
        ("S -> 'a' ||| 'b' [f=nan]", "f=nan"),
        ("S -> 'a' ||| 'b' [=1]", "name=value"),
        ("S -> 'a' ||| 'b' [f=1 f=2]", "f=1 f=2"),
        ("S -> 'a' ||| 'b' [f=1,g=2]", "f=1,g=2"),
        ("<goal> -> 'a' ||| 'b'", "cannot be a label"),
    ],
)
def test_errors_name_line_and_column(line, message):
    with pytest.raises(InputError, match=rf"line 2, column \d+: .*{message}"):
        TreeGrammar.fromstring(f"S -> 'x' ||| 'y'\n{line}")


@pytest.mark.parametrize(
    ("name", "sentence", "translation"),
    [
        ("blue_house", "the blue house", "la maison bleue"),
        ("blue_house", "the green book", "le livre vert"),
        ("listening", "he adores listening to music", "kare ha ongaku wo kiku no ga daisuki desu"),
    ],
)
def test_the_shipped_grammars(name, sentence, translation):
    grammar = synmt.load(str(files("synmt.grammars") / f"{name}.scfg"))
    assert str(synmt.decode(grammar, sentence)) == translation
    assert TreeGrammar.fromstring(grammar.tostring()).tostring() == grammar.tostring()


def test_filtering_keeps_exactly_the_rules_that_match():
    def occurs(source, words):
        return any(
            all(
                isinstance(s, Gap) or [s] == words[a:b]
                for s, (a, b) in zip(source, spans, strict=True)
            )
            for stop in range(len(words) + 1)
            for start in range(stop)
            for spans in oracles.segmentations(start, stop, len(source))
        )

    random = Random(0)
    rules = [
        Rule("X", tuple(Gap("X", n) if s == "_" else s for n, s in enumerate(source, 1)), ())
        for source in oracles.random_sentences(random, "abc_", 150, longest=4)
        if set(source) != {"_"}
    ]
    table, text = TreeGrammar.from_rules(rules).table, oracles.random_sentences(random, "abcz", 5)
    expected = [n for n, rule in enumerate(rules) if any(occurs(rule.source, s) for s in text)]
    assert usable_rules(table, text).tolist() == [*expected, *range(len(rules), len(table))]


def test_a_file_without_rules_is_named(tmp_path):
    (tmp_path / "empty.scfg").write_text("# Nothing yet.\n")
    with pytest.raises(synmt.InputError, match=r"empty\.scfg has no rules"):
        synmt.load(tmp_path / "empty.scfg")
