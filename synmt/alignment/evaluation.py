"""Precision, recall and alignment error rate against gold links (Och and Ney 2003)."""

from typing import NamedTuple

from synmt.alignment.readers import Links, read_alignments
from synmt.runtime.errors import InputError


class AlignmentScore(NamedTuple):
    """Fractions between 0 and 1; they print as percentages."""

    aer: float
    precision: float
    recall: float

    def __str__(self) -> str:
        return "AER {:.2f}  precision {:.2f}  recall {:.2f}".format(*(100 * x for x in self))


def score_alignments(links: Links, gold: Links) -> AlignmentScore:
    """Score the first pairs of `links`, as many as `gold` covers."""
    found, wanted = read_alignments(links), read_alignments(gold)
    if not len(wanted.links.values):
        raise InputError("the gold alignment has no links")
    if wanted.links.lengths[len(found) :].any():
        raise InputError(f"the gold links cover {len(wanted)} pairs, the others only {len(found)}")
    proposed = sure = sure_hits = hits = 0
    for alignment, truth in zip(found, wanted, strict=False):
        proposed += len(alignment)
        sure += len(truth.sure)
        sure_hits += len(truth.sure.intersection(alignment))
        hits += len(set(truth).intersection(alignment))
    aer = 1 - (sure_hits + hits) / max(proposed + sure, 1)
    return AlignmentScore(aer, hits / max(proposed, 1), sure_hits / max(sure, 1))
