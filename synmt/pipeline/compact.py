"""Trains the compact style, in whichever direction the corpus has its logical forms."""

from dataclasses import replace

from synmt.corpus.parallel import Corpus
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.lm.model import LanguageModel
from synmt.semantics.compact import learn_compact
from synmt.semantics.likelihood import Pair
from synmt.semantics.verbalizer import learn_verbalizer


def compact_grammar(corpus: Corpus, language_model: LanguageModel) -> TreeGrammar:
    """Only a generator, from logical forms to sentences, uses the language model."""
    reads_terms = corpus.source.separator is not None
    if corpus.target.separator is not None or not reads_terms:
        grammar = learn_compact(_pairs(corpus), corpus.target.separator)
        return replace(grammar, reads_terms=reads_terms).with_corpus(corpus)
    pairs = _pairs(corpus.reversed())
    parser = learn_compact(pairs, corpus.source.separator)
    return learn_verbalizer(parser, pairs, language_model).with_corpus(corpus)


def _pairs(corpus: Corpus) -> list[Pair]:
    pairs = ((corpus.source.words(line), corpus.target.words(line)) for line in range(len(corpus)))
    return [pair for pair in pairs if all(pair)]
