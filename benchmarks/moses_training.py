"""Times the steps of Moses' training that build tables. Its lexicons are made off the clock."""

import os
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

from timing import run

from synmt.runtime.files import read_lines, write_lines

PHRASE_PROGRAMS = "extract", "score", "consolidate", "lexical-reordering-score", "sort"
RULE_PROGRAMS = "extract-rules", "score", "consolidate", "sort"
SYNMT_LIMITS = "--MaxSpan", 15, "--MinHoleSource", 1  # Its other defaults are synmt's too.


def phrase_table(texts: list[list[str]], work: Path) -> tuple[int, float]:
    """From the lines of source, target and links: the pairs, and the seconds on one core."""
    write_lexicons(*texts, work)
    files = _inputs(texts, work, "")
    start = time.perf_counter()
    run("extract", *files, work / "pairs", 7, "orientation", "--model", "wbe-msd")
    run("score", _sorted(work / "pairs"), work / "lex.f2e", work / "direct")
    run("score", _sorted(work / "pairs.inv"), work / "lex.e2f", work / "inverse", "--Inverse")
    run("consolidate", work / "direct", _sorted(work / "inverse"), work / "table")
    kind = "--model", "wbe msd wbe-msd-bidirectional-fe"
    run("lexical-reordering-score", _sorted(work / "pairs.o"), 0.5, work / "reordering.", *kind)
    seconds = time.perf_counter() - start
    return _size(work / "table"), seconds


def rule_table(texts: list[list[str]], work: Path, *limits: object) -> tuple[int, float]:
    """The same for a hierarchical grammar, on two cores."""
    write_lexicons(*texts, work)
    halves = [_inputs([lines[k::2] for lines in texts], work, str(k)) for k in (0, 1)]

    def extract(half: int) -> None:
        run("extract-rules", *halves[half], work / f"rules{half}", *limits)

    def score(suffix: str, lexicon: str, *options: str) -> Path:
        rules = _sorted(work / f"rules0{suffix}", work / f"rules1{suffix}")
        run("score", rules, work / lexicon, work / f"scored{suffix}", "--Hierarchical", *options)
        return _sorted(work / f"scored{suffix}") if suffix else work / "scored"

    start = time.perf_counter()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(extract, (0, 1)))
        jobs = partial(score, "", "lex.f2e"), partial(score, ".inv", "lex.e2f", "--Inverse")
        direct, inverse = pool.map(lambda job: job(), jobs)
    run("consolidate", direct, inverse, work / "table", "--Hierarchical")
    seconds = time.perf_counter() - start
    return _size(work / "table"), seconds


def _inputs(texts: list[list[str]], work: Path, suffix: str) -> list[Path]:
    source, target, links = (work / f"{name}{suffix}" for name in "fea")
    for path, lines in zip((source, target, links), texts, strict=True):
        write_lines(path, lines)
    return [target, source, links]


def _sorted(*paths: Path) -> Path:
    os.environ["LC_ALL"] = "C"
    run("sort", "--parallel=1", "-o", paths[0], *paths)
    return paths[0]


def _size(path: Path) -> int:
    return sum(1 for _ in read_lines(path))


def write_lexicons(sources: list[str], targets: list[str], links: list[str], work: Path) -> None:
    counts: Counter[tuple[str, str]] = Counter()
    for source, target, line in zip(sources, targets, links, strict=True):
        left, right = source.split(), target.split()
        pairs = [tuple(map(int, link.split("-"))) for link in line.split()]
        counts.update((left[i], right[j]) for i, j in pairs)
        counts.update((left[i], "NULL") for i in {*range(len(left))} - {i for i, _ in pairs})
        counts.update(("NULL", right[j]) for j in {*range(len(right))} - {j for _, j in pairs})
    for name, given in ("lex.f2e", 0), ("lex.e2f", 1):
        totals: Counter[str] = Counter()
        for pair, count in counts.items():
            totals[pair[given]] += count
        lines = (f"{p[1 - given]} {p[given]} {n / totals[p[given]]:.7f}" for p, n in counts.items())
        write_lines(work / name, lines)
