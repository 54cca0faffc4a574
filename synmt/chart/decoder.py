"""Runs the chart kernels on one sentence at a time, from any number of threads."""

import numpy as np

from synmt.chart.evidence import Evidence, EvidenceReader
from synmt.chart.forest import ChartForest
from synmt.chart.parsing import fill_chart
from synmt.chart.workspace import (
    OK,
    UNFINISHED,
    Chart,
    Sentence,
    Settings,
    enlarged,
    new_chart,
    restarted,
)
from synmt.corpus.parallel import Side
from synmt.corpus.tokenizers import SENTENCE_ENDS
from synmt.corpus.trees import Parse
from synmt.corpus.vocabulary import BEGIN, END, UNKNOWN
from synmt.forest.hypergraph import finish
from synmt.grammar.labels import GLUE, GOAL
from synmt.grammar.translation import copy_ids
from synmt.grammar.tree_grammar import (
    CROSSING,
    GAP_MISMATCH,
    LABEL_MISMATCH,
    SUBSTITUTION,
    WRONG_ROOT,
    TreeGrammar,
)
from synmt.runtime.arrays import Array
from synmt.runtime.errors import NoDerivationError

DEFAULT_BEAM = 400
PARSER_SAMPLES = 16
CROSSING_CUT = 0.85
_UNLIMITED = 1 << 60
_EXACT_BREADTH = 1000  # Without a language model: unary steps, and splits of a long rule.
_KEPT_EDGES = 1 << 20  # A larger chart is not kept for the next sentence.
_MOST_SPANS_NAMED = 8


class ChartDecoder:
    def __init__(self, grammar: TreeGrammar) -> None:
        if grammar.style == "written":
            grammar.check_linear()
        self.grammar = grammar
        self._index = grammar.index
        self._reader = EvidenceReader(grammar)
        self._arity = max(int(grammar.table.signatures.pool.lengths.max()) - 1, 1)
        self._goal = grammar.table.labels.index(GOAL)
        self._idle: list[Chart] = []

    def search(
        self, source: Parse, beam: int | None, whole: bool, ids: Array | None = None
    ) -> ChartForest:
        """The forest of a sentence: all that search kept if `whole`, else the best derivation."""
        grammar, table, words = self.grammar, self.grammar.table, source.words
        whole = whole or grammar.rescorer is not None
        width = min(grammar.span_limit or _UNLIMITED, len(words) + 1)
        evidence = self._evidence(source, width)
        ids = table.source_vocabulary.encode(words) if ids is None else ids
        sentence = Sentence(
            np.array([BEGIN, *ids, END], np.int32),
            np.array([UNKNOWN, *grammar.copied_lm_ids(words)], np.int32),
            grammar.kinds,
            grammar.states,
            grammar.wrong_roots,
            evidence.crossing,
            evidence.dissent,
            evidence.columns,
        )
        settings = self._settings(words, beam or DEFAULT_BEAM, whole, width, evidence.trees)
        try:
            chart = self._idle.pop()
        except IndexError:
            chart = new_chart(self._arity, len(table.labels))
        chart, root = self._fill(chart, sentence, settings)
        if root is None and not settings.every_kind:  # Pruning may have lost a needed label.
            chart, root = self._fill(chart, sentence, settings._replace(every_kind=True))
        if root is None:
            raise NoDerivationError(self._explain_failure(chart, words))
        copies = np.append(np.int32(UNKNOWN), copy_ids(grammar, words))
        graph = finish(chart.arena, root, whole, *table.targets, copies, False)
        if len(chart.heads) <= _KEPT_EDGES:
            self._idle.append(chart)
        return ChartForest(graph, grammar, source, evidence)

    def _evidence(self, source: Parse, width: int) -> Evidence:
        parser, length = self.grammar.parser, len(source.words)
        if not (length and self.grammar.reads_trees and (source.nodes or parser)):
            return self._reader.none
        if parser and not source.nodes:
            trees, labels = parser.sample(source.words, PARSER_SAMPLES), parser.labels
        else:
            side = Side.of([source])
            trees, labels = side.nodes, side.labels
        return self._reader.read(trees, labels, length, width)

    def _settings(
        self, words: list[str], beam: int, whole: bool, width: int, trees: int
    ) -> Settings:
        grammar, last = self.grammar, "".join(words[-1:])
        # A full stop that training never saw would otherwise move like any unknown word.
        stays_last = (
            grammar.source_preparation and last in SENTENCE_ENDS and not grammar.knows(last)
        )
        pops = unary_pops = splits = beam
        if not grammar.language_model:  # A cell then has one node for each label.
            pops, unary_pops = _UNLIMITED, max(beam, _EXACT_BREADTH)
            splits = unary_pops if whole else 1
        return Settings(
            width,
            len(words) if stays_last else _UNLIMITED,
            pops,
            unary_pops,
            splits,
            not grammar.language_model or GLUE not in grammar.table.labels,
            whole,
            grammar.word_scoring,
            CROSSING_CUT if grammar.language_model else 0.0,
            grammar.weight_of(CROSSING),
            grammar.weight_of(LABEL_MISMATCH) / trees,
            grammar.weight_of(GAP_MISMATCH) / trees,
            grammar.weight_of(SUBSTITUTION),
            grammar.weight_of(WRONG_ROOT) if grammar.root_labels else 0.0,
        )

    def _fill(
        self, chart: Chart, sentence: Sentence, settings: Settings
    ) -> tuple[Chart, int | None]:
        """The filled chart, which may have grown, and its goal node."""
        length, lm = len(sentence.words), self.grammar.automaton
        chart = restarted(chart, length, settings.width)
        while (status := fill_chart(self._index, lm, sentence, settings, chart)) != OK:
            chart = chart if status == UNFINISHED else enlarged(chart, status)
        first, last = chart.cells[length - 1]
        labels = chart.arena.nodes["label"]
        goals = (head for head in chart.heads[first:last].tolist() if labels[head] == self._goal)
        return chart, next(goals, None)

    def _explain_failure(self, chart: Chart, words: list[str]) -> str:
        table = self.grammar.table
        unknown = dict.fromkeys(word for word in words if not self.grammar.knows(word))
        if unknown:
            return f"no derivation: the grammar lacks {', '.join(map(repr, unknown))}"
        nodes = chart.arena.nodes[: chart.used["nodes"][0]]
        nodes = nodes[nodes["start"] > 0]
        covers, reach = [], 0
        for node in nodes[np.lexsort((-nodes["stop"], nodes["start"]))]:
            if node["stop"] > reach:  # Not inside one that is named already.
                text = " ".join(words[node["start"] - 1 : node["stop"] - 1])
                covers.append(f"{table.labels[node['label']]} {text!r}")
                reach = node["stop"]
        more = ", ..." * (len(covers) > _MOST_SPANS_NAMED)
        named = ", ".join(covers[:_MOST_SPANS_NAMED]) + more
        return f"no derivation of the whole sentence; the grammar covers {named or 'no part of it'}"
