"""Importing and exporting, whatever the format."""

import logging
from collections.abc import Mapping
from pathlib import Path
from typing import Literal, Protocol

from synmt.formats import cdec, joshua, moses, travatar
from synmt.formats.completion import complete
from synmt.formats.draft import Draft, LmFinder, located
from synmt.formats.escapes import WORDS, respelt
from synmt.formats.plan import LM_FILE, Plan
from synmt.formats.reading import uncollected
from synmt.formats.weights import read_weights
from synmt.grammar.model import RuleModel
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.lm.model import LanguageModel
from synmt.phrase.model import PhraseModel
from synmt.runtime.errors import InputError
from synmt.runtime.files import PathLike, check_writable, format_suffix, write_lines


class _Format(Protocol):
    CONFIG: str

    def read_config(self, path: Path, find_lm: LmFinder) -> Draft: ...
    def read_table(self, path: Path) -> Draft: ...
    def write(self, plan: Plan) -> list[str]: ...


FORMATS: dict[str, _Format] = {"cdec": cdec, "joshua": joshua, "moses": moses, "travatar": travatar}
_CONFIG_SUFFIXES = {".ini", ".config", ".cfg"}

_logger = logging.getLogger(__name__)


def import_model(
    path: PathLike,
    format: str,
    *,
    lm: LanguageModel | PathLike | Literal[False] | None = None,
    weights: Mapping[str, float] | PathLike | None = None,
    reordering: PathLike | None = None,
    span_limit: int | None = None,
    table_limit: int | None = None,
    distortion_limit: int | None = None,
) -> RuleModel:
    """Read a cdec, joshua, moses or travatar model: its rules, its configuration or its folder.

    The options override a configuration. `lm=False` leaves its language model out. `reordering`
    is the reordering table of a Moses phrase table. A span or table limit of 0 means none.
    """
    peer, path = _format(format), Path(path)
    path = path / peer.CONFIG if path.is_dir() else path
    is_config = format_suffix(path) in _CONFIG_SUFFIXES or path.name.startswith(peer.CONFIG)
    if reordering is not None and (is_config or format != "moses"):
        raise InputError("a reordering table goes with a Moses phrase table")
    given = weights if weights is None or isinstance(weights, Mapping) else read_weights(weights)

    def find_lm(name: str, config: Path) -> None:
        nonlocal lm
        if lm is None:
            lm = located(name, config, "; give an ARPA file with --lm, or do without by --no-lm")

    with uncollected():
        if reordering is not None:
            draft = moses.read_table(path, Path(reordering))
        else:
            draft = peer.read_config(path, find_lm) if is_config else peer.read_table(path)
        if draft.table.framing.all():
            raise InputError(f"{path} has no rules")
        if lm is not None and lm is not False and not isinstance(lm, LanguageModel):
            lm = respelt(LanguageModel.read_arpa(lm), WORDS.read)
    draft.weights = {**draft.weights, **(given or {})}
    return complete(draft.with_limits(span_limit, table_limit, distortion_limit), lm or None)


def export_model(
    model: RuleModel,
    folder: PathLike,
    format: str,
    *,
    all_rules: bool = False,
    keep_labels: bool = False,
) -> Path:
    """Write a model's tables, weights and language model, and give its configuration's path.

    With `all_rules`, the rules beyond the table limit are written too. No other decoder matches
    labels softly, so a soft grammar loses them, unless `keep_labels` has them match strictly.
    """
    peer, folder = _format(format), Path(folder)
    if not isinstance(model, TreeGrammar | PhraseModel):
        raise InputError(f"only rules and phrases can be exported, not a {type(model).__name__}")
    check_writable(folder / peer.CONFIG)
    with uncollected():
        plan = Plan.of(model, folder, all_rules, keep_labels)
        _report_losses(model, format, keep_labels)
        config = peer.write(plan)
        if model.language_model:
            respelt(model.language_model, WORDS.write).write_arpa(folder / LM_FILE)
    write_lines(folder / peer.CONFIG, config)
    if plan.name_of(peer.CONFIG) == peer.CONFIG:
        _logger.warning(f"The path has a space, so run {format} from inside {folder}.")
    return folder / peer.CONFIG


def _format(name: str) -> _Format:
    if name not in FORMATS:
        raise InputError(f"unknown format {name!r}; choose from {', '.join(FORMATS)}")
    return FORMATS[name]


def _report_losses(model: RuleModel, format: str, keep_labels: bool) -> None:
    escaped = [word for word in model.table.source_vocabulary.ids if WORDS.write(word) != word]
    if escaped:
        _logger.warning(
            f"{format} must be given {len(escaped):,} of the source words escaped, "
            f"such as {WORDS.write(escaped[0])} for {escaped[0]}"
        )
    if any(side and side.is_raw for side in (model.source_preparation, model.target_preparation)):
        _logger.warning(f"{format} will take and give tokens, not raw text; see model.prepare.")
    if model.corrections:
        _logger.warning(f"The {format} format cannot hold the model's corrections.")
    if not isinstance(model, TreeGrammar):
        return
    soft = not model.strict and bool(model.table.tree_labels)
    keeps_trees = format == "travatar" and model.strict and model.has_source_trees
    lost = {
        "soft label matching": soft,
        "the parser": model.parser is not None,
        "the rescorer": model.rescorer is not None,
        "the scoring of input trees": model.reads_trees and model.has_source_trees,
        "tree fragments": bool(model.table.tree_labels),
    }
    if keeps_trees:
        lost |= {"the scoring of input trees": False, "tree fragments": model.has_target_trees}
    if names := [name for name, applies in lost.items() if applies]:
        _logger.warning(f"The {format} format cannot hold {', '.join(names)}.")
    if soft:
        _logger.warning(
            "Labels will match strictly, which translates worse than having none."
            if keep_labels
            else "Every label is written as X, which translates best; --keep-labels keeps them."
        )
