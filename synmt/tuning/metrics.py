"""BLEU, chrF and significance, by sacrebleu."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from synmt.runtime.errors import InputError

RESAMPLES = 1000


class Metric(NamedTuple):
    name: str
    score: float
    signature: str
    details: str  # As sacrebleu prints it.
    p_value: float | None  # That chance explains its difference from the first system.


def _streams(references: Sequence[Sequence[str]]) -> list[list[str | None]]:
    """From each sentence's references to sacrebleu's streams, which None pads."""
    most = max(map(len, references))
    return [
        [each[k] if k < len(each) else None if k else "" for each in references]
        for k in range(max(most, 1))
    ]


def check_measurable(references: Sequence[Sequence[str]], tokenize: str) -> None:
    """Refuse what `measure` would, before the translating that would be lost."""
    from sacrebleu.metrics import BLEU

    if not references:
        raise InputError("there are no sentences to evaluate on")
    if tokenize not in BLEU.TOKENIZERS:
        raise InputError(
            f"unknown tokenizer {tokenize!r}; sacrebleu has {', '.join(BLEU.TOKENIZERS)}"
        )
    try:
        BLEU(tokenize=tokenize)
    except (ImportError, RuntimeError) as error:  # Its message names the package to install.
        raise InputError(f"cannot use {tokenize}: {' '.join(str(error).split())}") from None


def measure(
    systems: Sequence[Sequence[str]], references: Sequence[Sequence[str]], tokenize: str
) -> list[list[Metric]]:
    """Each system's BLEU and chrF, with a paired bootstrap (Koehn 2004) against the first."""
    from sacrebleu.metrics import BLEU, CHRF
    from sacrebleu.significance import PairedTest

    check_measurable(references, tokenize)
    streams = _streams(references)
    metrics = {
        "BLEU": BLEU(tokenize=tokenize, force=True, references=streams),
        "chrF2": CHRF(references=streams),
    }
    tests: dict[str, Any] = {}
    if len(systems) > 1:
        named = [(str(number), list(outputs)) for number, outputs in enumerate(systems)]
        tests = PairedTest(named, metrics, None, test_type="bs", n_samples=RESAMPLES)()[1]

    def result(name: str, number: int) -> Metric:
        score, signature = (
            metrics[name].corpus_score(systems[number], None),
            metrics[name].get_signature(),
        )
        p_value = tests[name][number].p_value if tests else None
        if p_value is not None and tests[name][number].score == tests[name][0].score:
            p_value = 1.0  # sacrebleu counts only larger differences, and so finds 0 significant.
        return Metric(name, score.score, str(signature), str(score), p_value)

    return [[result(name, number) for name in metrics] for number in range(len(systems))]


def most_different(
    systems: Sequence[Sequence[str]], references: Sequence[Sequence[str]], count: int
) -> list[int]:
    """The sentences on which the systems' chrF lies furthest apart."""
    from sacrebleu.metrics import CHRF

    chrf = CHRF()
    spreads = [
        np.ptp([chrf.sentence_score(output, list(wanted) or [""]).score for output in set(outputs)])
        if len(set(outputs)) > 1
        else 0.0
        for *outputs, wanted in zip(*systems, references, strict=True)
    ]
    return [
        line
        for line in np.argsort(np.negative(spreads), kind="stable")[:count].tolist()
        if spreads[line]
    ]
