"""Analysis, generation and transfer with lambda terms."""

import itertools
import random

import pytest
from nltk.sem.logic import Expression

import synmt
from synmt.grammar.rule import Gap
from synmt.pipeline.semantics import LANGUAGES
from synmt.semantics.lambdas import canonical, from_expression, parse_logic, reduced, to_expression

TRANSLATIONS = [
    ("the blue house", "la maison bleue", "aoi ie"),
    (
        "every girl reads a small red book",
        "chaque fille lit un petit livre rouge",
        "subete no shoujo ha chiisai akai hon wo yomimasu",
    ),
    (
        "the car that an old doctor sees is blue",
        "la voiture qu' un vieux médecin voit est bleue",
        "furui isha ga miru sono kuruma ha aoi desu",
    ),
    (
        "every dog that chases a cat runs",
        "chaque chien qui poursuit un chat court",
        "neko wo oikakeru subete no inu ha hashirimasu",
    ),
]
TOY = r"""
    N -> A N ||| \x.($1(x) & $2(x)) [0.5]
    N -> N 'and' 'so' 'on' ||| $1 [0.1]
    N -> 'ball' ||| λx.BALL(x)
    A -> 'red' ||| \x.RED(x) [0.6]
    A -> 'scarlet' ||| \x.RED(x) [0.4]
    A -> 'big' ||| \x.BIG(x)
"""


@pytest.fixture(scope="module")
def grammars():
    return [synmt.semantic_grammar(language) for language in LANGUAGES]


def key(expression):
    return canonical(reduced(from_expression(expression)))


@pytest.mark.parametrize(
    "text",
    [
        r"(\P Q.all x.(P(x) -> Q(x)))(\y.DOG(y))(\x.exists y.SEE(x, y))",
        r"\y.((\x y.SEE(x, y))(y))",  # A careless substitution would capture y.
        r"(\P.(-P(john) | (john = mary)))(\x.(A(x) <-> B(x)))",
        r"(\F.F(a))(SEE(b))",
    ],
)
def test_reduction_agrees_with_nltk(text):
    assert to_expression(reduced(parse_logic(text))) == Expression.fromstring(text).simplify()


def test_a_reduction_that_never_ends_is_refused():
    with pytest.raises(synmt.InputError, match="never ends"):
        reduced(parse_logic(r"(\P.P(P))(\P.P(P))"))


def test_analysis_gives_an_nltk_expression_and_a_tree(grammars):
    analysis = synmt.analyze(grammars[0], "the blue house")
    assert analysis.meaning == Expression.fromstring(r"\x.(HOUSE(x) & BLUE(x))")
    assert analysis.tree.leaves() == ["the", "blue", "house"]


@pytest.mark.parametrize("order", [*itertools.permutations(["HOUSE(v)", "BLUE(v)", "SMALL(v)"])])
def test_generation_ignores_the_order_of_conjuncts_and_the_names_of_variables(grammars, order):
    result = synmt.generate(grammars[1], r"\v.({} & ({} & {}))".format(*order))
    assert result.tree.leaves() == result.tokens == ["la", "petite", "maison", "bleue"]


@pytest.mark.parametrize("sentences", TRANSLATIONS)
def test_any_pair_of_grammars_translates(grammars, sentences):
    for source, target in itertools.permutations(range(3), 2):
        result = synmt.transfer(grammars[source], grammars[target], sentences[source])
        assert str(result) == sentences[target]


def test_ordinary_text_is_spelt_as_the_grammar_spells_it(grammars):
    sentence = "La voiture qu\u2019un vieux médecin voit est bleue."
    assert str(synmt.transfer(grammars[1], grammars[0], sentence)) == TRANSLATIONS[2][0]
    cased = "S -> 'Ada' 'sings' '?' ||| ASK(ada)\nS -> 'Ada' 'sings' ||| SING(ada)"
    assert str(synmt.analyze(cased, "Ada sings?")) == "ASK(ada)"
    assert str(synmt.analyze(cased, "Ada sings!")) == "SING(ada)"


