"""Time and memory of training on Tanaka and of translating with the result, kernels warm.

python benchmarks/end_to_end.py ../shared/data
"""

import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

from timing import SYNMT, print_header, print_row, run, synmt_pass

import synmt
from synmt.induction.styles import choose_style, default_weights
from synmt.runtime.files import read_lines, write_lines


def process(name: str, *command: object, text: str = "") -> None:
    cost = run(*command, text=text)
    print_row([name, f"{cost.seconds:.2f}", f"{cost.megabytes:,.0f}"])


def main(data: Path, scratch: Path) -> None:
    tanaka, bare, full = data / "tanaka", scratch / "bare", scratch / "full"
    train = [*SYNMT, "train", tanaka / "train.en.trees.gz", tanaka / "train.ja.gz"]
    dev = tanaka / "dev.en.gz", tanaka / "dev.ja.gz"
    print_header("process", "seconds", "peak MB")
    process("`import synmt`", sys.executable, "-c", "import synmt")
    process("`synmt --help`", *SYNMT, "--help")
    process("`synmt lm`", *SYNMT, "lm", tanaka / "train.ja.gz", "-o", scratch / "lm.arpa")
    lean = "--no-tune", "--no-parser", "--no-rescore"
    process(f"`synmt train {' '.join(lean)}`", *train, *lean, "-o", bare)
    process("`synmt train --dev`", *train, "--dev", *dev, "-o", full)
    process("`synmt translate`, one sentence", *SYNMT, "translate", full, text="he is kind .\n")

    model, pairs = synmt.load(full), synmt.read_corpus(*dev)
    weights = default_weights(choose_style(model.style, synmt.read_corpus(*train[-2:])), False)
    untuned = replace(model, weights=weights, stored_index=None)
    untuned = untuned.with_rescorer(replace(model.rescorer, reweighting={}))
    for seed in range(3):
        start = time.perf_counter()
        tuned = synmt.tune(untuned, pairs, seed=seed)
        seconds = time.perf_counter() - start
        bleu = synmt.evaluate(tuned, tanaka / "test.en.gz", tanaka / "test.ja.gz").bleu
        print_row([f"`synmt.tune`, seed {seed}: {bleu:.1f} BLEU on test", f"{seconds:.2f}", ""])

    europarl = list(read_lines(data / "alignment/hansards/text.src.gz"))[447:]
    long_lines = [line for line in europarl if len(line.split()) >= 30][:100]
    write_lines(scratch / "long", long_lines)
    write_lines(scratch / "huge", [" ".join(" ".join(long_lines).split()[:1000])])
    test, references = tanaka / "test.en.gz", [list(read_lines(tanaka / "test.ja.gz"))]
    print_header("model", "input", "threads", "sentences/s", "words/s", "BLEU")
    for name, folder, text, kind, threads in [
        ("untuned, no parser or rescorer", bare, test, "test", 1),
        ("default", full, test, "test", 1),
        ("default", full, test, "test", 2),
        ("default", full, scratch / "long", "100 Europarl lines of 30 words or more", 1),
        ("default", full, scratch / "huge", "one line of 1,000 words", 1),
    ]:
        done, lines = synmt_pass(folder, text, None, threads), list(read_lines(text))
        bleu = ""
        if text == test:
            from sacrebleu import corpus_bleu

            bleu = f"{corpus_bleu(done.texts, references, tokenize='none', force=True).score:.1f}"
        rates = len(lines) / done.seconds, len(" ".join(lines).split()) / done.seconds
        print_row([name, kind, threads, f"{rates[0]:.3g}", f"{rates[1]:,.0f}", bleu])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(sys.argv[1]), Path(folder))
