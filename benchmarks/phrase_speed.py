"""The phrase model beside Moses: tables and decoding.

python benchmarks/phrase_speed.py ../shared/data

Needs Moses' `extract`, `score`, `consolidate`, `lexical-reordering-score`, `CreateProbingPT` and
`moses2`, KenLM's `build_binary` and `sort` on PATH; without them only synmt runs.
"""

import argparse
import re
import tempfile
import time
from pathlib import Path
from statistics import fmean

from moses_training import PHRASE_PROGRAMS, phrase_table
from sacrebleu import corpus_bleu
from timing import (
    Pass,
    for_moses2,
    installed,
    moses_pass,
    print_header,
    print_row,
    run,
    synmt_pass,
    with_binary_lm,
)

import synmt
from synmt.runtime.files import read_lines, write_lines

CORPORA = {"tanaka": ("en", "ja"), "multi30k": ("en", "de")}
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
    if options.peers and installed(*PHRASE_PROGRAMS):
        files = data / f"train.{source}.gz", data / f"train.{target}.gz", links
        pairs, seconds = phrase_table([list(read_lines(file)) for file in files], work)
        print_row(["Moses", f"{pairs:,}", f"{seconds:.1f}"])

    model = for_moses2(synmt.tune(model, part("dev")))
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
