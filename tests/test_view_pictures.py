"""Graphs, pictures and explanations."""

import io
import subprocess
import sys
from itertools import pairwise
from pathlib import Path
from xml.etree import ElementTree

import nbclient
import nbformat
import networkx as nx
import pygraphviz
import pytest
from PIL import Image

import synmt
from synmt import Hierarchy, InputError, TreeGrammar

ROOT = Path(__file__).parents[1]
SENTENCE = "he adores listening to music"
AWKWARD = ["<script>", '"];', "\\N", "&amp;", "<b>", "{0}", "]]>", "a\\"]
SVG = "{http://www.w3.org/2000/svg}"


@pytest.fixture(scope="module")
def grammar(trained):
    return trained("tree-to-tree", strict=True)


@pytest.fixture(scope="module")
def copier():
    return TreeGrammar.fromstring("X -> 'a' ||| 'b'", glue=True)


def texts(picture):
    return [text.text for text in ElementTree.fromstring(picture.svg).iter(f"{SVG}text")]


def edges(graph, kind):
    return {
        (graph.nodes[tail]["label"], graph.nodes[head]["label"])
        for tail, head, found in graph.edges(data="kind")
        if found == kind
    }


def test_a_rules_graph(grammar):
    rule = next(r for r in grammar.rules("to", "wo", gaps=1) if len(r.source) == len(r.target) == 2)
    graph = rule.to_networkx()
    assert edges(graph, "link") == {("to", "wo")}
    assert {("PP", "TO"), ("TO", "to"), ("P", "wo")} <= edges(graph, "child")
    assert graph.edges["source:1", "target:0"] == {"kind": "pair", "number": 1}


def test_a_rule_sets_graphs():
    rules = synmt.load(ROOT / "grammars" / "listening.scfg").rules()
    graph = rules.to_networkx()
    assert edges(graph, "rewrites") == {(rule.label, str(rule)) for rule in rules}
    assert edges(graph, "gap") == {(str(rule), gap.label) for rule in rules for gap in rule.gaps}
    labels = rules.label_graph()
    assert set(labels["VP"]) == {"LIKING", "GERUND", "NP"}
    assert labels.nodes["NP"]["count"] == 4
    assert list(rules.label_graph(1).edges(data="weight")) == [("VP", "LIKING", 2)]


def test_a_hierarchys_graph():
    graph = Hierarchy.of("listening to music", "ongaku wo kiku", "0-2 1-1 2-0").to_networkx()
    assert edges(graph, "link") == {("listening", "kiku"), ("to", "wo"), ("music", "ongaku")}
    graph.remove_edges_from([edge for *edge, kind in graph.edges(data="kind") if kind == "link"])
    assert nx.is_arborescence(graph)
    assert graph.nodes["pair:1"]["target"] == "ongaku wo kiku"


@pytest.mark.parametrize("style", ["hiero", "phrase"])
def test_a_forests_graph_has_its_derivations(trained, style):
    forest = synmt.decode_forest(trained(style), SENTENCE, beam=10)

    def derivations(graph):
        counts = {}
        for node in reversed(list(nx.topological_sort(graph))):
            counts[node] = graph.nodes[node]["kind"] == "rule"
            for child in graph[node]:
                is_rule = graph.nodes[node]["kind"] == "rule"
                counts[node] = (
                    counts[node] * counts[child] if is_rule else counts[node] + counts[child]
                )
        (root,) = (node for node in graph if not graph.pred[node])
        return counts[root]

    assert derivations(forest.to_networkx()) == forest.count()
    assert 1 <= derivations(forest.to_networkx(limit=15)) < forest.count()


def test_graphs_survive_graphml(grammar, copier):
    result = synmt.decode_nbest(grammar, SENTENCE, 2)[0]
    odd = synmt.decode(copier, [*AWKWARD, "\x00\x1b"])
    rules = grammar.rules(source="listening")
    hierarchy = Hierarchy.of([*AWKWARD, "\x01"], "x y", "0-1 1-0")
    things = [rules[0], rules, hierarchy, result, result.derivation, result.forest, odd]
    for graph in [*(thing.to_networkx() for thing in things), rules.label_graph()]:
        nx.write_graphml(graph, file := io.BytesIO())
        again = nx.parse_graphml(file.getvalue())
        assert dict(again.nodes) == dict(graph.nodes)
        assert dict(again.edges) == dict(graph.edges)


@pytest.mark.parametrize("style", ["hiero", "tree-to-string", "string-to-tree", "phrase", "word"])
@pytest.mark.parametrize("sentence", [SENTENCE, "zzz", ""])
def test_every_picture_of_a_translation(trained, style, sentence):
    why = synmt.explain(trained(style), sentence)
    for kind in ["trees", "segments", "matrix", "derivation", "forest", "chart"]:
        if kind == "chart" and style in ("phrase", "word"):
            with pytest.raises(InputError, match="has no picture 'chart'"):
                why.translation.draw(kind)
            continue
        picture = why.translation.draw(kind)
        for word in sentence.split() if kind not in ("derivation", "forest") else []:
            assert word in texts(picture)
            assert word in str(picture)
        assert picture.encode("svg") and picture.encode("txt") and picture.encode("dot")
    assert str(why) and why._repr_html_()


def test_rules_that_copy_drop_or_say_nothing():
    grammar = TreeGrammar.fromstring("""
        S -> V:1 'twice' U:2 ||| V:1 V:1
        V -> 'jump' U ||| 'JUMP' U
        U -> 'um' |||
    """)
    why = synmt.explain(grammar, "jump um twice um")
    assert [step.target for step in why.steps] == [["JUMP", "JUMP"], ["JUMP"], [], []]
    assert why.verdict == "Search found no other translation."
    for thing in (why.translation, *grammar.rules()):
        for kind in ("trees", "matrix"):
            assert texts(thing.draw(kind)) and str(thing.draw(kind))


