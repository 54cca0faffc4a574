"""`synmt rules`, `explain` and `explore`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from synmt.cli.options import Beam, ModelFolder

if TYPE_CHECKING:
    from synmt.grammar.model import RuleModel

Sentence = Annotated[str, Argument(metavar="SENTENCE", help="Words, or a bracketed tree.")]
SourceWords = Annotated[str | None, Option(help="Words that the source has side by side.")]
TargetWords = Annotated[str | None, Option(help="Words that the target has side by side.")]
Label = Annotated[str | None, Option(help="The rule's label, or either side of it.")]
MinCount = Annotated[float | None, Option(min=0, help="The least count.")]
Gaps = Annotated[int | None, Option(min=0, help="The number of gaps.")]
Reorders = Annotated[
    bool | None, Option("--reorders/--monotone", help="Only the rules that do, or do not, reorder.")
]
Sort = Annotated[str, Option(help="count, score or a feature; after a minus, the lowest first.")]
Rank = Annotated[int, Option(min=1, help="Which of the best translations.")]
TrainingCorpus = Annotated[
    tuple[str, str] | None,
    Option(metavar="SOURCE TARGET", help="The training files, for the rules' examples."),
]


def load_rules(path: Path, corpus: tuple[str, str] | None = None) -> "RuleModel":
    import synmt
    from synmt.view.inputs import with_rules

    model = with_rules(synmt.load(path))
    return model.with_corpus(synmt.read_corpus(*corpus)) if corpus else model


def rules(
    model: ModelFolder,
    source: SourceWords = None,
    target: TargetWords = None,
    label: Label = None,
    min_count: MinCount = None,
    gaps: Gaps = None,
    reorders: Reorders = None,
    sort: Sort = "count",
    page: Annotated[int, Option(min=1, help="Which page.")] = 1,
    limit: Annotated[int, Option(min=1, help="Rules on a page, or rows of a summary.")] = 20,
    details: Annotated[
        bool, Option("--details", help="Show each rule's features and examples.")
    ] = False,
    summary: Annotated[
        bool, Option("--summary", help="Sum the rules up by label, shape and reordering.")
    ] = False,
    corpus: TrainingCorpus = None,
) -> None:
    """Find a model's rules."""
    from synmt.view.reports import rules_text

    loaded = load_rules(model, corpus)
    found = loaded.rules(
        source, target, label, min_count=min_count, gaps=gaps, reorders=reorders, sort=sort
    )
    if summary:
        print(found.summary(limit))
        return
    if shown := list(found.page(page, limit)):
        print(rules_text(loaded, shown, details or corpus is not None))
    place = f"; page {page:,} of {-(-len(found) // limit):,}" if found else ""
    print(f"Rules found: {len(found):,}{place}.", file=sys.stderr)


def explain(
    model: ModelFolder,
    sentence: Sentence,
    html: Annotated[
        str | None,
        Option("--html", "-o", metavar="FILE", help="Also write one self-contained page."),
    ] = None,
    rank: Rank = 1,
    nbest: Annotated[int, Option(min=2, help="How many alternatives to list.")] = 5,
    beam: Beam = None,
) -> None:
    """Show a translation rule by rule, each feature's share, and why the runner-up lost."""
    import synmt

    why = synmt.explain(load_rules(model), sentence, rank=rank, n=nbest, beam=beam)
    if html:
        why.save(html)
    if html != "-":
        print(why)


def explore(
    model: ModelFolder,
    corpus: TrainingCorpus = None,
    port: Annotated[int, Option(min=0, max=65535, help="0 is any free port.")] = 8737,
    browser: Annotated[bool, Option(help="Open the page.")] = True,
    beam: Beam = None,
) -> None:
    """Serve a page, to this machine alone, for translating and browsing the rules."""
    import synmt

    name = model.resolve().name
    synmt.explore(load_rules(model, corpus), name=name, port=port, browser=browser, beam=beam)
