"""One sentence through each level of the Vauquois triangle."""

from collections.abc import Callable, Iterator
from functools import partial
from importlib.resources import as_file, files
from typing import NamedTuple

from synmt.corpus.parallel import Corpus
from synmt.corpus.readers import read_corpus
from synmt.pipeline.decoding import decode
from synmt.pipeline.semantics import Grammar, semantic_grammar, transfer
from synmt.pipeline.training import train
from synmt.runtime.errors import SynmtError

_STYLES = {
    "word for word": "word",
    "phrases": "phrase",
    "word to tree": "string-to-tree",
    "tree to tree": "tree-to-tree",
}


class Level(NamedTuple):
    name: str
    steps: dict[str, str]  # What the level works with, by name.
    translation: str | None = None  # None if it failed; `steps` then says why.

    def __str__(self) -> str:
        steps = (f"\n    {name}: {step}" for name, step in self.steps.items())
        return f"{self.name}: {self.translation or '(no translation)'}{''.join(steps)}"


def triangle(
    sentence: str,
    corpus: Corpus | None = None,
    grammars: tuple[Grammar, Grammar] = ("english", "japanese"),
    threads: int | None = None,
) -> Iterator[Level]:
    """Translate at each level, from the bottom up.

    The first four are learnt from `corpus`, by default the built-in English-Japanese treebank.
    """
    source, target = map(semantic_grammar, grammars)
    if corpus is None:
        with as_file(files("synmt.corpora") / "enja") as folder:
            corpus = read_corpus(folder / "train.en.trees", folder / "train.ja.trees")
    for name, style in _STYLES.items():
        yield _attempt(name, partial(_by_learnt_rules, sentence, corpus, style, threads))
    yield _attempt("meaning", partial(_by_meaning, sentence, source, target))


def _attempt(name: str, translate: Callable[[], tuple[dict[str, str], str]]) -> Level:
    try:
        return Level(name, *translate())
    except SynmtError as error:
        return Level(name, {"cause": str(error)})


def _by_learnt_rules(
    sentence: str, corpus: Corpus, style: str, threads: int | None
) -> tuple[dict[str, str], str]:
    strict = style.endswith("tree")
    result = decode(train(corpus, style=style, strict=strict, threads=threads), sentence)
    words, steps = result.forest.source.words, {}
    if style == "word":
        links = sorted(result.alignment, key=lambda link: link[1])
        steps["words"] = " | ".join(f"{words[i]} > {result.tokens[j]}" for i, j in links)
    if style == "phrase":
        pairs = (map(" ".join, (part.source, part.target)) for part in result.segments)
        steps["phrases"] = " | ".join(map(" > ".join, pairs))
    if style == "tree-to-tree":
        steps["source tree"] = result.forest.source_parse(result.derivation).bracketed()
    if strict:
        steps["target tree"] = result.parse.bracketed()
    return steps, str(result)


def _by_meaning(sentence: str, source: Grammar, target: Grammar) -> tuple[dict[str, str], str]:
    result = transfer(source, target, sentence)
    return {"logical form": str(result.meaning)}, str(result)
