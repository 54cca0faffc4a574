"""From sentences to lambda terms and back: the top of the Vauquois triangle."""

from collections.abc import Iterable
from dataclasses import dataclass
from importlib.resources import as_file, files
from pathlib import Path
from typing import Any

from nltk import Tree
from nltk.sem.logic import Expression

from synmt.corpus.preparation import Preparation
from synmt.corpus.tokenizers import SENTENCE_ENDS
from synmt.grammar.model import RuleModel
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.pipeline.decoding import decode_nbest
from synmt.pipeline.loading import load
from synmt.runtime.errors import InputError, NoDerivationError
from synmt.runtime.files import PathLike, normalized
from synmt.semantics.generation import Generated, GenerationForest, generation_forest
from synmt.semantics.lambda_grammar import STYLE, meaning_of, read_lambda_grammar
from synmt.semantics.lambdas import Logic, canonical, from_expression, parse_logic, to_expression

LANGUAGES = "english", "french", "japanese"
_READINGS = 100  # Derivations that are looked at for a sentence's meanings.

Grammar = RuleModel | PathLike  # Also a language that synmt has a grammar of.
Sentence = str | Iterable[str]


@dataclass(frozen=True)
class Analysis:
    """One reading of a sentence. Its `meaning` is an `nltk.sem.logic.Expression`."""

    meaning: Any
    tree: Tree
    score: float

    def __str__(self) -> str:
        return str(self.meaning)


@dataclass(frozen=True)
class Transfer:
    """A translation, and the reading that it comes from."""

    analysis: Analysis
    generated: Generated

    @property
    def meaning(self) -> Any:
        return self.analysis.meaning

    def __str__(self) -> str:
        return str(self.generated)


def semantic_grammar(grammar: Grammar) -> TreeGrammar:
    """A grammar of lambda terms, from its rules' text, a `.sem` file or a built-in's name."""
    if isinstance(grammar, str) and "|||" in grammar:
        return read_lambda_grammar(grammar.removeprefix("\ufeff").split("\n"))
    if grammar in LANGUAGES:
        with as_file(files("synmt.grammars") / f"{grammar}.sem") as path:
            return semantic_grammar(path)
    if not isinstance(grammar, RuleModel) and not Path(grammar).exists():
        raise InputError(f"{grammar} is neither a file nor one of {', '.join(LANGUAGES)}")
    model = grammar if isinstance(grammar, RuleModel) else load(grammar)
    if not (isinstance(model, TreeGrammar) and model.style == STYLE):
        raise InputError(f"{grammar} has no lambda terms; write those in a .sem file")
    return model


def analyze_nbest(grammar: Grammar, sentence: Sentence, n: int = 10) -> list[Analysis]:
    """Up to `n` readings that differ in meaning, best first."""
    if n < 1:
        raise InputError(f"n must be at least 1, not {n}")
    readings: dict[Logic, Analysis] = {}
    rules = semantic_grammar(grammar)
    words = _words(rules, sentence) if isinstance(sentence, str) else sentence
    for result in decode_nbest(rules, words, max(n, _READINGS)):
        if not result.tokens:
            raise InputError("an empty sentence has no meaning")
        meaning = meaning_of(result.derivation)
        if (key := canonical(meaning)) not in readings:
            readings[key] = Analysis(to_expression(meaning), result.source_tree, result.score)
        if len(readings) == n:
            break
    return list(readings.values())


def _words(grammar: TreeGrammar, text: str) -> list[str]:
    """Ordinary text as a grammar spells it, less a final stop that it has no rule for."""
    words = Preparation(lowercase=True).prepare(text, grammar.knows).words
    ends_in_stop = len(words) > 1 and words[-1] in SENTENCE_ENDS and not grammar.knows(words[-1])
    return words[:-1] if ends_in_stop else words


def analyze(grammar: Grammar, sentence: Sentence) -> Analysis:
    """A sentence's most probable meaning."""
    return analyze_nbest(grammar, sentence, 1)[0]


def generate_forest(grammar: Grammar, meaning: Any) -> GenerationForest:
    """Every sentence with a meaning, given as text, an NLTK expression or an `Analysis`."""
    meaning = meaning.meaning if isinstance(meaning, Analysis) else meaning
    if not isinstance(meaning, str | Expression):
        raise InputError(f"expected a lambda term or its text, not {type(meaning).__name__}")
    is_text = isinstance(meaning, str)
    term = parse_logic(normalized(meaning)) if is_text else from_expression(meaning)
    return generation_forest(semantic_grammar(grammar), term)


def generate(grammar: Grammar, meaning: Any) -> Generated:
    """The most probable sentence with a meaning."""
    return generate_forest(grammar, meaning).kbest(1)[0]


def transfer(source: Grammar, target: Grammar, sentence: Sentence) -> Transfer:
    """Translate by way of the best reading that the target grammar can express."""
    target, errors = semantic_grammar(target), []
    for analysis in analyze_nbest(source, sentence):
        try:
            return Transfer(analysis, generate(target, analysis))
        except NoDerivationError as error:
            errors.append(error)
    raise errors[0]
