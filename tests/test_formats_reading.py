"""Files as the peers write them, with scores worked out by hand."""

import math

import pytest

import synmt

LN_10 = math.log(10)
CDEC = """\
[X] ||| chat ||| cat ||| Cost=0.5 ||| 0-0
[X] ||| noir ||| black ||| 0.25 1
[X] ||| [X] de [X] ||| [2] of [1] |||
"""
MOSES_RULES = """\
chat [X] ||| cat [NN] ||| 0.5 ||| 0-0 ||| 4 3 2
noir [X] ||| black [JJ] |||0.25||| |||
[X][NN] [X][JJ] [X] ||| [X][JJ] [X][NN] [NP] ||| 1 ||| 0-1 1-0 ||| ||| swap 2 ||| {{Tree [NP]}}
"""
MOSES_GLUE = """\
<s> [X] ||| <s> [Q] ||| 1 ||| |||
[X][Q] </s> [X] ||| [X][Q] </s> [Q] ||| 1 ||| 0-0
[X][Q] [X][NP] [X] ||| [X][Q] [X][NP] [Q] ||| 2.718282 ||| 0-0 1-1
[X][Q] [X][X] [X] ||| [X][Q] [X][X] [Q] ||| 2.718282 ||| 0-0 1-1
"""
MOSES_INI = """\
# A comment.
[mapping]
0 T 0
1 T 1
[max-chart-span]
12
1000
[feature]
WordPenalty
PhrasePenalty
UnknownWordPenalty
PhraseDictionaryMemory name=Rules num-features=1 path=/old/disk/rules table-limit=7
PhraseDictionaryMemory num-features=1 path=glue
[weight]
WordPenalty0= 0.1
PhrasePenalty0= 0.01
Rules= 2
Rules_swap= 0.5
PhraseDictionaryMemory1= -3
"""
TRAVATAR = """\
NP ( x0:DT NP' ( JJ ( "black" ) x1:NN ) ) ||| x0:DT x1:N "noir" @ GN ||| p=1 ||| 1 1 1
DT ( "the" ) ||| "le" ||| p=1
NN ( "(" ) ||| \"\"\" @ N |||
"""


@pytest.fixture
def file(tmp_path):
    def write(name, text):
        (tmp_path / name).write_text(text, "utf-8")
        return tmp_path / name

    return write


def outcome(model, sentence):
    result = synmt.decode(model, sentence)
    return str(result), pytest.approx(result.score, abs=1e-4)


def test_cdec_conventions(file):
    lm = synmt.LanguageModel.train(["black of cat", "cat"], order=2)
    weights = {"Cost": -1, "PhraseModel_0": -2, "Glue": -3, "PassThrough": -5, "Unused": 9}
    weights |= {"WordPenalty": -1, "LanguageModel": 0.5, "LanguageModel_OOV": -7, "crossing": 1}
    model = synmt.import_model(file("g", CDEC), "cdec", lm=lm, weights=weights)
    score = -0.5 - 0.5 - 3 - 5 + 4 / LN_10 + 0.5 * lm.score("black of cat zork") - 7
    assert outcome(model, "chat de noir zork") == ("black of cat zork", score)
    assert (model.span_limit, model.table_limit, model.reads_trees) == (15, None, False)


def test_the_span_limit_is_an_option(file):
    model = synmt.import_model(file("g", CDEC), "cdec", span_limit=2)
    assert str(synmt.decode(model, "chat de noir")) == "cat de black"


def test_joshua_negates_unnamed_values(file):
    model = synmt.import_model(file("g", CDEC), "joshua", weights={"tm_pt_0": 2, "Cost": 1})
    assert outcome(model, "noir chat") == ("black cat", -0.5 + 0.5)


def test_without_weights_costs_and_log_probabilities_are_told_apart(file, cli, tmp_path):
    rules = file("g", "[X] ||| a ||| b ||| cost=2 log=-2\n[X] ||| a ||| c ||| cost=1 log=-1\n")
    assert "guessed" in cli("import", rules, "--format", "cdec", "-o", tmp_path / "m").err
    assert outcome(synmt.load(tmp_path / "m"), "a") == ("c", -0.4)


