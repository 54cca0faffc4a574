"""Every feature, by command and by API, on corpora that no setting was chosen for.

    python benchmarks/everything.py ../shared/data [--corpus PUD] [--feature align]

A command is timed as a whole process. A call is timed in a process of its own, after the corpus
or model has been read and the same call has run on a toy. A ratio is a peer's time over the
command's, for the peers on PATH: `fast_align`, KenLM's `lmplz` and `moses2`.
"""

import argparse
import re
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cached_property
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from timing import SYNMT, for_moses2, moses_pass, print_header, print_row, run, with_binary_lm

import synmt
from synmt.runtime.files import read_lines, write_lines

CORPORA = {
    "PUD": ("pud/en.conllu.gz", "pud/de.conllu.gz"),
    "Multi30k en-fr": ("multi30k/train.en.trees.gz", "multi30k/train.fr.gz"),
    "Tanaka ja-en": ("tanaka/train.ja.gz", "tanaka/train.en.trees.gz"),
    "Europarl": ("alignment/hansards/text.src.gz", "alignment/hansards/text.trg.gz"),
}
HELD_OUT = 100  # Pairs to tune on, and as many to translate.


class Work:
    """One corpus's files, and what has been made from them."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def __truediv__(self, name: str) -> Path:
        return self.folder / name

    def prepare(self, corpus: synmt.Corpus) -> None:
        self.folder.mkdir()
        parts = corpus.split(dev=HELD_OUT, test=HELD_OUT)
        for name, part in zip(("train", "dev", "test"), parts, strict=True):
            for suffix, side in ("src", part.source), ("trg", part.target):
                parses = [side.parse(line) for line in range(len(side))]
                write_lines(self / f"{name}.{suffix}", (" ".join(p.words) for p in parses))
                write_lines(
                    self / f"{name}.{suffix}.full",
                    (p.bracketed() if p.nodes else " ".join(p.words) for p in parses),
                )
                if name == "train" and side.has_trees:
                    shutil.copy(self / f"train.{suffix}.full", self / "treebank")
        pair = min(
            parts[0][:200], key=lambda pair: abs(len(pair.source) - 6) + len(pair.target) / 9
        )
        write_lines(self / "pair", map(" ".join, pair[:2]))
        write_lines(self / "words.tsv", [f"{pair.source[0]}\tcorrected"])

    @cached_property
    def corpus(self) -> synmt.Corpus:
        return synmt.read_corpus(self / "train.src.full", self / "train.trg.full")

    @cached_property
    def dev(self) -> synmt.Corpus:
        return synmt.read_corpus(self / "dev.src", self / "dev.trg")

    @cached_property
    def model(self) -> synmt.TreeGrammar:
        return synmt.load(self / "model")

    @cached_property
    def pair(self) -> list[str]:
        return list(read_lines(self / "pair"))


class Feature(NamedTuple):
    command: str  # {0} and {1} are a short training pair.
    call: Callable[[Work], object]
    reads: str = ""  # What is loaded off the clock.
    peer: Callable[[Work], float | None] = lambda work: None


def fast_align(work: Work) -> float | None:
    if shutil.which("fast_align"):
        sides = (read_lines(work / name) for name in ("train.src", "train.trg"))
        write_lines(work / "joined", map(" ||| ".join, zip(*sides, strict=True)))
        command = "fast_align", "-i", work / "joined", "-d", "-o", "-v"
        return run(*command).seconds + run(*command, "-r").seconds


def lmplz(work: Work) -> float | None:
    if shutil.which("lmplz"):
        options = "-o", 5, "-S", "1G", "--discount_fallback", "--text", work / "train.trg"
        return run("lmplz", *options, "--arpa", work / "peer.arpa").seconds


def moses2(work: Work) -> float | None:
    """On the exported rules that the test set needs, at the same beam, with no rescorer."""
    if shutil.which("moses2") and shutil.which("build_binary"):
        ini = synmt.export_model(for_moses2(synmt.load(work / "small")), work / "moses", "moses")
        options = "-cube-pruning-pop-limit", 400, "-threads", 2
        done = moses_pass("moses2", with_binary_lm(ini), work / "test.src", *options)
        return done.loading + done.seconds


TRAIN = "train train.src.full train.trg.full"
FEATURES = {
    "align": Feature(
        "align train.src train.trg", lambda w: synmt.align(w.corpus), "corpus", fast_align
    ),
    "lm": Feature(
        "lm train.trg -o lm.arpa",
        lambda w: synmt.LanguageModel.train(w.corpus.target),
        "corpus",
        lmplz,
    ),
    "parser": Feature(
        "parser train treebank -o parser", lambda w: synmt.TreebankParser.train(w / "treebank")
    ),
    "train phrases": Feature(
        f"{TRAIN} --style phrase --no-tune -o phrases",
        lambda w: synmt.train(w.corpus, style="phrase", tune=False),
        "corpus",
    ),
    "train": Feature(
        f"{TRAIN} --no-tune -o model", lambda w: synmt.train(w.corpus, tune=False), "corpus"
    ),
    "tune": Feature("tune model dev.src dev.trg", lambda w: synmt.tune(w.model, w.dev), "model"),
    "filter": Feature(
        "grammar filter model test.src -o small",
        lambda w: w.model.for_text(w / "test.src"),
        "model",
    ),
    "translate": Feature(
        "translate model test.src",
        lambda w: list(synmt.decode_all(w.model, w / "test.src")),
        "model",
        moses2,
    ),
    "translate phrases": Feature(
        "translate phrases test.src",
        lambda w: list(synmt.decode_all(synmt.load(w / "phrases"), w / "test.src")),
    ),
    "100 best, trees": Feature(
        "translate model test.src --nbest 100 --tree",
        lambda w: [
            (r.features, r.tree)
            for line in read_lines(w / "test.src")
            for r in synmt.decode_nbest(w.model, line, 100)
        ],
        "model",
    ),
    "evaluate": Feature(
        "evaluate model test.src test.trg",
        lambda w: synmt.evaluate(w.model, w / "test.src", w / "test.trg"),
        "model",
    ),
    "rules": Feature(
        "rules model --reorders", lambda w: str(w.model.rules(reorders=True)[:20]), "model"
    ),
    "summary": Feature("rules model --summary", lambda w: str(w.model.rules().summary()), "model"),
    "explain": Feature(
        "explain model {0}", lambda w: str(synmt.explain(w.model, w.pair[0])), "model"
    ),
    "draw": Feature(
        "graph translation model {0} -o picture.svg",
        lambda w: synmt.draw(synmt.decode(w.model, w.pair[0])).save(w / "picture.svg"),
        "model",
    ),
    "edit": Feature(
        "edit model words.tsv --show pair --dry-run",
        lambda w: synmt.decode(synmt.edit(w.model, w / "words.tsv"), w.pair[0]),
        "model",
    ),
    "sample": Feature(
        "sample model -n 10000", lambda w: list(synmt.sample(w.model, 10000)), "model"
    ),
    "biparse": Feature(
        "biparse model {0} {1}", lambda w: synmt.biparse(w.model, *w.pair).count(), "model"
    ),
    "prune": Feature(
        "grammar prune model --min-count 2 -o pruned",
        lambda w: w.model.pruned(min_count=2),
        "model",
    ),
    "invert": Feature(
        "grammar invert pruned -o inverted", lambda w: synmt.load(w / "pruned").inverted()
    ),
    "export": Feature(
        "export pruned --format cdec -o cdec",
        lambda w: synmt.export_model(synmt.load(w / "pruned"), w / "cdec", "cdec"),
    ),
    "import": Feature(
        "import cdec/cdec.ini --format cdec -o imported",
        lambda w: synmt.import_model(w / "cdec/cdec.ini", "cdec"),
    ),
    "save": Feature("grammar convert model -o copy", lambda w: w.model.save(w / "copy"), "model"),
}


def by_command(feature: Feature, work: Work):
    words = [word.format(*work.pair) for word in feature.command.split()]
    return run(*SYNMT, *words, folder=work.folder)


def by_call(name: str, toy: Work, work: Work) -> None:
    feature = FEATURES[name]
    feature.call(toy)
    getattr(work, feature.reads, None)
    start = time.perf_counter()
    feature.call(work)
    print(time.perf_counter() - start)


def main(options: argparse.Namespace, scratch: Path) -> None:
    toy, enja = Work(scratch / "toy"), files("synmt.corpora") / "enja"
    toy.prepare(synmt.read_corpus(str(enja / "train.en.trees"), str(enja / "train.ja.trees")))
    chosen = {name: FEATURES[name] for name in options.feature or FEATURES}
    for feature in chosen.values():
        by_command(feature, toy)
    for corpus in options.corpus or CORPORA:
        work = Work(scratch / re.sub(r"\W", "", corpus))
        work.prepare(synmt.read_corpus(*(options.data / name for name in CORPORA[corpus])))
        print_header(corpus, "command, s", "peak MB", "call, s", "peak MB", "peer / command")
        for name, feature in chosen.items():
            if name == "parser" and not (work / "treebank").exists():
                continue
            command, peer = by_command(feature, work), feature.peer(work)
            call = run(sys.executable, __file__, "--call", name, toy.folder, work.folder)
            seconds = float(call.output.split()[-1])
            figures = f"{command.seconds:.2f}", f"{command.megabytes:,.0f}", f"{seconds:.2f}"
            ratio = f"{peer / command.seconds:.1f}" if peer else ""
            print_row([name, *figures, f"{call.megabytes:,.0f}", ratio])


if __name__ == "__main__":
    if sys.argv[1:2] == ["--call"]:
        sys.exit(by_call(sys.argv[2], *(Work(Path(folder)) for folder in sys.argv[3:])))
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--corpus", choices=CORPORA, action="append")
    parser.add_argument(
        "--feature", choices=FEATURES, action="append", help="some need earlier ones"
    )
    with tempfile.TemporaryDirectory() as folder:
        main(parser.parse_args(), Path(folder))
