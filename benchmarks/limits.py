"""Go just past each limit of docs/limits.md, under caps on processor time and memory.

    python benchmarks/limits.py [NAME...]

Each trial runs in a process of its own, and must give a result or one of synmt's errors. Needs a
Unix. Run the tests first, so that the kernels are compiled.
"""

import contextlib
import random
import resource
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import synmt
from synmt.corpus.tokenizers import split_text

MEMORY_CAP, SECONDS_CAP = 8 << 30, 120
ENJA = Path(str(files("synmt.corpora"))) / "enja"
AMBIGUOUS = "S -> S:1 S:2 ||| S:1 S:2\nS -> S:1 S:2 ||| S:2 S:1\nS -> 'a' ||| 'x'\nS -> 'a' ||| 'y'"


def model(style: str, **options: Any) -> Any:
    corpus = synmt.read_corpus(ENJA / "train.en.trees", ENJA / "train.ja.trees")
    return synmt.train(corpus, style=style, **options)


def text(length: int) -> list[str]:
    return ((ENJA / "test.en").read_text().split() * length)[:length]


def numbered(length: int) -> list[str]:
    return [f"w{number}" for number in range(length)]


def written(rules: str = AMBIGUOUS) -> Any:
    return synmt.TreeGrammar.fromstring(rules)


def monotone(length: int, style: str, **options: Any) -> Any:
    """A model from one pair whose words are linked in order."""
    side = [f"(S {' '.join(f'(N {word})' for word in numbered(length))})"]
    links = [[(place, place) for place in range(length)]]
    return synmt.train(synmt.read_corpus(side, side), alignment=links, style=style, **options)


def sheet(content: str) -> object:
    Path("a.csv").write_text(content)
    return synmt.read_corpus("a.csv")


def rescorer() -> object:
    """With its limits lowered: at their real size, training alone outlasts the cap."""
    from synmt.rescoring import model as rescoring

    rescoring.MOST_WORDS, rescoring.MOST_TOKENS = 50, 1000
    corpus = synmt.read_corpus(ENJA / "train.en.trees", ENJA / "train.ja.trees")
    return type(rescoring.Rescorer.train(corpus, synmt.align(corpus))).__name__


def sampled() -> object:
    """With the limits lowered, as for the rescorer."""
    from synmt.parser import model as parser
    from synmt.pipeline import training
    from synmt.rescoring import model as rescoring

    parser.TRAINING_WORDS, rescoring._BILINGUAL_PAIRS = 1000, 100
    training.LARGE_ENOUGH = training._MOST_TUNED_ON = 200
    return model("tree-to-string")


def many_features() -> object:
    rules = "\n".join(f"S -> 'a' ||| 'a a a {word}' [{word}=1]" for word in numbered(41))
    dev = synmt.read_corpus(["a"], ["a a a w3"])
    return synmt.tune(written(rules), dev, optimizer="mert")


def many_labels() -> object:
    trees = [f"(L{number} a)" for number in range(65)]
    corpus = synmt.read_corpus(trees, ["x"] * 65, source_format="trees")
    return synmt.decode(synmt.train(corpus, alignment=["0-0"] * 65), "a")


def many_translations() -> int:
    corpus = synmt.read_corpus(["a"] * 51, numbered(51))
    return len(synmt.decode_nbest(synmt.train(corpus, alignment=["0-0"] * 51), "a", n=100))


def many_conjuncts() -> object:
    rules = [f"S -> '{word}' ||| is_{word}(ada)" for word in numbered(16)]
    grammar = "\n".join(["S -> S:1 'and' S:2 ||| ($1 & $2)", *rules])
    return synmt.generate(grammar, " & ".join(f"is_{word}(ada)" for word in numbered(16)))


def explorer() -> object:
    from synmt.view.explorer import create_app

    page = create_app(written()).test_client().get("/", query_string={"q": "a " * 201})
    return "at most 200 words" in page.text


TRIALS: dict[str, Callable[[], object]] = {
    "cell": lambda: sheet(f"a,{'b' * 131_073}\n"),
    "title": lambda: sheet("title\n" * 10 + "en,fr\na,b\n"),
    "word": lambda: len(split_text("a" * 200 + ".")),
    "link": lambda: synmt.read_alignments(["1000000-0"]),
    "depth": lambda: synmt.train(synmt.read_corpus(["(S " * 100_000 + "a" + ")" * 100_000], ["x"])),
    "aligned": lambda: synmt.align(synmt.read_corpus(["a", "a " * 2049], ["x", "x"])),
    "given-links": lambda: monotone(2049, "hiero"),
    "span": lambda: monotone(16, "hiero"),
    "strict-span": lambda: monotone(41, "tree-to-tree", strict=True),
    "phrase": lambda: max(len(rule.source) for rule in monotone(8, "phrase").rules()),
    "order": lambda: synmt.LanguageModel.train(["a"], order=13),
    "rescorer": rescorer,
    "samples": sampled,
    "rules": lambda: synmt.train(synmt.read_corpus(["a"], ["x"]), max_rules=300_000_001),
    "mert": many_features,
    "compact": lambda: synmt.train(
        synmt.read_corpus(*[[f"a{n // 45} b{n % 45}" for n in range(2001)]] * 2), style="compact"
    ),
    "feature": lambda: written("S -> 'a' ||| 'x' [f=1e30]"),
    "tokens": lambda: synmt.decode(model("hiero"), text(1001)),
    "table": many_translations,
    "variants": many_labels,
    "parser": lambda: len(synmt.decode(model("tree-to-string"), text(61)).source_tree.leaves()),
    "distortion": lambda: replace(model("phrase"), distortion_limit=63),
    "word-piece": lambda: len(synmt.decode(model("word"), text(41)).tokens),
    "word-beam": lambda: synmt.decode(model("word"), text(4), beam=10_001),
    "chart": lambda: synmt.decode_forest(model("hiero"), text(1000), beam=10**6),
    "stacks": lambda: synmt.decode_forest(model("phrase"), text(1000), beam=10**6),
    "nbest": lambda: len(synmt.decode_nbest(written(), "a " * 30, n=10**8, distinct=False)),
    "copies": lambda: synmt.decode(written("S -> S 'a' ||| S S\nS -> 'a' ||| 'x'"), "a " * 27),
    "biparse": lambda: synmt.biparse(written(), "a " * 1001, "x"),
    "biparse-forest": lambda: synmt.biparse(
        written(), "a " * 70, random.Random(0).choices("xy", k=70)
    ),
    "lambda": lambda: synmt.analyze(r"S -> 'a' ||| (\P.P(P))(\P.P(P))", "a"),
    "generation": many_conjuncts,
    "explorer": explorer,
}


def attempt(name: str) -> None:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS_CAP, SECONDS_CAP))
    with TemporaryDirectory() as folder, contextlib.chdir(folder):
        try:
            outcome = f"gave {TRIALS[name]()!r:.80}"
        except synmt.SynmtError as error:
            outcome = f"refused: {error!s:.100}"
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
    print(f"{name:15}{time.process_time():5.0f} s{megabytes:6} MB  {outcome}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--one"]:
        attempt(sys.argv[2])
    else:
        command = [sys.executable, __file__, "--one"]
        failed = [n for n in sys.argv[1:] or TRIALS if subprocess.run([*command, n]).returncode]
        sys.exit(f"failed: {' '.join(failed)}" if failed else 0)
