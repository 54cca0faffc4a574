"""Reading corpora from files, NLTK readers and lists."""

import bz2
import gzip
import lzma
import tracemalloc
import unicodedata
from random import Random

import nltk
import numpy as np
import oracles
import pytest
from nltk import Tree
from nltk.corpus.reader import BracketParseCorpusReader, PlaintextCorpusReader
from nltk.tokenize import LineTokenizer, WhitespaceTokenizer

import synmt
from synmt import InputError, read_corpus
from synmt.corpus.readers import read_parses, read_side
from synmt.corpus.trees import Parse, parse_of

TREES = ["(S (NP (NN café)) (VP (VB opens)))", "(S (NP (PRP it)) (VP (VB shuts)))"]
WORDS = [["café", "opens"], ["it", "shuts"]]
TEXT = "café opens\nit shuts\n"
MRG = """*x* Copyright header *x*

( (S
    (NP-SBJ-1 (NN café) )
    (VP (VB opens)
      (NP (-NONE- *T*-1) ))))

( (S (NP=2 (PRP it) )
    (VP (VB shuts) )))
"""


@pytest.fixture
def file(tmp_path):
    def write(name, content):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / name

    return write


def trees_of(side, **options):
    return [pair.source_tree for pair in read_corpus(side, WORDS, **options)]


@pytest.mark.parametrize(
    ("name", "content"),
    [("a.trees", "\n".join(TREES)), ("a.mrg", MRG), ("a.trees", MRG), ("a.txt", "\n".join(TREES))],
    ids=["lines", "penn", "penn as trees", "unannounced"],
)
def test_tree_files(name, content, file):
    assert trees_of(file(name, content)) == list(map(Tree.fromstring, TREES))


def test_lists():
    trees = list(map(Tree.fromstring, TREES))
    assert trees_of(trees) == trees_of(TREES) == trees_of(iter(trees)) == trees
    assert trees_of(WORDS) == [None, None]
    assert [pair.source for pair in read_corpus(TEXT.splitlines(), WORDS)] == WORDS
    assert read_corpus(["a b ||| c"])[0][:2] == (["a", "b"], ["c"])


def test_nltk_readers(file, tmp_path, monkeypatch):
    monkeypatch.setattr(nltk.data, "path", [*nltk.data.path, str(tmp_path)])
    file("a.mrg", MRG.split("\n", 2)[2]), file("a.txt", TEXT)
    text = PlaintextCorpusReader(str(tmp_path), r"a\.txt", WhitespaceTokenizer(), LineTokenizer())
    corpus = read_corpus(BracketParseCorpusReader(str(tmp_path), r"a\.mrg"), text)
    assert [pair.source_tree for pair in corpus] == list(map(Tree.fromstring, TREES))
    assert [pair.target for pair in corpus] == WORDS


@pytest.mark.parametrize(("suffix", "text"), [(".txt", TEXT), (".trees", "\n".join(TREES) + "\n")])
@pytest.mark.parametrize(
    ("extra", "change"),
    [
        ("", lambda text: "\ufeff" + text),
        ("", lambda text: "".join(f"\ufeff{line}\n" for line in text.splitlines())),
        ("", lambda text: text.replace("\n", "\r\n")),
        ("", lambda text: text.replace(" ", " \t ")),
        ("", lambda text: text + "\n\n"),
        ("", str.rstrip),
        ("", lambda text: unicodedata.normalize("NFD", text)),
        (".gz", lambda text: gzip.compress(text.encode())),
        (".GZ", lambda text: gzip.compress(text.encode())),
        (".bz2", lambda text: bz2.compress(text.encode())),
        (".xz", lambda text: lzma.compress(text.encode())),
    ],
)
def test_files_as_people_save_them(suffix, text, extra, change, file):
    corpus = read_corpus(file(f"a{suffix}{extra}", change(text)), WORDS)
    assert [pair.source for pair in corpus] == WORDS
    assert corpus.source.has_trees == (suffix == ".trees")


def test_only_a_line_feed_ends_a_line(file):
    parses = read_parses(file("a", "a\u2028b\x0cc\x85d 1\xa0000\re\n\nf\n"))
    assert [parse.words for parse in parses] == [["a\u2028b\x0cc\x85d", "1\xa0000", "e"], [], ["f"]]


def test_brackets_are_words(file):
    line = "(S (-LRB- -LRB-) (NP Ada Lovelace) (-RRB- -RRB-))"
    (parse,) = read_parses(file("a.trees", line))
    assert parse.words == ["(", "Ada", "Lovelace", ")"]
    assert parse.bracketed() == line
    assert read_parses(["( laughs ) yes"]) == [Parse(["(", "laughs", ")", "yes"])]


