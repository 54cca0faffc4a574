"""Alignment error rate, time and memory of whole processes, beside the peers that are on PATH.

    python benchmarks/alignment.py DATA [SYSTEM ...]

DATA holds `alignment/xlwa-*`, `alignment/hansards` and `tanaka`. The peers are `fast_align` and
`eflomal-align`; their time leaves out symmetrisation.
"""

import argparse
import shutil
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from statistics import mean

from timing import Cost, run

import synmt
from synmt.runtime.files import read_lines, write_lines

LANGUAGES = ["es", "it", "nl", "hu", "ru"]
LINKS, FORWARD, REVERSE = "links", "forward", "reverse"


def run_to(command: list[str], folder: Path, output: str) -> Cost:
    cost = run(*command, folder=folder)
    (folder / output).write_text(cost.output)
    return cost


def run_synmt(options: list[str], folder: Path) -> Cost:
    program = shutil.which("synmt", path=Path(sys.executable).parent) or "synmt"
    return run_to([program, "align", "source", "target", *options], folder, LINKS)


def run_fast_align(folder: Path) -> Cost:
    command = ["fast_align", "-i", "joined", "-d", "-o", "-v"]
    forward, reverse = run_to(command, folder, FORWARD), run_to([*command, "-r"], folder, REVERSE)
    synmt.symmetrize(folder / FORWARD, folder / REVERSE).write(folder / LINKS)
    return Cost(forward.seconds + reverse.seconds, max(forward.megabytes, reverse.megabytes), "")


def run_eflomal(folder: Path) -> Cost:
    command = ["eflomal-align", "--overwrite", "-i", "joined", "-f", FORWARD, "-r", REVERSE]
    cost = run_to(command, folder, "messages")
    synmt.symmetrize(folder / FORWARD, folder / REVERSE).write(folder / LINKS)
    return cost


SYSTEMS: dict[str, Callable[[Path], Cost]] = {
    "synmt": partial(run_synmt, []),
    "ibm3": partial(run_synmt, ["--model", "ibm3"]),
    "hmm-ibm3": partial(run_synmt, ["--model", "hmm-ibm3"]),
    "fast_align": run_fast_align,
    "eflomal-align": run_eflomal,
}
PEERS = {"fast_align", "eflomal-align"}


def measure(system: str, source: Path, target: Path) -> tuple[Cost, float]:
    """The cost, and the AER in percent where the folder has gold links."""
    with tempfile.TemporaryDirectory() as scratch:
        folder, sides = Path(scratch), [list(read_lines(path)) for path in (source, target)]
        write_lines(folder / "source", sides[0])
        write_lines(folder / "target", sides[1])
        write_lines(folder / "joined", map(" ||| ".join, zip(*sides, strict=True)))
        cost, gold = SYSTEMS[system](folder), source.with_name("gold.align")
        return cost, 100 * synmt.score_alignments(folder / LINKS, gold).aer if gold.exists() else 0


def row(system: str, data: Path) -> list[str]:
    """The small corpora come first, and leave the kernels compiled."""
    folders = [
        data / "alignment" / name for name in [*(f"xlwa-{x}" for x in LANGUAGES), "hansards"]
    ]
    *small, (hansards, error) = (
        measure(system, folder / "text.src.gz", folder / "text.trg.gz") for folder in folders
    )
    tanaka, _ = measure(system, data / "tanaka/train.en.gz", data / "tanaka/train.ja.gz")
    errors = [error for _, error in small]
    figures = [*errors, mean(errors), error, hansards.seconds, tanaka.seconds]
    memory = max(hansards.megabytes, tanaka.megabytes)
    return [system, *(f"{figure:.1f}" for figure in figures), f"{memory:.0f}"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("systems", nargs="*", help=f"some of {', '.join(SYSTEMS)}")
    arguments = parser.parse_args()
    if unknown := set(arguments.systems) - set(SYSTEMS):
        parser.error(f"unknown systems: {', '.join(sorted(unknown))}")
    header = ["aligner", *LANGUAGES, "mean", "Hansards", "Hansards, s", "Tanaka, s", "peak MB"]
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    for system in arguments.systems or SYSTEMS:
        if system in PEERS and not shutil.which(system):
            print(f"{system} is not on PATH", file=sys.stderr)
        else:
            print("|", " | ".join(row(system, arguments.data)), "|", flush=True)


if __name__ == "__main__":
    main()
