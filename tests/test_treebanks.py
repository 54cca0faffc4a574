"""Treebanks as they come, NLTK's own among them."""

import os
import re

import nltk
import pytest
from nltk.corpus.reader import BracketParseCorpusReader
from nltk.corpus.util import LazyCorpusLoader

import synmt
from synmt.corpus.readers import read_parses

TAGGED = "(S (NP-SBJ-1 (N dogs)) (VP=2 (V bark) (NP (-NONE- *-1))))"


@pytest.fixture
def reader(tmp_path, monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])

    def bracket_reader(text):
        (tmp_path / "a.mrg").write_text(text, encoding="utf-8")
        return BracketParseCorpusReader(str(tmp_path), ["a.mrg"], comment_char="#")

    return bracket_reader


def bracketed(side):
    return [parse.bracketed() for parse in read_parses(side)]


@pytest.mark.parametrize(
    ("text", "tree"),
    [
        ("(S (NP Ada Lovelace) wrote (NP long notes))", None),
        ("((A a) (B b))", "(ROOT (A a) (B b))"),
        ("( (S (NP (-NONE- *))) )", ""),
        ("(())", ""),
        ("(S (A a) " * 3000 + ")" * 3000, "(S (A a) " * 2999 + "(S (A a)" + ")" * 3000),
    ],
    ids=["several words", "branching root", "all traces", "failed", "deep"],
)
def test_odd_trees_keep_their_words_and_their_place(text, tree, reader):
    expected = [text if tree is None else tree, "(S (A a))"]
    assert bracketed([text, "(S (A a))"]) == bracketed(reader(f"{text}\n(S (A a))")) == expected


def test_lemmas_traces_and_untagged_marks(reader):
    text = "(S (sn.e-SUJ *0*) (v Es ser) (Fpa -Fpa- -Fpa-) (a rojo rojo) (n a a) (n b b) (n c c))"
    assert read_parses(reader(text))[0].words == ["Es", "(", "rojo", "a", "b", "c"]
    text = "#1 Ele vem.\n(STA+fcl (SUBJ+pron Ele) (P+v-fin vem) (.))"
    assert bracketed(reader(text)) == ["(fcl (pron Ele) (v vem) (. .))"]


def test_an_unclosed_tree_is_named_and_keeps_its_words(reader, caplog, monkeypatch):
    monkeypatch.setattr("synmt.corpus.treebanks._logger.handlers", [caplog.handler])
    assert bracketed(reader("(S (A a))\n(S (B b)\n(S (C c))"))[1:] == ["(S (B b))", "(S (C c))"]
    assert "a.mrg, line 2" in caplog.text


def test_a_model_remembers_that_function_tags_were_kept(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in {"a": TAGGED, "b": "x y", "links": "0-0 1-1"}.items():
        (tmp_path / name).write_text(text)
    assert cli("train", "a", "b", "--alignment", "links", "--function-tags", "-o", "m").code == 0
    tree = synmt.decode(synmt.load("m"), TAGGED).source_tree
    assert [child.label() for child in tree] == ["NP-SBJ", "VP"]
    assert bracketed([TAGGED]) == ["(S (NP (N dogs)) (VP (V bark)))"]


def test_a_missing_or_refused_corpus_says_how_to_mend_it(reader, tmp_path):
    with pytest.raises(synmt.InputError, match=r"nltk\.downloader treebank"):
        read_parses(LazyCorpusLoader("treebank/combined", BracketParseCorpusReader, ".*"))
    linked = reader("(S (A a))")
    os.link(tmp_path / "a.mrg", tmp_path / "twin")  # As conda installs files.
    try:
        assert bracketed(linked) == ["(S (A a))"]  # An older NLTK does not mind.
    except synmt.InputError as error:
        assert re.search(r"refuses.*a\.mrg.*plain copy", str(error))


def test_a_corpus_that_others_can_write_is_not_called_missing(tmp_path, monkeypatch):
    (folder := tmp_path / "corpora" / "mine").mkdir(parents=True)
    (folder / "a.mrg").write_text("(S (A a))")
    folder.parent.chmod(0o777)
    monkeypatch.setattr(nltk.data, "path", [str(tmp_path)])
    try:
        assert read_parses(LazyCorpusLoader("mine", BracketParseCorpusReader, ".*"))
    except synmt.InputError as error:
        assert re.search("refuses to read mine .* chmod go-w", str(error))


def installed(name):
    try:
        corpus = getattr(nltk.corpus, name)
        corpus.raw(corpus.fileids()[0])
    except (LookupError, PermissionError):
        pytest.skip(f"NLTK's {name} is absent or refused")
    return corpus


@pytest.mark.parametrize(
    ("name", "trees", "words"),
    [
        ("treebank", 3914, 94084),
        ("cess_esp", 6030, 188803),
        ("alpino", 7136, 140780),
        ("floresta", 9382, 212794),
        ("sinica_treebank", 10000, 91634),
        ("dependency_treebank", 3914, 94084),
    ],
)
def test_nltks_treebanks(name, trees, words):
    parses = read_parses(installed(name))
    found = [word for parse in parses for word in parse.words]
    assert (len(parses), len(found)) == (trees, words)
    assert {"*0*", "*T*-1", "-LRB-", "-Fpa-", "&quot;", "<node"}.isdisjoint(found)


def test_comtrans():
    pairs = installed("comtrans").aligned_sents("alignment-en-fr.txt")[:200]
    model = synmt.train(synmt.read_corpus(pairs), alignment=pairs)
    assert str(synmt.decode(model, "Resumption of the session")) == "Reprise de la session"
    with pytest.raises(synmt.InputError, match="several language pairs"):
        synmt.read_corpus(installed("comtrans"))
