"""What is exported and imported again is the same model."""

import re
import shutil
import subprocess
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import synmt
from synmt import Gap, Rule, TreeGrammar
from synmt.formats import escapes, hiero_rules, moses_rules, travatar_rules

FORMATS = "cdec", "joshua", "moses", "travatar"
AWKWARD_WORDS = [
    *(
        "|||",
        "|",
        "a|b",
        "[X,1]",
        "[X]",
        "[X][X]",
        "[1]",
        "[REPORT]",
        "[",
        "(",
        ")",
        '"',
        "'",
        '""',
    ),
    *("\\", "<s>", "</s>", "<unk>", "&amp;", "&apos;s", "&#124;", "&lt;s&gt;", "&amp;#124;", "@"),
    *("x0", "x0:NP", "{0}", "}", "#", "a=1", "|COL|", "a\xa0b", "猫"),
]
AWKWARD_LABELS = [
    *("X", "S", "Q", "GOAL", ",", "PRP$", "NP=>PP", "S/NP", "NP\\S", "@NP", "@", "''", "N'", "("),
    *('"', "[", "x0", "1", "A|B", "&#44;", "{", "DT+JJ"),
]
words, labels = st.sampled_from(AWKWARD_WORDS), st.sampled_from(AWKWARD_LABELS)
features = st.fixed_dictionaries(
    {"p": st.floats(-200, 200, width=32)}, optional={"a=b": st.sampled_from([1.0, -0.25])}
)


@st.composite
def rules(draw):
    gaps = [
        Gap(label, number) for number, label in enumerate(draw(st.lists(labels, max_size=3)), 1)
    ]
    source = [*gaps]
    for word in draw(st.lists(words, min_size=1, max_size=3)):
        source.insert(draw(st.integers(0, len(source))), word)
    target = draw(st.permutations([*gaps, *draw(st.lists(words, max_size=3))]))
    return Rule(draw(labels), tuple(source), tuple(target), draw(features))


def again(model, format, folder, **options):
    return synmt.import_model(synmt.export_model(model, folder, format, **options), format)


def scores_of(model):
    weights = model.weights
    return {
        rule: sum(weights.get(name, 0) * value for name, value in rule.features.items())
        for rule in model.rules()
    }


def unrescored(model):
    return replace(model, rescorer=None) if isinstance(model, TreeGrammar) else model


def assert_same_translations(model, other, sentences):
    model = unrescored(model)
    for sentence in sentences:
        ours, theirs = (synmt.decode(each, sentence, beam=500) for each in (model, other))
        assert (str(theirs), theirs.score) == (str(ours), pytest.approx(ours.score, abs=1e-3))


@pytest.fixture(scope="module")
def sentences(enja):
    return [*(enja / "test.en").read_text("utf-8").splitlines()[:8], "he adores zork"]


@pytest.mark.parametrize(
    "scheme", [escapes.WORDS, hiero_rules.LABELS, moses_rules.LABELS, travatar_rules.LABELS]
)
@given(st.lists(st.sampled_from([*"&|[]<>;,s'x0(", "amp;", "&amp;", "&#124;", "&#91;", "&#93;"])))
def test_escapes_are_reversible(scheme, parts):
    token = "".join(parts)
    assert scheme.read(scheme.write(token)) == token


@pytest.mark.parametrize("word", ["&apos;s", "&amp;", "&quot;", "&lt;", "&#91;", "&", "'s"])
def test_escaped_corpora_pass_untouched(word):
    assert escapes.WORDS.write(word) == escapes.WORDS.read(word) == word


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=25)
@given(st.lists(rules(), min_size=1, max_size=6, unique=True), st.booleans())
def test_any_rules_come_back(tmp_path_factory, format, written, glue):
    grammar = TreeGrammar.from_rules(written, glue=glue, weights={"p": 0.5})
    copy = again(grammar, format, tmp_path_factory.mktemp("export"))
    assert scores_of(copy) == pytest.approx(scores_of(grammar), abs=1e-3)


@pytest.mark.parametrize("format", FORMATS)
def test_awkward_words_come_back_in_the_language_model(format, tmp_path):
    lm = synmt.LanguageModel.train([AWKWARD_WORDS, AWKWARD_WORDS[::2]], order=2)
    written = [Rule("X", (word,), (word, word)) for word in AWKWARD_WORDS]
    grammar = TreeGrammar.from_rules(written, glue=True, language_model=lm)
    assert_same_translations(grammar, again(grammar, format, tmp_path), [AWKWARD_WORDS])


@pytest.mark.parametrize("format", FORMATS)
def test_hiero_translates_alike(format, trained, sentences, tmp_path):
    model = trained("hiero")
    assert_same_translations(model, again(model, format, tmp_path), sentences)


