"""Training on large corpora, rule extraction beside Moses', and what a cluster would move.

    python benchmarks/scale.py ../shared/data [training] [extraction] [traffic]

`extraction` uses Moses' `extract-rules`, `score` and `consolidate` if they are on PATH.
"""

import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

import large_corpus
from distributed import Client, get_task_stream
from moses_training import RULE_PROGRAMS, SYNMT_LIMITS, rule_table
from timing import SYNMT, installed, print_header, print_row, run

import synmt
from synmt.runtime.files import read_lines

SIZES = 100_000, 1_000_000


def training(data: Path, work: Path) -> None:
    print_header("pairs", "source types", "rules", "s", "peak MB", "model, MB", "first line, s")
    for size in SIZES:
        files, folder = large_corpus.write(data, size, work / "corpus"), work / f"model{size}"
        cost = run(*SYNMT, "train", *files, "-o", folder)
        first = run(*SYNMT, "translate", folder, text="he is kind .\n")
        model, stored = synmt.load(folder), sum(path.stat().st_size for path in folder.iterdir())
        counts = size, len(model.table.source_vocabulary), len(model)
        figures = *counts, cost.seconds, cost.megabytes, stored / 1e6
        print_row([*(f"{figure:,.0f}" for figure in figures), f"{first.seconds:.2f}"])


def extraction(data: Path, work: Path) -> None:
    files = [data / f"tanaka/train.{name}.gz" for name in ("en", "ja", "en-ja.mgiza.align")]
    corpus = synmt.read_corpus(*files[:2])
    links, lm = synmt.read_alignments(files[2], corpus), synmt.LanguageModel.train(["a"])
    synmt.induce(corpus[:100], links[:100], style="hiero", lm=lm)  # Loads the kernels.
    start = time.perf_counter()
    rules = len(synmt.induce(corpus, links, style="hiero", lm=lm))
    print_header("built by", "rules", "seconds")
    print_row(["synmt", f"{rules:,}", f"{time.perf_counter() - start:.1f}"])
    if installed(*RULE_PROGRAMS):
        texts = [list(read_lines(path)) for path in files]
        for name, limits in ("synmt's limits", SYNMT_LIMITS), ("its narrower defaults", ()):
            rules, seconds = rule_table(texts, work, *limits)
            print_row([f"Moses, {name}", f"{rules:,}", f"{seconds:.1f}"])


def traffic(data: Path, work: Path) -> None:
    """Two workers on this machine. The driver's share is its own processor time."""
    corpus = synmt.read_corpus(*large_corpus.write(data, SIZES[0], work / "corpus"))
    lm = synmt.LanguageModel.train(["a"])
    with Client(n_workers=2, threads_per_worker=1, dashboard_address=None) as client:
        with synmt.computing(cluster=client):  # Loads the kernels.
            synmt.induce(corpus[:5000], synmt.align(corpus[:5000]), lm=lm)
        print_header("step", "jobs", "s a job", "MB returned a job", "MB written", "driver, s")

        def measured(name, work):
            written, start = client.run(_written), time.process_time()
            with get_task_stream(client) as stream, synmt.computing(cluster=client):
                result = work()
            driver, jobs = time.process_time() - start, stream.data
            totals = Counter(client.run(_written))
            totals.subtract(written)
            spans = [span for job in jobs for span in job["startstops"]]
            seconds = sum(span["stop"] - span["start"] for span in spans) / len(jobs)
            sent = sum(job["nbytes"] for job in jobs) / len(jobs) / 1e6
            figures = f"{seconds:.3f}", f"{sent:.1f}", f"{totals.total() / 1e6:,.0f}"
            print_row([name, len(jobs), *figures, f"{driver:.1f}"])
            return result

        links = measured("alignment", lambda: synmt.align(corpus))
        measured("extraction", lambda: synmt.induce(corpus, links, lm=lm))


def _written() -> int:
    import psutil  # Comes with Dask.

    return psutil.Process().io_counters().write_bytes


if __name__ == "__main__":
    for part in sys.argv[2:] or ["training", "extraction", "traffic"]:
        with tempfile.TemporaryDirectory() as folder:
            globals()[part](Path(sys.argv[1]), Path(folder))
