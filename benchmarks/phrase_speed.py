"""The phrase model beside Moses: the last tables of docs/speed.md.

python benchmarks/phrase_speed.py ../shared/data

Needs Moses' `extract`, `score`, `consolidate`, `lexical-reordering-score`, `CreateProbingPT` and
`moses2`, KenLM's `build_binary` and `sort` on PATH; without them only synmt runs.
"""

import argparse
import os
import re
import tempfile
import time
from collections import Counter
from pathlib import Path
from statistics import fmean

from sacrebleu import corpus_bleu
from timing import (
    Pass,
    installed,
    moses_pass,
    print_header,
    print_row,
    run,
    synmt_pass,
    with_binary_lm,
)

import synmt
from synmt.grammar.model import LM_UNKNOWN
from synmt.runtime.files import read_lines, write_lines

CORPORA = {"tanaka": ("en", "ja"), "multi30k": ("en", "de")}
BUILDERS = "extract", "score", "consolidate", "lexical-reordering-score", "sort"
DECODERS = "CreateProbingPT", "moses2", "build_binary"
POP_LIMIT = 400


def compare(data: Path, source: str, target: str, work: Path, options: argparse.Namespace) -> None:
    def part(name: str) -> synmt.Corpus:
        return synmt.read_corpus(data / f"{name}.{source}.gz", data / f"{name}.{target}.gz")

    print(f"\n### {data.name}")
    corpus, links = part("train"), data / f"train.{source}-{target}.mgiza.align.gz"
    alignments = synmt.read_alignments(links, corpus)
    lm = synmt.LanguageModel.train(corpus.target)
    few = range(100)  # Loads the kernels.
    synmt.induce(corpus.select(few), alignments.select(few), style="phrase", lm=lm)
    start = time.perf_counter()
    model = synmt.induce(corpus, alignments, style="phrase", lm=lm, threads=1)
    seconds = time.perf_counter() - start
    print_header("tables built by", "phrase pairs", "seconds")
    print_row(["synmt", f"{len(model):,}", f"{seconds:.1f}"])
    if options.peers and installed(*BUILDERS):
        files = data / f"train.{source}.gz", data / f"train.{target}.gz", links
        pairs, seconds = build_with_moses(*(list(read_lines(file)) for file in files), work)
        print_row(["Moses", f"{pairs:,}", f"{seconds:.1f}"])

    model = synmt.tune(model, part("dev"))
    # Moses2 does not count the words that the language model lacks, which are passed through.
    unknown = model.weights["pass_through"] + model.weights[LM_UNKNOWN]
    model = model.with_weights({"pass_through": unknown, LM_UNKNOWN: 0})
    model.save(work / "model")
    text = data / f"test.{source}.gz"
    references = list(read_lines(data / f"test.{target}.gz"))

    def note(name: str, beam: int | None, result: Pass) -> None:
        bleu = corpus_bleu(result.texts, [references], tokenize="none", force=True).score
        rate, score = len(references) / result.seconds, fmean(result.scores)
        print_row([name, beam or "default", f"{rate:,.0f}", f"{bleu:.1f}", f"{score:.3f}"])

    print_header("decoder", "beam", "sentences/s", "BLEU", "mean score")
    for beam in None, *options.beams:
        note("synmt", beam, synmt_pass(work / "model", text, beam))
    if options.peers and installed(*DECODERS):
        ini = with_binary_table(with_binary_lm(synmt.export_model(model, work / "moses", "moses")))
        search = "-search-algorithm", 1, "-cube-pruning-pop-limit", POP_LIMIT
        note("Moses2, cube pruning", POP_LIMIT, moses_pass("moses2", ini, text, *search))


def build_with_moses(
    sources: list[str], targets: list[str], links: list[str], work: Path
) -> tuple[int, float]:
    """Steps 5 to 7 of Moses' training, on one core. Its lexicons are made off the clock."""
    for name, lines in ("f", sources), ("e", targets), ("a", links):
        write_lines(work / name, lines)
    write_lexicons(sources, targets, links, work)
    os.environ["LC_ALL"] = "C"

    def ordered(name: str) -> Path:
        run("sort", "--parallel=1", "-o", work / name, work / name)
        return work / name

    start = time.perf_counter()
    files = (work / name for name in ("e", "f", "a", "pairs"))
    run("extract", *files, 7, "orientation", "--model", "wbe-msd")
    run("score", ordered("pairs"), work / "lex.f2e", work / "direct")
    run("score", ordered("pairs.inv"), work / "lex.e2f", work / "inverse", "--Inverse")
    run("consolidate", work / "direct", ordered("inverse"), work / "table")
    kind = "wbe msd wbe-msd-bidirectional-fe"
    run("lexical-reordering-score", ordered("pairs.o"), 0.5, work / "reordering.", "--model", kind)
    seconds = time.perf_counter() - start
    return sum(1 for _ in read_lines(work / "table")), seconds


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


def with_binary_table(ini: Path) -> Path:
    """Merge the phrase and reordering tables into Moses2's own binary one."""
    config, folder = ini.read_text("utf-8"), ini.parent
    tables = (read_lines(folder / name) for name in ("phrase-table", "reordering-table"))
    merged = (
        f"{phrase} ||| ||| {{{{LexRO {turns.rpartition('||| ')[2]}}}}}"
        for phrase, turns in zip(*tables, strict=True)
    )
    write_lines(folder / "merged", sorted(merged))
    width = re.search(r"TranslationModel0 num-features=(\d+)", config)[1]
    scores = "--num-scores", width, "--num-lex-scores", 6, "--log-prob"
    run("CreateProbingPT", *scores, "--input-pt", folder / "merged", "--output-dir", folder / "bin")
    config = config.replace("PhraseDictionaryMemory", "ProbingPT").replace("phrase-table", "bin")
    ini.write_text(re.sub(r"path=\S*reordering-table", "property-index=0", config), "utf-8")
    return ini


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the corpora")
    parser.add_argument("--corpora", nargs="+", choices=list(CORPORA), default=list(CORPORA))
    parser.add_argument("--beams", nargs="*", type=int, default=[50, 100, POP_LIMIT])
    parser.add_argument("--no-peers", dest="peers", action="store_false")
    options = parser.parse_args()
    for name in options.corpora:
        with tempfile.TemporaryDirectory() as work:
            compare(options.data / name, *CORPORA[name], Path(work), options)


if __name__ == "__main__":
    main()
