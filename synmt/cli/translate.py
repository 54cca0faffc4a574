"""`synmt translate` and `evaluate`."""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Exit, Option

from synmt.cli.options import Beam, ModelFolder, SourceFormat, Threads, TokenizerName, tokenizer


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
    source_tokenizer: TokenizerName = None,
    threads: Threads = None,
) -> None:
    """Translate, one output line for each input line."""
    import synmt
    from synmt.pipeline.decoding import Untranslated, decode_all_nbest
    from synmt.pipeline.preparing import stream_input
    from synmt.runtime.progress import track

    loaded = synmt.load(model).with_tokenizers(tokenizer(source_tokenizer))
    loaded.prepare("text")  # A missing tokeniser is one error, not one for each line.
    lists = decode_all_nbest(
        loaded, stream_input(loaded, file, format), nbest, beam=beam, threads=threads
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
    tokenize: Annotated[
        str | None,
        Option(help="sacrebleu's tokeniser for BLEU.", show_default="13a for raw text, else none"),
    ] = None,
    source_tokenizer: TokenizerName = None,
    beam: Beam = None,
    threads: Threads = None,
) -> None:
    """Print a model's BLEU and chrF, or compare several models."""
    import synmt
    from synmt.corpus.spreadsheets import SUFFIXES
    from synmt.runtime.files import format_suffix

    count = 1
    while count < len(paths) and (
        Path(paths[count]).is_dir() or format_suffix(paths[count]) == ".scfg"
    ):
        count += 1
    is_sheet = len(paths) == count + 1 and format_suffix(paths[count]) in SUFFIXES
    if len(paths) < count + 2 and not is_sheet:
        raise BadParameter("expected one or more models, a source file and its references")
    models = {
        path: synmt.load(path).with_tokenizers(tokenizer(source_tokenizer))
        for path in paths[:count]
    }
    test = [synmt.read_corpus(paths[count])] if is_sheet else paths[count:]
    print(synmt.evaluate(models, *test, tokenize=tokenize, beam=beam, threads=threads))
