"""Scores models on a test set."""

import time
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from synmt.corpus.parallel import Corpus
from synmt.corpus.readers import Sentences, name_of
from synmt.corpus.references import read_references
from synmt.grammar.model import RuleModel
from synmt.induction.styles import COMPACT
from synmt.pipeline.decoding import decode_all
from synmt.pipeline.preparing import prepared_references, read_input
from synmt.runtime.errors import InputError
from synmt.runtime.progress import track
from synmt.tuning.metrics import Metric, check_measurable, measure, most_different

_EXAMPLES = 5


class Result(NamedTuple):
    """One model's outputs and figures."""

    name: str
    bleu: Metric
    chrf: Metric
    outputs: list[str]
    speed: float  # Sentences a second.
    rules: int
    unknown_words: int  # Source words that the model has never seen.


@dataclass(frozen=True, repr=False)
class Evaluation:
    """Printing it gives the report of `synmt evaluate`."""

    results: list[Result]
    sources: list[str]
    references: list[list[str]]
    is_exact: bool = False  # Whether only an exact match is right, as with logical forms.

    @property
    def bleu(self) -> float:
        """The first model's."""
        return self.results[0].bleu.score

    @property
    def chrf(self) -> float:
        return self.results[0].chrf.score

    @property
    def exact_match(self) -> float:
        """The percentage of the first model's outputs that equal a reference."""
        return 100 * self._matches(self.results[0]) / len(self.sources)

    def _matches(self, result: Result) -> int:
        return sum(map(list.__contains__, self.references, result.outputs))

    def __repr__(self) -> str:
        lines, size = [], len(self.sources)
        for result in self.results if self.is_exact else ():
            name, right = f" of {result.name}" * (len(self.results) > 1), self._matches(result)
            lines.append(f"Exact match{name} = {100 * right / size:.2f} ({right} of {size})")
        return "\n".join([*lines, self._report()])

    def _report(self) -> str:
        metrics = self.results[0].bleu, self.results[0].chrf
        if len(self.results) == 1:
            return "\n".join(f"{metric.details}  {metric.signature}" for metric in metrics)
        signatures = [f"{metric.name}: {metric.signature}" for metric in metrics]
        return "\n".join([*self._table(), "", *signatures, *self._examples()])

    def _table(self) -> list[str]:
        rows = [["model", "BLEU", "p", "chrF2", "p", "sentences/s", "rules", "unknown words"]]
        for result in self.results:
            row = [result.name]
            for metric in result.bleu, result.chrf:
                row += [
                    f"{metric.score:.2f}",
                    "" if metric.p_value is None else f"{metric.p_value:.3f}",
                ]
            rows.append(
                [*row, f"{result.speed:,.0f}", f"{result.rules:,}", f"{result.unknown_words:,}"]
            )
        first, *widths = (max(map(len, column)) for column in zip(*rows, strict=True))
        return [
            "  ".join([name.ljust(first), *map(str.rjust, cells, widths)]) for name, *cells in rows
        ]

    def _examples(self) -> list[str]:
        lines = []
        for line in most_different(
            [result.outputs for result in self.results], self.references, _EXAMPLES
        ):
            lines += ["", f"line {line + 1}: {self.sources[line]}"]
            lines += [f"  reference: {reference}" for reference in self.references[line]]
            lines += [f"  {result.name}: {result.outputs[line]}" for result in self.results]
        return lines


def _gives_terms(model: RuleModel) -> bool:
    return getattr(model, "term_separator", None) is not None


def _tokenizer_for(model: RuleModel) -> str:
    preparation = model.target_preparation
    if _gives_terms(model):
        return "13a"
    if preparation and preparation.is_raw:
        return "char" if preparation.spaceless else "13a"
    return "none"


def evaluate(
    models: RuleModel | Mapping[str, RuleModel],
    source: Corpus | Sentences,
    *references: Sentences,
    tokenize: str | None = None,
    beam: int | None = None,
    threads: int | None = None,
) -> Evaluation:
    """Translate `source` with a model, or several by name, and score against the references.

    A corpus brings its own reference. `tokenize` names one of sacrebleu's tokenisers: by default
    `none` for tokenised output, `13a` for ordinary text, and `char` for text without spaces.
    """
    if isinstance(source, Corpus):
        references, source = (source.target, *references), source.source
    named = models if isinstance(models, Mapping) else {"model": models}
    if not named:
        raise InputError("there are no models to evaluate")
    first = next(iter(named.values()))
    sentences = read_input(first, source)
    given = read_references(sentences, name_of(source, "the source"), references)
    if tokenize is None:
        tokenize = _tokenizer_for(first)
        given = prepared_references(first, given) if tokenize == "none" else given
    wanted = [[" ".join(words) for words in each] for each in given]
    first = next(iter(named.values()))
    if _gives_terms(first):
        wanted = [[first.spell(first.prepare_target(t).words) for t in each] for each in wanted]
    check_measurable(wanted, tokenize)
    systems, figures = [], []
    for model in named.values():
        list(decode_all(model, [""]))  # Kernels load outside the timing.
        start = time.perf_counter()
        results = decode_all(model, sentences, beam=beam, threads=threads)
        systems.append([str(result) for result in track(results, "Translating", len(sentences))])
        speed = len(sentences) / (time.perf_counter() - start)
        words = (word for sentence in sentences for word in model.prepare(sentence).words)
        figures.append((speed, len(model), sum(not model.knows(word) for word in words)))
    scores = zip(named, measure(systems, wanted, tokenize), systems, figures, strict=True)
    return Evaluation(
        [Result(name, bleu, chrf, outputs, *more) for name, (bleu, chrf), outputs, more in scores],
        [" ".join(sentence.words) for sentence in sentences],
        wanted,
        is_exact=getattr(first, "style", None) == COMPACT.name and not first.language_model,
    )
