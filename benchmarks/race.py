"""The chart decoder beside Moses, on two fixed problems.

python benchmarks/race.py ../shared/data --plot docs/images/speed.svg

Needs `moses`, `moses2` and KenLM's `build_binary` on PATH; without them only synmt runs.
"""

import argparse
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import pairwise
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from timing import Pass, installed, moses_pass, print_header, print_row, synmt_pass, with_binary_lm

import synmt
from synmt.runtime.files import read_lines


class Problem(NamedTuple):
    target: float  # The mean score of cdec at its default pop limit.
    peer_beams: tuple[int, ...]
    wide_beam: int  # For the share of sentences that reach best.scores.


class Point(NamedTuple):
    seconds: float
    score: float


PROBLEMS = {
    "tanaka": Problem(-10.841, (30, 100, 200, 400), 10000),
    "multi30k": Problem(-16.413, (30, 100, 200), 2000),
}
PEERS = {
    "Moses, incremental search": ("moses", "-search-algorithm", 5),
    "Moses, cube pruning": ("moses", "-search-algorithm", 3),
    "Moses2": ("moses2",),
}
TOLERANCE = 2e-3  # best.scores has three decimals.
COLOURS = "#c2410c", "#1d4ed8", "#6b7280", "#15803d"

Curves = dict[str, list[Point]]


def race(data: Path, problem: Problem, work: Path, options: argparse.Namespace) -> Curves:
    text, folder = data / "input.txt", work / "model"
    best = list(map(float, read_lines(data / "best.scores")))
    start = time.perf_counter()
    model = synmt.import_model(
        data / "grammar.gz", "cdec", lm=data / "lm.arpa.gz", weights=data / "weights"
    )
    model.save(folder)
    print(f"\n### {data.name}\n\nImported {len(model):,} rules and the language model", end=" ")
    print(f"in {time.perf_counter() - start:.1f} s.")
    check_scores(model, list(read_lines(text)))
    curves: Curves = {}

    def note(name: str, beam: int | None, result: Pass) -> Point:
        reached = fmean(s > b - TOLERANCE for s, b in zip(result.scores, best, strict=True))
        point = Point(result.seconds, fmean(result.scores))
        figures = f"{point.score:.3f}", f"{point.seconds:.2f}", f"{reached:.1%}"
        print_row([name, beam or "default", *figures, f"{result.loading:.1f}"])
        return point

    print_header("decoder", "beam", "mean score", "seconds", "at the best score", "loading (s)")
    curves["synmt"] = [note("synmt", b, synmt_pass(folder, text, b)) for b in options.beams]
    for name, threads in ("synmt", 0), ("synmt, batch", 1), ("synmt, batch, two threads", 2):
        note(name, None, synmt_pass(folder, text, None, threads))
    wide = options.wide or problem.wide_beam
    note("synmt, batch, two threads", wide, synmt_pass(folder, text, wide, 2))
    if options.peers and installed("moses", "moses2", "build_binary"):
        ini = with_binary_lm(synmt.export_model(model, work / "moses", "moses"))
        for name, (program, *search) in PEERS.items():
            curves[name] = [
                note(name, b, moses_pass(program, ini, text, *search, "-cube-pruning-pop-limit", b))
                for b in options.peer_beams or problem.peer_beams
            ]
    print_header("decoder", f"seconds to reach {problem.target}")
    for name, curve in curves.items():
        print_row([name, time_to_reach(problem.target, curve)])
    print(f"\nFrom a cold process to the first translation: {cold_start(folder, text):.2f} s.")
    return curves


def check_scores(model: synmt.TreeGrammar, lines: list[str]) -> None:
    """Score each derivation again, from its rules and a left-to-right language model pass."""
    worst = 0.0
    for result in synmt.decode_all(model, lines):
        features = [pair for rule in result.derivation.rules for pair in rule.features.items()]
        features.append(("LanguageModel", model.language_model.score(result.tokens)))
        features.append(("WordPenalty", -len(result.tokens) / math.log(10)))
        score = sum(model.weights.get(name, 0.0) * value for name, value in features)
        worst = max(worst, abs(score - result.score))
    print(f"Reported and recomputed scores differ by at most {worst:.1e}.")
    if worst > TOLERANCE:
        sys.exit("The reported scores are wrong.")


