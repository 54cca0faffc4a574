"""From a corpus to a model: align, induce, tune."""

import logging
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from synmt.alignment.aligner import align
from synmt.alignment.links import Alignments
from synmt.alignment.readers import read_alignments
from synmt.corpus.parallel import Corpus
from synmt.corpus.preparation import Tokenizer
from synmt.corpus.readers import Sentences
from synmt.grammar.corrections import Corrections, read_corrections
from synmt.grammar.model import RuleModel
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.induction.pruning import check_max_rules
from synmt.induction.styles import COMPACT, PHRASE, WORD, choose_style
from synmt.lm.model import DEFAULT_ORDER, LanguageModel
from synmt.lm.ngrams import check_order
from synmt.pipeline import tuning
from synmt.pipeline.editing import edit
from synmt.pipeline.inducing import induce, ready_lm
from synmt.pipeline.parsing import with_trees
from synmt.pipeline.preparing import PreparedCorpus
from synmt.pipeline.tuning import Tuned
from synmt.rescoring.model import Rescorer
from synmt.runtime.arrays import Array
from synmt.runtime.errors import InputError
from synmt.runtime.files import PathLike
from synmt.runtime.stages import staged

LARGE_ENOUGH = 2000  # Pairs: to hold some out for tuning, and to train a rescorer.
_HELD_OUT, _HELD_OUT_SHARE = 1000, 0.15
_MOST_TUNED_ON = 400_000  # Pairs behind the model that tuning on held-out ones uses.

_logger = logging.getLogger(__name__)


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
    max_rules: int | None = None,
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
    check_max_rules(max_rules)
    own_rules = read_corrections(corrections)
    lm = ready_lm(lm, lm_text)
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

    induced = partial(
        induce,
        style=style,
        strict=strict,
        lm=lm,
        lm_text=lm_text,
        order=order,
        parser=parser and (source_parser or True),
        max_rules=max_rules,
        threads=threads,
    )
    if chosen in (WORD, COMPACT):  # These need no links, and have no weights to tune.
        return finished(induced(corpus, None))
    links = alignments or staged("links", Alignments, align, corpus, threads=threads)
    _report_unlinked_pairs(corpus, links.links.lengths)

    seen, is_large = (corpus, links), len(corpus) >= LARGE_ENOUGH
    if holds_out := tune and dev is None and is_large:
        size = min(_HELD_OUT, int(_HELD_OUT_SHARE * len(corpus)))
        rest, held_out, _ = corpus.split_indices(dev=size, test=0, seed=seed)
        rest = rest[:: -(-len(rest) // _MOST_TUNED_ON)]
        seen, dev = (corpus.select(rest), links.select(rest)), corpus.select(held_out)
    rescorer = None
    is_linked = 2 * np.count_nonzero(links.links.lengths) >= LARGE_ENOUGH
    if rescore and is_large and is_linked and not strict and chosen != PHRASE:
        rescorer = staged("rescorer", Rescorer, _rescorer, *seen, int(seed), threads=threads)

    def rescoring(model: RuleModel) -> RuleModel:
        if rescorer and isinstance(model, TreeGrammar):
            return model.with_rescorer(rescorer)
        return model

    model, tuned = rescoring(induced(*seen)), Tuned({}, {})
    if tune and dev is not None:
        tuned = staged("weights", Tuned, _tuned, model, dev, int(seed), threads=threads)
    if holds_out:
        del model, seen
        model = rescoring(induced(corpus, links))
    return finished(tuned.applied_to(model))


def _rescorer(corpus: Corpus, links: Alignments, seed: int, threads: int | None) -> Rescorer:
    return Rescorer.train(corpus, links, seed=seed, threads=threads)


def _tuned(model: RuleModel, dev: Corpus, seed: int, threads: int | None) -> Tuned:
    return Tuned.of(tuning.tune(model, dev, seed=seed, threads=threads))


def _report_unlinked_pairs(corpus: Corpus, link_counts: Array) -> None:
    sizes = corpus.source.sentences.lengths * corpus.target.sentences.lengths
    if len(unlinked := np.flatnonzero((link_counts == 0) & (sizes > 0))):
        _report_left_out(unlinked, "no links")


def _report_empty_pairs(corpus: Corpus) -> None:
    empty = np.flatnonzero(corpus.source.sentences.lengths * corpus.target.sentences.lengths == 0)
    if len(empty) == len(corpus):
        raise InputError("the corpus has no pair with words on both sides")
    if len(empty):
        _report_left_out(empty, "an empty side or a failed parse")


def _report_left_out(pairs: Array, cause: str) -> None:
    noun, first = ("pair", "") if len(pairs) == 1 else ("pairs", "the first ")
    _logger.warning(f"Left out {len(pairs):,} {noun} with {cause}, {first}at line {pairs[0] + 1}.")