def test_a_missing_weight_is_zero_and_named(file, cli, tmp_path):
    options = "--format", "cdec", "--weights", file("w", "# tuned\nCost -1\n"), "-o", tmp_path / "m"
    assert "PhraseModel_0" in cli("import", file("g", CDEC), *options).err
    assert outcome(synmt.load(tmp_path / "m"), "noir chat") == ("black cat", -0.5)


def test_an_empty_weights_file_is_refused(file):
    with pytest.raises(synmt.InputError, match="has no weights"):
        synmt.import_model(file("g", CDEC), "cdec", weights=file("w", ""))


def test_a_moses_ini_brings_everything(file):
    file("rules", MOSES_RULES), file("glue", MOSES_GLUE)
    model = synmt.import_model(file("moses.ini", MOSES_INI), "moses")
    score = 2 * math.log(0.125) + 2 * 0.5 - 2 * 3 - 100 - 5 * 0.1 + 8 * 0.01
    assert outcome(model, "chat noir zork") == ("black cat zork", score)
    assert (len(model), model.span_limit, model.table_limit) == (3, 12, 7)
    assert model.rules(source="chat")[0].count == 2


def test_moses_source_labels(file):
    rules = "a [A] ||| b [B] ||| 0.5\n[X][B] c [C] ||| d [X][B] [D] ||| 0.5 ||| 0-1\n"
    model = synmt.import_model(file("rules", rules), "moses")
    assert [rule.label for rule in model.rules(source="a")] == ["A=>B"]
    assert str(synmt.decode(model, "a c")) == "d b"


def test_moses_phrases_with_reordering(file):
    table = file(
        "t", "chat ||| cat ||| 0.5 0 ||| 0-0\nnoir ||| black ||| 1 1 ||| ||| 1 1 1 ||| |||"
    )
    turns = file("r", "chat ||| cat ||| 0.01 0.9 0.1 0.01 1 1\n")
    text = "TranslationModel0= 1 0.01\nLexicalReordering0= 1 1 1 1 1 1\nDistortion0= 0.1\n"
    model = synmt.import_model(table, "moses", reordering=turns, weights=file("w", text))
    assert outcome(model, "chat noir") == ("black cat", math.log(0.5 * 0.9) - 1 - 0.3)


def test_travatar_trees(file):
    model = synmt.import_model(file("t", TRAVATAR), "travatar", weights={"p": -1})
    [rule] = model.rules(source="black")
    assert (rule.label, rule.gaps[1].label) == ("NP=>GN", "NN=>N")
    assert rule.source_fragment == [("NP", 0, 3), ("JJ", 1, 2)]
    assert outcome(model, "the black (") == ('le " noir', -2)


def test_travatars_own_glue_branches_right(file):
    file("rules", '"a" @ X ||| "b" @ X ||| p=1\n')
    file("glue", "x0:X @ S ||| x0:X @ S ||| \nx0:X x1:S @ S ||| x0:X x1:S @ S ||| glue=1\n")
    ini = "[tm_file]\nrules\nglue\n\n[hiero_span_limit]\n2\n1000\n\n[weight_vals]\np=1\nglue=-2\n"
    model = synmt.import_model(file("travatar.ini", ini), "travatar")
    assert outcome(model, "a a a a") == ("b b b b", 4 - 6)