def time_to_reach(target: float, curve: list[Point]) -> str:
    """Interpolated between the beams on either side, on the logarithm of time."""
    if curve[0].score >= target:
        return f"under {curve[0].seconds:.2f}"
    for before, after in pairwise(curve):
        if after.score >= target:
            share = (target - before.score) / (after.score - before.score)
            return f"{before.seconds * (after.seconds / before.seconds) ** share:.2f}"
    return f"over {curve[-1].seconds:.2f}"


def cold_start(folder: Path, text: Path) -> float:
    command = [sys.executable, "-m", "synmt", "translate", str(folder)]
    start = time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(f"{next(read_lines(text))}\n".encode())
        process.stdin.flush()
        process.stdout.readline()
        return time.perf_counter() - start


def plot(results: dict[str, Curves]) -> str:
    panels = [
        f'<g transform="translate({420 * place} 0)">{panel(name, curves)}</g>'
        for place, (name, curves) in enumerate(results.items())
    ]
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {420 * len(results)} 320" '
        'font-family="sans-serif" font-size="11"><title>Mean score against seconds</title>'
        f'<rect width="100%" height="100%" fill="white"/>\n{"".join(panels)}</svg>\n'
    )


def panel(title: str, curves: Curves) -> str:
    target = PROBLEMS[title].target
    seconds, scores = zip(*(point for curve in curves.values() for point in curve), strict=True)
    low, high = min(*scores, target) - 0.005, max(*scores, target) + 0.005
    first, last = min(seconds) / 1.2, max(seconds) * 1.2
    x, y = scale(math.log(first), math.log(last), 60, 405), scale(low, high, 275, 30)

    def text(left: float, top: float, words: object, anchor: str, colour: str = "black") -> str:
        place = f'x="{left:.0f}" y="{top:.0f}" text-anchor="{anchor}"'
        return f'<text {place} fill="{colour}">{words}</text>'

    parts = [
        '<rect x="60" y="30" width="345" height="245" fill="none" stroke="#9ca3af"/>',
        f'<path d="M60 {y(target):.1f}H405" stroke="#9ca3af" stroke-dasharray="4"/>',
        text(64, y(target) - 4, "cdec's default", "start", "#6b7280"),
        text(232, 20, f"{title}: mean score", "middle"),
        text(232, 308, "seconds on one thread", "middle"),
    ]
    for tick in (digit * 10.0**power for power in range(-2, 3) for digit in (1, 2, 5)):
        if first <= tick <= last:
            parts.append(text(x(math.log(tick)), 290, f"{tick:g}", "middle"))
    for tick in (low + (high - low) * step / 4 for step in range(5)):
        parts.append(text(55, y(tick) + 4, f"{tick:.2f}", "end"))
    for rank, ((name, curve), colour) in enumerate(zip(curves.items(), COLOURS, strict=False)):
        places = [(round(x(math.log(p.seconds)), 1), round(y(p.score), 1)) for p in curve]
        path = " ".join(f"{left},{top}" for left, top in places)
        parts.append(f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="2"/>')
        parts += [f'<circle cx="{i}" cy="{j}" r="3" fill="{colour}"/>' for i, j in places]
        parts.append(text(398, 224 + 14 * rank, name, "end", colour))
    return "\n".join(parts)


def scale(low: float, high: float, start: float, stop: float) -> Callable[[float], float]:
    return lambda value: start + (stop - start) * (value - low) / (high - low)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds race/")
    parser.add_argument("--problems", nargs="+", choices=list(PROBLEMS), default=list(PROBLEMS))
    parser.add_argument("--beams", nargs="+", type=int, default=[10, 30, 100, 300, 1000])
    parser.add_argument("--wide", type=int, help="the beam for best.scores")
    parser.add_argument("--peer-beams", nargs="+", type=int)
    parser.add_argument("--no-peers", dest="peers", action="store_false")
    parser.add_argument("--plot", type=Path, help="the SVG file to write")
    options = parser.parse_args()
    results = {}
    for name in options.problems:
        with tempfile.TemporaryDirectory() as work:
            results[name] = race(options.data / "race" / name, PROBLEMS[name], Path(work), options)
    if options.plot:
        options.plot.write_text(plot(results), "utf-8")


if __name__ == "__main__":
    main()
