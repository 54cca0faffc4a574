"""Commands for word alignment."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from synmt.cli.options import (
    Columns,
    Header,
    ModelFolder,
    OutputFile,
    SourceFormat,
    TargetFormat,
    Threads,
)
from synmt.runtime.errors import InputError

_HEURISTICS = (
    "grow-diag-final-and, grow-diag-final, grow-diag, grow-final, grow, intersect, union, "
    "forward or reverse."
)
LinksFile = Annotated[str, Argument(help="A Pharaoh or GIZA A3 file; - is standard input.")]


def align(
    source: Annotated[
        str, Argument(help="The source, a spreadsheet, or 'source ||| target' lines.")
    ],
    target: Annotated[str | None, Argument(help="The target side.")] = None,
    model: Annotated[
        str | None,
        Option(help="agreement, ibm1, ibm2, hmm, ibm3 or hmm-ibm3.", show_default="agreement"),
    ] = None,
    symmetrize: Annotated[
        str | None,
        Option(
            help=f"posterior, {_HEURISTICS}",
            show_default="posterior; for a classical model, grow-diag-final-and",
        ),
    ] = None,
    threshold: Annotated[
        float | None, Option(help="Keep links with this posterior or more.", show_default="0.5")
    ] = None,
    save: Annotated[Path | None, Option(help="Save the aligner in this folder.")] = None,
    load: Annotated[Path | None, Option(help="Use a saved aligner instead of training.")] = None,
    output: OutputFile = "-",
    source_format: SourceFormat = None,
    target_format: TargetFormat = None,
    columns: Columns = None,
    header: Header = None,
    threads: Threads = None,
) -> None:
    """Align words: a line of 0-based source-target links for each pair."""
    from synmt.alignment.aligner import AGREEMENT, Aligner, train_and_align
    from synmt.corpus.readers import read_corpus
    from synmt.runtime.files import STANDARD_STREAM, check_writable
    from synmt.runtime.storage import check_destination

    if load and (model or save):
        raise InputError("--load uses an aligner as it was saved; drop --model and --save")
    if save:
        check_destination(save)
    if output != STANDARD_STREAM:
        check_writable(output)
    aligner = Aligner.load(load) if load else None
    corpus = read_corpus(
        source,
        target,
        source_format=source_format,
        target_format=target_format,
        columns=columns,
        header=header,
    )
    if aligner:
        links = aligner.align(corpus, symmetrize=symmetrize, threshold=threshold, threads=threads)
    else:
        aligner, links = train_and_align(corpus, model or AGREEMENT, symmetrize, threshold, threads)
    if save:
        aligner.save(save)
    links.write(output)


def aer(links: LinksFile, gold: LinksFile) -> None:
    """Score links against gold ones, which may cover only the first lines."""
    from synmt.alignment.evaluation import score_alignments

    print(score_alignments(links, gold))


def symmetrize(
    forward: LinksFile,
    reverse: LinksFile,
    heuristic: Annotated[str, Option(help=_HEURISTICS)] = "grow-diag-final-and",
    swap: Annotated[
        bool, Option("--swap", help="REVERSE gives the target first, as GIZA's does.")
    ] = False,
    output: OutputFile = "-",
) -> None:
    """Combine another aligner's two directions."""
    from synmt.alignment import heuristics
    from synmt.alignment.readers import read_alignments

    backward = read_alignments(reverse)
    heuristics.symmetrize(forward, backward.reversed() if swap else backward, heuristic).write(
        output
    )


def lexicon(
    model: ModelFolder,
    min_count: Annotated[int, Option(min=1, help="Leave out pairs with fewer links.")] = 1,
    min_probability: Annotated[
        float, Option(min=0, max=1, help="Leave out pairs with a lower P(target | source).")
    ] = 0.0,
    output: OutputFile = "-",
) -> None:
    """List an aligner's word pairs: source, target, P(t | s), P(s | t) and count."""
    from synmt.alignment.aligner import Aligner
    from synmt.runtime.files import write_lines

    write_lines(output, map(str, Aligner.load(model).lexicon.entries(min_count, min_probability)))