@pytest.mark.parametrize(
    ("format", "line", "cause"),
    [
        ("cdec", "[X] ||| a", "expected"),
        ("cdec", "X ||| a ||| b", "label"),
        ("cdec", "[X] |||  ||| b", "empty"),
        ("cdec", "[X] ||| [X,2] a [X,1] ||| [X,1] [X,2]", "in order"),
        ("cdec", "[X] ||| [X,1] a ||| [X,2]", "once"),
        ("cdec", "[X] ||| a ||| b ||| p=high", "numbers"),
        ("cdec", "[X] ||| a ||| b ||| p=nan", "finite"),
        ("cdec", "[X] ||| a ||| b ||| p=1 ||| 0-1", "0-1"),
        ("moses", "a [X] ||| b [X] ||| 0.5 0.5", "expected 1 scores"),
        ("moses", "a [X] ||| b [X] ||| -1", "not a probability"),
        ("moses", "a ||| b ||| 1", "end with its label"),
        ("moses", "a [X][X] [X] ||| [X][X] [X] ||| 1 |||", "does not link"),
        ("travatar", 'NP ( "a" ||| "b" ||| p=1', "closing bracket"),
        ("travatar", 'NP ( "a" ) ) ||| "b" ||| p=1', "follows the end"),
        ("travatar", 'NP ( a ) ||| "b" ||| p=1', '"word"'),
        ("travatar", 'NP ( x1:A "a" ) ||| x1:A ||| p=1', "in order"),
        ("travatar", 'NP ( "a" ) ||| "b" |COL| "c" ||| p=1', "factors"),
    ],
)
def test_a_bad_line_is_named(file, format, line, cause):
    good = {"cdec": CDEC, "moses": MOSES_RULES, "travatar": TRAVATAR}[format]
    with pytest.raises(synmt.InputError, match=f"rules, line 4: .*{cause}"):
        synmt.import_model(file("rules", good + line), format)


@pytest.mark.parametrize(
    ("addition", "cause"),
    [
        ("[feature]\nOpSequenceModel path=x", "line 21: the feature OpSequenceModel"),
        ("[feature]\nPhraseDictionaryCompact path=x", "its text table"),
        ("[feature]\nLexicalReordering type=hier-mslr-bidirectional-fe path=glue", "hier-mslr"),
        ("[feature]\nKENLM factor=1 path=x", "factor=1"),
        ("[feature]\nKENLM path=gone.arpa", "gone.arpa.*--no-lm"),
        ("[mapping]\n1 G 0", "1 G 0"),
        ("[inputtype]\n2", "input type 2"),
        ("[drop-unknown]\n1", r"\[drop-unknown\]"),
        ("[ttable-file]\n0 0 0 5 x", "convert-moses-ini-to-v2"),
    ],
)
def test_what_cannot_be_held_is_refused_by_name(file, addition, cause):
    file("rules", MOSES_RULES), file("glue", MOSES_GLUE)
    with pytest.raises(synmt.InputError, match=cause):
        synmt.import_model(file("moses.ini", MOSES_INI + addition), "moses")


@pytest.mark.parametrize(
    ("name", "text", "format", "cause"),
    [
        ("g", "", "cdec", "no rules"),
        ("g", "\n", "moses", "no rules"),
        ("g", "", "travatar", "no rules"),
        ("g", CDEC, "giza", "choose from cdec"),
        ("g", "[X] ||| a ||| b ||| WordPenalty=1", "cdec", "WordPenalty"),
        ("g", "a <s> [X] ||| b [X] ||| 1", "moses", "only be used by glue"),
        ("cdec.ini", "grammar=g\nfeature_function=RuleShape", "cdec", "RuleShape"),
        ("joshua.config", "feature-function = TargetBigram", "joshua", "TargetBigram"),
    ],
)
def test_other_refusals(file, name, text, format, cause):
    with pytest.raises(synmt.InputError, match=cause):
        synmt.import_model(file(name, text), format)


def test_cdecs_scores_on_a_real_grammar(shared):
    race = shared / "race" / "tanaka"
    model = synmt.import_model(
        race / "grammar.gz", "cdec", lm=race / "lm.arpa.gz", weights=race / "weights"
    )
    lines, best = ((race / n).read_text("utf-8").splitlines() for n in ("input.txt", "best.scores"))
    scores = [synmt.decode(model, line, beam=2000).score for line in lines[:10]]
    errors = sorted(score - float(known) for score, known in zip(scores, best, strict=False))
    assert errors[2:] == pytest.approx([0] * 8, abs=2e-3)  # Search may miss a few.
