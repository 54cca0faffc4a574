"""`synmt import` and `export`."""

import logging
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from synmt.cli.options import ModelFolder, OutputModel

Format = Annotated[str, Option(metavar="NAME", help="cdec, joshua, moses or travatar.")]

_logger = logging.getLogger(__name__)


def import_(
    rules: Annotated[
        Path,
        Argument(metavar="RULES", help="A rule table, or a configuration such as moses.ini."),
    ],
    format: Format,
    output: OutputModel,
    lm: Annotated[str | None, Option(metavar="FILE.arpa", help="The language model.")] = None,
    no_lm: Annotated[
        bool, Option("--no-lm", help="Leave out the configuration's language model.")
    ] = False,
    weights: Annotated[
        str | None, Option(metavar="FILE", help="Weights, under that toolkit's names.")
    ] = None,
    reordering: Annotated[
        str | None, Option(metavar="FILE", help="A Moses phrase table's reordering table.")
    ] = None,
    span_limit: Annotated[
        int | None, Option(min=0, help="The most words that a rule may cover; 0 is any.")
    ] = None,
    table_limit: Annotated[
        int | None, Option(min=0, help="The most translations of one source side; 0 is any.")
    ] = None,
    distortion_limit: Annotated[
        int | None, Option(min=0, help="The longest jump between phrases.")
    ] = None,
) -> None:
    """Read a model of cdec, Joshua, Moses or Travatar."""
    import synmt
    from synmt.runtime.storage import check_destination

    if lm and no_lm:
        raise BadParameter("give --lm or --no-lm, not both")
    check_destination(output)
    model = synmt.import_model(
        rules,
        format,
        lm=False if no_lm else lm,
        weights=weights,
        reordering=reordering,
        span_limit=span_limit,
        table_limit=table_limit,
        distortion_limit=distortion_limit,
    )
    model.save(output)
    _logger.info(f"Saved {len(model):,} rules in {output}.")


def export(
    model: ModelFolder,
    format: Format,
    output: Annotated[Path, Option("-o", "--output", help="The folder to write the files in.")],
    all_rules: Annotated[
        bool, Option("--all-rules", help="Also write the rules beyond the table limit.")
    ] = False,
    keep_labels: Annotated[
        bool, Option("--keep-labels", help="Keep a soft grammar's labels, to match strictly.")
    ] = False,
) -> None:
    """Write a model for cdec, Joshua, Moses or Travatar, with a ready configuration."""
    import synmt

    config = synmt.export_model(
        synmt.load(model), output, format, all_rules=all_rules, keep_labels=keep_labels
    )
    _logger.info(f"Wrote {config} and the files that it names.")
