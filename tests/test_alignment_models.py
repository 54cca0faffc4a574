"""The classical models against enumeration of every alignment, from their definitions."""

from collections import Counter
from dataclasses import replace
from itertools import combinations, product
from math import comb, factorial, log, prod

import numpy as np
import pytest

from synmt import InputError, read_corpus
from synmt.alignment.classical import HMM_NULL, pair_corpus
from synmt.alignment.fertility import FERTILITIES, fertility_chances, fertility_messages
from synmt.alignment.grid import Grid
from synmt.alignment.hmm import BUCKETS, FAR_AHEAD, FAR_BACK, REACH, Weights
from synmt.alignment.neighbourhood import Climb, move_ratio, start, swap_ratio
from synmt.alignment.spelling import romanized, similarities
from synmt.alignment.training import Training

SOURCES = ["a b c", "a a", "b", "c d a", "d b", "a b c d e f g h i j k"]
TARGETS = ["x y z", "x x w", "y v", "z w x x", "y", "x z y"]
PAIRS = [(s.split(), t.split()) for s, t in zip(SOURCES, TARGETS, strict=True)]
CORPUS = read_corpus(SOURCES, TARGETS)


def alignments(source, target):
    """A source position, or None, for each target word."""
    return product([None, *range(len(source))], repeat=len(target))


def links(alignment):
    return [(i, j) for j, i in enumerate(alignment) if i is not None]


def bucket(jump):
    return FAR_BACK if jump < -REACH else FAR_AHEAD if jump > REACH else jump + REACH


def jumps(alignment, length):
    path = [-1, *(i for i in alignment if i is not None), length]
    return [(path[k], path[k + 1]) for k in range(len(path) - 1)]


def definition(model, source, target, alignment):
    """P(target, alignment | source)."""
    width, height, nulls = len(source), len(target), alignment.count(None)
    words = [None if i is None else source[i] for i in alignment]
    chance = prod(model.translation[pair] for pair in zip(words, target, strict=True))
    if model.name == "ibm1":
        return chance / (width + 1) ** height
    if model.name == "ibm2":
        return chance * prod(model.positions[i, j, width, height] for j, i in enumerate(alignment))
    if model.name == "hmm":
        for old, new in jumps(alignment, width):
            sizes = Counter(bucket(i - old) for i in range(width + 1))
            chance *= model.jumps[bucket(new - old)] / sizes[bucket(new - old)]
            chance /= sum(model.jumps[b] for b in sizes)
        return chance * HMM_NULL**nulls * (1 - HMM_NULL) ** (height - nulls)
    chance *= comb(height - nulls, nulls) * model.p1**nulls * (1 - model.p1) ** (height - 2 * nulls)
    for i, word in enumerate(source):
        chance *= factorial(alignment.count(i)) * model.fertility[word, alignment.count(i)]
    return chance * prod(model.distortion[j, i, width, height] for i, j in links(alignment))


def posterior(model, source, target, among=None):
    among = among or alignments(source, target)
    chances = {a: definition(model, source, target, a) for a in among}
    total = sum(chances.values())
    return {a: chance / total for a, chance in chances.items()}, total


def link_counts(source, target, chances):
    counts = np.zeros((len(source) + 1, len(target)))
    for alignment, chance in chances.items():
        counts[[-1 if i is None else i for i in alignment], range(len(target))] += chance
    return counts


def trained(*names, smoothing=0):
    training = Training(CORPUS, smoothing=smoothing)
    training.run(["ibm1", "ibm1", *names])
    return training


