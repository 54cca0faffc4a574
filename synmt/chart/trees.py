"""The parse trees that a derivation builds, on either side."""

from collections.abc import Callable, Sequence
from operator import attrgetter

from synmt.corpus.trees import Node, Parse
from synmt.grammar.derivation import Derivation, Placed, in_source, in_target, tree_nodes
from synmt.grammar.labels import GLUE, SENTENCE, source_label, target_label
from synmt.grammar.rule import Rule
from synmt.grammar.tree_grammar import TreeGrammar


def derived_source(grammar: TreeGrammar, derivation: Derivation, words: list[str]) -> Parse:
    own = attrgetter("source_fragment") if grammar.has_source_trees else None
    return _parse(grammar, words, in_source(derivation), own, source_label, "source")


def derived_target(grammar: TreeGrammar, derivation: Derivation, words: list[str]) -> Parse:
    own = attrgetter("target_fragment") if grammar.has_target_trees else None
    parse = _parse(grammar, words, in_target(derivation), own, target_label, "target")
    root = grammar.target_root
    return Parse(words, [(root, 0, len(words)), *parse.nodes]) if root and words else parse


def _parse(
    grammar: TreeGrammar,
    words: list[str],
    steps: list[Placed],
    fragment: Callable[[Rule], Sequence[Node]] | None,
    side_label: Callable[[str], str],
    side: str,
) -> Parse:
    """Join the rules' fragments; without any, each rule is a node. Helper labels never show."""
    treebank = set(grammar.table.tree_labels)

    def whole_rule(rule: Rule) -> list[Node]:
        label = side_label(rule.label)
        shown = label in treebank if treebank else label != GLUE
        return [(label, 0, len(getattr(rule, side)))] if shown else []

    nodes = tree_nodes(steps, fragment or whole_rule)
    if not nodes or nodes[0][1:] != (0, len(words)):
        nodes.insert(0, (SENTENCE, 0, len(words)))
    return Parse(words, nodes)
