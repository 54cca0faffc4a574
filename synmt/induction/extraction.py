"""From aligned text to a scored rule table."""

import numpy as np

from synmt.corpus.parallel import Corpus
from synmt.grammar.table import RuleTable
from synmt.induction.counting import Occurrences, count_rules, spell_out
from synmt.induction.cuts import all_cuts
from synmt.induction.phrases import AlignedText, Limits, find_phrases
from synmt.induction.scoring import scored
from synmt.runtime.parallel import ordered_map, shards
from synmt.runtime.progress import track

_SHARD_WORDS = 4000


def extract_rules(
    corpus: Corpus, text: AlignedText, limits: Limits, phrases: bool, threads: int | None
) -> RuleTable:
    """With `phrases`, the rules also get the reordering model's probabilities."""

    def occurrences(sentences: range) -> Occurrences:
        pairs = find_phrases(text, sentences, limits)
        return spell_out(text, pairs.values, all_cuts(pairs, limits))

    jobs = shards(np.maximum(text.source.lengths, 1), _SHARD_WORDS)
    found = track(ordered_map(occurrences, jobs, threads), "Extracting rules", len(jobs))
    return scored(count_rules(corpus, text, found, phrases), text, threads)
