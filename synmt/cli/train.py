"""`synmt train`, `tune` and `lm`."""

import logging
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from synmt.cli.options import (
    Beam,
    Columns,
    Header,
    Memory,
    ModelFolder,
    OutputFile,
    OutputModel,
    References,
    Scheduler,
    Seed,
    Source,
    SourceFormat,
    TargetFormat,
    Threads,
    TokenizerName,
    Work,
    tokenizer,
)

Order = Annotated[int, Option(help="The language model's longest n-gram.")]
Treebank = Annotated[
    str | None, Option(metavar="PATH", help="Trees, or a saved parser, to parse this side with.")
]

_logger = logging.getLogger(__name__)


def train(
    source: Source,
    output: OutputModel,
    target: Annotated[
        str | None,
        Argument(metavar="[TARGET]", help="Its translation, unless SOURCE is a spreadsheet."),
    ] = None,
    dev: Annotated[
        tuple[str, str] | None, Option(metavar="SOURCE TARGET", help="Pairs to tune on.")
    ] = None,
    alignment: Annotated[
        str | None, Option(metavar="FILE", help="Pharaoh links to use instead of aligning.")
    ] = None,
    style: Annotated[
        str,
        Option(
            help="hiero, tree-to-string, string-to-tree, tree-to-tree, compact, phrase or word."
        ),
    ] = "auto",
    strict: Annotated[bool, Option("--strict", help="Keep only grammatical rules.")] = False,
    lm_text: Annotated[
        str | None, Option(metavar="FILE", help="More target text for the language model.")
    ] = None,
    lm: Annotated[str | None, Option(metavar="FILE.arpa", help="A ready language model.")] = None,
    order: Order = 5,
    source_treebank: Treebank = None,
    target_treebank: Treebank = None,
    corrections: Annotated[
        str | None, Option(metavar="FILE", help="Your own rules or word list, as for `edit`.")
    ] = None,
    parser: Annotated[bool, Option(help="Learn a parser from the source trees.")] = True,
    tune: Annotated[bool, Option(help="Without --dev, tune on held-out pairs.")] = True,
    rescore: Annotated[
        bool, Option(help="Train networks that rerank the best translations.")
    ] = True,
    keep_corpus: Annotated[
        bool, Option("--keep-corpus", help="Save a copy of the corpus, for the rules' examples.")
    ] = False,
    max_rules: Annotated[
        int | None, Option(help="Keep the best attested of more.", show_default="1.5 to 5 million")
    ] = None,
    seed: Seed = 0,
    source_format: SourceFormat = None,
    target_format: TargetFormat = None,
    source_tokenizer: TokenizerName = None,
    target_tokenizer: TokenizerName = None,
    columns: Columns = None,
    header: Header = None,
    threads: Threads = None,
    memory: Memory = None,
    scheduler: Scheduler = None,
    work: Work = None,
) -> None:
    """Learn a translation model from a parallel corpus. After a kill, it carries on."""
    import synmt
    from synmt.runtime.stages import stages_for
    from synmt.runtime.storage import check_destination

    check_destination(output)
    with (
        nullcontext(work) if work else stages_for(output) as folder,
        synmt.computing(memory=memory, cluster=scheduler, folder=folder),
    ):
        corpus = synmt.read_corpus(
            source,
            target,
            source_format=source_format,
            target_format=target_format,
            columns=columns,
            header=header,
        )
        layout = {"columns": columns, "header": header} if dev and dev[0] == dev[1] else {}
        model = synmt.train(
            corpus,
            dev=synmt.read_corpus(*dev, **layout) if dev else None,
            style=style,
            strict=strict,
            alignment=alignment,
            lm=lm,
            lm_text=lm_text,
            order=order,
            source_treebank=source_treebank,
            target_treebank=target_treebank,
            source_tokenizer=tokenizer(source_tokenizer),
            target_tokenizer=tokenizer(target_tokenizer),
            corrections=corrections or (),
            parser=parser,
            tune=tune,
            rescore=rescore,
            max_rules=max_rules,
            seed=seed,
            threads=threads,
        )
        model.save(output, keep_corpus=keep_corpus)
    _logger.info(
        f"Saved {len(model):,} {model.style} rules from {len(corpus):,} pairs in {output}."
    )


def tune(
    model: ModelFolder,
    source: Source,
    references: References,
    output: Annotated[
        Path | None, Option("-o", "--output", help="Where to save.", show_default="MODEL")
    ] = None,
    optimizer: Annotated[str | None, Option(help="mira or mert.")] = None,
    rounds: Annotated[int | None, Option(min=1, help="How often to decode and optimise.")] = None,
    seed: Seed = 0,
    beam: Beam = None,
    source_tokenizer: TokenizerName = None,
    target_tokenizer: TokenizerName = None,
    threads: Threads = None,
) -> None:
    """Choose a model's weights for BLEU on a development set, and print them."""
    import synmt
    from synmt.pipeline.tuning import Tuned
    from synmt.runtime.storage import check_destination

    untuned = synmt.load(model)
    check_destination(output or model)
    dev = synmt.read_corpus(source, references[0])
    tuned = synmt.tune(
        untuned.with_tokenizers(tokenizer(source_tokenizer), tokenizer(target_tokenizer)),
        dev,
        references=references[1:],
        optimizer=optimizer,
        rounds=rounds,
        seed=seed,
        beam=beam,
        threads=threads,
    )
    tuned = Tuned.of(tuned).applied_to(untuned)
    tuned.save(output or model, keep_corpus=tuned.corpus is not None)
    for name, weight in tuned.weights.items():
        print(f"{name} {weight:.6g}")


def lm(
    texts: Annotated[list[str], Argument(metavar="TEXT...", help="Tokenised text, or trees.")],
    output: OutputFile = "-",
    order: Order = 5,
    perplexity: Annotated[
        str | None, Option(metavar="FILE", help="Also report the perplexity of this text.")
    ] = None,
) -> None:
    """Estimate a Kneser-Ney language model, and write it as an ARPA file."""
    import synmt
    from synmt.runtime.files import check_writable

    if output != "-":
        check_writable(output)
    model = synmt.LanguageModel.train(*texts, order=order)
    model.write_arpa(output)
    if perplexity:
        _logger.info(
            "Perplexity %.4f; %.4f without the %d unknown words.", *model.perplexity(perplexity)
        )