@pytest.mark.parametrize("name", ["ibm1", "ibm2", "hmm"])
def test_an_iteration_equals_enumeration(name):
    before, likelihood, after = trained(name).step(name)
    words, places, moves, total = Counter(), Counter(), np.zeros(BUCKETS), 0
    for source, target in PAIRS:
        chances, mass = posterior(before, source, target)
        total += log(mass)
        expected = link_counts(source, target, chances)
        assert before.fractional_counts(source, target) == pytest.approx(expected, abs=1e-6)
        for alignment, chance in chances.items():
            for j, i in enumerate(alignment):
                words[None if i is None else source[i], target[j]] += chance
                places[i, j, len(source), len(target)] += chance
            for old, new in jumps(alignment, len(source)):
                moves[bucket(new - old)] += chance
    assert likelihood == pytest.approx(total, rel=1e-5)
    for (s, t), count in words.items():
        row = sum(c for (other, _), c in words.items() if other == s)
        assert after.translation[s, t] == pytest.approx(count / row, abs=1e-5)
    if name == "hmm":
        assert after.jumps == pytest.approx(moves / moves.sum(), abs=1e-6)
    for (i, j, *shape), count in places.items() if name == "ibm2" else ():
        row = sum(places[k, j, *shape] for k in [None, *range(shape[0])])
        column = sum(places[i, k, *shape] for k in range(shape[1]))
        assert after.positions[i, j, *shape] == pytest.approx(count / row, abs=1e-5)
        assert after.distortion[j, i, *shape] == pytest.approx(count / column, abs=1e-5)


@pytest.mark.parametrize("width", [6, 7, 8, 9, 16, 19])
def test_long_jumps_equal_enumeration(width):
    random = np.random.default_rng(width)
    model = replace(trained("hmm", smoothing=1).model, jumps=random.dirichlet(np.ones(BUCKETS)))
    source, target = random.choice(list("abcd"), width).tolist(), ["x", "z"]
    expected = link_counts(source, target, posterior(model, source, target)[0])
    assert model.fractional_counts(source, target) == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize("name", ["ibm1", "ibm2", "hmm", "ibm3"])
def test_probability_of_any_alignment(name):
    model = trained("ibm2", name, smoothing=0.5).model
    for source, target in [PAIRS[0], (["d", "a"], ["w", "x", "x", "v"])]:
        for alignment in alignments(source, target):
            expected = definition(model, source, target, alignment)
            found = model.probability(source, target, links(alignment))
            assert found == pytest.approx(expected, rel=1e-5, abs=0)
    assert model.probability("a b", "x", "0-0 1-0") == model.probability("a", "new", "0-0") == 0
    with pytest.raises(InputError, match="outside"):
        model.probability("a", "x", "0-1")


def neighbours(alignment, width):
    """Each alignment one move or swap away, with that change."""
    for j, i in product(range(len(alignment)), [None, *range(width)]):
        if i != alignment[j]:
            yield (*alignment[:j], i, *alignment[j + 1 :]), ("move", j, 0 if i is None else i + 1)
    for j, k in combinations(range(len(alignment)), 2):
        swapped = list(alignment)
        swapped[j], swapped[k] = alignment[k], alignment[j]
        if alignment[j] != alignment[k]:
            yield tuple(swapped), ("swap", j, k)


def test_moves_and_swaps_equal_full_recomputation():
    model, (source, target) = trained("ibm2", "ibm3", smoothing=0.5).model, PAIRS[3]
    local, shard, slots = model._on_pair(source, target)
    weights = local._distorted(shard, local._emissions(shard, slots, 0))
    climb = Climb.with_room(len(source), len(target))
    for alignment in alignments(source, target):
        if centre := definition(model, source, target, alignment):
            chosen = link_counts(source, target, {alignment: 1}).astype(np.float32)
            seeds = Weights(chosen[:-1].T.ravel(), chosen[-1])
            start(climb, shard, 0, weights, seeds, local.fertility.probabilities, model.p1)
            for other, (kind, j, k) in neighbours(alignment, len(source)):
                ratio = {"move": move_ratio, "swap": swap_ratio}[kind].py_func(climb, j, k)
                expected = definition(model, source, target, other) / centre
                assert ratio == pytest.approx(expected, rel=1e-5, abs=1e-15)


