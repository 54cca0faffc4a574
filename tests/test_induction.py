"""Phrase pairs, rules and their scores, against a plain enumeration."""

import math
from collections import Counter, defaultdict
from itertools import combinations, pairwise, product
from random import Random

import oracles
import pytest
from nltk import Tree
from pytest import approx

import synmt
from synmt import Gap, Hierarchy, InputError
from synmt.corpus.trees import Parse
from synmt.grammar.labels import name_spans, spell
from synmt.induction.extraction import extract_rules
from synmt.induction.phrases import AlignedText, Limits

STYLES = ["hiero", "tree-to-string", "string-to-tree", "tree-to-tree", "phrase"]


def random_corpus(seed, size, distinct=False):
    """Triples of source, target and links. With `distinct`, no word occurs twice."""
    random, triples = Random(seed), []
    for number in range(size):
        sides = []
        for letters in "abc", "pqr":
            words = random.choices(letters, k=random.randint(1, 6))
            words = [f"{w}{number}.{k}" for k, w in enumerate(words)] if distinct else words
            sides.append(Parse(words, oracles.random_nodes(random, "ABC", 0, len(words))))
        n, m = (len(side.words) for side in sides)
        near = (
            (i, i * m // n + random.choice([-1, 0, 0, 1])) for i in random.choices(range(n), k=n)
        )
        triples.append((*sides, sorted({(i, j % m) for i, j in near})))
    return triples


def extracted(triples, limits, source_trees=False, target_trees=False):
    sources, targets, links = zip(*triples, strict=True)
    corpus = synmt.read_corpus(sources, targets)
    links = synmt.read_alignments(links, corpus).links
    text = AlignedText.of(corpus, links, source_trees, target_trees)
    return list(extract_rules(corpus, text, limits, limits.loose, threads=1))


def holds(outer, inner):
    return outer[0] <= inner[0] and inner[1] <= outer[1]


def symbols(outer, gaps, side):
    """One side of a cut: its words' positions, and -n for gap n."""
    places = list(range(*outer[side]))
    for span, number in sorted(((gap[side], n) for n, gap in enumerate(gaps, 1)), reverse=True):
        places[span[0] - outer[side][0] : span[1] - outer[side][0]] = [-number]
    return tuple(places)


def cuts(pairs, most_gaps):
    for outer in pairs:
        inside = [p for p in pairs if p[0] != outer[0] and all(map(holds, outer, p))]
        for gaps in (g for count in range(most_gaps + 1) for g in combinations(inside, count)):
            rows = (sorted(gap[side] for gap in gaps) for side in (0, 1))
            if all(a[1] <= b[0] for row in rows for a, b in pairwise(row)):
                yield outer, gaps


def spelt(words, places):
    return tuple(words[place] if place >= 0 else place for place in places)


def unlabelled(rule):
    sides = rule.source, rule.target
    return tuple(tuple(-s.number if isinstance(s, Gap) else s for s in side) for side in sides)


def occurrences(triples, limits):
    """For each rule, the (sentence, links) of each distinct set of words that it is cut from."""
    found = defaultdict(list)
    for number, (source, target, links) in enumerate(triples):
        whole = (0, len(source.words)), (0, len(target.words))
        pairs = [
            pair
            for pair in oracles.phrase_pairs(whole[0][1], whole[1][1], links)
            if limits.loose or pair == whole or oracles.is_tight(pair, links)
            if pair[0][1] - pair[0][0] <= limits.source_span
            if pair[1][1] - pair[1][0] <= limits.target_span
        ]
        for left, right in {(symbols(*c, 0), symbols(*c, 1)) for c in cuts(pairs, limits.gaps)}:
            own = [(left.index(i), right.index(j)) for i, j in links if i in left]
            if own and len(left) <= limits.symbols and not any(max(p) < 0 for p in pairwise(left)):
                found[spelt(source.words, left), spelt(target.words, right)].append((number, own))
    return found


def lexical_weight(triples, rule, side):
    """The log weight of one side of a rule, given the other."""
    joint, given = Counter(), Counter()
    for *parses, links in triples:
        words, others = parses[side].words, parses[1 - side].words
        joint.update((others[link[1 - side]], words[link[side]]) for link in links)
        joint.update((None, w) for k, w in enumerate(words) if all(k != x[side] for x in links))
        given.update(others[link[1 - side]] for link in links)
        given.update(w for k, w in enumerate(others) if all(k != x[1 - side] for x in links))
    given[None] = sum(count for (other, _), count in joint.items() if other is None)
    sides, total = (rule.source, rule.target), 0.0
    for place, word in enumerate(sides[side]):
        linked = [sides[1 - side][x[1 - side]] for x in rule.alignment if x[side] == place] or [
            None
        ]
        if not isinstance(word, Gap):
            total += math.log(sum(joint[o, word] / given[o] for o in linked) / len(linked))
    return total


@pytest.mark.parametrize(
    "limits",
    [Limits(9, 9, 5, 2), Limits(4, 3, 3, 1), Limits(9, 9, 6, 3), Limits(3, 4, 3, 0, loose=True)],
    ids=["hiero", "short", "three gaps", "phrases"],
)
def test_rules_counts_links_and_scores(limits):
    triples = random_corpus(1, 40)
    expected, rules = occurrences(triples, limits), extracted(triples, limits)
    assert len(rules) == len(expected) > 50
    assert {unlabelled(r): r.count for r in rules} == {r: len(o) for r, o in expected.items()}
    for rule in rules:
        found = expected[unlabelled(rule)]
        shapes = Counter(tuple(links) for _, links in found)
        assert shapes[tuple(rule.alignment)] == max(shapes.values())
        assert (
            rule.witnesses == sorted({number for number, _ in found})[: len(rule.witnesses)] != []
        )
    for rule, (side, name) in product(
        rules[::5], enumerate(["source_given_target", "target_given_source"])
    ):
        given = unlabelled(rule)[1 - side]
        total = sum(len(found) for other, found in expected.items() if other[1 - side] == given)
        assert rule.features[name] == approx(math.log(rule.count / total), abs=1e-5)
        assert rule.features[f"lexical_{name}"] == approx(
            lexical_weight(triples, rule, side), abs=1e-4
        )


def span_names(nodes, span):
    """The names of the best form that fits a span."""
    i, j = span
    pairs = [(a, b) for a, b in product(nodes, nodes) if a != b]
    nested = [(a, b) for a, b in pairs if holds(a[1:], b[1:])]
    children = [
        (a, b) for a, b in nested if not any((a, c) in nested and (c, b) in nested for c in nodes)
    ]
    return (
        {a[0] for a in nodes if a[1:] == span}
        or {f"@{a[0]}" for a, b in children if span in ((a[1], b[2]), (b[1], a[2]))}
        or {f"{a[0]}+{b[0]}" for a, b in pairs if (a[1], a[2], b[2]) == (i, b[1], j)}
        or {f"{a[0]}/{b[0]}" for a, b in nested if (a[1], b[1], b[2]) == (i, j, a[2])}
        or {f"{b[0]}\\{a[0]}" for a, b in nested if (b[1], b[2], a[2]) == (a[1], i, j)}
        or {"X"}
    )


def test_every_span_gets_the_best_name():
    for seed in range(10):
        parse = Parse(["w"] * 8, oracles.random_nodes(Random(seed), "ABCD", 0, 8))
        side = synmt.read_corpus([parse], ["w"]).source
        codes = name_spans(side.nodes.row(0), 8, 8).codes
        for i, j in combinations(range(9), 2):
            assert spell(int(codes[i, j - i - 1]), side.labels) in span_names(parse.nodes, (i, j))


@pytest.mark.parametrize("side", [0, 1], ids=["source", "target"])
def test_strict_rules_have_their_trees_labels_and_fragments(side):
    def name(pair):
        return min(span_names(parses[side].nodes, pair[side]))

    triples, expected = random_corpus(2, 25, distinct=True), defaultdict(list)
    for *parses, links in triples:
        lengths = [len(parse.words) for parse in parses]
        pairs = [
            pair
            for pair in oracles.phrase_pairs(*lengths, links)
            if set(name(pair)) <= set("@ABC")
            if pair == tuple((0, length) for length in lengths)
            or {pair[1 - side][0], pair[1 - side][1] - 1} <= {link[1 - side] for link in links}
        ]
        for outer, gaps in cuts(pairs, 2):
            holes = [gap[side] for gap in gaps]
            edges = [
                p
                for p in range(outer[side][0], outer[side][1] + 1)
                if not any(a < p < b for a, b in holes)
            ]
            fragment = [
                (label, edges.index(a), edges.index(b))
                for label, a, b in parses[side].nodes
                if a in edges and b in edges and (a, b) not in holes
            ]
            sides = (spelt(parses[k].words, symbols(outer, gaps, k)) for k in (0, 1))
            expected[name(outer), *map(name, gaps), *sides].append(fragment)
    rules = extracted(triples, Limits(9, 9, 9, 2, strict=True), side == 0, side == 1)
    found = {
        (rule.label, *(gap.label for gap in rule.gaps), *unlabelled(rule)): rule
        for rule in rules
        if len(rule.gaps) <= 2
    }
    assert found.keys() == expected.keys()
    for key, rule in found.items():
        assert (rule.target_fragment if side else rule.source_fragment) in expected[key]


def test_a_hierarchy_is_a_maximal_nested_choice_of_the_pairs():
    def compatible(a, b):
        apart = all(x[1] <= y[0] or y[1] <= x[0] for x, y in zip(a, b, strict=True))
        return apart or (a[0] != b[0] and (all(map(holds, a, b)) or all(map(holds, b, a))))

    for source, target, links in random_corpus(3, 30):
        hierarchy = Hierarchy.of(source.words, target.words, links)
        pairs = oracles.phrase_pairs(len(source.words), len(target.words), links)
        chosen = [(pair.source, pair.target) for pair in hierarchy]
        assert {(p.source, p.target) for p in hierarchy.phrase_pairs} == {*pairs, chosen[0]}
        pairs = {pair for pair in pairs if oracles.is_tight(pair, links)}
        assert all(compatible(a, b) for a, b in combinations(chosen, 2))
        assert not any(all(compatible(a, b) for b in chosen) for a in pairs)
        assert list(Hierarchy.fromstring(str(hierarchy), links)) == list(hierarchy)
        grammar = synmt.TreeGrammar.from_rules(hierarchy.minimal_rules())
        assert target.words in [r.tokens for r in synmt.decode_nbest(grammar, source.words, 9999)]


EXAMPLE = """he adores [listening [to music]_j]_i
kare ha [[ongaku wo]_j kiku]_i no ga daisuki desu"""
LINKS = "0-0 1-7 1-8 2-4 3-3 4-2"


def test_the_example_yields_a_swap_and_a_postposition():
    hierarchy = Hierarchy.fromstring(EXAMPLE, LINKS)
    assert str(hierarchy) == EXAMPLE
    wanted = {"X -> 'listening' X:1 ||| X:1 'kiku'", "X -> 'to' X:1 ||| X:1 'wo'"}
    assert wanted <= set(map(str, hierarchy.rules()))


def test_pairs_are_tied_to_tree_nodes():
    tree = Tree.fromstring(
        "(S (NP he) (VP (V adores) (VP (V listening) (PP (P to) (NP (N music))))))"
    )
    hierarchy = Hierarchy.of(tree, "kare ha ongaku wo kiku no ga daisuki desu", LINKS)
    (pair,) = (pair for pair in hierarchy if pair.source == (3, 5))
    assert (pair.target, pair.label, pair.source_node) == ((2, 4), "PP", tree[1, 1, 1])
    assert "PP -> 'to' NP:1 ||| NP:1 'wo'" in map(str, hierarchy.rules(strict=True))


def test_brackets_in_words_round_trip():
    hierarchy = Hierarchy.of("[ a]_i \\", "] b [x", "0-0 1-1 2-2")
    again = Hierarchy.fromstring(str(hierarchy))
    assert (again.source, again.target, list(again)) == (
        hierarchy.source,
        hierarchy.target,
        list(hierarchy),
    )


@pytest.mark.parametrize(
    ("text", "links", "message"),
    [
        ("a", "", "not 1 lines"),
        ("[a]_i b\nc d", "", "one side only"),
        ("[a b\nc d", "", "line 1: .*not closed"),
        ("[[a]_i b]_j c\n[d]_i [e]_j f", "", "nest differently"),
        ("[a]_i b\n[c]_i d", "0-1", "link 0-1 leaves"),
    ],
)
def test_faulty_hierarchies(text, links, message):
    with pytest.raises(InputError, match=message):
        Hierarchy.fromstring(text, links)


@pytest.mark.parametrize("strict", [False, True])
@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(
    ("sources", "targets", "links"),
    [
        (["a"], ["p"], ["0-0"]),
        (
            ["<s> ||| </s>", "", "b", "c"],
            ["<unk> <s> [X]", "q", "", "r"],
            ["0-0 1-1 2-2", "", "", ""],
        ),
    ],
    ids=["one word", "markers and blanks"],
)
def test_tiny_and_odd_corpora(sources, targets, links, style, strict):
    def trees(lines):
        return [Tree("S", [Tree("W", [word]) for word in line.split()]) for line in lines]

    corpus = synmt.read_corpus(trees(sources), trees(targets))
    model = synmt.train(corpus, alignment=links, style=style, strict=strict)
    assert sorted(synmt.decode(model, sources[0]).tokens) == sorted(targets[0].split())
    assert str(synmt.decode(model, "new")) == "new"


@pytest.mark.parametrize("style", STYLES)
def test_links_that_allow_no_rule(style):
    tree = Tree("S", [Tree("W", [f"w{n}"]) for n in range(90)])
    links = [[(n, 0) for n in range(90)] + [(0, n) for n in range(1, 90)]]
    with pytest.raises(InputError, match="no rules"):
        synmt.train(synmt.read_corpus([tree], [tree]), alignment=links, style=style)


@pytest.mark.parametrize(
    ("targets", "options", "message"),
    [
        ([""], {}, "no pair with words"),
        (["p"], {"alignment": [""]}, "no words are linked"),
        (["p"], {"style": "tree-to-string"}, "needs source trees"),
        (["p"], {"style": "heiro"}, "unknown style"),
    ],
)
def test_impossible_training_is_refused(targets, options, message):
    with pytest.raises(InputError, match=message):
        synmt.train(synmt.read_corpus(["a"], targets), **options)
