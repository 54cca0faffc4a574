"""Soft matching, output parses, and trees from treebanks and parsers."""

import functools
import math
from dataclasses import replace
from itertools import product

import pytest
from nltk import Tree

import synmt
from synmt.corpus.parallel import Side
from synmt.corpus.trees import parse_of
from synmt.grammar.labels import name_spans, spell
from synmt.grammar.rule import Gap


def matches(symbols, words, start, stop):
    """Every way for a source side to cover a span, as its gaps' spans."""
    if not symbols or start == stop:
        yield from [()] * (not symbols and start == stop)
    elif isinstance(symbols[0], Gap):
        for middle in range(start + 1, stop + 1):
            for rest in matches(symbols[1:], words, middle, stop):
                yield ((start, middle), *rest)
    elif symbols[0] == words[start]:
        yield from matches(symbols[1:], words, start + 1, stop)


def best_soft_score(grammar, tree):
    """Try every labelled rule on every span, keeping each output's best score."""
    parse, weights, rules = parse_of(tree), grammar.weights, list(grammar.rules())
    words, side = parse.words, Side.of([parse])
    codes = name_spans(side.nodes.values, len(words), len(words)).codes

    def mismatch(label, start, stop):
        name = spell(int(codes[start, stop - start - 1]), side.labels)
        names = [name, *(own for own, *span in parse.nodes if span == [start, stop])]
        return label not in [name if name in grammar.table.labels else "X" for name in names]

    def keep(best, output, score):
        best[output] = max(best.get(output, -math.inf), score)

    @functools.cache
    def outputs(start, stop):
        best = {}
        crosses = any(i < start < j < stop or start < i < stop < j for _, i, j in parse.nodes)
        for rule in rules:
            for spans in matches(rule.source, words, start, stop):
                own = grammar.rule_score(rule) + weights["crossing"] * crosses
                own += weights["label_mismatch"] * mismatch(rule.label, start, stop)
                for gap, span in zip(rule.gaps, spans, strict=True):
                    own += weights["gap_mismatch"] * mismatch(gap.label, *span)
                for parts in product(*(outputs(*span).items() for span in spans)):
                    filled = (
                        parts[s.number - 1][0] if isinstance(s, Gap) else (s,) for s in rule.target
                    )
                    keep(best, sum(filled, ()), own + sum(score for _, score in parts))
        return best

    @functools.cache
    def glued(stop):
        best = dict(outputs(0, stop))
        for middle in range(1, stop):
            for (a, x), (b, y) in product(glued(middle).items(), outputs(middle, stop).items()):
                keep(best, a + b, x + y + weights["glue"])
        return best

    lm_weight = weights["language_model"] * math.log(10)
    return max(
        score + weights["words"] * len(output) + lm_weight * grammar.language_model.score(output)
        for output, score in glued(len(words)).items()
    )


def test_soft_search_equals_brute_force(treebank):
    links = synmt.align(treebank)
    grammar = synmt.induce(treebank[:25], links[:25], style="tree-to-string", parser=False)
    grammar = replace(grammar, table_limit=None)
    own_rules = {rule.source for rule in grammar.rules(gaps=0)}
    short = [
        pair.source_tree
        for pair in treebank[25:]
        if len(pair.source) <= 4 and all((word,) in own_rules for word in pair.source)
    ]
    assert len(short) >= 3
    for tree in short[:4]:
        found = synmt.decode(grammar, tree, beam=10**6).score
        assert found == pytest.approx(best_soft_score(grammar, tree), abs=1e-4)


@pytest.mark.parametrize("style", ["string-to-tree", "tree-to-tree"])
def test_outputs_are_whole_parses_in_the_treebanks_labels(style, trained, treebank, unseen):
    grammar = trained(style)
    for sentence in [*(pair.source for pair in unseen), ["he", "reads", "a", "zebra"]]:
        result = synmt.decode(grammar, sentence)
        assert result.tree.label() == "S"
        assert result.tree.leaves() == result.tokens
        assert {node.label() for node in result.tree.subtrees()} <= set(treebank.target.labels)
        assert not {"glue", "wrong_root"} & set(result.features)


@pytest.mark.parametrize("side", ["source", "target"])
def test_a_treebank_gives_plain_text_its_trees(side, enja, treebank):
    plain = synmt.read_corpus(
        *([getattr(pair, s) for pair in treebank] for s in ("source", "target"))
    )
    trees = enja / ("train.en.trees" if side == "source" else "train.ja.trees")
    grammar = synmt.train(plain, **{f"{side}_treebank": trees})
    assert grammar.style == ("tree-to-string" if side == "source" else "string-to-tree")
    result = synmt.decode(grammar, "she is a student")
    assert str(result) == "kanojo ha gakusei desu"
    assert (result.source_tree if side == "source" else result.tree)[0].label() in ("NP", "PP")


def test_any_function_can_stand_in_for_the_parser(treebank):
    def flat(words):
        return Tree("TOP", [Tree("W", [word]) for word in words])

    plain = synmt.read_corpus(
        [pair.source for pair in treebank], [pair.target for pair in treebank]
    )
    grammar = synmt.train(plain, source_treebank=flat)
    assert set(grammar.table.tree_labels) == {"TOP", "W"}
    words = ["she", "is", "a", "student"]
    assert synmt.decode(grammar, words, parser=flat).source_tree == flat(words)


def test_a_treebanks_own_stray_x_brings_no_catch_all_rules(treebank):
    trees = [pair.target_tree for pair in treebank[:60]] + ["(X (N kore) (P ha))"]
    corpus = synmt.read_corpus([pair.source for pair in treebank[:60]] + ["this"], trees)
    assert not len(synmt.train(corpus, style="string-to-tree").rules(label="X"))
