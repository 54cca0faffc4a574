"""Raw text in, ordinary sentences out."""

import itertools

import pytest
from hypothesis import given
from hypothesis import strategies as st

import synmt
from synmt.corpus.habits import learn_preparation
from synmt.corpus.readers import read_side
from synmt.corpus.tokenizers import split_characters, split_text

NOUNS = {"dog": "Hund", "man": "Mann", "bird": "Vogel", "king": "König"}
VERBS = {"sees": "sieht", "hears": "hört", "finds": "findet"}
PAIRS = [
    (f"The {a} {v} the {b}{end}", f"Der {NOUNS[a]} {VERBS[v]} den {NOUNS[b]}{end}")
    for (a, b), v, end in itertools.product(itertools.permutations(NOUNS, 2), VERBS, ".!")
    if (a, v, b) != ("dog", "finds", "king")
] + [("Yes, the man sees the dog.", "Ja, der Mann sieht den Hund.")] * 2
RAW = synmt.read_corpus(*map(list, zip(*PAIRS, strict=True)))
UNSEEN = "The dog finds the king.", "Der Hund findet den König."


@pytest.fixture(scope="module")
def raw():
    return synmt.train(RAW)


def says(model, sentence):
    return str(synmt.decode(model, sentence))


def tokens_after(training, text, tokenizer=None):
    side, preparation = learn_preparation(read_side(training), tokenizer)
    return preparation.prepare(text, side.vocabulary.__contains__).words, preparation


@pytest.mark.parametrize("style", ["hiero", "phrase", "word"])
def test_a_saved_model_takes_and_gives_ordinary_sentences(style, tmp_path):
    synmt.train(RAW, style=style).save(tmp_path)
    assert says(synmt.load(tmp_path), "The man sees the dog.") == "Der Mann sieht den Hund."


@pytest.mark.parametrize("change", [str, str.upper, str.lower, lambda s: s.replace(".", " .")])
def test_case_and_spacing_of_the_input_do_not_matter(change, raw):
    assert says(raw, change(UNSEEN[0])) == UNSEEN[1]


def test_names_keep_their_capitals_and_each_sentence_gets_one(raw):
    assert "McCoy" in says(raw, "The dog sees McCoy.")
    assert raw.spell(["ja", ".", "der", "Hund", "!"]) == "Ja. Der Hund!"


def test_every_stage_prepares_its_text(raw, tmp_path):
    dev = synmt.read_corpus(*([side] for side in UNSEEN))
    model = synmt.train(RAW, dev=dev, lm_text=["Der Hund findet Zebras."])
    assert "Zebras" in model.language_model.vocabulary
    assert synmt.evaluate(synmt.tune(model, dev), dev).bleu == pytest.approx(100)
    assert len(raw.rules(source="The dog")) == len(raw.rules(source="the dog")) > 0
    assert says(synmt.edit(raw, {"the king.": "Sieht."}), UNSEEN[0]) == "Der Hund findet Sieht."
    raw.save(tmp_path)
    assert synmt.load(tmp_path).with_corpus(RAW).examples(raw.rules(source="king")[0])


@pytest.mark.parametrize("style", ["hiero", "phrase", "tree-to-string"])
def test_a_tokenised_model_takes_ordinary_sentences(style, trained):
    model = trained(style)
    assert says(model, "He adores listening to music.") == says(
        model, "he adores listening to music ."
    )
    assert "Mozart" in synmt.decode(model, "He adores Mozart.").tokens
    scored = synmt.evaluate(model, ["He adores music."], ["Kare ha ongaku ga daisuki desu."])
    assert scored.references == [["kare ha ongaku ga daisuki desu ."]]


@pytest.mark.parametrize(
    ("training", "text"),
    [
        ("i can 't go , mr. li .", "I can’t go, Mr. Li."),
        ("i ca n't go .", "I can't go."),
        ("私 は 学生 で す 。", "私は学生です。"),
        ("the man &apos;s &quot; dog &quot; .", 'The man\'s "dog".'),
        ("l' eau ( froide ) !", "L'eau (froide)!"),
    ],
)
def test_input_is_split_as_the_training_text_was(training, text):
    assert tokens_after([training], text)[0] == training.split()


