"""From a corpus to a model: align, induce, tune."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from synmt.alignment.aligner import align
from synmt.alignment.readers import read_alignments
from synmt.corpus.parallel import Corpus
from synmt.corpus.preparation import Tokenizer
from synmt.corpus.readers import Sentences
from synmt.grammar.corrections import Corrections, read_corrections
from synmt.grammar.model import RuleModel
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.induction.models import build_model
from synmt.induction.styles import COMPACT, PHRASE, WORD, choose_style
from synmt.lm.model import DEFAULT_ORDER, LanguageModel
from synmt.lm.ngrams import check_order
from synmt.parser.model import Pcfg
from synmt.pipeline import tuning
from synmt.pipeline.compact import compact_grammar
from synmt.pipeline.editing import edit
from synmt.pipeline.parsing import with_trees
from synmt.pipeline.preparing import PreparedCorpus
from synmt.rescoring.model import Rescorer
from synmt.runtime.arrays import Array
from synmt.runtime.errors import InputError
from synmt.runtime.files import PathLike
from synmt.word.model import WordModel

LARGE_ENOUGH = 2000  # Pairs: to hold some out for tuning, and to train a rescorer.
_HELD_OUT, _HELD_OUT_SHARE = 1000, 0.15

_logger = logging.getLogger(__name__)


def induce(
    corpus: Corpus,
    alignments: Any,
    *,
    style: str = "auto",
    strict: bool = False,
    lm: LanguageModel | PathLike | None = None,
    lm_text: Sentences | None = None,
    order: int = DEFAULT_ORDER,
    parser: Pcfg | bool = True,
    threads: int | None = None,
) -> RuleModel:
    """An untuned model, with its language model and, for source trees, its parser.

    `alignments` is anything that `read_alignments` takes; `word` and `compact` need none. `lm` is
    a ready model or ARPA file; without it one is estimated from the target side and `lm_text`.
    With `parser=False`, plain input is parsed by the rules' own labels.
    """
    chosen, prepared = choose_style(style, corpus), PreparedCorpus(corpus, has_links=True)
    language_model = _ready_lm(lm, lm_text) or LanguageModel.train(
        corpus.target, *([] if lm_text is None else [lm_text]), order=order
    )
    if chosen == COMPACT:
        return prepared.attached_to(compact_grammar(corpus, language_model))
    if chosen == WORD:
        return prepared.attached_to(WordModel.train(corpus, language_model, threads))
    links = read_alignments(alignments, corpus).links
    if parser is True and chosen.source_trees:
        parser = Pcfg.train(corpus.source, threads)
    carried = parser if isinstance(parser, Pcfg) and chosen.source_trees else None
    model = build_model(corpus, links, chosen, strict, language_model, carried, threads)
    return prepared.attached_to(model.with_corpus(corpus))


def train(
    corpus: Corpus,
    *,
    dev: Corpus | None = None,
    style: str = "auto",
    strict: bool = False,
    alignment: Any = None,
    lm: LanguageModel | PathLike | None = None,
    lm_text: Sentences | None = None,
    order: int = DEFAULT_ORDER,
    source_treebank: Any = None,
    target_treebank: Any = None,
    source_tokenizer: Tokenizer | None = None,
    target_tokenizer: Tokenizer | None = None,
    corrections: Corrections = (),
    parser: bool = True,
    rescore: bool = True,
    tune: bool = True,
    seed: int = 0,
    threads: int | None = None,
) -> RuleModel:
    """Align a corpus unless given its `alignment`, induce a model as `induce` does, and tune it.

    From 2,000 pairs up, a soft grammar gets a rescorer, and without `dev` the weights are tuned
    on pairs held out for the purpose. A treebank, or any parser, gives trees to plain text.
    Raw text is noticed and tokenised; a tokenizer ("words", "characters", "none" or a function)
    overrides that. `corrections` are applied at the end, as by `edit`.
    """
    check_order(order)
    own_rules = read_corrections(corrections)
    lm = _ready_lm(lm, lm_text)
    _report_empty_pairs(corpus)
    prepared = PreparedCorpus(corpus, source_tokenizer, target_tokenizer, alignment is not None)
    corpus, dev = prepared.corpus, None if dev is None else prepared.pairs(dev)
    lm_text = None if lm_text is None else prepared.target_text(lm_text)
    if lm is not None:
        prepared.check_fits(lm)
    alignments = None if alignment is None else read_alignments(alignment, corpus)
    source_parser = None
    if source_treebank is not None:
        source, source_parser = with_trees(corpus.source, source_treebank, threads)
        corpus = replace(corpus, source=source)
    if target_treebank is not None:
        corpus = replace(corpus, target=with_trees(corpus.target, target_treebank, threads)[0])
    chosen = choose_style(style, corpus)

    def finished(model: RuleModel) -> RuleModel:
        model = prepared.attached_to(model)
        return edit(model, own_rules) if own_rules else model

    if chosen in (WORD, COMPACT):  # These need no links, and have no weights to tune.
        model = induce(
            corpus, None, style=style, lm=lm, lm_text=lm_text, order=order, threads=threads
        )
        return finished(model)
    links = alignments or align(corpus, threads=threads)
    _report_unlinked_pairs(corpus, links.links.lengths)

    everything = seen = np.arange(len(corpus))
    is_large = len(corpus) >= LARGE_ENOUGH
    if tune and dev is None and is_large:
        size = min(_HELD_OUT, int(_HELD_OUT_SHARE * len(corpus)))
        seen, held_out, _ = corpus.split_indices(dev=size, test=0, seed=seed)
        dev = corpus.select(held_out)
    rescorer = None
    is_linked = 2 * np.count_nonzero(links.links.lengths) >= LARGE_ENOUGH
    if rescore and is_large and is_linked and not strict and chosen != PHRASE:
        rescorer = Rescorer.train(
            corpus.select(seen), links.select(seen), seed=seed, threads=threads
        )

    def induced(rows: Array) -> RuleModel:
        model = induce(
            corpus.select(rows),
            links.select(rows),
            style=style,
            strict=strict,
            lm=lm,
            lm_text=lm_text,
            order=order,
            parser=parser and (source_parser or True),
            threads=threads,
        )
        if rescorer and isinstance(model, TreeGrammar):
            return model.with_rescorer(rescorer)
        return model

    if not tune or dev is None:
        return finished(induced(everything))
    if seen is everything:
        return finished(tuning.tune(induced(everything), dev, seed=seed, threads=threads))
    weights = tuning.tune(induced(seen), dev, seed=seed, threads=threads).weights
    return finished(induced(everything).with_weights(weights))


def _ready_lm(
    lm: LanguageModel | PathLike | None, lm_text: Sentences | None
) -> LanguageModel | None:
    if lm is not None and lm_text is not None:
        raise InputError("give a ready language model or text to estimate one from, not both")
    return lm if lm is None or isinstance(lm, LanguageModel) else LanguageModel.read_arpa(lm)


def _report_unlinked_pairs(corpus: Corpus, link_counts: Array) -> None:
    sizes = corpus.source.sentences.lengths * corpus.target.sentences.lengths
    if len(unlinked := np.flatnonzero((link_counts == 0) & (sizes > 0))):
        _logger.warning(
            "Left out %d pairs with no links, the first at line %d.", len(unlinked), unlinked[0] + 1
        )


def _report_empty_pairs(corpus: Corpus) -> None:
    empty = np.flatnonzero(corpus.source.sentences.lengths * corpus.target.sentences.lengths == 0)
    if len(empty) == len(corpus):
        raise InputError("the corpus has no pair with words on both sides")
    if len(empty):
        _logger.warning(
            "Left out %d pairs with an empty side or a failed parse, the first at line %d.",
            len(empty),
            empty[0] + 1,
        )
