from dataclasses import replace

import numpy as np
import pytest

import synmt
from synmt.chart.links import derivation_links
from synmt.corpus.parallel import Side
from synmt.corpus.vocabulary import BEGIN, END
from synmt.forest.kbest import kbest
from synmt.pipeline import training
from synmt.rescoring import learning
from synmt.rescoring.bilingual import BilingualModel
from synmt.rescoring.contexts import HISTORY, NO_WORD, PLACED, contexts
from synmt.rescoring.model import SCORES
from synmt.rescoring.network import forward, shared_hidden
from synmt.runtime.arrays import Ragged

PAIR = np.dtype((np.int32, 2))


@pytest.fixture(scope="module")
def links(treebank):
    return synmt.align(treebank)


@pytest.fixture(scope="module")
def rescored(trained, treebank, links):
    return trained("tree-to-string").with_rescorer(synmt.Rescorer.train(treebank, links))


def test_a_context_reads_backwards_and_lists_what_is_untranslated():
    source, target = Ragged.of([[10, 11, 12]]), Ragged.of([[20, 21]])
    rows = contexts(target, source, Ragged.of([[(0, 1), (2, 0)]], PAIR), 1, -1).tolist()
    assert [row[0] for row in rows] == [21, 20, END]
    assert rows[2][1 : 1 + HISTORY] == [20, 21, BEGIN, BEGIN]
    assert rows[1][1 + HISTORY : 1 + PLACED] == [12, 11, 10, END, END]
    bags = [[word for word in row[1 + PLACED :] if word != NO_WORD] for row in rows]
    assert bags == [[12, 11, 10], [12, 11], [11]]


def test_a_network_learns_a_word_table_and_normalises_itself(monkeypatch):
    monkeypatch.setattr(learning, "SAMPLES", 20)
    words = Ragged.of(np.random.default_rng(0).integers(3, 40, (2000, 4)).tolist())
    rows = contexts(words, words, Ragged.of([[(k, k) for k in range(4)]] * 2000, PAIR), 1, 1)
    learner = learning.Learner(rows[500:], 40, 40, steps=300, seed=0)
    learner.advance(300)
    network = learner.network
    assert shared_hidden(network, rows) == pytest.approx(forward(network, rows)[1], abs=1e-4)
    logits = forward(network, rows[:500])[1] @ network.outputs.T + network.priors
    assert (logits.argmax(axis=1) == rows[:500, 0]).mean() > 0.95
    assert abs(np.log(np.exp(logits).sum(axis=1)).mean()) < 0.5


def test_bilingual_ngrams_learn_where_the_tags_go():
    tree = np.array([[0, 0, 2], [1, 0, 1], [2, 1, 2]], np.int32)  # (NP (JJ _) (NN _))
    rare, labels = Ragged.of([[500, 501]] * 20), ["NP", "JJ", "NN"]
    source = Side(None, rare, labels, Ragged(np.tile(tree, (20, 1)), np.arange(21) * 3))
    swap, keep = [(0, 1), (1, 0)], [(0, 0), (1, 1)]
    model = BilingualModel.train(source, rare, Ragged.of([swap] * 20, PAIR), held_out=2)
    links, words = Ragged.of([swap, keep], PAIR), np.array([700, 701], np.int32)
    swapped, kept = model.score(words, tree, labels, rare.head(2), links)
    assert swapped == pytest.approx(0) and kept < -3
    renamed = model.score(words, tree, ["NP", "NN", "JJ"], rare.head(2), links)
    assert renamed.tolist() == [kept, swapped]


def test_links_in_bulk_are_each_translations_own(trained, unseen):
    grammar = trained("tree-to-string")
    for pair in unseen:
        forest = synmt.decode_forest(grammar, [*pair.source, "zebra"], beam=20)
        found = kbest(forest.graph, 10, True)
        bulk = derivation_links(forest.graph, found, grammar.table)
        for rank, result in enumerate(forest.translations(found)):
            assert sorted(map(tuple, bulk.row(rank).tolist())) == list(result.alignment)


@pytest.mark.parametrize("sentence", ["he adores listening to music", "we saw a zebra", ""])
def test_rescored_lists_are_sorted_and_add_up(rescored, sentence):
    results = synmt.decode_nbest(rescored, sentence, 10)
    scores = [result.score for result in results]
    assert scores == sorted(scores, reverse=True)
    assert str(results[0]) == str(synmt.decode(rescored, sentence))
    for result in results:
        assert set(SCORES) <= set(result.features)
        total = sum(rescored.weights.get(name, 0) * x for name, x in result.features.items())
        assert result.score == pytest.approx(total, abs=1e-4)


def test_tuning_ranks_by_other_weights_than_it_searches_by(rescored, unseen):
    poor = rescored.with_weights({"words": -4, "language_model": 0.1, SCORES[0]: -1})
    tuned = synmt.tune(poor, unseen, rounds=2, beam=400)
    shift, result = tuned.rescorer.reweighting, synmt.decode(tuned, "we saw a zebra")
    extra = sum(shift.get(name, 0) * x for name, x in result.features.items())
    assert result.features["reweighting"] == pytest.approx(extra) != 0
    total = sum(tuned.weights.get(name, 0) * x for name, x in result.features.items())
    assert result.score == pytest.approx(total, abs=1e-4)
    searching = synmt.tune(replace(poor, rescorer=None), unseen, rounds=2, beam=400)
    assert all(tuned.weights[n] == w for n, w in searching.weights.items() if n not in SCORES)
    assert synmt.evaluate(tuned, unseen).bleu > synmt.evaluate(poor, unseen).bleu


def test_a_saved_rescorer_scores_alike(rescored, tmp_path):
    rescored.save(tmp_path / "model")
    one, other = (synmt.decode(m, "she reads") for m in (rescored, synmt.load(tmp_path / "model")))
    assert (str(one), one.score) == (str(other), other.score)


def test_training_is_the_same_on_one_thread_and_two(treebank, links):
    one, two = (synmt.Rescorer.train(treebank[:100], links[:100], threads=n) for n in (1, 2))
    for first, second in zip(one.target.forward, two.target.forward, strict=True):
        assert np.array_equal(first, second)


@pytest.mark.parametrize(
    "options, expected",
    [({}, True), ({"rescore": False}, False), ({"strict": True}, False)],
)
def test_only_large_soft_grammars_get_one(treebank, monkeypatch, options, expected):
    assert synmt.train(treebank[:100], style="hiero").rescorer is None
    monkeypatch.setattr(training, "LARGE_ENOUGH", 100)
    grammar = synmt.train(treebank[:100], style="hiero", tune=False, **options)
    assert (grammar.rescorer is not None) == expected


def test_too_few_pairs_are_refused(treebank, links):
    with pytest.raises(synmt.InputError, match="50 pairs"):
        synmt.Rescorer.train(treebank[:10], links[:10])
