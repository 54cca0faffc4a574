"""`synmt translate` and `evaluate`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Exit, Option

from synmt.cli.options import Beam, ModelFolder, SourceFormat, Threads


def translate(
    model: ModelFolder,
    file: Annotated[
        str, Argument(metavar="[FILE]", help="Text or trees; - is standard input.")
    ] = "-",
    beam: Beam = None,
    nbest: Annotated[
        int | None, Option(min=1, help="Print `id ||| text ||| features ||| score` lines.")
    ] = None,
    tree: Annotated[bool, Option("--tree", help="Print each translation as a tree.")] = False,
    format: SourceFormat = None,
    threads: Threads = None,
) -> None:
    """Translate, one output line for each input line."""
    import synmt
    from synmt.corpus.readers import stream_parses
    from synmt.pipeline.decoding import Untranslated, decode_all_nbest
    from synmt.runtime.progress import track

    lists = decode_all_nbest(
        synmt.load(model), stream_parses(file, format), nbest, beam=beam, threads=threads
    )
    if not sys.stdout.isatty() and not (file == "-" and sys.stdin.isatty()):
        lists = track(lists, "Translating")
    failed = False
    for number, results in enumerate(lists):
        if isinstance(results, Untranslated):
            failed = True
            print(end="" if nbest else "\n", flush=True)
            continue
        for result in results:
            text = result.parse.bracketed() if tree else str(result)
            if nbest:
                features = " ".join(
                    f"{name}={value:.7g}" for name, value in result.features.items()
                )
                text = text.replace("|||", "&#124;" * 3)
                text = f"{number} ||| {text} ||| {features} ||| {result.score:.8g}"
            print(text)
        sys.stdout.flush()
    raise Exit(int(failed))


def evaluate(
    paths: Annotated[list[str], Argument(metavar="MODEL... SOURCE REFERENCE...")],
    tokenize: Annotated[str, Option(help="sacrebleu's tokeniser for BLEU, such as 13a.")] = "none",
    beam: Beam = None,
    threads: Threads = None,
) -> None:
    """Print a model's BLEU and chrF, or compare several models."""
    import synmt
    from synmt.runtime.files import format_suffix

    count = 1
    while count < len(paths) and (
        Path(paths[count]).is_dir() or format_suffix(paths[count]) == ".scfg"
    ):
        count += 1
    if len(paths) < count + 2:
        raise BadParameter("expected one or more models, a source file and its references")
    models = {path: synmt.load(path) for path in paths[:count]}
    print(synmt.evaluate(models, *paths[count:], tokenize=tokenize, beam=beam, threads=threads))
