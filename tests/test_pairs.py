"""Parsing pairs, EM and sampling, against a plain list of all derivations."""

import json
import math
from collections import Counter, defaultdict
from importlib.resources import files
from itertools import pairwise, product
from random import Random

import oracles
import pytest
from pytest import approx

import synmt
from synmt import Gap, InputError, NoDerivationError, Rule, TreeGrammar

LISTENING = str(files("synmt.grammars") / "listening.scfg")
SENTENCES = [list(words) for size in (1, 2, 3) for words in product("ab", repeat=size)]


def random_rules(seed):
    """With unary cycles and empty targets; for odd seeds, copied and dropped gaps too."""
    random = Random(seed)
    rules = {}
    for label, shape in [("S", "_w"), ("S", "w"), ("A", "w")] + [
        (random.choice("SA"), random.choice(["w", "w", "_", "__", "w_", "_w_", "ww"]))
        for _ in range(6)
    ]:
        numbers = iter(range(1, 4))
        source = [
            Gap(random.choice("SA"), next(numbers)) if s == "_" else random.choice("ab")
            for s in shape
        ]
        gaps = [s for s in source if isinstance(s, Gap)]
        if seed % 2 and gaps:
            gaps = random.choices(gaps, k=random.randint(0, 2))
        target = gaps + random.choices("xy", k=random.randint(0, 2))
        random.shuffle(target)
        features = {"log_probability": math.log(random.uniform(0.1, 1))}
        rules.setdefault(Rule(label, tuple(source), tuple(target), features))
    return list(rules)


def pair_probabilities(rules, probabilities=None, start="S", width=None):
    """For each pair, the probability of each of its derivations."""
    probabilities = probabilities or [math.exp(r.features["log_probability"]) for r in rules]
    found = defaultdict(list)
    for words in SENTENCES:
        for output, steps in oracles.chart_derivations(rules, words, start, (), width, 10**5):
            factors = (math.exp(-10) if isinstance(s, str) else probabilities[s] for s in steps)
            found[tuple(words), output].append(math.prod(factors))
    return found


@pytest.mark.parametrize("seed", range(18))
def test_pair_probabilities_equal_brute_force(seed):
    rules, glue = random_rules(seed), seed % 3 == 0
    width = 2 if seed % 6 == 0 else None
    grammar = TreeGrammar.from_rules(rules, glue=glue, span_limit=width)
    expected = pair_probabilities(rules, start=None if glue else "S", width=width)
    for pair in Random(seed).sample(sorted(expected), min(25, len(expected))):
        forest = synmt.biparse(grammar, *pair)
        assert forest.count() == len(expected[pair])
        assert forest.probability == approx(sum(expected[pair]), rel=1e-5, abs=0)
        found = forest.derivations()
        assert [r.score for r in found] == approx(
            sorted(map(math.log, expected[pair]), reverse=True), abs=1e-5
        )
        assert {tuple(result.tokens) for result in found} == {pair[1]}
    for pair in product(map(tuple, SENTENCES[:6]), [(), ("x",), ("x", "y"), ("y", "y", "x")]):
        if pair not in expected:
            with pytest.raises(NoDerivationError):
                synmt.biparse(grammar, *pair)


@pytest.mark.parametrize(
    ("source", "target", "message"),
    [
        ("he likes jazz", "kare ha jazu", "lacks the source's 'jazz' and the target's 'jazu'"),
        ("he likes music", "kare ha hon ga suki desu", "covers the source's 'music' and .* 'hon'"),
        ("he likes music", "ongaku ga suki desu kare", "NP 'he' ... 'kare', VP .* no rule makes"),
    ],
)
def test_a_failure_names_its_part(source, target, message):
    with pytest.raises(NoDerivationError, match=message):
        synmt.biparse(synmt.load(LISTENING), source, target)


@pytest.mark.parametrize("seed", range(6))
def test_sample_frequencies_match_their_probabilities(seed):
    rules, temperature, n = random_rules(seed), 1 + seed // 4, 20_000
    masses = [math.exp(rule.features["log_probability"] / temperature) for rule in rules]
    totals = Counter()
    for rule, mass in zip(rules, masses, strict=True):
        totals[rule.label] += mass
    shares = [mass / totals[rule.label] for rule, mass in zip(rules, masses, strict=True)]
    expected = {k: sum(v) for k, v in pair_probabilities(rules, shares).items() if len(k[0]) > 1}
    grammar = TreeGrammar.from_rules(rules)
    drawn = synmt.sample(grammar, n, min_length=2, max_length=3, temperature=temperature)
    counts = Counter((tuple(pair.source), tuple(pair.target)) for pair in drawn)
    assert set(counts) <= set(expected)
    for pair, mass in expected.items():
        mean = n * mass / sum(expected.values())
        assert abs(counts[pair] - mean) < 4.5 * math.sqrt(mean) + 2


@pytest.mark.parametrize("seed", range(6))
def test_the_language_has_each_derivation_once(seed):
    rules = random_rules(seed)
    listed = synmt.language(TreeGrammar.from_rules(rules), max_length=3, distinct=False)
    counts = Counter((tuple(pair.source), tuple(pair.target)) for pair in listed)
    assert counts == {pair: len(each) for pair, each in pair_probabilities(rules).items()}


