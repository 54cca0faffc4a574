"""BLEU of every style on the shared corpora, tuned on dev and translating plain test text.

    python benchmarks/translation.py ../shared/data [--seeds 3] [--only "Tanaka en-ja"]

It runs the stages of `synmt.train` with their defaults, and shares them between systems and seeds.
"""

import argparse
import functools
from dataclasses import replace
from pathlib import Path
from statistics import mean

import synmt
from synmt.grammar.filtering import usable_rules
from synmt.grammar.labels import CATCH_ALL, target_label
from synmt.pipeline.training import LARGE_ENOUGH

SETS = {
    "Tanaka en-ja": ("tanaka", "en.trees", "ja", None),
    "Tanaka ja-en": ("tanaka", "ja", "en.trees", None),
    "Multi30k en-de": ("multi30k", "en.trees", "de", None),
    "Multi30k 5,000": ("multi30k", "en.trees", "de", 5000),
    "PUD en-de": ("pud", "en.conllu", "de.conllu", None),
}
# A system is a style and what sets it apart from that style's defaults.
SYSTEMS = {
    "Tanaka en-ja": [
        "tree-to-string",
        "hiero",
        "phrase",
        "word",
        "tree-to-string no-rescorer",
        "hiero no-rescorer",
        "tree-to-string no-rescorer no-parser",
        "tree-to-string no-rescorer mgiza",
        "tree-to-string strict",
    ],
    "Tanaka ja-en": ["string-to-tree", "hiero"],
    "Multi30k en-de": ["tree-to-string", "hiero", "phrase"],
    "Multi30k 5,000": ["tree-to-string"],
    "PUD en-de": ["tree-to-tree", "tree-to-string", "string-to-tree", "hiero"],
}


def is_one_parse(result, grammar):
    labels = [target_label(rule.label) for rule in result.derivation.rules]
    return labels[0] in grammar.root_labels and CATCH_ALL not in labels


def parts(folder, *sides):
    def read(prefix):
        return synmt.read_corpus(*(folder / f"{prefix}{side}.gz" for side in sides))

    if folder.name == "pud":
        return read("").split(dev=100, test=100)
    return map(read, ("train.", "dev.", "test."))


def run(data, name, systems, seeds):
    folder, source, target, size = SETS[name]
    train, dev, test = parts(data / folder, source, target)
    train = train[:size]
    own_links = synmt.align(train)
    rescorer = functools.cache(lambda seed: synmt.Rescorer.train(train, own_links, seed=seed))
    inputs = [pair.source for pair in test]

    @functools.lru_cache(1)
    def induced(style, mgiza, strict, parser):
        links = data / folder / f"train.en-{target}.mgiza.align.gz" if mgiza else own_links
        model = synmt.induce(train, links, style=style, strict=strict, parser=parser)
        needed = usable_rules(model.table, [*inputs, *(pair.source for pair in dev)])
        return replace(model.with_table(model.table.select(needed)), corpus=None), len(model)

    for system in systems:
        style, *flags = system.split()
        untuned, rules = induced(
            style, "mgiza" in flags, "strict" in flags, "no-parser" not in flags
        )
        plain = {"phrase", "word", "strict", "no-rescorer"} & {style, *flags}
        rescored = len(train) >= LARGE_ENOUGH and not plain
        scores, notes = [], ""
        for seed in range(seeds):
            model = untuned.with_rescorer(rescorer(seed)) if rescored else untuned
            model = synmt.tune(model, dev, seed=seed)
            scores.append(synmt.evaluate(model, inputs, test.target).bleu)
        if style == "string-to-tree":
            share = mean(is_one_parse(result, model) for result in synmt.decode_all(model, inputs))
            notes = f"{share:.1%} one parse"
        each = ", ".join(f"{score:.1f}" for score in scores)
        print(
            f"| {name} | {system} | {rules:,} | {mean(scores):.2f} | {each} | {notes} |", flush=True
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", choices=SETS, action="append")
    parser.add_argument("--system", action="append")
    arguments = parser.parse_args()
    for name in arguments.only or SETS:
        run(arguments.data, name, arguments.system or SYSTEMS[name], arguments.seeds)
