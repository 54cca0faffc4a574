"""Logical forms, and the compact style that learns from them."""

import itertools

import pytest

import synmt
from synmt.corpus.terms import parse_term, spell_term
from synmt.semantics.compression import smallest_grammar
from synmt.semantics.templates import Template

THINGS = {"rivers": "river", "cities": "city", "lakes": "lake"}
PLACES = {name: f"in(place({name}, _))" for name in ("ohio", "utah", "iowa")}
ASKING = {"name the": "{}", "how many": "count({})", "name the biggest": "largest({})"}
QUESTIONS = {
    f"{asking} {things} in {place}": f"answer({form.format(f'{THINGS[things]}({PLACES[place]})')})"
    for (asking, form), things, place in itertools.product(ASKING.items(), THINGS, PLACES)
}
HELD_OUT = {
    question: QUESTIONS.pop(question) for question in list(QUESTIONS) if "many lakes" in question
}


def write(path, lines):
    path.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def corpus():
    return synmt.read_corpus(list(QUESTIONS), list(QUESTIONS.values()), target_format="funql")


@pytest.fixture(scope="module")
def parser(corpus):
    return synmt.train(corpus)


@pytest.mark.parametrize("text", ["a", "f(a,g(b))", "f('new york', _)", "f(new york, 'a, (b')"])
def test_a_form_is_spelt_as_it_was_read(text):
    term = parse_term(text)
    assert spell_term(term.words, term.separator) == text
    assert parse_term(" ".join(term.words)) == term


@pytest.mark.parametrize("text", ["f(a", "f(a))", "f()", "f(a,)", "(a)", "a, b", "f(a) b"])
def test_a_malformed_form_is_refused_by_its_line(text, tmp_path):
    with pytest.raises(synmt.InputError, match="line 2: malformed logical form"):
        synmt.read_corpus(["x", "y"], write(tmp_path / "a.funql", ["f(a)", text]))


def test_the_smallest_grammar_copies_and_reorders():
    pairs = [Template(*pair.split()) for pair in ("a A", "b B", "at AA", "bt BB", "arb BA")]
    assert smallest_grammar(pairs, (), None, caution=0) == [
        ("\1r\2", "\2\1"),
        ("\1t", "\1\1"),
        ("a", "A"),
        ("b", "B"),
    ]


def test_logical_forms_get_a_parser_that_composes(parser):
    assert (parser.style, parser.language_model) == ("compact", None)
    for question, form in (QUESTIONS | HELD_OUT).items():
        assert str(synmt.decode(parser, question)) == form


def test_every_output_is_a_term_and_its_tree(parser):
    results = synmt.decode_nbest(parser, "please count those lakes lakes in far ohio", 30)
    assert len(results) > 1
    for result in results:
        assert result.parse == parse_term(str(result))
        assert result.features["score"] == pytest.approx(result.score, abs=1e-4)


def test_the_same_data_trains_a_generator(corpus, parser):
    generator = synmt.train(corpus.reversed())
    for question, form in QUESTIONS.items():
        assert str(synmt.decode(generator, form.replace(", ", ","))) == question
    for form in HELD_OUT.values():
        assert str(synmt.decode(parser, synmt.decode(generator, form).tokens)) == form
    with pytest.raises(synmt.InputError, match="closing bracket"):
        synmt.decode(generator, "answer(lake(")


def test_text_is_learnt_with_a_word_that_was_only_seen_alone():
    simple = {verb: verb.upper() for verb in ("walk", "run", "look")}
    simple |= {f"{verb} twice": f"{act} {act}" for verb, act in simple.items()}
    pairs = simple | {"jump": "JUMP"}
    for (one, first), (other, second) in itertools.product(simple.items(), repeat=2):
        pairs[f"{one} after {other}"] = f"{second} {first}"
    grammar = synmt.train(synmt.read_corpus(list(pairs), list(pairs.values())), style="compact")
    assert str(synmt.decode(grammar, "walk after jump twice")) == "JUMP JUMP WALK"


@pytest.mark.parametrize("forms", [["a"], ["f(a)"], ["f(a)", "", "g(a, b)"]])
def test_tiny_corpora_train_in_both_directions(forms):
    texts = ["one", "two", "three four"][: len(forms)]
    corpus = synmt.read_corpus(texts, forms, target_format="funql")
    assert str(synmt.decode(synmt.train(corpus), "one")) == forms[0]
    assert str(synmt.decode(synmt.train(corpus.reversed()), forms[0])) == "one"


def test_commands_keep_the_spelling_and_report_exact_match(cli, tmp_path):
    def files(name, pairs):
        forms = (form.replace(", ", ",") for form in pairs.values())
        return write(tmp_path / f"{name}.en", pairs), write(tmp_path / f"{name}.funql", forms)

    (questions, forms), test = files("train", QUESTIONS), files("test", HELD_OUT)
    parser, generator = tmp_path / "parser", tmp_path / "generator"
    assert cli("train", questions, forms, "--style", "compact", "-o", parser).code == 0
    assert cli("translate", parser, test[0]).out == test[1].read_text()
    assert "Exact match = 100.00 (3 of 3)" in cli("evaluate", parser, *test).out
    assert cli("train", forms, questions, "-o", generator).code == 0
    assert cli("translate", generator, forms).out == questions.read_text()


def test_geoquery(shared):
    """On training questions only, so that no change is ever chosen by the test set."""
    corpus = synmt.read_corpus(shared / "geoquery/train.en", shared / "geoquery/train.funql")
    seen, held_out, _ = corpus.split(dev=300, test=0)
    assert synmt.evaluate(synmt.train(seen), held_out).exact_match > 70
