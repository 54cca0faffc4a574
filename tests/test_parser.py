import subprocess
import sys
from collections import Counter
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from nltk import Tree
from nltk.parse import ParserI

from synmt import InputError, ModelError, TreebankParser
from synmt.corpus.readers import read_parses, read_side
from synmt.corpus.trees import parse_of
from synmt.parser.coarse import inside_chart
from synmt.parser.evaluation import score_brackets
from synmt.parser.forest import EMPTY
from synmt.parser.latent import Latent, fill_inside, new_chart
from synmt.parser.model import LONGEST_PIECE, Pcfg

ENJA = Path(__file__).parents[1] / "corpora" / "enja"
AMBIGUOUS = [
    "(S (NP (N we)) (VP (V fish) (NP (N fish))))",
    "(S (NP (N fish)) (VP (V fish) (NP (N we)) (PP (P in) (NP (N nets)))))",
    "(S (NP (N we)) (VP (V see) (NP (NP (N fish)) (PP (P in) (NP (N nets))))))",
    "(S (NP (N nets) (N fish)) (VP (V see)))",
    "(S (VP (V fish) (PP (P in) (NP (N nets)))))",
]
SENTENCES = ["fish", "fish fish fish", "we fish fish in nets", "in in new"]


@pytest.fixture(scope="module")
def treebank():
    return read_side(ENJA / "train.en.trees")


@pytest.fixture(scope="module")
def pcfg(treebank):
    return Pcfg.train(treebank)


@pytest.fixture(scope="module")
def tiny():
    return Pcfg.train(read_side(AMBIGUOUS * 20), states=4, grammars=2)


def grammars_of(pcfg):
    shapes, weights, affinities = pcfg.latent
    return [Latent(shapes, *arrays) for arrays in zip(weights, affinities, strict=True)]


def enumerate_trees(pcfg, words):
    """Every derivation: its anchored rules, its nodes, and its coarse and latent scores."""
    keys, _ = pcfg.lexicon.look_up(words)
    grammars, (rules, by_head) = grammars_of(pcfg), pcfg.coarse.rules

    @cache
    def derive(symbol, start, stop):
        if (symbol == EMPTY) or start == stop:
            unit = [np.ones(1)] * len(grammars)
            return [((), (), 1.0, unit)] if symbol == EMPTY and start == stop else []
        own = tuple((label, start, stop) for label in pcfg.spellings.row(symbol).tolist())
        found = [
            ((), own, score, [score * grammar.affinities[pair] for grammar in grammars])
            for tag, pair, score in pcfg.lexicon.entries.row(keys[start]).tolist()
            if tag == symbol and stop == start + 1
        ]
        for rule in range(by_head[symbol], by_head[symbol + 1]):
            _, left, right = rules[rule]
            *sizes, offset = pcfg.latent.shapes[rule]
            tensors = [g.weights[offset : offset + np.prod(sizes)].reshape(sizes) for g in grammars]
            for split in [stop] if right == EMPTY else range(start + 1, stop):
                for a in derive(left, start, split):
                    for b in derive(right, split, stop):
                        edges = ((rule, start, split, stop), *a[0], *b[0])
                        coarse = pcfg.coarse.probabilities[rule] * a[2] * b[2]
                        latent = [
                            tensor @ second[: sizes[2]] @ first[: sizes[1]]
                            for tensor, first, second in zip(tensors, a[3], b[3], strict=True)
                        ]
                        found.append((edges, own + a[1] + b[1], coarse, latent))
        return found

    return derive(len(by_head) - 2, 0, len(words))


def exact_posteriors(trees):
    """Per grammar, the posterior of each anchored rule, and of each labelled node."""
    scores = np.array([[vector[0] for vector in tree[3]] for tree in trees])
    edges, nodes = Counter(), Counter()
    for tree, posterior in zip(trees, scores / scores.sum(axis=0), strict=True):
        for table, keys in (edges, tree[0]), (nodes, tree[1]):
            for key in keys:
                table[key] = table[key] + posterior
    return edges, nodes


