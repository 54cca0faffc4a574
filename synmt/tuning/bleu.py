"""BLEU from summed statistics, as sacrebleu computes it on tokens."""

import numpy as np

from synmt.runtime.arrays import Array, Ragged
from synmt.runtime.jit import inline, kernel, lean
from synmt.runtime.rows import row_of

ORDER = 4
# The columns of the statistics. Matches and totals have one for each n-gram length.
LENGTH, REFERENCE_LENGTH, MATCHES, TOTALS = 0, 1, 2, 2 + ORDER
STATISTICS = 2 + 2 * ORDER


@inline
def _count_prefixes(words: Array, start: int, text: Array, places: int, counts: Array) -> None:
    """How often each n-gram at `start` begins at one of the first `places` of `text`."""
    for n in range(ORDER):
        counts[n] = 0
    for place in range(places):
        for n in range(min(ORDER, len(words) - start, len(text) - place)):
            if words[start + n] != text[place + n]:
                break
            counts[n] += 1


@kernel
def statistics(outputs: Ragged, references: Ragged) -> Array:
    """A row for each output of one sentence. The nearest reference sets the length."""
    rows = np.zeros((len(outputs.offsets) - 1, STATISTICS))
    earlier, found, most = np.empty(ORDER), np.empty(ORDER), np.empty(ORDER)
    for output in range(len(rows)):
        words, row = row_of(outputs, output), rows[output]
        row[LENGTH], row[REFERENCE_LENGTH] = len(words), np.inf
        for index in range(len(references.offsets) - 1):
            size, nearest = len(row_of(references, index)), row[REFERENCE_LENGTH]
            if abs(size - len(words)) + 0.5 * (size > nearest) <= abs(nearest - len(words)):
                row[REFERENCE_LENGTH] = size
        for start in range(len(words)):
            _count_prefixes(words, start, words, start, earlier)
            most.fill(0)
            for index in range(len(references.offsets) - 1):
                reference = row_of(references, index)
                _count_prefixes(words, start, reference, len(reference), found)
                for n in range(ORDER):
                    most[n] = max(most[n], found[n])
            for n in range(min(ORDER, len(words) - start)):
                row[MATCHES + n] += earlier[n] < most[n]
                row[TOTALS + n] += 1
    return rows


@lean
def bleu(sums: Array) -> float:
    """From 0 to 1. An order without a match counts as half a match, then a quarter."""
    log_precision, smoothing = 0.0, 1.0
    for n in range(ORDER):
        if sums[TOTALS + n] <= 0 or sums[MATCHES] <= 0:
            return 0.0
        smoothing /= 1 if sums[MATCHES + n] > 0 else 2
        log_precision += np.log((sums[MATCHES + n] or smoothing) / sums[TOTALS + n])
    return np.exp(log_precision / ORDER + min(0.0, 1 - sums[REFERENCE_LENGTH] / sums[LENGTH]))
