"""Moses' models: a rule or phrase table, or a `moses.ini` with all that it names."""

import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from synmt.formats.draft import Draft, LmFinder, refuse_others
from synmt.formats.frames import (
    counting_markers,
    heads_of,
    sentence_glue,
    take_marked_frame,
    widened,
)
from synmt.formats.moses_export import write
from synmt.formats.moses_ini import Setup, Table, read_ini
from synmt.formats.moses_rules import LABELS, MosesReader, has_labels, logarithms
from synmt.formats.reading import first_line
from synmt.formats.weights import numbered
from synmt.grammar.framing import pass_through_rules, straight_rule
from synmt.grammar.labels import target_label
from synmt.grammar.model import LM, LM_UNKNOWN, WORDS
from synmt.grammar.rule import Gap, Rule
from synmt.grammar.table import RuleTable
from synmt.grammar.tree_grammar import CROSSING, LABEL_MISMATCH
from synmt.phrase.model import DISTORTION, MAX_DISTORTION, REORDERING, phrase_frame
from synmt.runtime.errors import InputError

__all__ = ["CONFIG", "read_config", "read_table", "write"]

CONFIG = "moses.ini"
_GLUE = "Glue0"  # Counts the seams, where no table has glue.
_MARKERS = "SentenceMarkers"  # Moses' word penalty counts `<s>` and `</s>` in the glue.
_USUAL_NAMES = {
    kind: f"{kind}0"
    for kind in ("LM", "WordPenalty", "UnknownWordPenalty", "Distortion", "LexicalReordering")
}

_logger = logging.getLogger(__name__)


def read_table(path: Path, reordering: Path | None = None) -> Draft:
    scores = [*first_line(path).split("|||"), "", ""][2].split()
    table = Table(path, "TranslationModel0", len(scores))
    return _draft(Setup([table], reordering, {"PhrasePenalty": "PhrasePenalty0"}), path)


def read_config(path: Path, find_lm: LmFinder) -> Draft:
    return _draft(read_ini(path, find_lm), path)


def _draft(setup: Setup, path: Path) -> Draft:
    names = _USUAL_NAMES | setup.names
    constants = {names["PhrasePenalty"]: 1.0} if "PhrasePenalty" in names else {}
    labelled = any(has_labels(first_line(table.path)) for table in setup.tables)
    reader, ends = MosesReader(labelled, constants), []
    if setup.reordering:
        if labelled:
            raise InputError(f"{setup.reordering}: only a phrase table can have a reordering table")
        reader.read_reordering(setup.reordering)
    for own in setup.tables:
        reader.read(own.path, own.name, own.width)
        ends.append(len(reader))
    table, penalty = reader.columns.table(), names["UnknownWordPenalty"]
    lm_names = numbered(names["LM"], 1 + setup.counts_unknown)
    draft = Draft(
        table=table,
        aliases={
            **{own: (name, 1.0) for own, name in zip((LM, LM_UNKNOWN), lm_names, strict=False)},
            WORDS: (names["WordPenalty"], -1.0),
        },
        weights=setup.weights,
        defaults={_GLUE: 0.0} | dict.fromkeys(constants, 0.0),
        implied={penalty: 1.0},
    )
    unknown = {
        LABELS.read(label): constants | {penalty: logarithms([probability])[0]}
        for label, probability in setup.unknown.items()
    }
    ordinary, frame = take_marked_frame(table)
    owners = np.unique(np.searchsorted(ends, np.flatnonzero(ordinary), "right")).tolist()
    tables = [setup.tables[owner] for owner in owners] or setup.tables
    draft.table_limit = _table_limit(tables)
    if not labelled:
        return _as_phrases(draft, setup, names, next(iter(unknown.values()), {}))
    limits = sorted({table.span_limit for table in tables})
    refuse_others(path, "a second [max-chart-span] for rules", map(str, limits[1:]))
    draft.span_limit, draft.tied = limits[0] or None, {_MARKERS: names["WordPenalty"]}
    table, bridges = table.select(np.flatnonzero(ordinary)), list[Rule]()
    if reader.has_source_labels:
        _logger.warning("Source labels are matched with each other, and softly with input trees.")
        draft.implied |= {CROSSING: -10.0, LABEL_MISMATCH: -10.0}
        frame, bridges, unknown = _matching_targets(table, frame, unknown)
    frame = [counting_markers(rule, _MARKERS, -1) for rule in frame]
    copies = [replace(rule, features=unknown[rule.label]) for rule in pass_through_rules(unknown)]
    frame = frame or sentence_glue(table, list(unknown), _GLUE)
    return replace(draft, table=table.extended(bridges + frame + copies))


def _table_limit(tables: list[Table]) -> int | None:
    limits = [table.limit for table in tables]
    if len(limits) > 1 and all(limits):
        _logger.warning(f"The tables are merged, under one table limit of {sum(limits)}.")
    return sum(limits) if all(limits) else None


def _as_phrases(
    draft: Draft, setup: Setup, names: dict[str, str], unknown: dict[str, float]
) -> Draft:
    limit = setup.distortion_limit
    if not 0 <= limit <= MAX_DISTORTION:
        _logger.warning(f"The distortion limit becomes {MAX_DISTORTION}, the widest there is.")
        limit = MAX_DISTORTION
    frame = [replace(r, features=unknown) if r.passes_through else r for r in phrase_frame()]
    theirs = numbered(names["LexicalReordering"], len(REORDERING))
    return replace(
        draft,
        table=draft.table.extended(frame),
        aliases=draft.aliases | {DISTORTION: (names["Distortion"], 1.0)},
        renamed=dict(zip(theirs, REORDERING, strict=True)),
        distortion_limit=limit,
    )


def _matching_targets(
    table: RuleTable, frame: list[Rule], unknown: dict[str, dict[str, float]]
) -> tuple[list[Rule], list[Rule], dict[str, dict[str, float]]]:
    """The frame, unary rules and unknown words that let `[X][NP]` take every `[...][NP]`.

    Moses matches only target labels with each other, and we match whole labels.
    """
    labels = [table.labels[label] for label in np.unique(table.signatures.pool.values).tolist()]
    unknown = unknown | {n: unknown[target_label(n)] for n in labels if target_label(n) in unknown}
    alike: dict[str, list[str]] = {}
    for label in dict.fromkeys([*heads_of(table), *unknown]):
        alike.setdefault(target_label(label), []).append(label)
    bridges = [
        straight_rule(label, Gap(other, 1))
        for label in labels
        for other in alike.get(label, [])
        if other != label
    ]
    return widened(frame, alike), bridges, unknown