@pytest.mark.parametrize("text", ["the dogs. etc. u.k. like(d) .", "he's no. 3 , [x] a:", "so i."])
def test_tokenised_input_is_left_alone(text):
    assert tokens_after(["the dogs 's bark , no .", "so i.", "i ."], text)[0] == text.split()


@pytest.mark.parametrize(
    "word", ["Ọ̀rọ̀", "ta:kwa", "ng'ombe", "'a'ole", "ba'", "!Xóõ", "हिन्दी", "3,5", "a-b", "U.S."]
)
def test_words_stay_whole(word):
    assert split_text(f"({word}, {word})") == ["(", word, ",", word, ")"]


@given(st.text(st.sampled_from("aA1 .,:'’\"()[]«»—!¿語̀")))
def test_splitting_loses_nothing(text):
    assert "".join(split_text(text)) == "".join(split_characters(text)) == text.replace(" ", "")


@pytest.mark.parametrize(
    "text",
    [
        'He said: "Go, Mr. Li (now)!" and left... Why?',
        "Er sagt: „Geh!“ und geht z.B. heim.",
        "Il dit : « oui », non ? Si, bon.",
        "¿Qué es? ¡Un perro!",
        "İyi, iyi kız. Işık, ışık.",
        "私はNew Yorkが好きです。",
    ],
)
def test_text_comes_back(text):
    tokens, preparation = tokens_after([text], text, "characters" if "私" in text else "words")
    assert preparation.spell(tokens) == text


def test_text_without_spaces_goes_by_character():
    english = ["I like cats.", "I like dogs.", "You like cats."]
    corpus = synmt.read_corpus(english, ["我喜欢猫。", "我喜欢狗。", "你喜欢猫。"])
    assert says(synmt.train(corpus), "I like dogs.") == "我喜欢狗。"
    assert says(synmt.train(corpus.reversed()), "我喜欢猫。") == "I like cats."


def test_an_own_tokenizer_is_passed_again(tmp_path, cli, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "dashes.py").write_text("def split(text):\n    return text.split('-')\n")
    (tmp_path / "a").write_text("a-b\na-c\nb\nc\n")
    (tmp_path / "b").write_text("x y\nx z\ny\nz\n")
    option = "--source-tokenizer", "dashes:split"
    assert cli("train", "a", "b", "-o", "m", *option).code == 0
    assert "dashes" not in (tmp_path / "m" / "manifest.json").read_text()
    assert cli("translate", "m", "a", *option).out == "x y\nx z\ny\nz\n"
    refused = cli("translate", "m", "a")
    assert refused.code and refused.err.count("--source-tokenizer") == 1
    assert says(synmt.load("m"), ["a", "b"]) == "x y"
    assert "cannot load" in cli("translate", "m", "a", "--source-tokenizer", "dashes:no").err


def test_links_or_an_option_fix_the_tokens():
    links = synmt.align(RAW)
    assert max(j for each in links for _, j in each) == 5
    assert synmt.train(RAW, alignment=links).knows("dog.")
    assert synmt.train(RAW, source_tokenizer="none").knows("dog.")
    with pytest.raises(synmt.InputError, match="fix the tokens"):
        synmt.train(RAW, alignment=links, source_tokenizer="words")


def test_brackets_and_paths_are_understood(trained, treebank, enja):
    model, parse = trained("tree-to-string"), treebank.source.parse(0)
    assert synmt.decode(model, parse.bracketed()).source_tree == parse.to_tree()
    assert len(list(synmt.decode_all(model, enja / "test.en"))) == 20
    with pytest.raises(synmt.InputError, match="sentences or a path"):
        synmt.decode_all(model, 5)


@pytest.mark.parametrize("style", ["hiero", "tree-to-string", "tree-to-tree"])
def test_an_unseen_full_stop_stays_last(style, trained, unseen):
    for pair in unseen:
        assert synmt.decode(trained(style), [*pair.source, "."]).tokens[-1] == "."
