"""Makes a corpus of any size from the shared ones, in which words and rules keep growing.

    python benchmarks/large_corpus.py ../shared/data 1000000 big      # big.src, big.trg

Each pair is a real one, from Tanaka or Multi30k, with two kinds of change. Some of its
one-to-one links take the words of another link that stood before the same target word, which
makes new phrases. And some rare linked words take a Zipf-distributed suffix on both sides,
which makes new words.
"""

import sys
from pathlib import Path

import numpy as np

import synmt
from synmt.runtime.files import read_lines, write_lines

SWAPPED, SUFFIXED = 0.25, 0.15  # Shares of the links whose words are not the commonest.
COMMON_WORDS, ZIPF = 150, 1.8
PARTS = ("tanaka", "en", "ja"), ("multi30k", "en", "de")


def one_to_one(corpus, links):
    """The token numbers of the links that share no word with another, on each side."""
    sides = corpus.source.sentences, corpus.target.sentences
    places = [side.offsets[links.owners] + links.values[:, k] for k, side in enumerate(sides)]
    alone = [np.bincount(each)[each] == 1 for each in places]
    return [each[alone[0] & alone[1]] for each in places]


def enlarged(data, size, seed=0):
    random = np.random.default_rng(seed)
    texts = [
        [
            line
            for folder, *names in PARTS
            for line in read_lines(data / folder / f"train.{names[k]}.gz")
        ]
        for k in (0, 1)
    ]
    aligned = [data / folder / f"train.{a}-{b}.mgiza.align.gz" for folder, a, b in PARTS]
    corpus = synmt.read_corpus(*texts)
    links = synmt.read_alignments([line for path in aligned for line in read_lines(path)], corpus)
    sides = corpus.source.sentences, corpus.target.sentences
    places = one_to_one(corpus, links.links)
    counts = np.bincount(sides[0].values)
    rare = counts[sides[0].values[places[0]]] < np.sort(counts)[-COMMON_WORDS]
    places = [each[rare] for each in places]

    # Links stand in for each other if the target word after them is the same.
    following = sides[1].values[np.minimum(places[1] + 1, len(sides[1].values) - 1)]
    order = np.argsort(following, kind="stable")
    first, stop = (np.searchsorted(following[order], following, end) for end in ("left", "right"))
    spellings = [np.array(side.vocabulary.words, object) for side in (corpus.source, corpus.target)]
    for done in range(0, size, len(corpus)):
        swapped = random.random(len(order)) < SWAPPED
        donors = np.where(swapped, order[random.integers(first, stop)], np.arange(len(order)))
        suffixed = random.random(len(order)) < SUFFIXED
        suffixes = [f"_{n}" for n in random.zipf(ZIPF, suffixed.sum())]
        pairs = random.permutation(len(corpus))[: size - done]
        lines = []
        for side, at, spelling in zip(sides, places, spellings, strict=True):
            words = spelling[side.values]
            words[at] = words[at[donors]]
            words[at[suffixed]] += np.array(suffixes, object)
            lines.append([" ".join(side.with_values(words).row(pair)) for pair in pairs])
        yield from zip(*lines, strict=True)


def write(data, size, prefix):
    paths = Path(f"{prefix}.src"), Path(f"{prefix}.trg")
    for path, lines in zip(paths, zip(*enlarged(data, size), strict=True), strict=True):
        write_lines(path, lines)
    return paths


if __name__ == "__main__":
    write(Path(sys.argv[1]), int(sys.argv[2]), sys.argv[3])
