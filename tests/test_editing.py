"""A user's corrections win."""

from dataclasses import replace
from random import Random

import oracles
import pytest
from pytest import approx

import synmt
from synmt import Gap, InputError, Rule, TreeGrammar
from synmt.grammar.corrections import read_corrections

MODELS = [
    ("hiero", False),
    ("tree-to-string", False),
    ("string-to-tree", False),
    ("tree-to-tree", True),
    ("phrase", False),
]
SENTENCE = "he adores listening to music"


@pytest.mark.parametrize("seed", range(12))
def test_just_the_derivations_that_agree_remain(seed):
    random, gap = Random(seed), Gap("X", 1)
    rules = [Rule("X", (word,), (word.upper(),)) for word in "abc"]
    for _ in range(14):
        source = random.choice([[*"ab"], [*"ab"], [*"abc"], [*"cab"], [*"bc"], ["a"], ["b"]])
        target = random.choice([[*"PQ"], [*"PQR"], [*"QP"], ["R"]])
        extra = [gap] * (random.random() < 0.5)
        sides = (
            extra + side if random.random() < 0.5 else side + extra for side in (source, target)
        )
        rules.append(Rule("X", *map(tuple, sides)))
    rules = [replace(r, features={"f": -random.random()}) for r in dict.fromkeys(rules)]
    edited = synmt.edit(TreeGrammar.from_rules(rules, glue=True), {"a b": "P Q"})

    def text(side):
        return "".join(s if isinstance(s, str) else "_" for s in side)

    def agrees(rule):
        target = text(rule.target)
        return target == "PQ" if text(rule.source) == "ab" else "PQ" in target

    fused = [Rule("X", ("!",), ("P", "Q"), {"f": 0})] + [
        replace(r, source=tuple(gap if s == "_" else s for s in text(r.source).replace("ab", "!")))
        for r in rules
        if "ab" not in text(r.source) or agrees(r)
    ]
    for sentence in "ab", "cabc", "abab", "bca", "aabb":
        derivations = oracles.chart_derivations(fused, [*sentence.replace("ab", "!")], most=10**5)
        expected = oracles.best_by_output(
            (sum(-10 if s == "glue" else fused[s].features["f"] for s in steps), output)
            for output, steps in derivations
        )
        found = synmt.decode_nbest(edited, [*sentence], 10**4)
        assert {tuple(r.tokens): r.score for r in found} == approx(expected, abs=1e-5)


@pytest.mark.parametrize(("style", "strict"), MODELS)
def test_corrections_win_in_learnt_models(trained, unseen, style, strict):
    model = trained(style, strict)
    edited = synmt.edit(model, {"music": "myuujikku", "he adores": "aitsu LOVE", "zebra": "uma"})
    for result in synmt.decode_nbest(edited, SENTENCE, 30):
        assert "aitsu LOVE" in str(result) and "myuujikku" in result.tokens
        assert "ongaku" not in result.tokens and result.tree.leaves() == result.tokens
        assert result.score == approx(oracles.weighted(edited, result), abs=1e-3)
    assert "uma" in synmt.decode(edited, "she likes the zebra").tokens
    for pair in unseen[:8]:
        if not {"music", "adores"} & set(pair.source):
            old, new = (synmt.decode(each, pair.source) for each in (model, edited))
            assert (old.tokens, old.score) == (new.tokens, approx(new.score))


def test_learnt_rules_that_agree_stay(trained):
    model = trained("hiero")
    edited = synmt.edit(model, [("music", "ongaku")])
    assert str(synmt.decode(edited, SENTENCE)) == str(synmt.decode(model, SENTENCE))
    rules = synmt.decode_forest(edited, SENTENCE).rule_posteriors()
    assert any("music" in rule.source and len(rule.source) > 1 for rule in rules)


def test_a_rule_with_gaps_wins_where_it_fits(trained):
    edited = synmt.edit(trained("hiero"), ["X -> X:1 'adores' X:2 ||| X:2 'LOVE' X:1"])
    assert all("LOVE" in result.tokens for result in synmt.decode_nbest(edited, SENTENCE, 20))
    assert "LOVE" not in synmt.decode(edited, "he adores").tokens
    grammar = TreeGrammar.fromstring("S -> 'a' A ||| A\nS -> 'a' 'c' ||| 'z'\nA -> 'b' ||| 'x'")
    edited = synmt.edit(grammar, ["S -> 'a' A ||| A 'y'"])
    assert [str(synmt.decode(edited, text)) for text in ("a b", "a c")] == ["x y", "z"]


