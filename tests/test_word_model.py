"""The word-for-word baseline: its scores against the channel's own, and its greedy search."""

import math
from itertools import combinations

import pytest
from pytest import approx

import synmt


@pytest.fixture(scope="module")
def model(treebank):
    return synmt.WordModel.train(treebank, synmt.LanguageModel.train(treebank.target))


@pytest.fixture(scope="module")
def sentences(model, unseen):
    return [pair.source for pair in unseen if all(map(model.knows, pair.source))]


def noisy_channel(model, source, tokens, links):
    """The score of an output, worked out without the decoder."""
    channel = model.channel.log_probability(tokens, source, [(i, j) for j, i in links])
    return channel + model.language_model.score(tokens) * math.log(10)


def weighted_sum(model, result):
    return sum(model.weights.get(name, 0) * value for name, value in result.features.items())


def translations_of(model, word):
    return [rule.target[0] for rule in model.rules(source=word)]


def neighbours(model, source, tokens, links):
    """Some of the outputs that are one edit away, with their links."""
    for j, i in links:
        for word in translations_of(model, source[j]):
            yield [*tokens[:i], word, *tokens[i + 1 :]], links
    for j in range(len(source)):
        others = [link for link in links if link[0] != j]
        yield tokens, others
        yield from ((tokens, [*others, (j, i)]) for i in range(len(tokens)))
    for i in range(len(tokens) + 1):
        for word in model.table.target_vocabulary.decode(model.fillers[:3]):
            yield [*tokens[:i], word, *tokens[i:]], [(j, k + (k >= i)) for j, k in links]
    for i in set(range(len(tokens))) - {i for _, i in links}:
        yield tokens[:i] + tokens[i + 1 :], [(j, k - (k > i)) for j, k in links]
    for first, second in combinations(range(len(tokens)), 2):
        moved = {first: second, second: first}
        swapped = [tokens[moved.get(i, i)] for i in range(len(tokens))]
        yield swapped, [(j, moved.get(i, i)) for j, i in links]


def test_the_score_is_the_channel_times_the_language_model(model, sentences):
    assert len(sentences) >= 10
    for source in sentences:
        for result in synmt.decode_nbest(model, source, 8):
            expected = noisy_channel(model, source, result.tokens, result.alignment)
            assert result.score == approx(expected, abs=1e-3)
            assert result.score == approx(weighted_sum(model, result), abs=1e-3)


def test_search_ends_in_a_local_optimum_no_worse_than_the_gloss(model, sentences):
    for source in sentences[:6]:
        result = synmt.decode(model, source)
        gloss = [translations_of(model, word)[0] for word in source]
        rivals = [(gloss, [(j, j) for j in range(len(source))])]
        rivals += neighbours(model, source, result.tokens, list(result.alignment))
        assert max(noisy_channel(model, source, *rival) for rival in rivals) <= result.score + 1e-3


def test_search_reorders_and_inserts():
    nouns = {"house": "maison", "car": "voiture", "flower": "fleur"}
    colours = {"blue": "bleue", "red": "rouge", "green": "verte"}
    pairs = [(f"{c} {n}", f"{nouns[n]} {colours[c]}") for n in nouns for c in colours]
    sources, targets = zip(*[*pairs, *nouns.items()] * 30, strict=True)
    corpus = synmt.read_corpus(sources, [f"la {target}" for target in targets])
    model = synmt.train(corpus, style="word", order=2)
    assert str(synmt.decode(model, "blue house")) == "la maison bleue"


def test_nbest_lists_are_distinct_and_start_with_the_best(model, sentences):
    results = synmt.decode_nbest(model, sentences[0], 20)
    scores = [result.score for result in results]
    assert len(set(map(str, results))) == 20 and scores == sorted(scores, reverse=True)
    assert str(results[0]) == str(synmt.decode(model, sentences[0]))
    forest = synmt.decode_forest(model, sentences[0], beam=5)
    assert forest.count() == 5 and sum(forest.rule_posteriors().values()) == approx(1)
    assert len(forest.to_networkx()) == 6


def test_unknown_words_pass_through(model):
    source = ["zork", "likes", "<s>", "ongaku", "zork"]
    for result in synmt.decode_nbest(model, source, 20):
        assert result.unknown_words == ["zork", "<s>", "ongaku", "zork"]
        copies = [result.tokens[i] for j, i in sorted(result.alignment) if j != 1]
        assert copies == result.unknown_words and result.tokens.count("zork") == 2
        assert result.score == approx(weighted_sum(model, result), abs=1e-3)
        assert (result.tree.leaves(), result.source_tree.leaves()) == (result.tokens, source)


def test_empty_input(model):
    result = synmt.decode(model, "")
    assert (result.tokens, list(result.alignment), result.unknown_words) == ([], [], [])
    assert result.score == approx(model.language_model.score([]) * math.log(10), abs=1e-4)


def test_a_long_line_is_translated_in_pieces(model):
    source = [word for n in range(22) for word in ("he", "likes", "music", f"number{n}")]
    for result in synmt.decode_nbest(model, source, 3):
        assert result.score == approx(weighted_sum(model, result), abs=1e-2)
        copies = [result.tokens[i] for j, i in sorted(result.alignment) if j % 4 == 3]
        assert copies == source[3::4]


@pytest.mark.parametrize("weights", [{"words": 50}, {"translation": -1}, {"translation": 0}])
def test_any_weights_give_a_translation(model, weights):
    reweighted = model.with_weights(weights)
    result = synmt.decode(reweighted, "zork likes music")
    assert result.tokens.count("zork") == 1
    assert result.score == approx(weighted_sum(reweighted, result), abs=1e-3)


def test_tuning_helps_on_its_own_data(model, unseen):
    tuned = synmt.tune(model, unseen, rounds=1)
    assert synmt.evaluate(tuned, unseen).bleu > synmt.evaluate(model, unseen).bleu


def test_save_and_load(model, sentences, tmp_path):
    model.save(tmp_path)
    loaded = synmt.load(tmp_path)
    assert (loaded.style, len(loaded)) == ("word", len(model))
    before, after = (
        [(str(result), result.score) for result in synmt.decode_all(each, sentences)]
        for each in (model, loaded)
    )
    assert before == after


def test_the_command_line(model, cli, enja, tmp_path):
    sides = enja / "train.en.trees", enja / "train.ja.trees"
    assert cli("train", *sides, "--style", "word", "-o", tmp_path).code == 0
    lines = (enja / "test.en").read_text(encoding="utf-8").splitlines()
    expected = [str(result) for result in synmt.decode_all(model, lines)]
    assert cli("translate", tmp_path, enja / "test.en").out.splitlines() == expected
    assert "null_fertility=" in cli("translate", tmp_path, enja / "test.en", "--nbest", 2).out
    assert "BLEU" in cli("evaluate", tmp_path, enja / "test.en", enja / "test.ja").out
