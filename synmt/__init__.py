"""Syntax-based machine translation with synchronous grammars.

Names load on first use, so that `import synmt` does not wait for Numba or NLTK.
"""

from importlib import import_module
from typing import Any

__version__ = "0.1.0"

_EXPORTS = {
    "alignment.aligner": ["Aligner", "align"],
    "alignment.evaluation": ["score_alignments"],
    "alignment.heuristics": ["symmetrize"],
    "alignment.links": ["Alignment", "Alignments"],
    "alignment.readers": ["read_alignments"],
    "corpus.downloads": ["get_corpus"],
    "corpus.parallel": ["Corpus"],
    "corpus.readers": ["read_corpus"],
    "formats.exchange": ["export_model", "import_model"],
    "grammar.rule": ["Gap", "Rule"],
    "grammar.translation": ["Translation"],
    "grammar.tree_grammar": ["TreeGrammar"],
    "induction.hierarchy": ["Hierarchy"],
    "pairs.biparsing": ["biparse"],
    "pairs.enumeration": ["language"],
    "pairs.estimation": ["estimate"],
    "pairs.sampling": ["sample"],
    "pairs.variation": ["vary"],
    "phrase.model": ["PhraseModel"],
    "pipeline.decoding": ["Untranslated", "decode", "decode_all", "decode_forest", "decode_nbest"],
    "pipeline.editing": ["changes", "edit"],
    "pipeline.evaluation": ["evaluate"],
    "pipeline.loading": ["load"],
    "pipeline.semantics": [
        *("analyze", "analyze_nbest", "generate", "generate_forest", "semantic_grammar", "transfer")
    ],
    "pipeline.triangle": ["triangle"],
    "pipeline.inducing": ["induce"],
    "pipeline.training": ["train"],
    "pipeline.tuning": ["tune"],
    "lm.model": ["LanguageModel"],
    "parser.interface": ["TreebankParser"],
    "rescoring.model": ["Rescorer"],
    "runtime.errors": ["InputError", "ModelError", "NoDerivationError", "SynmtError"],
    "runtime.progress": ["progress_bars"],
    "runtime.resources": ["computing"],
    "runtime.settings": ["reading"],
    "view.drawing": ["draw"],
    "view.explanation": ["explain"],
    "view.explorer": ["explore"],
    "word.model": ["WordModel"],
}
_MODULE_OF = {name: module for module, names in _EXPORTS.items() for name in names}
__all__ = sorted(_MODULE_OF)


def __getattr__(name: str) -> Any:
    if name not in _MODULE_OF:
        raise AttributeError(f"module 'synmt' has no attribute {name!r}")
    globals()[name] = getattr(import_module(f"synmt.{_MODULE_OF[name]}"), name)
    return globals()[name]


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