@pytest.mark.parametrize("format", FORMATS)
def test_strict_labels_translate_alike(format, trained, sentences, tmp_path):
    model = trained("string-to-tree", strict=True)
    known = sentences if format == "moses" else sentences[:4]
    assert_same_translations(model, again(model, format, tmp_path), known)


def test_phrases_translate_alike(trained, sentences, tmp_path):
    model = trained("phrase")
    copy = again(model, "moses", tmp_path, all_rules=True)
    assert (len(copy), copy.table_limit) == (len(model), model.table_limit)
    assert_same_translations(model, copy, sentences)


def test_phrases_lose_their_reordering_elsewhere(trained, tmp_path, cli):
    trained("phrase").save(tmp_path / "model")
    done = cli("export", tmp_path / "model", "--format", "cdec", "-o", tmp_path / "cdec")
    assert "no phrase reordering" in done.err
    assert synmt.decode(synmt.import_model(tmp_path / "cdec", "cdec"), "he adores music").tokens


def test_travatar_keeps_source_trees(trained, tmp_path):
    model = trained("tree-to-string", strict=True)
    copy = again(model, "travatar", tmp_path, all_rules=True)
    assert 'NN ( "music" ) ||| "ongaku" @ NN' in (tmp_path / "rule-table").read_text("utf-8")
    fragments = {rule: rule.source_fragment for rule in model.rules(source="music")}
    assert {rule: rule.source_fragment for rule in copy.rules(source="music")} == fragments


def test_a_soft_grammar_says_what_it_loses(trained, tmp_path, cli):
    model = trained("tree-to-string")
    model.save(tmp_path / "model")
    done = cli("export", tmp_path / "model", "--format", "moses", "-o", tmp_path / "plain")
    assert re.search("cannot hold soft label matching, the parser", done.err)
    plain = synmt.import_model(tmp_path / "plain", "moses")
    assert {rule.label for rule in plain.rules(source="music")} == {"X"}
    assert len(set(plain.rules(source="music"))) == len(plain.rules(source="music"))
    labelled = again(model, "cdec", tmp_path / "labelled", keep_labels=True)
    assert "NP" in {rule.label for rule in labelled.rules(source="music")}
    assert synmt.decode(labelled, "he adores zork").tokens


@pytest.mark.parametrize("second", FORMATS)
@pytest.mark.parametrize("first", FORMATS)
def test_a_start_label_survives_any_two_formats(first, second, tmp_path):
    grammar = TreeGrammar.fromstring("S -> 'a' T:1 ||| T:1 'b' [0.5]\nT -> 'c' ||| 'd' [0.1]")
    copy = again(again(grammar, first, tmp_path / "1"), second, tmp_path / "2")
    assert_same_translations(grammar, copy, ["a c"])


def test_many_sparse_features_keep_their_sum(tmp_path):
    written = [Rule("X", (f"w{k}",), ("v",), {f"f{k}": k}) for k in range(50)]
    grammar = TreeGrammar.from_rules(written, weights={"f49": -3})
    for format in FORMATS:
        assert scores_of(again(grammar, format, tmp_path)) == pytest.approx(
            scores_of(grammar), abs=1e-3
        )


def test_a_moved_export_is_found(tmp_path):
    grammar = TreeGrammar.fromstring("S -> 'a' ||| 'b'")
    for name in "here", "a space":
        synmt.export_model(grammar, tmp_path / name, "moses")
        moved = (tmp_path / name).rename(tmp_path / f"{name}2")
        assert str(synmt.decode(synmt.import_model(moved, "moses"), "a")) == "b"


def test_copying_rules_are_refused(tmp_path):
    grammar = TreeGrammar.fromstring("S -> S:1 'twice' ||| S:1 S:1\nS -> 'a' ||| 'b'")
    with pytest.raises(synmt.InputError, match="copies or drops a gap"):
        synmt.export_model(grammar, tmp_path, "cdec")


@pytest.mark.skipif(not shutil.which("moses"), reason="moses is not on PATH")
@pytest.mark.parametrize("kind", [("hiero",), ("phrase",), ("string-to-tree", True)])
def test_moses_gives_our_scores(kind, trained, sentences, tmp_path):
    model = unrescored(trained(*kind))
    command = ["moses", "-f", synmt.export_model(model, tmp_path, "moses"), "-output-hypo-score"]
    command += ["-cube-pruning-pop-limit", "10000", "-stack", "10000", "-beam-threshold", "0"]
    text = "\n".join(sentences) + "\n"
    lines = subprocess.run(command, input=text, capture_output=True, encoding="utf-8").stdout
    ours = [synmt.decode(model, sentence, beam=1000).score for sentence in sentences]
    theirs = [float(line.split()[0]) for line in lines.splitlines()]
    assert theirs == pytest.approx(ours, abs=2e-3)
