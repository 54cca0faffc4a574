"""Finding rules, against plain loops over them, and the examples that they came from."""

from collections import Counter
from dataclasses import replace
from itertools import combinations

import pytest

import synmt
from synmt import Gap, InputError, TreeGrammar
from synmt.grammar.shapes import format_shape


@pytest.fixture(scope="module")
def corpus(treebank):
    return treebank[:40]


@pytest.fixture(scope="module")
def model(corpus):
    return synmt.train(corpus, style="tree-to-tree", parser=False)


@pytest.fixture(scope="module")
def everything(model):
    return [
        rule for rule, frames in zip(model.table, model.table.framing, strict=True) if not frames
    ]


def reorders(rule):
    places = {i: rule.target.index(s) for i, s in enumerate(rule.source) if isinstance(s, Gap)}
    places |= dict(sorted(rule.alignment, reverse=True))
    return any(places[i] > places[j] for i, j in combinations(sorted(places), 2))


def has(symbols, *words):
    return any(symbols[start : start + len(words)] == words for start in range(len(symbols)))


@pytest.mark.parametrize(
    ("query", "fits"),
    [
        ({}, lambda r: True),
        ({"source": "the teacher"}, lambda r: has(r.source, "the", "teacher")),
        ({"target": "wo", "gaps": 1}, lambda r: "wo" in r.target and len(r.gaps) == 1),
        ({"label": "VP"}, lambda r: "VP" in r.label.split("=>")),
        ({"min_count": 3, "gaps": 0}, lambda r: r.count >= 3 and not r.gaps),
        ({"reorders": True}, reorders),
        ({"reorders": False, "source": "she"}, lambda r: "she" in r.source and not reorders(r)),
    ],
)
def test_filters(model, everything, query, fits):
    expected = sorted(filter(fits, everything), key=lambda rule: -rule.count)
    assert expected
    assert list(model.rules(**query)) == expected


@pytest.mark.parametrize(
    "query", [{"source": "zzz"}, {"target": "<s>"}, {"label": "?"}, {"gaps": 9}]
)
def test_nothing_found(model, query):
    found = model.rules(**query)
    assert not list(found.page(1))
    assert str(found.summary()) == "0 rules"
    assert len(found.to_networkx()) == len(found.label_graph()) == 0


def test_sorting(model):
    feature = model.table.feature_names[0]
    keys = {"score": model.rule_score, feature: lambda rule: rule.features[feature]}
    for name, key in keys.items():
        values = [key(rule) for rule in model.rules("the", sort=name)]
        assert values == pytest.approx(sorted(values, reverse=True), abs=1e-4)
        assert key(model.rules("the", sort=f"-{name}")[0]) == pytest.approx(values[-1], abs=1e-4)
    with pytest.raises(InputError, match="cannot sort by 'size'"):
        model.rules(sort="size")


@pytest.mark.parametrize("sort", ["count", "-count", "score"])
def test_a_page_is_a_slice_of_the_whole_order(model, sort):
    order = model.rules(sort=sort).ids.tolist()
    assert len(order) > 1000  # Or nothing is sorted in part.
    for number in (1, 2, 50, len(order)):
        page = model.rules(sort=sort).page(number, 3)
        assert page.ids.tolist() == order[3 * number - 3 : 3 * number]
    for part in (slice(None, None, -1), slice(4, 1, -1), slice(-3, None), slice(0)):
        assert model.rules(sort=sort)[part].ids.tolist() == order[part]


def test_written_rules_reorder_by_their_words():
    grammar = TreeGrammar.fromstring("""
        S -> 'to' N ||| N 'wo'
        S -> 'ne' N 'pas' ||| 'not' N
        S -> N 'twice' ||| N N
        N -> 'um' |||
    """)
    assert str(grammar.rules(reorders=True)) == "S -> 'to' N:1 ||| N:1 'wo'"


def test_sorting_by_a_rare_feature():
    grammar = TreeGrammar.fromstring(
        "\n".join(f"S -> 'a' ||| 'b{n}' [f{n}={n}]" for n in range(50))
    )
    assert grammar.rules(sort="f40")[0].target == ("b40",)
    assert [rule.target for rule in grammar.rules(sort="score")[:2]] == [("b49",), ("b48",)]


def test_summary(model, everything):
    summary = model.rules().summary(top=5)
    labels, shapes, turns = Counter(), Counter(), Counter()
    for rule in everything:
        labels[rule.label] += rule.count
        shapes[format_shape(rule, labelled=False)] += rule.count
        turns[format_shape(rule, labelled=True)] += rule.count * bool(rule.gaps and reorders(rule))
    lists = summary.labels, summary.shapes, summary.reorderings
    for groups, uses in zip(lists, (labels, shapes, turns), strict=True):
        assert [group.uses for group in groups] == [total for _, total in uses.most_common(5)]
        assert all(group.uses == uses[group.name] for group in groups)


def test_competitors_share_a_source(model, everything):
    def source(rule):
        return [None if isinstance(symbol, Gap) else symbol for symbol in rule.source]

    for rule in everything[:: len(everything) // 10]:
        assert set(model.competitors(rule)) == {r for r in everything if source(r) == source(rule)}


def test_examples_hold_the_rules_words(model, corpus, everything):
    for rule in everything[::50]:
        examples = model.examples(rule)
        assert examples
        for number, source, target, source_marks, target_marks in examples:
            assert (source, target) == corpus[number][:2]
            assert [source[i] for i in source_marks] == [s for s in rule.source if type(s) is str]
            assert [target[j] for j in target_marks] == [s for s in rule.target if type(s) is str]


def test_the_corpus_is_saved_only_on_request(model, corpus, treebank, tmp_path):
    rule = model.rules()[0]
    model.save(tmp_path / "kept", keep_corpus=True)
    assert synmt.load(tmp_path / "kept").examples(rule) == model.examples(rule)
    model.save(tmp_path / "bare")
    bare = synmt.load(tmp_path / "bare")
    with pytest.raises(InputError, match="with_corpus"):
        bare.examples(rule)
    for wrong in (treebank[1:41], corpus.reversed()):
        with pytest.raises(InputError, match="not the corpus"):
            bare.with_corpus(wrong)
    plain = synmt.read_corpus(*([" ".join(pair[side]) for pair in corpus] for side in (0, 1)))
    assert bare.with_corpus(plain).examples(rule) == model.examples(rule)
    with pytest.raises(InputError, match="no corpus to keep"):
        replace(model, corpus=None).save(tmp_path / "none", keep_corpus=True)


def test_the_command(cli, model, corpus, enja, tmp_path):
    model.save(folder := tmp_path / "model")
    run = cli("rules", folder, "--source", "the", "--reorders", "--limit", 3, "--page", 2)
    expected = model.rules("the", reorders=True)
    assert [line.split(None, 2)[2] for line in run.out.splitlines()[1:]] == [
        *map(str, expected[3:6])
    ]
    assert f"{len(expected):,}; page 2" in run.err
    assert "reordering" in cli("rules", folder, "--label", "VP", "--summary").out

    files = [tmp_path / "source", tmp_path / "target"]
    for side, file in enumerate(files):
        file.write_text("".join(" ".join(pair[side]) + "\n" for pair in corpus))
    example = model.examples(model.rules()[0])[0]
    assert " ".join(example.target) in cli("rules", folder, "--corpus", *files).out
    assert f"training pair {example.number + 1}\n" in cli("rules", folder, "--details").out
    assert (
        "not the corpus" in cli("rules", folder, "--corpus", enja / "test.en", enja / "test.ja").err
    )