@pytest.mark.parametrize("seed", ["ibm2", "hmm"])
def test_model3_counts_over_the_neighbourhood_of_a_local_best(seed):
    before, likelihood, after = trained(seed, "ibm3", smoothing=0.5).step("ibm3")
    fertilities, total, nulls = {word: np.zeros(FERTILITIES) for word in before.fertility}, 0, 0
    for source, target in PAIRS:
        found, scores = before.fractional_counts(source, target), posterior(before, source, target)
        for centre in sorted(scores[0], key=scores[0].get, reverse=True):
            around = [centre, *(other for other, _ in neighbours(centre, len(source)))]
            chances, mass = posterior(before, source, target, around)
            if np.allclose(link_counts(source, target, chances), found, atol=1e-5):
                break
        else:
            pytest.fail("the counts are those of no neighbourhood")
        assert chances[centre] == pytest.approx(max(chances.values()))
        total, nulls = total + log(mass), nulls + found[-1].sum()
        for (alignment, chance), (i, word) in product(chances.items(), enumerate(source)):
            fertilities[word][alignment.count(i)] += chance
    assert likelihood == pytest.approx(total, rel=1e-5)
    assert after.p1 == pytest.approx(nulls / (sum(len(t) for _, t in PAIRS) - nulls), rel=1e-4)
    pooled = sum(fertilities.values()) + 1e-3
    for word, counts in fertilities.items():
        expected = (counts + 0.5 * pooled / pooled.sum()) / (counts.sum() + 0.5)
        assert list(after.fertility[word].values()) == pytest.approx(expected, abs=1e-5)


@pytest.mark.parametrize("name", ["ibm1", "ibm2", "hmm", "ibm3"])
def test_likelihood_rises(name):
    training = Training(CORPUS)
    likelihoods = [training.step(name).log_likelihood for _ in range(30)]
    assert np.isfinite(likelihoods).all() and likelihoods[-1] > likelihoods[0]
    assert name in ("hmm", "ibm3") or min(np.diff(likelihoods)) > -1e-5


@pytest.mark.parametrize("smoothing", [0, 2])
def test_tables_sum_to_one_and_do_not_grow(smoothing):
    model = trained("ibm2", "ibm3", smoothing=smoothing).model
    for table in Training(CORPUS).model.translation, model.translation:
        words = list(table)
        assert table["new"] == {} and table["new", "x"] == table["a", "new"] == 0
        assert list(table) == words
        for word in [None, *words]:
            assert sum(table[word].values()) == pytest.approx(1)
    for word in ["a", "k", "new"]:
        assert sum(model.fertility[word].values()) == pytest.approx(1)
    for width, height in [(3, 4), (5, 6)]:  # Seen and unseen.
        sources = [None, *range(width)]
        assert sum(model.positions[i, 1, width, height] for i in sources) == pytest.approx(1)
        assert sum(model.distortion[j, 1, width, height] for j in range(9)) == pytest.approx(1)


def test_fertility_messages_equal_enumeration():
    random, corpus = np.random.default_rng(0), pair_corpus("a b", "w x y z")
    shard = Grid.of(corpus).shards[0]
    cells = random.uniform(0.05, 0.95, (4, 2)).astype(np.float32)
    factors = random.uniform(0.1, 2, (len(corpus.source.vocabulary), FERTILITIES)).astype("f")
    messages = fertility_messages(shard, cells.ravel(), factors).reshape(4, 2)
    for i, word in enumerate(shard.source.values):
        chances, weighted = np.zeros(FERTILITIES), np.zeros((4, 2))
        for linked in product([0, 1], repeat=4):
            each = np.where(linked, cells[:, i], 1 - cells[:, i])
            chances[sum(linked)] += each.prod()
            weighted[range(4), linked] += each.prod() / each * factors[word, sum(linked)]
        assert fertility_chances(shard, cells.ravel())[i] == pytest.approx(chances, abs=1e-6)
        assert messages[:, i] == pytest.approx(weighted[:, 1] / weighted[:, 0], rel=1e-4)


def test_spelling_is_compared_across_scripts():
    first = romanized(["Moskva", "nation", "abc", "x" * 99])
    second = romanized(["Москва", "Nación", "cba", "x" * 99])
    found = similarities(first, second, *[np.arange(4, dtype=np.int32)] * 2)
    assert found == pytest.approx([1, 5 / 6, 1 / 3, 1])
