"""Awkward pairs and tokens, tiny corpora, and faults of the machine."""

import errno
import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import synmt
from synmt.corpus.readers import read_parses
from synmt.corpus.trees import Parse
from synmt.runtime.files import normalized, read_lines, split_words, write_lines

TOKENS = split_words(r"""||| [X,1] [REPORT] ( ) like(d) " ' \ a\b <s> </s> <unk> NULL 😀 X S #""")
LABELS = [",", "PRP$", "-LRB-", "''", "#", "X"]
STYLES = ["hiero", "phrase", "word", "tree-to-tree"]
on_unix = pytest.mark.skipif(os.name != "posix", reason="needs Unix signals and pipes")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def flat(words, label="N"):
    return Parse(words, [("S", 0, len(words)), *((label, i, i + 1) for i in range(len(words)))])


def rotated(model):
    return [synmt.decode(model, token).tokens for token in TOKENS] == [
        [token] for token in [*TOKENS[1:], TOKENS[0]]
    ]


@pytest.mark.parametrize("style", STYLES)
def test_awkward_tokens_are_plain_words(style):
    """Each token translates as the next, so passing it through would not do."""
    for name, tokens in ("a.trees", TOKENS), ("b.trees", [*TOKENS[1:], TOKENS[0]]):
        write_lines(name, (flat([t], LABELS[i % 6]).bracketed() for i, t in enumerate(tokens)))
    corpus = synmt.read_corpus("a.trees", "b.trees")
    synmt.train(corpus, alignment=["0-0"] * len(corpus), style=style).save("m")
    assert rotated(model := synmt.load("m"))
    for format in ("cdec", "joshua", "moses", "travatar") if style != "word" else ():
        assert rotated(synmt.import_model(synmt.export_model(model, format, format), format))


@pytest.mark.parametrize("token", ["|||", "[X,1]", "[REPORT]", "like(d)", "<s>", "NULL", "😀"])
@pytest.mark.parametrize("tokenizer", ["none", "words"])
def test_unknown_awkward_tokens_pass_through(token, tokenizer, trained):
    model = trained("hiero").with_tokenizers(tokenizer)
    assert token in synmt.decode(model, f"He adores {token}.").tokens


def test_awkward_pairs_are_counted_and_shift_nothing(cli):
    long = flat(["w"] * 2049).bracketed()
    write_lines("a", ["(())", "(S (N a))", "", "(S (N c))", long, "(S (N d))", "(S (N b))"])
    write_lines("b", ["lost", "x", "lost", "", "long", " ".join(["v"] * 500), "y"])
    run = cli("train", "a", "b", "-o", "m")
    assert "Left out 3 pairs with an empty side or a failed parse, the first at line 1" in run.err
    assert "over 2,048 words" in run.err and "1 pair with no links" in run.err
    assert list(map(str, synmt.decode_all(synmt.load("m"), ["a", "b"]))) == ["x", "y"]


def test_a_no_break_space_does_not_shift_links():
    corpus = synmt.read_corpus(["10\xa0km far."], ["loin. 10km"])
    assert str(synmt.decode(synmt.train(corpus, alignment=["0-1 1-0"]), "10\xa0km")) == "10km"


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("copies", [1, 50])
def test_one_pair_and_all_pairs_alike(style, copies):
    corpus = synmt.read_corpus([flat(["a", "b"])] * copies, [flat(["x", "y"])] * copies)
    assert sorted(synmt.decode(synmt.train(corpus, style=style), "a b").tokens) == ["x", "y"]


def test_nothing_to_learn_from():
    with pytest.raises(synmt.InputError, match="no words are linked"):
        synmt.train(synmt.read_corpus(["a"], ["x"]), alignment=[""])
    with pytest.raises(synmt.InputError, match="no pair with words"):
        synmt.train(synmt.read_corpus(["a", ""], ["", "x"]))


@given(st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0\r\n\ufeff"))))
def test_any_lines_come_back(tmp_path_factory, lines):
    write_lines(path := tmp_path_factory.getbasetemp() / "lines.gz", lines)
    assert list(read_lines(path)) == list(map(normalized, lines))


@given(st.lists(st.sampled_from(TOKENS), min_size=1), st.sampled_from(LABELS))
def test_any_tree_comes_back(words, label):
    parse = flat(words, label)
    assert read_parses([parse.bracketed()]) == read_parses([parse.to_tree()]) == [parse]


@given(st.lists(st.sets(st.tuples(st.integers(0, 999_999), st.integers(0, 9))), min_size=1))
def test_any_links_come_back(links):
    again = synmt.read_alignments(list(synmt.read_alignments(links).lines()))
    assert list(map(set, again)) == links


@pytest.mark.parametrize("piece", ["a", " ", "a ({ 1 })  "])
def test_a_long_damaged_giza_line_is_refused(piece):
    """Searching again from each character would take hours."""
    with pytest.raises(synmt.InputError, match="line 3: expected 'NULL"):
        synmt.read_alignments(["# Sentence pair (1)", "x", f"NULL ({{ }}) {piece * 300_000}b"])


@given(st.lists(st.lists(st.sampled_from(TOKENS), min_size=1), min_size=1), st.integers(1, 3))
def test_any_language_model_comes_back(tmp_path_factory, text, order):
    model = synmt.LanguageModel.train(text, order=order)
    model.write_arpa(path := tmp_path_factory.getbasetemp() / "any.arpa")
    assert synmt.LanguageModel.read_arpa(path).score(TOKENS) == pytest.approx(model.score(TOKENS))


def test_an_unwritable_output_is_refused_before_any_reading(cli):
    Path("file").touch()
    for command in ("train", "no", "no"), ("align", "no", "no"), ("lm", "no"):
        assert "cannot write file" in cli(*command, "-o", "file/out").err
    assert "it is a folder" in cli("lm", "no", "-o", ".").err


def test_a_full_disk_leaves_no_half_model(cli, monkeypatch):
    def full(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    write_lines("a", ["a"])
    monkeypatch.setattr(os, "fsync", full)
    run = cli("train", "a", "a", "-o", "m")
    assert run.code and run.err.endswith("No space left on device")
    assert not list(Path("m").glob("*.bin"))


@on_unix
@pytest.mark.parametrize("full", [False, True], ids=["closed pipe", "full disk"])
def test_results_that_cannot_be_written(full):
    if full and not os.path.exists("/dev/full"):
        pytest.skip("there is no /dev/full")
    reading, writing = os.pipe()
    os.close(reading)
    with open(writing, "w") as pipe, open("/dev/full" if full else os.devnull, "w") as disk:
        command = [sys.executable, "-m", "synmt", "corpus", "list"]
        run = subprocess.run(command, stdout=disk if full else pipe, stderr=subprocess.PIPE)
    assert (run.returncode, run.stderr) == (1, b"synmt: No space left on device\n" * full)


ENDLESS_KERNEL = """
import sys, numba
from synmt.cli.main import app, main

@numba.njit("void(int64)", nogil=True)
def spin(number):
    print("spinning")
    while number:
        number = number * 3 | 1

app.command("spin")(lambda: spin(1))
sys.argv[1:] = ["spin"]
main()
"""


@on_unix
def test_ctrl_c_ends_a_compiled_loop():
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-u", "-c", ENDLESS_KERNEL], **pipes) as process:
        try:
            process.stdout.readline()
            process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=60)[1], process.returncode) == (b"", 130)
        finally:
            process.kill()
