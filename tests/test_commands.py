"""The commands that train, translate, evaluate and tune."""

import gzip
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from pytest import approx

import synmt

BLUE_HOUSE = Path(__file__).parents[1] / "grammars" / "blue_house.scfg"
TRANSLATE = [sys.executable, "-m", "synmt", "translate", BLUE_HOUSE]
PATIENCE = 600  # Seconds after which a wait counts as a deadlock. Kernels may have to compile.


@pytest.fixture(scope="module")
def models(trained, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    for style in "hiero", "phrase":
        trained(style).save(folder / style)
    return folder


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_demo(cli):
    run = cli("demo")
    assert run.code == 0
    assert "he adores listening to music\nkare ha ongaku wo kiku no ga daisuki desu" in run.out


@pytest.mark.parametrize("style", ["auto", "phrase"])
def test_train_then_translate(style, cli, enja):
    run = cli(
        "train", enja / "train.en.trees", enja / "train.ja.trees", "--style", style, "-o", "m"
    )
    assert (run.code, run.out) == (0, "")
    model, lines = synmt.load("m"), (enja / "test.en").read_text().splitlines()
    expected = [str(synmt.decode(model, line)) for line in lines]
    assert cli("translate", "m", enja / "test.en").out.splitlines() == expected


def test_train_takes_links_and_a_development_set(cli):
    for name, text in ("s", "a b\n"), ("t", "p q\n"), ("links", "0-1 1-0\n"):
        Path(name).write_text(text)
    assert cli("train", "s", "t", "--alignment", "links", "--dev", "s", "t", "-o", "m").code == 0
    assert str(synmt.decode(synmt.load("m"), "a")) == "q"


def test_a_line_from_a_pipe_is_answered_at_once():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with ThreadPoolExecutor(1) as reader, subprocess.Popen(TRANSLATE, **pipes) as process:
        for line, answer in [
            ("the blue house", "la maison bleue\n"),
            ("", "\n"),
            ("(NP (DT the) (NN_F car))", "la voiture\n"),
        ]:
            print(line, file=process.stdin, flush=True)
            assert reader.submit(process.stdout.readline).result(PATIENCE) == answer
    assert process.returncode == 0


@pytest.fixture
def piped(cli, monkeypatch):
    """Translate some text that arrives on standard input."""

    def run(text):
        reading, writing = os.pipe()
        os.write(writing, text.encode())
        os.close(writing)
        with open(reading) as stream:
            monkeypatch.setattr(sys, "stdin", stream)
            return cli("translate", BLUE_HOUSE)

    return run


@pytest.mark.parametrize(
    "line", ["(NP (DT the) (N car)) (NP (DT the) (N book))", "(NP (DT the) (N"]
)
def test_a_piped_line_that_is_not_one_tree_is_an_error(line, piped):
    run = piped(f"the car\n{line}\n")
    assert (run.code, run.out) == (1, "la voiture\n")
    assert "standard input, line 2" in run.err


CONLLU = "1 the _ DET _ _ 2 det _ _\n2 car _ NOUN _ _ 0 root _ _\n\n".replace(" ", "\t")


@pytest.mark.parametrize(
    "sentence", ["( (NP\n  (DT the)\n  (NN car)) )\n", CONLLU, f"# text = the car\n{CONLLU}"]
)
def test_sentences_of_several_lines_are_read_from_a_pipe_as_from_a_file(sentence, piped):
    assert piped(sentence * 2).out == "la voiture\n" * 2


def test_refused_lines_keep_their_places(cli):
    Path("in").write_text(f"the car\n{'the ' * 1001}\nthe zebra\nthe book\n")
    run = cli("translate", BLUE_HOUSE, "in")
    assert (run.code, run.out) == (1, "la voiture\n\n\nle livre\n")
    assert "line 2: 1,001 tokens" in run.err and "line 3: no derivation" in run.err


def test_trees_out(cli):
    Path("in").write_text("the car\n\n")
    assert cli("translate", BLUE_HOUSE, "in", "--tree").out == "(NP la (NN_F voiture))\n\n"


def test_nbest_lines(cli, models):
    Path("in").write_text("she is a student\nhe likes ||| music\n")
    lines = cli("translate", models / "hiero", "in", "--nbest", 3).out.splitlines()
    rows, weights = [line.split(" ||| ") for line in lines], synmt.load(models / "hiero").weights
    assert [row[0] for row in rows] == list("000111")
    for _, _, features, score in rows:
        pairs = (item.split("=") for item in features.split())
        total = sum(weights.get(name, 0) * float(value) for name, value in pairs)
        assert total == approx(float(score), abs=1e-3)


def test_evaluate_one_model_and_several(cli, models, enja):
    test = enja / "test.en", enja / "test.ja"
    one = cli("evaluate", models / "hiero", *test).out
    assert "BLEU = " in one and "chrF2 = " in one and "tok:none" in one
    table = cli("evaluate", models / "hiero", models / "phrase", *test, test[1]).out
    header, first, second = table.splitlines()[:3]
    assert "unknown words" in header and "hiero" in first and "phrase" in second
    assert f" {one.split()[2]} " in first and "nrefs:2" in table


def test_evaluate_takes_compressed_grammars(cli):
    Path("b.scfg.gz").write_bytes(gzip.compress(BLUE_HOUSE.read_bytes()))
    Path("s").write_text("the car\n"), Path("t").write_text("la voiture\n")
    assert cli("evaluate", BLUE_HOUSE, "b.scfg.gz", "s", "t").out.count("100.00") == 2


def test_tune_saves_the_weights_that_it_prints(cli, models, enja):
    run = cli(
        "tune", models / "phrase", enja / "test.en", enja / "test.ja", "--rounds", 1, "-o", "m"
    )
    printed = {name: float(value) for name, value in map(str.split, run.out.splitlines())}
    assert printed == approx(synmt.load("m").weights, 1e-4)


def test_lm(cli, enja):
    run = cli(
        "lm", enja / "test.ja", "--order", 3, "-o", "a.arpa", "--perplexity", enja / "test.ja"
    )
    assert "Perplexity" in run.err and synmt.LanguageModel.read_arpa("a.arpa").order == 3
    assert cli("lm", enja / "test.ja", "--order", 3).out == Path("a.arpa").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["translate", "absent", "one"], "no model at absent"),
        (["translate", BLUE_HOUSE, "absent"], "absent: No such file"),
        (["train", "one", "two", "-o", "m"], "line 2 has no partner"),
        (["train", "one", "one", "-o", "."], "overwrite"),
        (["evaluate", BLUE_HOUSE, "one"], "references"),
        (["evaluate", BLUE_HOUSE, BLUE_HOUSE, "one"], "references"),
        (["lm", "one", "--order", 0], "order"),
    ],
)
def test_mistakes_get_a_message(arguments, message, cli):
    Path("one").write_text("a\n"), Path("two").write_text("a\nb\n")
    run = cli(*arguments)
    assert run.code and not run.out and message in run.err