def test_edits_survive_the_rescorer_saving_and_tuning(trained, treebank, unseen, tmp_path):
    rescorer = synmt.Rescorer.train(treebank[:60], synmt.align(treebank[:60]))
    model = trained("tree-to-string").with_rescorer(rescorer)
    synmt.edit(model, {"he": "aitsu"}).save(tmp_path)
    tuned = synmt.tune(synmt.load(tmp_path), unseen[:6], rounds=1)
    assert all("aitsu" in result.tokens for result in synmt.decode_nbest(tuned, SENTENCE))


def test_newer_corrections_replace_older(trained):
    edited = synmt.edit(trained("hiero"), {"he": "A", "music": "B"})
    assert {"B", "C"} == {*synmt.decode(synmt.edit(edited, {"he": "C"}), SENTENCE).tokens} & {
        *"ABC"
    }
    assert "B" not in synmt.decode(synmt.edit(edited, {}, replace=True), SENTENCE).tokens


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("list.tsv", "\ufeff# Mine.\r\n\r\nice  cream\taisu\t\r\n"),
        ("list.tsv", '"ice cream"\t"aisu"\n'),
        ("list.txt", "ice cream ||| aisu\n"),
        ("list.csv", '"ice cream", aisu\n,\n'),
        ("list.csv", "ice cream;aisu;\n"),
        ("list.csv", "sep=;\nMy words\nEnglish;Japanese\nice cream;aisu\n"),
        ("list.tsv", "My words\nEnglish\tJapanese\nice cream\taisu\n"),
        ("list.tsv", "id\ttarget\tsource\n1\taisu\tice cream\n"),
        ("rules.scfg", "X -> 'ice cream' ||| 'aisu'  # Mine.\n"),
    ],
)
def test_spellings_of_one_correction(tmp_path, name, text):
    (tmp_path / name).write_bytes(text.encode())
    (rule,) = read_corrections(tmp_path / name)
    assert (rule.source, rule.target) == (("ice", "cream"), ("aisu",))


def test_a_row_without_its_translation_is_not_split_at_a_space():
    with pytest.raises(InputError, match="line 2"):
        read_corrections(["cat\tneko", "ice cream"])


def test_a_word_lists_first_row_and_semicolons_are_kept(tmp_path):
    (tmp_path / "list.csv").write_text("cat,neko\nice cream,aisu\nyes; no,hai; iie\n")
    assert [rule.target[0] for rule in read_corrections(tmp_path / "list.csv")] == [
        *("neko", "aisu", "hai;")
    ]


@pytest.mark.parametrize(
    ("style", "line", "message"),
    [
        ("hiero", "ice cream aisu", "line 1: .* tab"),
        ("hiero", "cat\t", "line 1: .* tab"),
        ("hiero", "X -> X:1 X:2 ||| X:2 X:1", "needs a source word"),
        ("hiero", "X -> X 'twice' ||| X X", "copies"),
        ("phrase", "X -> X 'too' ||| X", "has a gap"),
        ("tree-to-tree", "NOUN -> 'cat' ||| 'neko'", "no label NOUN"),
    ],
)
def test_unusable_corrections_are_refused(trained, style, line, message):
    with pytest.raises(InputError, match=message):
        synmt.edit(trained(style, style == "tree-to-tree"), [line])


def test_the_commands(cli, enja, tmp_path):
    model, words, text = tmp_path / "model", tmp_path / "words.tsv", tmp_path / "text"
    words.write_text("Music\tmyuujikku\n", encoding="utf-8")
    text.write_text(f"he likes books\n{SENTENCE}\n", encoding="utf-8")
    train = (
        "train",
        enja / "train.en.trees",
        enja / "train.ja.trees",
        "--style",
        "hiero",
        "-o",
        model,
    )
    assert cli(*train, "--corrections", words).code == 0
    assert "myuujikku" in cli("translate", model, text).out
    words.write_text("music\tmyuzakku\n", encoding="utf-8")
    source, old, new = cli("edit", model, words, "--show", text).out.splitlines()
    assert source == f"2: {SENTENCE}" and "myuujikku" in old and "myuzakku" in new
    assert "myuzakku" in cli("translate", model, text).out
