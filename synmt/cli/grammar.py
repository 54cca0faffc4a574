"""`synmt edit`, and `synmt grammar` with its operations."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Exit, Option

from synmt.cli.options import ModelFolder, Threads

if TYPE_CHECKING:
    from synmt.grammar.model import RuleModel
    from synmt.grammar.tree_grammar import TreeGrammar

Grammar = Annotated[Path, Argument(metavar="GRAMMAR", help="A model's folder, or a .scfg file.")]
Output = Annotated[
    str, Option("-o", "--output", help="A model's folder or a .scfg file; - is the screen.")
]

grammar = typer.Typer(help="Check a grammar, or make another from it.", no_args_is_help=True)
_logger = logging.getLogger(__name__)


def load_grammar(path: Path) -> "TreeGrammar":
    import synmt

    model = synmt.load(path)
    if not isinstance(model, synmt.TreeGrammar):
        raise synmt.InputError(f"{path} holds a {model.style} model, not a grammar")
    return model


def write_model(model: "RuleModel", output: str | Path) -> None:
    """As text for `-` or a .scfg file, and otherwise as a folder."""
    from synmt.grammar.directives import write_grammar
    from synmt.grammar.tree_grammar import TreeGrammar
    from synmt.runtime.errors import InputError
    from synmt.runtime.files import format_suffix, write_lines

    if output != "-" and format_suffix(output) != ".scfg":
        model.save(output, keep_corpus=model.corpus is not None)
    elif not isinstance(model, TreeGrammar):
        raise InputError("only a grammar can be written as text")
    else:
        if model.language_model:
            _logger.warning("Text has no room for a language model, parser or rescorer.")
        write_lines(output, write_grammar(model))


def edit(
    model: ModelFolder,
    corrections: Annotated[
        str, Argument(metavar="CORRECTIONS", help="Rules, or a word list with two columns.")
    ],
    output: Annotated[
        str | None, Option("-o", "--output", help="Where to save.", show_default="MODEL")
    ] = None,
    show: Annotated[
        str | None, Option(metavar="FILE", help="Print this file's sentences that change.")
    ] = None,
    replace: Annotated[bool, Option("--replace", help="Forget earlier corrections.")] = False,
    dry_run: Annotated[bool, Option("--dry-run", help="Save nothing.")] = False,
    threads: Threads = None,
) -> None:
    """Give a model your own rules, which win over those that it learnt."""
    import synmt
    from synmt.runtime.storage import amend

    before = synmt.load(model)
    if not (output or dry_run or model.is_dir()):
        raise synmt.InputError(f"saving over {model} would lose its comments; give -o")
    after = synmt.edit(before, corrections, replace=replace)
    if show:
        found = list(synmt.changes(before, after, show, threads=threads))
        for line, source, old, new in found:
            print(f"{line}: {source}\n  - {old}\n  + {new}")
        _logger.info("Sentences changed: %d.", len(found))
    if dry_run:
        return
    if output:
        write_model(after, output)
    else:
        amend(model, corrections=after.corrections)
    _logger.info("Corrections in %s: %d.", output or model, len(after.corrections))


@grammar.command()
def check(path: Grammar) -> None:
    """Report the labels that are unreachable or unproductive, and fail if there are any."""
    report = load_grammar(path).check()
    print(report)
    raise Exit(int(not report.ok))


@grammar.command()
def convert(path: Grammar, output: Output = "-") -> None:
    """Write a model as text, or a written grammar as a model."""
    write_model(load_grammar(path), output)


@grammar.command()
def invert(
    path: Grammar,
    output: Output = "-",
    lm: Annotated[
        str | None, Option(metavar="FILE.arpa", help="A language model for the new target.")
    ] = None,
) -> None:
    """Swap source and target."""
    import synmt

    language_model = synmt.LanguageModel.read_arpa(lm) if lm else None
    write_model(load_grammar(path).inverted(language_model), output)


@grammar.command()
def merge(
    paths: Annotated[list[Path], Argument(metavar="GRAMMAR...")], output: Output = "-"
) -> None:
    """Pool the rules. Where the grammars differ, the earliest wins."""
    first, *others = map(load_grammar, paths)
    write_model(first.merged(*others), output)


@grammar.command()
def prune(
    path: Grammar,
    output: Output = "-",
    min_count: Annotated[float, Option(min=0, help="Drop the rules seen less often.")] = 0,
    min_probability: Annotated[
        float, Option(min=0, max=1, help="Drop a source's translations below this share.")
    ] = 0,
    top: Annotated[int | None, Option(min=1, help="Keep each source's best few.")] = None,
) -> None:
    """Drop rare rules, and those that no derivation can use."""
    whole = load_grammar(path)
    write_model(whole.pruned(min_count=min_count, min_probability=min_probability, top=top), output)


@grammar.command("filter")
def filter_(
    path: Grammar,
    text: Annotated[str, Argument(metavar="TEXT", help="Source sentences.")],
    output: Output = "-",
) -> None:
    """Keep only the rules that a text needs."""
    write_model(load_grammar(path).for_text(text), output)


@grammar.command()
def normalize(
    path: Grammar,
    output: Output = "-",
    by: Annotated[str, Option(help="label or source.")] = "label",
) -> None:
    """Give the rules probabilities that sum to 1."""
    write_model(load_grammar(path).normalized(by), output)


@grammar.command()
def project(
    path: Grammar,
    side: Annotated[str, Option(help="source or target.")] = "source",
    pcfg: Annotated[bool, Option("--pcfg", help="Print probabilities too.")] = False,
) -> None:
    """Print one side as a context-free grammar, in NLTK's notation."""
    import numpy as np
    from nltk.grammar import Production

    whole = load_grammar(path)
    projection = whole.to_pcfg(side) if pcfg else whole.to_cfg(side)
    print(f"%start {projection.start()}")
    for rule in projection.productions():
        score = [f"[{np.format_float_positional(rule.prob(), 6, trim='0')}]"] if pcfg else []
        print(Production(rule.lhs(), rule.rhs()), *score)
