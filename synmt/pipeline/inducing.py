"""From a corpus and its links to an untuned model."""

from dataclasses import replace
from typing import Any

from synmt.alignment.readers import read_alignments
from synmt.corpus.parallel import Corpus, Side
from synmt.corpus.readers import Sentences, read_side
from synmt.grammar.model import RuleModel
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.induction.models import build_model
from synmt.induction.pruning import check_max_rules
from synmt.induction.styles import COMPACT, PHRASE, WORD, choose_style
from synmt.lm.model import DEFAULT_ORDER, LanguageModel
from synmt.parser.model import Pcfg
from synmt.phrase.model import PhraseModel
from synmt.pipeline.compact import compact_grammar
from synmt.pipeline.preparing import PreparedCorpus
from synmt.runtime.errors import InputError
from synmt.runtime.files import PathLike
from synmt.runtime.stages import staged
from synmt.word.model import WordModel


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
    max_rules: int | None = None,
    threads: int | None = None,
) -> RuleModel:
    """An untuned model, with its language model and, for source trees, its parser.

    `alignments` is anything that `read_alignments` takes; `word` and `compact` need none. `lm` is
    a ready model or ARPA file; without it one is estimated from the target side and `lm_text`.
    With `parser=False`, plain input is parsed by the rules' own labels. Of more than
    `max_rules` rules, by default 1.5 to 5 million by the corpus's size, the best attested stay.
    """
    chosen, prepared = choose_style(style, corpus), PreparedCorpus(corpus, has_links=True)
    check_max_rules(max_rules)
    if (lm := ready_lm(lm, lm_text)) is None:
        texts = corpus.target, *([] if lm_text is None else [read_side(lm_text)])
        lm = staged("language model", LanguageModel, _estimated, order, *texts)
    if chosen == COMPACT:
        return prepared.attached_to(compact_grammar(corpus, lm))
    if chosen == WORD:
        words = staged("word model", WordModel, WordModel.train, corpus, lm, threads=threads)
        return prepared.attached_to(words)
    links = read_alignments(alignments, corpus).links
    kind: Any = PhraseModel if chosen == PHRASE else TreeGrammar
    inputs = corpus, links, chosen, strict, max_rules and int(max_rules)
    model = staged("rules", kind, build_model, *inputs, threads=threads)
    if parser and chosen.source_trees:
        if parser is True:
            parser = staged("parser", Pcfg, Pcfg.train, corpus.source, threads=threads)
        model = replace(model, parser=parser)
    return prepared.attached_to(replace(model, language_model=lm).with_corpus(corpus))


def ready_lm(
    lm: LanguageModel | PathLike | None, lm_text: Sentences | None
) -> LanguageModel | None:
    if lm is not None and lm_text is not None:
        raise InputError("give a ready language model or text to estimate one from, not both")
    return lm if lm is None or isinstance(lm, LanguageModel) else LanguageModel.read_arpa(lm)


def _estimated(order: int, *texts: Side) -> LanguageModel:
    return LanguageModel.train(*texts, order=order)
