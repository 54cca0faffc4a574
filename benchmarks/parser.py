"""Prints the table of docs/parser.md.

python benchmarks/parser.py ../shared/data
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from synmt.corpus.parallel import Side
from synmt.corpus.readers import read_side
from synmt.parser.model import Pcfg

COLUMNS = "treebank, trees, words a test sentence, F1, tags, training (s), parses/s, 16 samples/s"


def cases(data: Path) -> Iterator[tuple[str, Side, Side, dict[str, int]]]:
    def split(name: str) -> list[Side]:
        return [read_side(data / name / f"{part}.en.trees.gz") for part in ("train", "test")]

    train, test = split("tanaka")
    yield "Tanaka", train, test, {}
    yield "Tanaka, `--grammars 1`", train, test, {"grammars": 1}
    yield "Tanaka, `--states 1`", train, test, {"states": 1}
    yield "Tanaka, first trees", train.select(range(400)), test, {}
    train, test = split("multi30k")
    yield "Multi30k", train, test, {}
    for language, name in ("en", "English"), ("de", "German"):
        bank = read_side(data / "pud" / f"{language}.conllu.gz")
        yield f"PUD {name}", bank.select(range(900)), bank.select(range(900, 1000)), {}


def rate(function: Callable[[list[str]], object], side: Side) -> float:
    """Sentences a second of processor time, on one thread."""
    start = time.process_time()
    for index in range(len(side)):
        function(side.words(index))
    return len(side) / (time.process_time() - start)


def main(data: Path) -> None:
    Pcfg.train(read_side(["(S (A a) (B b))"])).best(["a"])  # Compile or load the kernels.
    names = COLUMNS.split(", ")
    print(f"| {' | '.join(names)} |\n|{'---|' * len(names)}")
    for name, train, test, settings in cases(data):
        start = time.perf_counter()
        pcfg = Pcfg.train(train, threads=2, **settings)
        seconds = time.perf_counter() - start
        scores = pcfg.evaluate(test)
        print(
            f"| {name} | {len(train):,} | {test.sentences.lengths.mean():.1f} | {scores.f1:.1f} "
            f"| {scores.tagging:.1f} | {seconds:.1f} | {rate(pcfg.best, test):,.0f} "
            f"| {rate(partial(pcfg.sample, count=16), test):,.0f} |",
            flush=True,
        )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