def as_tuples(nodes):
    return tuple(map(tuple, nodes.tolist()))


def check_tree(pcfg, words, nodes):
    """The rows are one tree over all the words, in preorder."""
    assert nodes.dtype == np.int32
    assert nodes[0, 1:].tolist() == [0, len(words)]
    assert 0 <= nodes[:, 0].min() <= nodes[:, 0].max() < len(pcfg.labels)
    parse = pcfg.spell(words, nodes)
    assert parse_of(parse.to_tree()) == parse


@pytest.mark.parametrize("sentence", SENTENCES)
def test_inside_scores_and_posteriors_match_enumeration(tiny, sentence):
    words = sentence.split()
    trees = enumerate_trees(tiny, words)
    chart = inside_chart(tiny.coarse, tiny.lexicon, tiny.lexicon.look_up(words))
    assert chart[0, -1, -1] == pytest.approx(sum(tree[2] for tree in trees), rel=1e-9, abs=0)

    forest, posteriors = tiny.posteriors(words, least=1e-200)
    assert tiny.latent.shapes[:, 0].max() == 4
    for index, grammar in enumerate(grammars_of(tiny)):
        fill_inside(forest, grammar, latent := new_chart(forest, grammar))
        total = sum(tree[3][index][0] for tree in trees)
        assert latent.scales[0] == pytest.approx(np.log(total), abs=1e-4)

    expected, _ = exact_posteriors(trees)
    assert len(expected) == len(forest.edges.values)
    for edge, (rule, left, _) in enumerate(forest.edges.values):
        _, start, stop = forest.items[forest.edges.owners[edge]]
        key = (rule, start, forest.items[left, 2], stop)
        assert posteriors[:, edge] == pytest.approx(expected[key], abs=1e-4)


@pytest.mark.parametrize("sentence", SENTENCES[:3])
def test_best_tree_has_the_greatest_product_of_posteriors(tiny, sentence):
    trees = enumerate_trees(tiny, sentence.split())
    edges, _ = exact_posteriors(trees)
    best = max(trees, key=lambda tree: sum(np.log(edges[edge]).sum() for edge in tree[0]))
    assert as_tuples(tiny.best(sentence.split())) == best[1]


@pytest.mark.parametrize("sentence", SENTENCES[1:])
def test_samples_hold_each_node_by_its_posterior(tiny, sentence):
    _, nodes = exact_posteriors(enumerate_trees(tiny, sentence.split()))
    counts = Counter(as_tuples(tiny.sample(sentence.split(), 20_000).values))
    assert set(counts) <= set(nodes)
    for node, posteriors in nodes.items():
        assert counts[node] / 20_000 == pytest.approx(posteriors.mean(), abs=0.015)


def test_a_plain_grammar_samples_whole_trees_by_their_probability():
    plain, words = Pcfg.train(read_side(AMBIGUOUS), states=1), SENTENCES[2].split()
    expected = Counter()
    for _, nodes, score, _ in enumerate_trees(plain, words):
        expected[nodes] += score
    samples = plain.sample(words, 20_000)
    counts = Counter(as_tuples(samples.row(index)) for index in range(samples.size))
    assert len(counts) > 1
    for nodes, score in expected.items():
        assert counts[nodes] / 20_000 == pytest.approx(score / expected.total(), abs=0.015)


def test_harsh_pruning_leaves_a_whole_tree(tiny):
    forest, posteriors = tiny.posteriors(SENTENCES[2].split(), least=2.0)
    assert forest.edges.lengths.max() == 1
    assert posteriors == pytest.approx(1, abs=1e-4)


def test_results_do_not_depend_on_threads_or_on_the_call(treebank, pcfg):
    other = Pcfg.train(treebank, threads=1)
    assert all(map(np.array_equal, other.latent, pcfg.latent))
    one, three = other.annotate(treebank, 1), pcfg.annotate(treebank, 3)
    assert all(map(np.array_equal, one.nodes, three.nodes))
    words = ["she", "sees", "zebras", "with", "them"]
    assert np.array_equal(pcfg.sample(words, 16).values, other.sample(words, 16).values)


