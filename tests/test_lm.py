"""Language models: estimation, ARPA files and the joining of fragments."""

from collections import Counter
from itertools import product
from random import Random

import numpy as np
import oracles
import pytest
from pytest import approx

from synmt import InputError, LanguageModel
from synmt.corpus.vocabulary import BEGIN, END
from synmt.grammar.index import WordScoring, word_piece
from synmt.lm.automaton import CLOSED, join_states

ARPA = """\\data\\
ngram 1=4
ngram 2=2

\\1-grams:
-99\t<s>\t-0.5
-1\t</s>
-2\t<unk>
-0.3\ta\t-0.2

\\2-grams:
-0.1\t<s> a
-0.4\ta </s>

\\end\\
"""


@pytest.fixture
def read(tmp_path):
    def from_text(text):
        (tmp_path / "in.arpa").write_text(text, encoding="utf-8")
        return LanguageModel.read_arpa(tmp_path / "in.arpa")

    return from_text


@pytest.fixture
def written(tmp_path):
    def to_text(lm):
        lm.write_arpa(tmp_path / "out.arpa")
        return (tmp_path / "out.arpa").read_text(encoding="utf-8")

    return to_text


def pruned(random, text, order):
    """Drop n-grams at random, even those that longer ones build on."""
    kept = {
        n: v for n, v in oracles.arpa_entries(text).items() if not n[1:] or random.random() < 0.6
    }
    levels = [[ngram for ngram in kept if len(ngram) == n] for n in range(1, order + 1)]
    lines = ["\\data\\", *(f"ngram {n}={len(level)}" for n, level in enumerate(levels, 1))]
    for n, level in enumerate(levels, 1):
        lines.append(f"\\{n}-grams:")
        lines += [f"{kept[g][0]}\t{' '.join(g)}" + f"\t{kept[g][1]}" * (n < order) for g in level]
    return "\n".join([*lines, "\\end\\"])


@pytest.mark.parametrize("order", [1, 2, 3, 5])
@pytest.mark.parametrize(
    "text",
    [
        ["a"],
        ["a a a a"],
        ["a b", "", "b", "a b c", "c"],
        oracles.random_sentences(Random(0), "abcd", 99),
    ],
    ids=["one word", "one type", "four lines", "random"],
)
def test_every_context_sums_to_one(text, order, written):
    lm = LanguageModel.train(text, order=order)
    entries = oracles.arpa_entries(written(lm))
    words = ["</s>", "<unk>", *lm.vocabulary.ids]
    for context in [(), *(ngram for ngram in entries if len(ngram) < order)]:
        assert sum(10 ** oracles.backed_off(entries, (*context, w)) for w in words) == approx(
            1, 1e-5
        )
    for sentence in product("abz", repeat=3):
        assert lm.score(list(sentence)) == approx(oracles.sentence_logprob(entries, sentence), 1e-5)


def test_arpa_round_trip_is_exact(treebank, read, written, tmp_path):
    lm = LanguageModel.train(treebank.target)
    assert written(read(written(lm))) == written(lm)
    lm.write_arpa(tmp_path / "lm.arpa.gz")
    again = LanguageModel.read_arpa(tmp_path / "lm.arpa.gz")
    assert again.perplexity(treebank.target) == lm.perplexity(treebank.target)


def test_arpa_files_do_not_depend_on_the_block_size(treebank, written, monkeypatch):
    lm = LanguageModel.train(treebank.target)
    whole = written(lm)
    monkeypatch.setattr("synmt.lm.arpa._BLOCK", 7)
    assert written(lm) == whole


@pytest.mark.parametrize("order", [1, 2, 3])
def test_estimates_are_shares_of_the_generated_words(order, written, monkeypatch):
    monkeypatch.setattr("synmt.lm.marginals._STEPS", steps := 4)
    lm = LanguageModel.train(["a b", "b", "a a b a", "b b"], order=order)
    entries, shares = oracles.arpa_entries(written(lm)), Counter()
    histories = [(("<s>",), 1.0)]
    for _ in range(steps):
        longer = [
            ((*history, word), mass * 10 ** oracles.backed_off(entries, (*history, word)[-order:]))
            for history, mass in histories
            for word in ("</s>", "<unk>", "a", "b")
        ]
        for words, mass in longer:
            shares.update({words[start:]: mass / steps for start in range(len(words))})
        histories = [(("<s>",) if words[-1] == "</s>" else words, mass) for words, mass in longer]
    spellings = [()]
    for ngram in lm.automaton.ngrams[1:]:
        spellings.append((*spellings[ngram["context"]], lm.vocabulary.words[ngram["word"]]))
        assert 10 ** ngram["estimate"] == approx(shares[spellings[-1]], rel=1e-4, abs=1e-9)