@pytest.mark.parametrize(
    ("last", "lengths"),
    [("(S (A c))", [0, 1, 0] * 50 + [1]), ("(S\n (A c))\n", [1, 0] * 50 + [1])],
    ids=["one line each", "a later tree has two"],
)
def test_blank_lines_are_sentences_only_among_one_line_trees(last, lengths, file):
    path = file("a.trees", "\n(S (A a))\n(())\n" * 50 + last + "\n")
    side, parses = read_side(path), read_parses(path)
    assert side.sentences.lengths.tolist() == lengths
    assert list(side.all_words()) == [parse.words for parse in parses]
    assert side.parse(len(side) - 1) == parses[-1] == (["c"], [("S", 0, 1), ("A", 0, 1)])


@pytest.mark.parametrize("line", ["the dog saw it " * 5, "(S " + "(NP (DT the) dog) " * 5 + ")"])
def test_reading_takes_little_more_memory_than_the_arrays(line, file):
    path = file("a", f"{line}\n" * 5000)
    read_side(file("warm-up", line))
    tracemalloc.start()
    side = read_side(path)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 2 * sum(array.nbytes for array in (*side.sentences, *side.nodes))


def test_an_option_overrides_the_suffix(file):
    assert trees_of(file("a.trees", TEXT), source_format="text") == [None, None]
    with pytest.raises(InputError, match="unknown format 'xml'"):
        trees_of(TREES, source_format="xml")


def test_random_and_deep_trees_round_trip():
    parses = [
        Parse(list("abcdefg"), oracles.random_nodes(Random(n), "AB", 0, 7)) for n in range(20)
    ]
    parses.append(Parse(["a"] * 2000, [("S", start, 2000) for start in range(2000)]))
    assert read_parses([parse.bracketed() for parse in parses], "trees") == parses
    assert [parse_of(parse.to_tree()) for parse in parses] == parses


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.trees", "(S (A a))\n(S (A a)\n(S (A a))", "line 2: .*closing bracket"),
        ("a.trees", "(S (A a))\n(S (A a)))", "line 2: .*too many"),
        ("a.trees", "(S (A a))\nplain words", "line 2: .*outside"),
        ("a.trees", "(S (A a))\n(S a) -LRB- b (S c)", "line 2: .*'-LRB-' is outside"),
        ("a.mrg", "(S a)\n\n(S\n  (A a)\n", "line 3: .*closing bracket"),
        ("a.txt", b"a\ncaf\xe9\n", "line 2: not UTF-8"),
        ("a.txt", b"a\n" * 9000 + b"\xe9", "line 9001: not UTF-8"),
        ("a.txt", TEXT.encode("utf-16"), "line 1: not UTF-8"),
        ("a.txt", "a b\rc d\r", "line 1: .*carriage returns"),
        ("a.gz", gzip.compress(TEXT.encode())[:-9], "cut short"),
        ("a.xz", b"plain", "damaged"),
        ("a.txt", "a\nb\nc\n", "3 sentences .* 2: line 3"),
    ],
    ids=lambda value: value if isinstance(value, str) else "bytes",
)
def test_errors_name_file_and_line(name, content, message, file):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read_corpus(file(name, content), WORDS)


@pytest.mark.parametrize(
    ("side", "message"),
    [(Tree("S", ["a", "b"]), "not one tree"), ([["a"], 5], "item 2"), (5, "not int")],
)
def test_other_objects_are_refused(side, message):
    with pytest.raises(InputError, match=message):
        read_corpus(side, WORDS)


def test_selection_indexes_like_numpy(treebank):
    assert list(treebank[5:1:-2]) == [treebank[5], treebank[3]]
    assert list(treebank.select([-1, 0])) == [treebank[len(treebank) - 1], treebank[0]]
    assert list(treebank[:3].select([False, False, True])) == [treebank[2]]
    assert list(treebank.select([])) == []
    assert treebank.reversed()[0].source == treebank[0].target


def test_split_is_a_seeded_partition():
    def numbers(**options):
        return [[int(pair.source[0]) for pair in part] for part in corpus.split(**options)]

    corpus = read_corpus(*[[str(number) for number in range(100)]] * 2)
    train, dev, test = numbers(dev=0.1, test=7)
    assert (len(dev), len(test), sorted(train + dev + test)) == (10, 7, list(range(100)))
    assert numbers(seed=1) == numbers(seed=1) != numbers(seed=2)
    with pytest.raises(InputError, match="cannot take"):
        corpus.split(dev=50, test=50)


def test_sides_may_be_arrays_but_not_both_standard_input():
    assert len(synmt.read_corpus(np.array(["a", "b"]), np.array(["x", "y"]))) == 2
    with pytest.raises(synmt.InputError, match="only one side"):
        synmt.read_corpus("-", "-")