def test_held_out_accuracy(treebank):
    index = np.arange(len(treebank))
    trained = Pcfg.train(treebank.select(index[index % 5 > 0]))
    assert trained.evaluate(treebank.select(index[::5])).f1 > 90


@pytest.mark.parametrize(
    "tree",
    [
        "(N word)",
        "(S only bare words)",
        "(S he (VP likes (NP it) much) !)",
        "(A (B (A (B (A (C x) (A (A y)))))))",
        "(S " + " ".join(f"(T{i} w{i})" for i in range(40)) + ")",
    ],
)
def test_one_tree_is_learnt_by_heart(tree):
    side = read_side([tree], "trees")
    assert Pcfg.train(side).parse(side.words(0)) == side.parse(0)


def test_a_label_stands_wherever_it_was_seen_with_or_without_a_unary_chain():
    bank = [
        "(S (NP (PRP she)) (VP (V sees) (NP (D a) (N cat))))",
        "(S (NP (D a) (N cat)) (VP (V sings)))",
    ]
    found = TreebankParser.train(bank).parse_one("she sings")
    assert found == Tree.fromstring("(S (NP (PRP she)) (VP (V sings)))")


def test_very_deep_and_very_flat_trees():
    deep = "(S (A a) " * 3000 + "(B b)" + ")" * 3000
    flat = "(S " + "(C c) " * 3000 + ")"
    trained = Pcfg.train(read_side([deep, flat, "(U " * 500 + "u" + ")" * 500], "trees"))
    assert np.isfinite(trained.latent.weights).all()
    assert trained.parse(["a", "a", "b"]).nodes[2] == ("S", 1, 3)
    assert len(trained.best(["u"])) == 500


trees = st.recursive(
    st.sampled_from("xyz"),
    lambda child: st.builds(Tree, st.sampled_from("ABC"), st.lists(child, min_size=1, max_size=4)),
    max_leaves=8,
).filter(lambda tree: isinstance(tree, Tree))


@given(st.lists(trees, min_size=1, max_size=4), st.text("xyzQ.", min_size=1, max_size=90))
def test_any_treebank_gives_any_words_a_tree(bank, letters):
    trained, words = Pcfg.train(read_side(bank * 5), 1, states=2, grammars=1), list(letters)
    samples = trained.sample(words, 2)
    for nodes in trained.best(words), samples.row(0), samples.row(1):
        check_tree(trained, words, nodes)


@pytest.mark.parametrize("word", ["the", "The", "%", "音楽"])
def test_nonsense_of_the_longest_length_gets_a_tree(pcfg, word):
    words = ["she"] + [word] * (LONGEST_PIECE - 1)
    check_tree(pcfg, words, pcfg.best(words))


def test_a_long_line_is_cut_at_its_full_stops():
    trained = Pcfg.train(read_side(["(ROOT (S (N we) (V go) (. .)))"]))
    parse = trained.parse(["we", "go", "."] * 1000)
    assert [node for node in parse.nodes if node[0] == "ROOT"] == [("ROOT", 0, 3000)]
    assert [node[1:] for node in parse.nodes if node[0] == "S"] == list(pairwise(range(0, 3001, 3)))


def test_blank_sentences_have_no_tree(pcfg):
    assert pcfg.annotate(read_side(["", "she sings", ""])).nodes.lengths[::2].tolist() == [0, 0]
    assert len(pcfg.annotate(read_side([]))) == 0
    assert pcfg.sample([], 3).lengths.tolist() == [0, 0, 0]


def test_case_is_evidence_only_where_both_sides_have_it(pcfg):
    bank = ["(S (V See) (NNP Bill))", "(S (V See) (NNP Ann))", *["(S (V Pay) (NN bill))"] * 2]
    cased = Pcfg.train(read_side(bank), states=1)
    assert cased.parse(["See", "Bill"]).nodes[-1][0] == "NNP"
    assert cased.parse(["See", "bill"]).nodes[-1][0] == "NN"
    assert cased.parse(["see", "ann"]).nodes[-1][0] == "NNP"
    assert np.array_equal(pcfg.best(["She", "likes", "Him"]), pcfg.best(["she", "likes", "him"]))


