"""The compact style on GeoQuery and SCAN.

    python benchmarks/semantic_parsing.py [geoquery] [scan] [translation] [cross-validation]

Choose settings by `cross-validation` alone, which never reads a test set.
"""

import argparse
import gzip
import time
from pathlib import Path

import synmt
from synmt.corpus.terms import parse_term
from synmt.semantics.compact import Settings, learn_compact

DATA = Path(__file__).parents[2] / "shared" / "data"
FOLDS = 5
ALTERNATIVES = {"surest_link": [1.0], "caution": [60], "weakest_link": [0.3], "decay": [0.01]}


def geo(data, part, source, target):
    return synmt.read_corpus(*(data / "geoquery" / f"{part}.{side}" for side in (source, target)))


def lines(data, name):
    return (data / "geoquery" / name).read_text(encoding="utf-8").splitlines()


def timed_training(corpus):
    """The grammar, and the CPU seconds that it took once the kernels were loaded."""
    synmt.train(corpus[:5], style="compact", threads=1)
    start = time.process_time()
    return synmt.train(corpus, style="compact", threads=1), time.process_time() - start


def translated(model, sentences):
    return [str(result) for result in synmt.decode_all(model, sentences, threads=1)]


def share(flags):
    return f"{100 * sum(flags) / len(flags):.1f}% ({sum(flags)} of {len(flags)})"


def geoquery(data):
    for language in "en", "de":
        grammar, seconds = timed_training(geo(data, "train", language, "funql"))
        questions, seen = lines(data, f"test.{language}"), {*lines(data, f"train.{language}")}
        outputs = translated(grammar, questions)
        right = list(map(str.__eq__, outputs, lines(data, "test.funql")))
        new = [flag for flag, text in zip(right, questions, strict=True) if text not in seen]
        formed = [bool(parse_term(output).words) for output in outputs]
        print(
            f"GeoQuery {language}: {share(right)}; new questions {share(new)}; "
            f"well formed {share(formed)}; {len(grammar):,} rules in {seconds:.1f} s"
        )


def scan(data):
    def read(name):
        with gzip.open(data / "scan" / f"{name}.tsv.gz", "rt", encoding="utf-8") as file:
            return zip(*(line.rstrip("\n").split("\t") for line in file), strict=True)

    for split in "jump", "length":
        grammar, seconds = timed_training(synmt.read_corpus(*read(f"{split}.train")))
        commands, actions = read(f"{split}.test")
        right = list(map(str.__eq__, translated(grammar, commands), actions))
        own = sum("/" not in rule.label and "<" not in rule.label for rule in grammar.rules())
        print(f"SCAN {split}: {share(right)}; {own} rules with words, in {seconds:.1f} s")


def translation(data):
    """English to German: through the logical form, and directly."""
    parser = synmt.train(geo(data, "train", "en", "funql"), threads=1)
    generator = synmt.train(geo(data, "train", "funql", "de"), threads=1)
    direct = synmt.train(geo(data, "train", "en", "de"), threads=1)
    english, german = lines(data, "test.en"), lines(data, "test.de")
    for name, model, sources in (
        ("English to logical form to German", generator, translated(parser, english)),
        ("The right logical form to German", generator, lines(data, "test.funql")),
        ("English to German, hiero", direct, english),
    ):
        print(f"{name}: BLEU {synmt.evaluate(model, sources, german, threads=1).bleu:.2f}")


def cross_validation(data):
    corpus = geo(data, "train", "en", "funql")
    pairs = [(corpus.source.words(i), corpus.target.words(i)) for i in range(len(corpus))]
    changes = [{name: value} for name, values in ALTERNATIVES.items() for value in values]
    for change in {}, *changes:
        right = []
        for fold in range(FOLDS):
            rest = [pair for index, pair in enumerate(pairs) if index % FOLDS != fold]
            grammar = learn_compact(rest, corpus.target.separator, Settings(**change))
            questions, forms = zip(*pairs[fold::FOLDS], strict=True)
            results = synmt.decode_all(grammar, questions, threads=1)
            right += [result.tokens == form for result, form in zip(results, forms, strict=True)]
        print(f"{change or Settings()}: {share(right)}", flush=True)


def main():
    functions = geoquery, scan, translation, cross_validation
    parts = {function.__name__.replace("_", "-"): function for function in functions}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts)[:-1], help=", ".join(parts))
    parser.add_argument("--data", type=Path, default=DATA)
    options = parser.parse_args()
    for part in options.parts:
        if part not in parts:
            parser.error(f"choose from {', '.join(parts)}")
        parts[part](options.data)


if __name__ == "__main__":
    main()