def test_words_run_in_their_reading_order():
    hebrew, english = ["הילד", "קורא", "ספר"], ["boy", "reads", "book"]
    hierarchy = Hierarchy.of(hebrew, english, "0-0 1-1 2-2")

    def steps(words, **options):
        root = ElementTree.fromstring(hierarchy.draw("trees", **options).svg)
        x = {text.text: float(text.get("x")) for text in root.iter(f"{SVG}text")}
        return {"right" if x[one] < x[other] else "left" for one, other in pairwise(words)}

    assert steps(english) == steps(hebrew, mirror=False) == {"right"}
    assert steps(hebrew) == {"left"}


def test_text_trees_allow_for_wide_characters():
    rule = TreeGrammar.fromstring("VP -> 'like' NP ||| NP '大好き'").rules()[0]
    assert str(rule.draw()).split("\n")[-3:] == [" NP₁  大好き", "  └──┬───┘", "     VP"]


@pytest.mark.parametrize("kind", ["trees", "segments", "matrix", "chart"])
def test_awkward_words_stay_text(copier, kind):
    result = synmt.decode(copier, AWKWARD)
    assert set(AWKWARD) <= set(texts(result.draw(kind)))


def test_graphviz_reads_awkward_words_as_text(copier):
    dot = synmt.decode(copier, AWKWARD).draw().encode("dot").decode()
    drawn = ElementTree.fromstring(pygraphviz.AGraph(string=dot).draw(format="svg", prog="dot"))
    assert set(AWKWARD) <= {text.text for text in drawn.iter(f"{SVG}text")}


def test_a_png_says_what_it_cannot_show(cli, tmp_path):
    no_font, file = "\U0010ff00", tmp_path / "pair.png"
    run = cli("graph", "hierarchy", f"a {no_font}", "b", "0-0", "-o", file)
    assert run.code == 0
    assert "No installed font has" in run.err
    assert no_font in run.err
    assert Image.open(file).format == "PNG"


def test_the_graph_command(cli, tmp_path):
    model = ROOT / "grammars" / "listening.scfg"
    assert "daisuki" in cli("graph", "translation", model, SENTENCE).out
    assert "digraph" in cli("graph", "rules", model, "--kind", "labels", "--format", "dot").out
    cli("graph", "rules", model, "--source", "to", "--kind", "trees", "-o", tmp_path / "r.graphml")
    assert edges(nx.read_graphml(tmp_path / "r.graphml"), "link") == {("to", "wo")}
    tree = "(VP (V eat) (N fish))"
    assert (
        "VP" in cli("graph", "hierarchy", tree, "sakana taberu", "0-1 1-0", "--kind", "trees").out
    )
    for arguments, message in [
        (["rules", model, "-o", tmp_path / "r.pdf"], "one of svg, png, dot, graphml, txt"),
        (["rules", model, "--source", "zzz"], "no rule"),
        (["translation", model, SENTENCE, "--kind", "pie"], "choose from trees"),
        (["translation", model, SENTENCE, "--rank", 2], "from 1 to 1"),
        (["translation", model, "zzz"], "no derivation"),
    ]:
        run = cli("graph", *arguments)
        assert run.code == 1
        assert message in run.err


@pytest.mark.parametrize("style", ["tree-to-tree", "phrase", "word"])
def test_an_explanation_adds_up(trained, style):
    why = synmt.explain(trained(style), SENTENCE)
    best, second, third = why.alternatives[:3]
    assert sum(share.score for share in why.shares) == pytest.approx(best.score, abs=1e-3)
    margin = sum(share.score for share in why.margins)
    assert margin == pytest.approx(best.score - second.score, abs=1e-2)
    assert why.margins[0].feature in why.verdict
    assert [step.rule for step in why.steps] == best.derivation.rules
    ours, theirs = why.differing_rules
    assert set(ours) <= set(best.derivation.rules) and set(theirs) <= set(second.derivation.rules)
    other = synmt.explain(trained(style), SENTENCE, rank=3)
    assert str(other.translation) == str(other.loser) == str(third)


def test_the_explain_command(cli, grammar, tmp_path):
    grammar.save(tmp_path / "model")
    run = cli("explain", tmp_path / "model", SENTENCE, "--html", tmp_path / "why.html")
    why = synmt.explain(grammar, SENTENCE)
    assert all(str(step.rule) in run.out for step in why.steps)
    assert why.verdict in run.out
    assert why.verdict in (tmp_path / "why.html").read_text("utf-8")


def test_only_a_model_can_be_explained():
    with pytest.raises(InputError, match="no rules to show"):
        synmt.explain(object(), SENTENCE)


def test_translating_loads_none_of_the_views_libraries():
    script = f"""if True:
        import sys, synmt.cli.main
        synmt.decode(synmt.load({str(ROOT / "grammars" / "listening.scfg")!r}), {SENTENCE!r})
        print(*sys.modules)"""
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"synmt.view", "flask", "jinja2", "networkx", "pygraphviz", "PIL"} & set(loaded)


def test_the_tutorial_runs(tmp_path):
    notebook = nbformat.read(ROOT / "docs" / "tutorial.ipynb", as_version=4)
    nbclient.NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert sum("image/svg+xml" in output.get("data", {}) for output in outputs) >= 6
