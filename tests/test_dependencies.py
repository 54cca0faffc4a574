import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk.parse import DependencyGraph

from synmt import InputError, TreebankParser, read_corpus
from synmt.corpus.dependencies import project
from synmt.corpus.readers import read_parses
from synmt.corpus.trees import parse_of


def rows(*words):
    """CoNLL-U lines from `id|form|tag|head`."""
    fields = (word.split("|") for word in words)
    return "".join(f"{i}\t{form}\t_\t{tag}\t_\t_\t{h}\tdep\t_\t_\n" for i, form, tag, h in fields)


def brackets(parse):
    return parse.to_tree().pformat(margin=1000)


DOGS = rows("1|the|DET|2", "2|dogs|NOUN|3", "3|bark|VERB|0")
DOGS_TREE = "(ROOT (VERB_P (NOUN_P (DET the) (NOUN dogs)) (VERB bark)))"


@pytest.fixture
def write(tmp_path):
    def write(text, name="a.conllu"):
        data = text.encode()
        (tmp_path / name).write_bytes(gzip.compress(data) if name.endswith(".gz") else data)
        return tmp_path / name

    return write


@pytest.mark.parametrize("name", ["a.conllu", "a.conllu.gz", "a.txt"])
@pytest.mark.parametrize(
    "text",
    [
        f"{DOGS}\n{DOGS}",
        f"# newdoc\n\n# text = a = b\n{DOGS}\n\n \n{DOGS}\n\n",
        f"\ufeff{DOGS}\n{DOGS}".replace("\n", "\r\n"),
        f"{DOGS}\n{DOGS}".replace("\n", "\t\n"),
    ],
)
def test_files(write, text, name):
    assert [brackets(parse) for parse in read_parses(write(text, name))] == [DOGS_TREE] * 2


def test_multiword_tokens_empty_nodes_and_odd_forms(write):
    text = rows(
        "1-2|zum|_|_", "1|zu|ADP|3", "2|dem|DET|3", "2.1|ist|AUX|_", "3|New  York|PROPN|0"
    ) + rows("4|#|SYM|3", "5|_|_|3")
    (parse,) = read_parses(write(text))
    expected = "(ROOT (PROPN_P (ADP zu) (DET dem) (PROPN New_York) (SYM #) (X _)))"
    assert brackets(parse) == expected


def test_a_phrase_cut_off_from_its_head_moves_up():
    words = ["a", "hearing", "is", "on", "it", "today"]
    parse = project(words, "DNVPRA", [2, 3, 0, 5, 2, 3])
    expected = "(ROOT (V_P (N_P (D a) (N hearing)) (V is) (R_P (P on) (R it)) (A today)))"
    assert brackets(parse) == expected


def test_several_roots_share_the_top():
    assert brackets(project("abc", "ABC", [0, 3, 0])) == "(ROOT (A a) (C_P (B b) (C c)))"


def test_a_sentence_without_heads_is_plain_text(write):
    assert read_parses(write(rows("1|a|X|_", "2|b|X|_"))) == [(["a", "b"], ())]


def test_a_long_chain_needs_no_recursion():
    assert len(project(["w"] * 5000, ["T"] * 5000, range(5000)).nodes) == 10_000


@given(st.permutations(range(1, 9)), st.data())
def test_any_dependency_tree_becomes_a_tree(order, data):
    heads = [0] * len(order)
    for index, word in enumerate(order):
        heads[word - 1] = data.draw(st.sampled_from([0, *order[:index]]))
    parse = project("abcdefgh", "ABCDEFGH", heads)
    assert parse.words == list("abcdefgh")
    assert parse_of(parse.to_tree()) == parse
    yields = {word: {word} for word in order}
    for word in reversed(order):
        yields.get(heads[word - 1], set()).update(yields[word])
    for word, covered in yields.items():
        if 1 < len(covered) == max(covered) - min(covered) + 1:
            assert (f"{'ABCDEFGH'[word - 1]}_P", min(covered) - 1, max(covered)) in parse.nodes


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (rows("1|a|X|0", "2|b|X|3", "3|c|X|2"), "line 6: word 2 leads to a cycle"),
        (rows("1|a|X|1"), "line 5: word 1 leads to a cycle"),
        (rows("1|a|X|0", "2|b|X|7"), "line 6: word 2 has head 7"),
        (rows("1|a|X|-1"), "line 5: word 1 has head -1"),
        (rows("1|a|X|0", "2|b|X|_"), "line 6: word 2 has no head"),
        (rows("1|a|X|root"), "line 5: ID and HEAD must be numbers"),
        (rows("1|a|X|0", "3|b|X|1"), "line 6: expected word 2, not 3"),
        (f"# text\n{DOGS}".replace("\n", "\r"), "line 5: a lone CR"),
        (DOGS + DOGS, "line 8: .* blank line"),
        (DOGS.replace("\t", " "), "line 5: expected 10 columns"),
    ],
)
def test_faults_name_the_file_and_line(write, text, message):
    with pytest.raises(InputError, match=f"a.conllu, {message}"):
        read_parses(write(f"{DOGS}\n{text}"))


def test_sent_ids_must_agree(write):
    def bank(name, *ids):
        return write("\n".join(f"# sent_id = {i}\n{DOGS}" for i in ids), name)

    source = bank("a.conllu", "s1", "s2", "s3")
    assert len(read_corpus(source, bank("b.conllu", "s1", "s2", "s3"))) == 3
    assert len(read_corpus(source, write("\n".join([DOGS] * 3), "b.conllu"))) == 3
    assert len(read_corpus(source, ["x", "y", "z"])) == 3
    with pytest.raises(InputError, match=r"a.conllu, line 6: sent_id s2 .* s3 .*b.conllu, line 6"):
        read_corpus(source, bank("b.conllu", "s1", "s3"))


def test_dependency_graphs_in_lists_and_readers():
    graphs = [
        DependencyGraph(DOGS.replace("0\tdep", "0\tROOT")),
        DependencyGraph("the DET 2\ndogs NOUN 3\nbark VERB 0"),
    ]

    class Reader:
        def parsed_sents(self):
            return graphs

    for side in graphs, Reader():
        assert [brackets(parse) for parse in read_parses(side)] == [DOGS_TREE] * 2
    with pytest.raises(InputError, match="not one tree"):
        read_parses(graphs[0])
    with pytest.raises(InputError, match="item 2: word 2 has head 9"):
        read_parses([graphs[0], DependencyGraph("a X 0\nb X 9")])


def test_pud(shared):
    corpus = read_corpus(shared / "pud" / "en.conllu.gz", shared / "pud" / "de.conllu.gz")
    assert len(corpus) == 1000
    assert all(pair.target_tree.leaves() == pair.target for pair in corpus)
    parser = TreebankParser.train(corpus[:900].source)
    assert parser.evaluate(corpus[900:].source).f1 > 60
