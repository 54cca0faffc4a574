"""Speeds of sampling, parsing pairs and editing, in CPU time on one thread.

python benchmarks/sampling.py [MODEL ...]

With no model: a written grammar, and grammars learnt from the built-in treebank.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from importlib.resources import files
from itertools import islice

from timing import print_header, print_row

import synmt

SAMPLES, RECORDS, PAIRS, CORRECTIONS = 100_000, 5_000, 20, 100
PAIR_LENGTH = 7  # Parsing a pair takes up to the sixth power of its length.


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def grammars(paths: list[str]) -> Iterator[tuple[str, synmt.TreeGrammar]]:
    yield from ((path, synmt.load(path)) for path in paths)
    if not paths:
        yield "listening.scfg", synmt.load(str(files("synmt.grammars") / "listening.scfg"))
        folder = files("synmt.corpora") / "enja"
        corpus = synmt.read_corpus(str(folder / "train.en.trees"), str(folder / "train.ja.trees"))
        links = synmt.align(corpus)
        yield "hiero", synmt.induce(corpus, links, style="hiero")
        yield "strict tree-to-tree", synmt.induce(corpus, links, style="tree-to-tree", strict=True)


def measure(grammar: synmt.TreeGrammar) -> list[str]:
    stream = synmt.sample(grammar)
    some = list(islice(stream, 1000))
    pairs = sorted((p for p in some if len(p.source) <= PAIR_LENGTH), key=lambda p: -len(p.source))
    words = sorted({word for pair in some for word in pair.source})[:CORRECTIONS]

    def parse(count: int) -> None:
        for pair in pairs[:count]:
            assert synmt.biparse(grammar, pair.source, pair.target).count()

    def edit() -> None:
        synmt.decode(synmt.edit(grammar, dict.fromkeys(words, "corrected")), "")

    parse(1)  # Loads the kernels.
    edit()
    drawing = seconds(lambda: sum(1 for _ in islice(stream, SAMPLES)))
    writing = seconds(lambda: [json.dumps(pair.to_dict()) for pair in islice(stream, RECORDS)])
    return [
        f"{len(grammar):,}",
        f"{sum(len(pair.source) for pair in some) / len(some):.1f}",
        f"{SAMPLES / drawing:,.0f}",
        f"{RECORDS / writing:,.0f}",
        f"{1000 * seconds(lambda: parse(PAIRS)) / PAIRS:.1f}",
        f"{seconds(edit):.2f}",
    ]


if __name__ == "__main__":
    print_header("grammar", "rules", "words", "samples/s", "JSON lines/s", "biparse, ms", "edit, s")
    for name, grammar in grammars(sys.argv[1:]):
        print_row([name, *measure(grammar)])
