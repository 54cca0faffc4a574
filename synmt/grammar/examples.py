"""The training sentences that rules came from."""

import numpy as np
import xxhash

from synmt.corpus.parallel import Corpus


def fingerprint(corpus: Corpus) -> str:
    """A hash of the words of every pair. Trees and word ids make no difference."""
    digest = xxhash.xxh3_64()
    for side in (corpus.source, corpus.target):
        hashes = [xxhash.xxh32_intdigest(word.encode()) for word in side.vocabulary.words]
        digest.update(np.array(hashes, "<u4")[side.sentences.values].data)
        digest.update(side.sentences.offsets.astype("<i8").data)
    return digest.hexdigest()