def test_unknown_words_are_tagged_by_their_shape_and_ending():
    words = {"VBG": "going seeing being", "RB": "sadly badly madly", "CD": "12 7 1999"}
    bank = [f"(S ({tag} {word}))" for tag, row in words.items() for word in row.split()]
    trained = Pcfg.train(read_side(bank))
    tags = [trained.parse([word]).nodes[-1][0] for word in ("flying", "gladly", "345")]
    assert tags == list(words)


def test_bracket_scores_follow_evalb():
    gold, guess = read_parses(
        [
            "(ROOT (S (NP (NP (N a))) (VP (V b) (PRT (RP c))) (. .)))",
            "(ROOT (S (NP (N a)) (VP (V b) (ADVP (RB c)) (. .))))",
        ]
    )
    assert score_brackets([gold], [guess]) == pytest.approx((100, 80, 800 / 9, 0, 200 / 3))
    assert score_brackets([gold], [gold]) == (100,) * 5


def test_nltk_interface_and_storage(tmp_path):
    bank = [Tree.fromstring(tree) for tree in AMBIGUOUS]
    TreebankParser.train(bank).save(tmp_path / "parser")
    parser = TreebankParser.load(tmp_path / "parser")
    assert isinstance(parser, ParserI)
    assert parser.parse_one(bank[0].leaves()) == parser.parse_one("we fish fish") == bank[0]
    assert [list(found) for found in parser.parse_sents([[], bank[4].leaves()])] == [[], [bank[4]]]
    assert [tree.leaves() for tree in parser.sample("we fish", 2)] == [["we", "fish"]] * 2
    assert parser.evaluate(bank[:1]).f1 == 100


def test_refusals(tmp_path):
    with pytest.raises(InputError, match="no trees"):
        TreebankParser.train(["plain text"])
    with pytest.raises(InputError, match="at least one"):
        TreebankParser.train(AMBIGUOUS, grammars=0)
    with pytest.raises(ModelError, match="no model"):
        TreebankParser.load(tmp_path / "absent")


def test_the_model_needs_no_nltk():
    code = "import sys, synmt.parser.model; assert 'nltk' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_commands(cli, tmp_path):
    model, text, parsed = tmp_path / "parser", tmp_path / "text", tmp_path / "parsed.trees"
    assert cli("parser", "train", ENJA / "train.en.trees", "-o", model).code == 0
    text.write_text("she likes him\n\n( she )\n")
    first, blank, _ = cli("parser", "parse", model, text).out.splitlines()
    assert (first, blank) == ("(S (NP (PRP she)) (VP (VBZ likes) (NP (PRP him))))", "")
    assert cli("parser", "parse", model, text, "-o", parsed).code == 0
    assert read_parses(parsed)[2].words == ["(", "she", ")"]
    assert "f1\t100.00" in cli("parser", "score", model, parsed).out
    assert "no trees" in cli("parser", "score", model, text).err


def test_tanaka(shared):
    bank = read_side(shared / "tanaka" / "train.en.trees.gz").select(range(5000))
    assert TreebankParser.train(bank).evaluate(shared / "tanaka" / "dev.en.trees.gz").f1 > 91


def test_a_large_treebank_is_sampled_throughout(monkeypatch):
    def learnt_words(limit):
        monkeypatch.setattr("synmt.parser.model.TRAINING_WORDS", limit)
        keys = Pcfg.train(side, states=1).lexicon.keys
        return [number for number in range(200) if f"w{number}" in keys]

    side = read_side([f"(S (N w{number}) (V runs))" for number in range(200)])
    sample = learnt_words(61)
    assert len(sample) == 30 and sample[0] < 50 and sample[-1] > 150
    assert learnt_words(61) == sample
    assert [len(learnt_words(limit)) for limit in (1, 400)] == [1, 200]
