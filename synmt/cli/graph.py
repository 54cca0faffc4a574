"""`synmt graph`: pictures and graphs of translations, rules and sentence pairs."""

from typing import Annotated

from typer import Argument, Option, Typer

from synmt.cli import view
from synmt.cli.options import Beam, ModelFolder, OutputFile

graph = Typer(
    help="Draw as SVG, PNG or text, or write a graph as DOT or GraphML.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

Format = Annotated[
    str | None, Option(help="svg, png, dot, graphml or txt.", show_default="by suffix")
]
Mirror = Annotated[bool, Option(help="Lay a right-to-left sentence out from the right.")]
Limit = Annotated[
    int | None,
    Option(min=1, help="The most rules or edges in a graph, or the longest span in a chart."),
]


@graph.command()
def translation(
    model: ModelFolder,
    sentence: view.Sentence,
    kind: Annotated[
        str | None, Option(help="trees, segments, matrix, derivation, chart or forest.")
    ] = None,
    rank: view.Rank = 1,
    limit: Limit = None,
    beam: Beam = None,
    mirror: Mirror = True,
    output: OutputFile = "-",
    format: Format = None,
) -> None:
    """Draw a sentence's translation."""
    import synmt

    why = synmt.explain(view.load_rules(model), sentence, rank=rank, n=1, beam=beam)
    why.translation.draw(kind, limit=limit, mirror=mirror).save(output, format)


@graph.command()
def rules(
    model: ModelFolder,
    kind: Annotated[
        str, Option(help="rules or labels; or trees or matrix, of the first rule found.")
    ] = "rules",
    source: view.SourceWords = None,
    target: view.TargetWords = None,
    label: view.Label = None,
    min_count: view.MinCount = None,
    gaps: view.Gaps = None,
    reorders: view.Reorders = None,
    sort: view.Sort = "count",
    limit: Limit = None,
    mirror: Mirror = True,
    output: OutputFile = "-",
    format: Format = None,
) -> None:
    """Draw the rules that `synmt rules` finds, their label graph, or the first of them."""
    from synmt.runtime.errors import InputError

    found = view.load_rules(model).rules(
        source, target, label, min_count=min_count, gaps=gaps, reorders=reorders, sort=sort
    )
    if not found:
        raise InputError("no rule passes these filters")
    drawn = found[0] if kind in ("trees", "matrix") else found
    drawn.draw(kind, limit=limit, mirror=mirror).save(output, format)


@graph.command()
def hierarchy(
    source: Annotated[str, Argument(metavar="SOURCE", help="Words, or a bracketed tree.")],
    target: Annotated[str, Argument(metavar="TARGET", help="Its translation.")],
    links: Annotated[str, Argument(metavar="LINKS", help='Such as "0-0 1-2 2-1".')],
    kind: Annotated[str, Option(help="matrix or trees.")] = "matrix",
    mirror: Mirror = True,
    output: OutputFile = "-",
    format: Format = None,
) -> None:
    """Draw the hierarchical phrase alignment of one sentence pair."""
    import synmt
    from synmt.corpus.trees import read_sentence

    nested = synmt.Hierarchy.of(read_sentence(source), read_sentence(target), links)
    nested.draw(kind, mirror=mirror).save(output, format)
