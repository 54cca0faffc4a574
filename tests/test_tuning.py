"""BLEU, the optimisers and evaluation."""

from random import Random

import numpy as np
import oracles
import pytest
from pytest import approx
from sacrebleu.metrics import BLEU, CHRF

import synmt
from synmt import InputError, TreeGrammar
from synmt.grammar.table import FeatureRows
from synmt.runtime.arrays import Ragged
from synmt.tuning.bleu import bleu, statistics
from synmt.tuning.loop import OPTIMIZERS
from synmt.tuning.mert import line_search
from synmt.tuning.metrics import measure
from synmt.tuning.mira import pool_bleu
from synmt.tuning.pool import Candidates


@pytest.mark.parametrize("references", [1, 2, 4])
def test_statistics_equal_sacrebleus(references):
    random, metric = Random(references), BLEU(tokenize="none")
    for _ in range(100):
        output, *wanted = oracles.random_sentences(random, [3, 4, 5], 1 + references, longest=9)
        text, *streams = ([" ".join(map(str, words))] for words in (output[1:], *wanted))
        expected = metric.corpus_score(text, streams)
        (row,) = statistics(Ragged.of([output[1:]]), Ragged.of(wanted))
        assert row.tolist() == [
            expected.sys_len,
            expected.ref_len,
            *expected.counts,
            *expected.totals,
        ]
        assert 100 * bleu(row) == approx(expected.score)


def random_pool(seed, sentences=15, size=8):
    """Feature 0 hints at quality; the others are noise."""
    random, rows = Random(seed), []
    for _ in range(sentences):
        wanted, *outputs = (
            random.choices([3, 4, 5], k=random.randint(5, 9)) for _ in range(size + 1)
        )
        rows.append(statistics(Ragged.of(outputs), Ragged.of([wanted])))
    rows = np.concatenate(rows)
    matrix = np.random.default_rng(seed).normal(size=(len(rows), 3))
    matrix[:, 0] += 10 * np.array([bleu(row) for row in rows])
    features = FeatureRows.empty(len(rows)).beside([0, 1, 2], matrix)
    return Candidates(np.arange(0, len(rows) + 1, size), features, rows)


@pytest.mark.parametrize("seed", range(6))
def test_line_search_is_no_worse_than_a_grid(seed):
    def quality(step):
        best = (scores + step * slopes).reshape(15, -1).argmax(axis=1) + pool.bounds[:-1]
        return bleu(pool.statistics[best].sum(axis=0))

    pool, random = random_pool(seed), np.random.default_rng(seed)
    scores, slopes = random.normal(size=(2, len(pool.statistics)))
    if seed % 2:  # Parallel, equal and concurrent lines.
        scores, slopes = scores.round(), slopes.round()
    step, score = line_search(pool, scores, slopes)
    assert quality(step) == approx(score)
    assert score >= max(map(quality, np.arange(-20, 20, 0.01) + 0.00123)) - 1e-12


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_optimisers_improve_and_are_seeded(name):
    pool, start = random_pool(0), np.array([-0.1, 0.1, 0.1, 0.0])
    first, again = (OPTIMIZERS[name](pool, start, np.random.default_rng(1)) for _ in range(2))
    assert pool_bleu(pool, first) > pool_bleu(pool, start) + 0.1
    assert first.tolist() == again.tolist()
    assert start.tolist() == [-0.1, 0.1, 0.1, 0.0] and first[3] == 0


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_weights_stay_where_no_change_helps(name):
    pool, start = random_pool(0), np.array([0.5, -0.2, 0.3])
    tied = pool._replace(statistics=pool.statistics[[0] * len(pool.statistics)])
    featureless = pool._replace(features=FeatureRows.empty(len(pool.statistics)))
    for each in tied, featureless:
        assert OPTIMIZERS[name](each, start, np.random.default_rng(0)) == approx(start)


def test_merging_drops_only_repeats():
    pool = random_pool(0)
    assert pool.merged(pool, 3).bounds.tolist() == pool.bounds.tolist()
    assert pool.merged(random_pool(1), 3).bounds.tolist() == (2 * pool.bounds).tolist()


@pytest.mark.parametrize(("style", "optimizer"), [("hiero", "mira"), ("phrase", "mert")])
def test_tuning_mends_bad_weights_alike_on_any_threads(style, optimizer, trained, unseen):
    model = trained(style).with_weights({"words": -3})
    one, two = (synmt.tune(model, unseen, optimizer=optimizer, rounds=2, threads=n) for n in (1, 2))
    assert one.weights == two.weights
    assert synmt.evaluate(one, unseen).bleu > synmt.evaluate(model, unseen).bleu


def test_mira_tunes_sparse_features():
    lines = [
        f"X -> 'w{n}' ||| '{kind}{n}' [{kind}{n}=1]" for n in range(40) for kind in ("bad", "good")
    ]
    grammar = TreeGrammar.fromstring("\n".join(lines), glue=True)
    sides = ([" ".join(f"{w}{n + k}" for k in range(4)) for n in range(37)] for w in ("w", "good"))
    dev = synmt.read_corpus(*sides)
    assert synmt.evaluate(synmt.tune(grammar, dev, optimizer="mira"), dev).bleu > 90


def test_evaluation_equals_sacrebleus(trained, unseen):
    other = [" ".join(pair.target[::-1]) for pair in unseen]
    report = synmt.evaluate(trained("hiero"), unseen, other)
    outputs, streams = report.results[0].outputs, [[" ".join(p.target) for p in unseen], other]
    assert report.bleu == approx(BLEU(tokenize="none").corpus_score(outputs, streams).score)
    assert report.chrf == approx(CHRF().corpus_score(outputs, streams).score)
    assert "nrefs:2" in str(report)


def test_only_a_real_difference_is_significant():
    wanted = [" ".join(words) for words in oracles.random_sentences(Random(0), "abcdef", 40, 12)]
    worse = [line.replace("a", "z") for line in wanted]
    first, same, better = measure([worse, worse, wanted], [[line] for line in wanted], "none")
    assert [metric.p_value for metric in first + same] == [None, None, 1, 1]
    assert all(metric.p_value < 0.01 for metric in better)


@pytest.mark.parametrize(
    ("sides", "options", "message"),
    [
        ((["a"],), {}, "no reference"),
        (([], []), {}, "no sentences"),
        ((["a", "a"], ["b"]), {}, "2 sentences"),
        ((["a"], ["b"]), {"tokenize": "moses"}, "unknown tokenizer"),
    ],
)
def test_evaluation_refuses_before_it_translates(sides, options, message, monkeypatch):
    monkeypatch.delattr("synmt.pipeline.evaluation.decode_all")
    with pytest.raises(InputError, match=message):
        synmt.evaluate(TreeGrammar.fromstring("S -> 'a' ||| 'b'"), *sides, **options)


def test_evaluation_needs_a_model():
    with pytest.raises(InputError, match="no models"):
        synmt.evaluate({}, ["a"], ["b"])


def test_a_tokenizer_that_is_not_installed_is_a_plain_error(monkeypatch):
    monkeypatch.setattr("sacrebleu.tokenizers.tokenizer_ja_mecab.MeCab", None)
    with pytest.raises(InputError, match=r"ja-mecab.*pip install"):
        measure([["a"]], [["a"]], "ja-mecab")
