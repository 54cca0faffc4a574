"""Training and translating, in every style, on the built-in treebank."""

import json

import oracles
import pytest
from pytest import approx

import synmt
from synmt import InputError, LanguageModel, Untranslated

GRAMMARS = ["hiero", "tree-to-string", "string-to-tree", "tree-to-tree"]
MODELS = [("phrase", False), *((style, strict) for style in GRAMMARS for strict in (False, True))]


@pytest.mark.parametrize(("style", "strict"), MODELS)
def test_score_is_weights_times_features(style, strict, trained, treebank, unseen):
    model = trained(style, strict)
    model = model.with_weights({name: weight + 0.05 for name, weight in model.weights.items()})
    plain = [pair.source for pair in unseen[:6]] + [
        [],
        ["zebra"],
        ["she", "ongaku", "likes", "(", "zebra"],
    ]
    for sentence in [*plain, *(pair.source_tree for pair in treebank[:4])]:
        results = synmt.decode_nbest(model, sentence, 5)
        scores = [result.score for result in results]
        assert scores == approx(sorted(scores, reverse=True))
        assert synmt.decode(model, sentence).score == approx(scores[0])
        assert len({str(result) for result in results}) == len(results)
        for result in results:
            assert oracles.weighted(model, result) == approx(result.score, abs=1e-3)
            assert result.tree.leaves() == result.tokens
        words = sentence if sentence in plain else sentence.leaves()
        assert results[0].source_tree.leaves() == words
        assert all(i < len(words) and j < len(results[0].tokens) for i, j in results[0].alignment)


@pytest.mark.parametrize(("style", "strict"), MODELS)
def test_every_style_learns_to_translate(style, strict, trained, unseen):
    assert synmt.evaluate(trained(style, strict), unseen).bleu > 30


@pytest.mark.parametrize("style", ["hiero", "tree-to-string", "phrase"])
def test_a_thousand_tokens(style, trained):
    model, words = trained(style), ["she", "is", "a", "student", "zebra"] * 200
    results = synmt.decode_nbest(model, words, 2, beam=5)
    assert results[0].tokens.count("zebra") == len(results[0].unknown_words) == 200
    assert oracles.weighted(model, results[1]) == approx(results[1].score, abs=0.01)
    assert results[0].parse.bracketed().count("zebra") == 200


@pytest.mark.parametrize("style", ["auto", "phrase"])
def test_the_model_is_the_same_on_one_thread_and_two(style, treebank, tmp_path, small_parts):
    def saved(threads):
        synmt.train(treebank, style=style, threads=threads).save(tmp_path)
        return json.loads((tmp_path / "manifest.json").read_text())["body"]["model"]

    assert saved(1) == saved(2)  # The manifest has each array's checksum.


def test_self_tuning_holds_pairs_out_and_then_trains_on_all(treebank, monkeypatch):
    def tune(model, dev, **options):
        assert len(dev) and not any(model.rules(source=pair.source[-1]) for pair in dev)
        assert not any(pair.target[-1] in model.language_model.vocabulary for pair in dev)
        return model.with_weights({"words": 0.123})

    monkeypatch.setattr("synmt.pipeline.training.LARGE_ENOUGH", 50)
    monkeypatch.setattr("synmt.pipeline.tuning.tune", tune)
    sides = ([[*pair[k], f"n{n}"] for n, pair in enumerate(treebank[:60])] for k in (0, 1))
    model = synmt.train(synmt.read_corpus(*sides))
    assert model.weights["words"] == 0.123
    assert all(f"n{n}" in model.language_model.vocabulary for n in range(60))


def test_words_outside_a_training_slice_are_unknown():
    corpus = synmt.read_corpus(["a b", "a c"], ["p q", "p r"])
    model = synmt.train(corpus[:1], alignment=["0-0 1-1"])
    assert synmt.evaluate(model, corpus[1:]).results[0].unknown_words == 1


def test_the_language_model_may_be_extended_or_given(treebank, tmp_path):
    LanguageModel.train(["neko"], order=2).write_arpa(tmp_path / "lm.arpa")
    corpus = treebank[:20]
    assert "zebra" in synmt.train(corpus, lm_text=["zebra"]).language_model.vocabulary
    assert list(synmt.train(corpus, lm=tmp_path / "lm.arpa").language_model.vocabulary.ids) == [
        "neko"
    ]
    with pytest.raises(InputError, match="not both"):
        synmt.train(corpus, lm=tmp_path / "lm.arpa", lm_text=["zebra"])


def test_decode_all_keeps_order_and_survives_a_long_line(trained, unseen):
    model, sentences = trained("hiero"), [pair.source for pair in unseen]
    first, *rest = synmt.decode_all(model, iter(["a " * 1001, *sentences]), threads=3)
    assert isinstance(first, Untranslated) and "1,001" in str(first.error)
    assert list(map(str, rest)) == [str(synmt.decode(model, words)) for words in sentences]
    with pytest.raises(InputError, match="several sentences"):
        synmt.decode_all(model, "one sentence")