@pytest.mark.parametrize(
    ("language", "sentence"),
    [(0, "john and mary sleeps"), (0, "a old dog runs"), (1, "la maison bleu"), (2, "jon ha neru")],
)
def test_agreement_is_enforced(grammars, language, sentence):
    with pytest.raises(synmt.NoDerivationError):
        synmt.analyze(grammars[language], sentence)


@pytest.mark.parametrize("language", range(3))
def test_whatever_one_grammar_says_the_others_can(grammars, language):
    rules, chance = list(grammars[language].rules()), random.Random(language)

    def phrase(label, depth=0):
        if depth > 9:
            return ["?"] * 99
        source = chance.choice([rule for rule in rules if rule.label == label]).source
        parts = (phrase(s.label, depth + 1) if isinstance(s, Gap) else [s] for s in source)
        return [word for part in parts for word in part]

    sentences = (words for words in iter(lambda: phrase("S"), None) if len(words) < 12)
    for words in itertools.islice(sentences, 15):
        meaning = synmt.analyze(grammars[language], words).meaning
        for grammar in grammars:
            readings = synmt.analyze_nbest(grammar, synmt.generate(grammar, meaning).tokens, 50)
            assert key(meaning) in [key(reading.meaning) for reading in readings]


def test_the_forest_has_every_paraphrase_with_its_probability():
    forest = synmt.generate_forest(TOY, r"\y.(BALL(y) & RED(y) & BIG(y))")
    found = forest.kbest(10)
    assert {str(each) for each in found[:2]} == {"big red ball", "red big ball"}
    assert forest.count() == len(found) == 4
    assert forest.total() == pytest.approx(-0.693147)  # Two orders, each of 0.5 * 0.5.
    assert len(forest.to_networkx())


def test_readings_differ_in_meaning(grammars):
    assert len(synmt.analyze_nbest(grammars[2], "jon ha aoi hon wo yomimasu")) == 1
    sentence = "aoi neko wo miru inu ha nemasu"  # Either the cat or the dog is blue.
    assert len(synmt.analyze_nbest(grammars[2], sentence)) == 2


def test_a_grammar_survives_saving_and_the_plain_notation(tmp_path):
    grammar = synmt.semantic_grammar(TOY)
    grammar.save(tmp_path)
    for copy in tmp_path, synmt.TreeGrammar.fromstring(grammar.tostring()):
        assert str(synmt.analyze(copy, "red ball")) == r"\x.(RED(x) & BALL(x))"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("S -> 'a' ||| $1", r"line 1: the source has no gap for \$1"),
        ("\nS -> 'a' ||| A(x", "line 2: malformed lambda term"),
        ("S_?g -> 'a' ||| A", r"\?g has no values"),
        ("S -> 'a' |||", "a lambda term"),
        ("S -> 'a ||| A", "column 6"),
        ("klingon", "neither a file nor one of english"),
    ],
)
def test_faults_are_placed(text, message):
    with pytest.raises(synmt.InputError, match=message):
        synmt.semantic_grammar(text)


def test_commands_give_a_line_for_each_line(cli, tmp_path):
    text, terms = tmp_path / "text", tmp_path / "terms"
    text.write_text("the blue house\n\nthe green house\n")
    analyzed = cli("analyze", "english", text)
    assert (analyzed.code, analyzed.out) == (1, "\\x.(HOUSE(x) & BLUE(x))\n\n\n")
    assert "line 3" in analyzed.err
    assert cli("transfer", "english", "japanese", text).out == "aoi ie\n\n\n"
    terms.write_text(analyzed.out + "\\x.UNICORN(x)\n")
    generated = cli("generate", "french", terms, "--nbest", 1)
    assert generated.out == "0 ||| la maison bleue ||| 0\n"
    assert "lacks UNICORN" in generated.err


def test_the_triangle_has_five_levels(cli):
    run = cli("triangle", "the teacher reads a small book")
    levels = dict(block.splitlines()[0].split(": ") for block in run.out.split("\n\n")[1:])
    assert list(levels) == ["word for word", "phrases", "word to tree", "tree to tree", "meaning"]
    assert levels["tree to tree"] == "sensei ha chiisai hon wo yomimasu"
    assert levels["meaning"] == "sono sensei ha chiisai hon wo yomimasu"