def test_finite_and_infinite_languages():
    grammar = synmt.load(LISTENING)
    everything = set(map(str, synmt.language(grammar)))
    assert len(everything) == 4 * 2 * (4 + 4 + 4)
    assert set(map(str, synmt.sample(grammar, distinct=True))) == everything
    rest = synmt.language(grammar, exclude=["he likes music"])
    assert everything - set(map(str, rest)) == {"he likes music ||| kare ha ongaku ga suki desu"}
    with pytest.raises(InputError, match="infinite"):
        synmt.language(TreeGrammar.fromstring("S -> 'a' S ||| S\nS -> 'b' ||| 'c'"))
    with pytest.raises(InputError, match="no pair"):
        list(synmt.sample(grammar, 1, min_length=9))


def test_a_seed_fixes_the_samples():
    def drawn(n, seed):
        return list(map(str, synmt.sample(synmt.load(LISTENING), n, seed=seed)))

    assert drawn(20, 1) == drawn(40, 1)[:20] != drawn(20, 2)


@pytest.mark.parametrize("seed", range(4))
def test_em_never_lowers_the_likelihood(seed):
    grammar = TreeGrammar.from_rules(random_rules(seed))
    pairs = [pair for pair in synmt.sample(grammar, 25, max_length=4) if pair.target]
    sides = [" ".join(p.source) for p in pairs] + ["z"], [" ".join(p.target) for p in pairs] + ["x"]
    learnt, likelihoods, skipped = synmt.estimate(grammar, synmt.read_corpus(*sides), iterations=8)
    assert skipped == [len(pairs)]
    assert all(before <= after + 1e-9 for before, after in pairwise(likelihoods))
    assert likelihoods[0] < likelihoods[-1]
    again = sum(synmt.biparse(learnt, pair.source, pair.target).total() for pair in pairs)
    assert again == approx(likelihoods[-1], rel=1e-5)


def test_em_counts_what_is_unambiguous():
    grammar = TreeGrammar.fromstring("S -> 'a' ||| 'x'\nS -> 'a' ||| 'y'\nS -> 'b' ||| 'z'")
    learnt = synmt.estimate(grammar, synmt.read_corpus(["a"] * 4, [*"xyyy"])).grammar
    assert synmt.biparse(learnt, "a", "y").probability == approx(0.75)
    assert str(synmt.decode(learnt, "b")) == "z"


def test_variations_swap_one_subtree():
    grammar = synmt.load(LISTENING)
    found = list(synmt.vary(grammar, "he likes music", "kare ha ongaku ga suki desu"))
    sources = {" ".join(pair.source) for pair in found}
    assert len(found) == len(sources) == 3 + 2 * 12 - 1
    assert "she likes music" in sources and "she likes books" not in sources
    for pair in found:
        assert synmt.biparse(grammar, pair.source, pair.target).best().tree == pair.target_tree


@pytest.mark.parametrize(
    ("style", "strict"), [("hiero", False), ("tree-to-string", False), ("tree-to-tree", True)]
)
def test_learnt_grammars_derive_their_samples(trained, treebank, style, strict):
    grammar, real = trained(style, strict), treebank[3]
    varied = list(synmt.vary(grammar, real.source, real.target, 3, max_length=10))
    assert len(varied) == 3
    for pair in [*synmt.sample(grammar, 8, max_length=7), *varied]:
        assert synmt.biparse(grammar, pair.source, pair.target).best().tokens == pair.target
        assert (pair.source_tree.leaves(), pair.target_tree.leaves()) == (pair.source, pair.target)
        assert len(pair.alignment)
    assert "<svg" in pair._repr_svg_()


def test_the_commands(cli, tmp_path):
    drawn = cli("sample", LISTENING, "-n", 12, "--distinct", "--max-length", 4)
    records = list(map(json.loads, drawn.out.splitlines()))
    assert len({record["source"] for record in records}) == 12
    assert all(record["rules"] and record["links"] for record in records)
    paths = tmp_path / "source", tmp_path / "target"
    for path in paths:
        path.write_text("".join(f"{record[path.name]}\n" for record in records), encoding="utf-8")
    parsed = map(json.loads, cli("biparse", LISTENING, *paths, "--files").out.splitlines())
    assert [each["best"][0]["rules"] for each in parsed] == [each["rules"] for each in records]
    assert cli("estimate", LISTENING, *paths, "-o", tmp_path / "learnt.scfg").code == 0
    one = cli("biparse", tmp_path / "learnt.scfg", records[0]["source"], records[0]["target"])
    assert one.out.startswith("derivations: 1\nprobability: 0.")
    assert "lacks the source's 'we'" in cli("biparse", LISTENING, "we", "kare").err
    assert cli("sample", LISTENING, "--all", "--exclude", paths[0]).out.count("\n") == 96 - 12
    assert cli("sample", LISTENING, "--vary", *paths, "-n", 1, "--text").out.count("|||") == 12
