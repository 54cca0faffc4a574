"""Times processes. A decoder's loads, answers one word, and then makes one timed pass."""

import json
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import synmt
from synmt.runtime.files import read_lines

WARM_UP = "a"
SYNMT = sys.executable, "-m", "synmt"
# A child starts with its parent's peak memory, so a small process stands between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
code = subprocess.call(sys.argv[1:])
peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
print("", time.perf_counter() - start, peak, file=sys.stderr)
sys.exit(code)
"""


class Cost(NamedTuple):
    seconds: float
    megabytes: float  # At the peak.
    output: str


class Pass(NamedTuple):
    loading: float
    seconds: float
    scores: list[float]
    texts: list[str]


def installed(*programs: str) -> bool:
    missing = [program for program in programs if not shutil.which(program)]
    if missing:
        print(f"Not on PATH, so left out: {', '.join(missing)}", file=sys.stderr)
    return not missing


def run(*command: object, text: str = "", folder: Path | None = None) -> Cost:
    """Run a process to its end. Memory is read with `getrusage`, so this needs Linux or macOS."""
    words = list(map(str, command))
    launch = [sys.executable, "-Sc", _LAUNCHER, *words]
    done = subprocess.run(launch, input=text.encode(), capture_output=True, cwd=folder)
    if done.returncode:
        sys.exit(f"{' '.join(words)} failed:\n{done.stderr.decode(errors='replace')[-2000:]}")
    seconds, peak = map(float, done.stderr.split()[-2:])
    return Cost(
        seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e6, done.stdout.decode()
    )


def print_row(cells: Iterable[object]) -> None:
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def print_header(*names: str) -> None:
    print()
    print_row(names)
    print("|---" * len(names) + "|")


def for_moses2(model):
    """Moses2 does not count the words that the language model lacks, which are passed through."""
    unknown = model.weights["pass_through"] + model.weights["unknown_to_language_model"]
    return model.with_weights({"pass_through": unknown, "unknown_to_language_model": 0})


def with_binary_lm(ini: Path) -> Path:
    """Have an exported moses.ini use KenLM's fastest structure."""
    run("build_binary", "probing", ini.with_name("lm.arpa"), ini.with_name("lm.bin"))
    ini.write_text(ini.read_text("utf-8").replace("lm.arpa", "lm.bin"), "utf-8")
    return ini


def moses_pass(program: str, ini: Path, text: Path, *options: object) -> Pass:
    lines = list(read_lines(text))
    command = [program, "-f", ini, "-threads", 1, "-v", 0, "-output-hypo-score", *options]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    start = time.perf_counter()
    with subprocess.Popen(list(map(str, command)), encoding="utf-8", **pipes) as process:
        print(WARM_UP, file=process.stdin, flush=True)
        if not process.stdout.readline():
            sys.exit(f"{program} could not load {ini}")
        loaded = time.perf_counter()
        with ThreadPoolExecutor(1) as feeder:
            feeder.submit(print, *lines, sep="\n", file=process.stdin, flush=True)
            answers = [process.stdout.readline().strip().partition(" ") for _ in lines]
        seconds = time.perf_counter() - loaded
        process.kill()  # Freeing its tables would take longer than the pass.
    scores, _, texts = zip(*answers, strict=True)
    return Pass(loaded - start, seconds, list(map(float, scores)), list(texts))


def synmt_pass(model: Path, text: Path, beam: int | None, threads: int = 0) -> Pass:
    """`decode_all` on some threads, or with none `decode` in a loop."""
    command = [sys.executable, __file__, model, text, beam or 0, threads]
    output = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, check=True).stdout
    return Pass(*json.loads(output))


def _own_pass(folder: str, lines: Sequence[str], beam: int | None, threads: int) -> Pass:
    start = time.perf_counter()
    model = synmt.load(folder)
    synmt.decode(model, WARM_UP)
    loaded = time.perf_counter()
    if threads:
        results = synmt.decode_all(model, lines, beam=beam, threads=threads)
    else:
        results = (synmt.decode(model, line, beam=beam) for line in lines)
    scores, texts = zip(*((result.score, str(result)) for result in results), strict=True)
    return Pass(loaded - start, time.perf_counter() - loaded, list(scores), list(texts))


if __name__ == "__main__":
    folder, text, beam, threads = sys.argv[1:]
    print(json.dumps(_own_pass(folder, list(read_lines(text)), int(beam) or None, int(threads))))