def test_markers_in_text_are_plain_words(read, written):
    odd, plain = ["<s> x </s>", "<unk> \\<s> x"], ["a x b", "c d x"]
    lm, expected = LanguageModel.train(odd), LanguageModel.train(plain)
    for model in lm, read(written(lm)):
        assert list(map(model.score, odd)) == approx(list(map(expected.score, plain)))
        assert model.perplexity(odd).unknown == 0


@pytest.mark.parametrize("prune", [False, True])
@pytest.mark.parametrize("order", [1, 2, 3, 5])
def test_fragments_join_in_any_order(order, prune, read, written):
    random = Random(order)
    for _ in range(6):
        text = written(
            LanguageModel.train(oracles.random_sentences(random, "abc", 15), order=order)
        )
        text = pruned(random, text, order) if prune else text
        lm, entries = read(text), oracles.arpa_entries(text)
        for words in oracles.random_sentences(random, "aabbccz", 30, longest=9):
            ids = [BEGIN, *lm.vocabulary.encode(words).tolist(), END]
            parts = [word_piece(lm.automaton, word, WordScoring(1.0, 0.0, 0.0)) for word in ids]
            while len(parts) > 1:
                at = random.randrange(len(parts) - 1)
                (score, left, right), (more, next_left, next_right) = parts[at : at + 2]
                gain, left, right = join_states(lm.automaton, left, right, next_left)
                joined = score + more + gain, left, next_right if next_left & CLOSED else right
                parts[at : at + 2] = [joined]
            expected = oracles.sentence_logprob(entries, words)
            assert (lm.score(words), parts[0][0]) == approx((expected, expected), abs=1e-4)


@pytest.mark.parametrize(
    "text",
    [
        ARPA,
        "Made by another tool.\n\n" + ARPA.replace("\t", "  ").replace("\n", " \r\n"),
        ARPA.replace("ngram 1=", "ngram  1=   ").replace("-99", "-inf"),
        ARPA.replace("2=2", "2=2\nngram 3=0").replace("\\end", "\\3-grams:\n\\end"),
        ARPA.replace("<unk>", "<UNK>"),
    ],
    ids=["plain", "spaces", "padded", "empty level", "upper-case unknown"],
)
def test_other_tools_arpa_files(text, read):
    assert read(text).score("a a z") == approx(-0.1 - 0.5 - 2.2 - 1)


def test_a_closed_vocabulary_makes_unknown_words_costly(read):
    score = read(ARPA.replace("1=4", "1=3").replace("-2\t<unk>\n", "")).score("z")
    assert np.isfinite(score) and score < -50


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\\data\\", "", "not an ARPA file"),
        (ARPA, "", "line 1: not an ARPA file"),
        ("\\end\\", "", "cut short"),
        ("2=2", "2=3", "line 15: .*promises 3 2-grams"),
        ("a </s>", "b </s>", "line 13: .*'b'"),
        ("-0.3", "-0,3", "line 9: .*-0,3"),
        ("-0.3", "nan", "line 9"),
        ("-0.3", "0.3", "line 9"),
        ("-0.1\t<s> a", "-0.1\ta", "line 12: .*2 words"),
    ],
)
def test_faulty_arpa_files_name_the_line(old, new, message, read):
    with pytest.raises(InputError, match=rf"in\.arpa.*{message}"):
        read(ARPA.replace(old, new))


@pytest.mark.parametrize(("text", "order"), [([], 3), (["", " "], 3), (["a"], 0), (["a"], 99)])
def test_impossible_requests_are_refused(text, order):
    with pytest.raises(InputError, match=r"no words|order"):
        LanguageModel.train(text, order=order)


def test_perplexity_equals_kenlms(shared):
    lm = LanguageModel.train(shared / "tanaka" / "train.ja.gz")
    assert lm.perplexity(shared / "tanaka" / "dev.ja.gz") == approx((12.0278, 11.3737, 32), 1e-3)
