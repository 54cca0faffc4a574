"""The aligner as users meet it."""

import numpy as np
import pytest

import synmt
from synmt import Aligner, InputError, read_corpus
from synmt.alignment import grid
from synmt.alignment.aligner import METHODS, MODELS

TOY = (
    ["the house", "the book", "a book", "a house"],
    ["das Heim", "das Werk", "ein Werk", "ein Heim"],
)


def cipher(pairs, seed=0):
    """A word-for-word translation in which some neighbours swap, and its true links."""
    random, sources, targets, links = np.random.default_rng(seed), [], [], []
    for length in random.integers(2, 14, pairs):
        words, order = random.choice(60, length, replace=False), list(range(length))
        k = random.integers(length - 1)
        order[k : k + 2] = k + 1, k
        sources.append([chr(0x4E00 + word) for word in words])
        targets.append([str(words[i]) for i in order])
        links.append([(i, j) for j, i in enumerate(order)])
    return read_corpus(sources, targets), links


@pytest.fixture(scope="module")
def aligner():
    return Aligner.train(cipher(200)[0])


@pytest.mark.parametrize("model", MODELS)
def test_same_links_on_any_threads_and_after_loading(model, monkeypatch, tmp_path):
    monkeypatch.setattr(grid, "SHARD_CELLS", 1500)
    corpus, truth = cipher(200)
    links = synmt.align(corpus, model=model, threads=1)
    assert synmt.score_alignments(links, truth).aer < 0.03
    Aligner.train(corpus, model=model, threads=2).save(tmp_path / "aligner")
    loaded = Aligner.load(tmp_path / "aligner")
    again = loaded.align(corpus, threads=3)
    assert again == links and np.array_equal(again.posteriors, links.posteriors)
    assert all(loaded.align_pair(*corpus[k][:2]) == links[k] for k in range(0, 200, 20))
    new, truth = cipher(30, seed=1)
    assert synmt.score_alignments(loaded.align(new), truth).aer < 0.05
    assert {(0, 0), (2, 2)} <= set(loaded.align_pair("一 new 丁", "0 neu 1"))


@pytest.mark.parametrize("model", MODELS)
def test_tiny_and_empty_corpora(model):
    assert list(synmt.align(read_corpus(*TOY), model=model).lines()) == ["0-0 1-1"] * 4
    for sources, targets in [([], []), ([""], [""]), (["a", ""], ["", "b"])]:
        aligner = Aligner.train(read_corpus(sources, targets), model=model)
        assert list(aligner.align(read_corpus(sources, targets)).lines()) == [""] * len(sources)
        assert aligner.align_pair("a", "b").lengths == (1, 1)
    lopsided = synmt.align(read_corpus(["a", "a b"], ["x " * 40, "x"]), model=model)
    assert np.isfinite(lopsided.posteriors).all()


@pytest.mark.parametrize("model", ["agreement", "hmm-ibm3"])
def test_long_pairs(model):
    corpus, words = cipher(200)[0], np.random.default_rng(0).integers(60, size=1000)
    sources = [*(pair.source for pair in corpus), [chr(0x4E00 + w) for w in words], ["a"] * 3000]
    targets = [*(pair.target for pair in corpus), list(map(str, words)), ["b"]]
    *_, long, overlong = synmt.align(read_corpus(sources, targets), model=model)
    assert sum(i == j for i, j in long) > 950 and not overlong


def test_unseen_words_follow_context_and_spelling(aligner):
    assert str(aligner.align_pair("一 qqq 丁", "0 www 1")) == "0-0 1-1 2-2"
    cities = aligner.align_pair("一 Vladivostok Novosibirsk 丁", "0 Новосибирск Владивосток 1")
    assert str(cities) == "0-0 1-2 2-1 3-3"
    assert not aligner.align_pair("", "0")


def test_thresholds_and_heuristics(aligner):
    corpus = read_corpus(["一 丁 丂 七"], ["1 0 0 9 2"])
    sparse, dense = (aligner.align(corpus, threshold=t)[0] for t in (0.9, 0.05))
    assert set(sparse) < set(dense) and min(sparse.posteriors.values()) >= 0.9
    found = {name: set(aligner.align(corpus, symmetrize=name)[0]) for name in METHODS}
    assert found["union"] == found["forward"] | found["reverse"]
    assert found["intersect"] == found["forward"] & found["reverse"]
    for options in [{"threshold": 0}, {"symmetrize": "x"}, {"symmetrize": "grow", "threshold": 1}]:
        with pytest.raises(InputError):
            aligner.align(corpus, **options)


def test_lexicon(aligner):
    assert aligner.lexicon["丁"] == {"1": 1.0} and aligner.lexicon["new"] == {}
    assert len(list(aligner.lexicon)) == 60 and not list(aligner.lexicon.entries(min_count=999))


def test_commands(cli, tmp_path):
    joined, saved = tmp_path / "pairs", tmp_path / "aligner"
    lines = [*map(" ||| ".join, zip(*TOY, strict=True)), "a |||", "", "a " * 3000 + "||| ein"]
    joined.write_text("\n".join(lines))
    expected = "0-0 1-1\n" * 4 + "\n" * 3
    trained = cli("align", joined, "--save", saved)
    assert trained.out == expected and "the first on line 7" in trained.err
    assert cli("align", joined, "--load", saved).out == expected
    assert "house\tHeim\t1\t1\t2\n" in cli("lexicon", saved).out
    for name, side in zip("st", TOY, strict=True):
        (tmp_path / name).write_text("\n".join(side))
    options = ["--model", "ibm3", "--symmetrize", "union", "-o", tmp_path / "out"]
    assert cli("align", tmp_path / "s", tmp_path / "t", *options).code == 0
    assert (tmp_path / "out").read_text() == "0-0 1-1\n" * 4
    assert "choose from agreement" in cli("align", joined, "--model", "ibm9").err
    assert "drop --model" in cli("align", joined, "--load", saved, "--model", "hmm").err


@pytest.mark.parametrize(("language", "limit"), [("es", 0.16), ("hu", 0.31), ("ru", 0.19)])
def test_error_rate_on_xlwa(shared, language, limit):
    folder = shared / "alignment" / f"xlwa-{language}"
    links = synmt.align(read_corpus(folder / "text.src.gz", folder / "text.trg.gz"))
    assert synmt.score_alignments(links, folder / "gold.align").aer < limit
