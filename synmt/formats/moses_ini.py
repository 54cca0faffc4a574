"""What a `moses.ini` says. All that could change a translation is either read or refused."""

import re
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from synmt.formats.draft import LmFinder, located, refuse_others, whole_number
from synmt.formats.reading import each_line, numbers_of
from synmt.formats.sections import read_sections, section_weights
from synmt.grammar.labels import CATCH_ALL
from synmt.runtime.errors import InputError

TABLE_LIMIT, SPAN_LIMIT = 20, 20
_TABLES = "PhraseDictionaryMemory", "RuleTable"
_LANGUAGE_MODELS = "KENLM", "SRILM", "IRSTLM"
_PENALTIES = "WordPenalty", "UnknownWordPenalty", "PhrasePenalty", "Distortion"
_SECTIONS = re.compile(
    r"feature|weight|mapping|distortion-limit|max-chart-span|unknown-lhs|non-terminals"
    r"|input-factors|output-factors|inputtype|search-algorithm|max-phrase-length"
    # These steer only search and output.
    r"|cube-pruning-.*|stack.*|beam-threshold|rule-limit|threads|verbose|v|n-best-.*|print-.*"
    r"|translation-details|report-.*|output-(search|word)-graph|xml-input|use-persistent-cache"
)
# An option's allowed values.
_OPTIONS = {
    **dict.fromkeys(("name", "path", "num-features", "table-limit", "order", "tuneable"), ".*"),
    **dict.fromkeys(("lazyken", "load", "cache-size", "oov-feature"), ".*"),
    **dict.fromkeys(("factor", "input-factor", "output-factor"), "0"),
    "type": "(wbe-)?msd-bidirectional-fe(-allff)?",
}


class Table(NamedTuple):
    path: Path
    name: str
    width: int
    limit: int = TABLE_LIMIT
    span_limit: int = SPAN_LIMIT


@dataclass
class Setup:
    tables: list[Table] = field(default_factory=list)
    reordering: Path | None = None
    names: dict[str, str] = field(default_factory=dict)  # Of each kind of feature function.
    counts_unknown: bool = False  # Whether the language model has a second feature for them.
    weights: dict[str, float] = field(default_factory=dict)
    unknown: dict[str, float] = field(default_factory=lambda: {CATCH_ALL: 0.0})  # Probabilities.
    distortion_limit: int = 6


def read_ini(path: Path, find_lm: LmFinder) -> Setup:
    sections = read_sections(path)
    if "ttable-file" in sections:
        raise InputError(
            f"{path} has the form of Moses 1.0 ([ttable-file]); convert it with Moses' "
            "scripts/training/convert-moses-ini-to-v2.perl"
        )
    refuse_others(path, "the section", (f"[{n}]" for n in sections if not _SECTIONS.fullmatch(n)))

    def lines(name: str) -> list[str]:
        return [line for _, line in sections.get(name, [])]

    def numbers(name: str) -> list[int]:
        return [whole_number(line, f"[{name}]", path) for line in lines(name)]

    refuse_others(path, "the factor", {*lines("input-factors"), *lines("output-factors")} - {"0"})
    refuse_others(path, "the input type", set(lines("inputtype")) - {"0", "3"})
    setup = Setup(weights=section_weights(path, sections.get("weight", [])))
    setup.distortion_limit = [*numbers("distortion-limit"), -1][0]
    seen: Counter[str] = Counter()
    for number, line in sections.get("feature", []):
        try:
            _add_feature(setup, line, seen, path, find_lm)
        except InputError:
            raise
        except ValueError as error:
            raise InputError.at(path, number, error) from None
    if not setup.tables:
        raise InputError(f"{path} names no table under [feature]")
    if steps := [line.split() for line in lines("mapping")]:
        spans = numbers("max-chart-span") + [SPAN_LIMIT] * len(steps)
        setup.tables = [
            _table_of(setup, step, route, path)._replace(span_limit=spans[route])
            for route, step in enumerate(steps)
        ]
    for name in lines("unknown-lhs")[:1]:
        setup.unknown = _read_unknown_labels(located(name, path))
    return setup


def _add_feature(
    setup: Setup, line: str, seen: Counter[str], path: Path, find_lm: LmFinder
) -> None:
    kind, *pairs = line.split()
    if kind not in (*_TABLES, *_LANGUAGE_MODELS, *_PENALTIES, "LexicalReordering"):
        binary = kind.startswith(("PhraseDictionary", "ProbingPT"))
        hint = "; name its text table as a PhraseDictionaryMemory" * binary
        raise ValueError(f"the feature {kind} is not supported{hint}")
    options = dict(pair.partition("=")[::2] for pair in pairs)
    for option, value in options.items():
        if option not in _OPTIONS or not re.fullmatch(_OPTIONS[option], value):
            raise ValueError(f"{kind} with {option}={value} is not supported")
    name = options.get("name", f"{kind}{seen[kind]}")
    seen[kind] += 1
    if kind not in _PENALTIES and "path" not in options:
        raise ValueError(f"{kind} needs a path")
    if kind in _TABLES:
        width = whole_number(options.get("num-features", ""), "num-features", path)
        limit = whole_number(options.get("table-limit", str(TABLE_LIMIT)), "table-limit", path)
        setup.tables.append(Table(located(options["path"], path), name, width, limit))
        return
    kind = "LM" if kind in _LANGUAGE_MODELS else kind
    if kind in setup.names:
        raise ValueError(f"a second {kind} ({name}) is not supported")
    setup.names[kind] = name
    if kind == "LM":
        setup.counts_unknown = options.get("oov-feature", "0") in ("1", "true", "yes")
        find_lm(options["path"], path)
    elif kind == "LexicalReordering":
        setup.reordering = located(options["path"], path)


def _table_of(setup: Setup, step: list[str], route: int, path: Path) -> Table:
    """Tables must be alternatives: one translation step on each decoding path."""
    for index, table in enumerate(setup.tables):
        if step == [str(route), "T", str(index)] or (step == ["T", str(index)] and not route):
            return table
    raise InputError(f"{path}: the [mapping] step {' '.join(step)} is not supported")


def _read_unknown_labels(path: Path) -> dict[str, float]:
    labels = {}

    def parse(line: str) -> None:
        label, *rest = line.split()
        if len(rest) != 1 or (probability := numbers_of(rest)[0]) < 0:
            raise ValueError("expected a label and its probability")
        labels[label] = probability

    each_line(path, parse)
    return labels
