"""From a corpus to a model: align, induce, tune."""

import logging
from dataclasses import replace
from typing import Any

import numpy as np

from synmt.alignment.aligner import align
from synmt.alignment.readers import read_alignments
from synmt.corpus.parallel import Corpus
from synmt.corpus.readers import Sentences, read_side
from synmt.grammar.model import RuleModel
from synmt.induction.models import build_model
from synmt.induction.styles import choose_style
from synmt.lm.model import DEFAULT_ORDER, LanguageModel
from synmt.lm.ngrams import check_order
from synmt.parser.model import Pcfg
from synmt.pipeline import tuning
from synmt.pipeline.parsing import with_trees
from synmt.runtime.errors import InputError
from synmt.runtime.files import PathLike

SMALLEST_SELF_TUNED = 2000  # Pairs.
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

    `alignments` is anything that `read_alignments` takes. `lm` is a ready model or ARPA file;
    without it one is estimated from the target side and `lm_text`. With `parser=False`, plain
    input is parsed by the rules' own labels.
    """
    chosen = choose_style(style, corpus)
    links = read_alignments(alignments, corpus).links
    language_model = _ready_lm(lm, lm_text) or LanguageModel.train(
        corpus.target, *([] if lm_text is None else [lm_text]), order=order
    )
    if parser is True and chosen.source_trees:
        parser = Pcfg.train(corpus.source, threads)
    carried = parser if isinstance(parser, Pcfg) and chosen.source_trees else None
    return build_model(corpus, links, chosen, strict, language_model, carried, threads)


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
    parser: bool = True,
    tune: bool = True,
    seed: int = 0,
    threads: int | None = None,
) -> RuleModel:
    """Align a corpus unless given its `alignment`, induce a model as `induce` does, and tune it.

    Without `dev`, a corpus of 2,000 pairs or more is tuned on a part that is held out for the
    purpose. A treebank, or any parser in its place, gives trees to a side of plain text.
    """
    check_order(order)
    lm, lm_text = _ready_lm(lm, lm_text), None if lm_text is None else read_side(lm_text)
    _report_empty_pairs(corpus)
    alignments = None if alignment is None else read_alignments(alignment, corpus)
    source_parser = None
    if source_treebank is not None:
        source, source_parser = with_trees(corpus.source, source_treebank, threads)
        corpus = replace(corpus, source=source)
    if target_treebank is not None:
        corpus = replace(corpus, target=with_trees(corpus.target, target_treebank, threads)[0])
    choose_style(style, corpus)
    alignments = alignments or align(corpus, threads=threads)

    def induced(rows: np.ndarray[Any, Any]) -> RuleModel:
        return induce(
            corpus.select(rows),
            alignments.select(rows),
            style=style,
            strict=strict,
            lm=lm,
            lm_text=lm_text,
            order=order,
            parser=parser and (source_parser or True),
            threads=threads,
        )

    everything = np.arange(len(corpus))
    if tune and dev is not None:
        return tuning.tune(induced(everything), dev, seed=seed, threads=threads)
    if not tune or len(corpus) < SMALLEST_SELF_TUNED:
        return induced(everything)
    size = min(_HELD_OUT, int(_HELD_OUT_SHARE * len(corpus)))
    rest, held_out, _ = corpus.split_indices(dev=size, test=0, seed=seed)
    weights = tuning.tune(
        induced(rest), corpus.select(held_out), seed=seed, threads=threads
    ).weights
    return induced(everything).with_weights(weights)


def _ready_lm(
    lm: LanguageModel | PathLike | None, lm_text: Sentences | None
) -> LanguageModel | None:
    if lm is not None and lm_text is not None:
        raise InputError("give a ready language model or text to estimate one from, not both")
    return lm if lm is None or isinstance(lm, LanguageModel) else LanguageModel.read_arpa(lm)


def _report_empty_pairs(corpus: Corpus) -> None:
    empty = np.flatnonzero(corpus.source.sentences.lengths * corpus.target.sentences.lengths == 0)
    if len(empty) == len(corpus):
        raise InputError("the corpus has no pair with words on both sides")
    if len(empty):
        _logger.warning(
            "Left out %d pairs with an empty side, the first at line %d.", len(empty), empty[0] + 1
        )
