"""Joshua's models: a rule table, or a `joshua.config` with all that it names."""

import re
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

from synmt.formats.draft import Draft, LmFinder, located, refuse_others, whole_number
from synmt.formats.frames import with_frame
from synmt.formats.hiero_rules import LABELS, hiero_lines, read_hiero
from synmt.formats.plan import LM_FILE, Plan
from synmt.formats.reading import each_line
from synmt.formats.weights import parse_weights, weight_lines
from synmt.grammar.framing import pass_through_rules
from synmt.grammar.labels import CATCH_ALL, GLUE
from synmt.grammar.model import LM, LM_UNKNOWN, LN_10, WORDS
from synmt.runtime.errors import InputError
from synmt.runtime.files import write_lines

CONFIG = "joshua.config"
SPAN_LIMIT = 20

_ALIASES = {
    LM: ("lm_0", 1 / LN_10),
    LM_UNKNOWN: ("lm_0_oov", 1.0),
    WORDS: ("WordPenalty", -1 / LN_10),
}
_GLUE, _UNKNOWN, _UNKNOWN_VALUE = "tm_glue_0", "OOVPenalty", -100.0
_DEFAULTS = {_GLUE: 0.0, _UNKNOWN: 1.0}
_LANGUAGE_MODELS = "LanguageModel", "StateMinimizingLanguageModel"
_SETTING = re.compile(r"\s*([\w-]+)\s*=(?!\S+ +[-+\d.eE]+\s*$)(.*)")  # Not the weight of `a=b`.
# Joshua ignores case, `-` and `_` in a setting's name.
_SETTINGS = {"tm", "featurefunction", "defaultnonterminal", "goalsymbol", "search", "poplimit"}
_SETTINGS |= {"topn", "useuniquenbest", "outputformat", "markoovs", "threads", "includealignindex"}


def read_table(path: Path) -> Draft:
    return _draft([(path, "tm_pt_")], [CATCH_ALL])


def read_config(path: Path, find_lm: LmFinder) -> Draft:
    settings: list[tuple[str, list[str]]] = []
    weights: dict[str, float] = {}

    def parse(line: str) -> None:
        if match := _SETTING.fullmatch(line := line.partition("#")[0]):
            settings.append((re.sub("[-_]", "", match[1].lower()), match[2].split()))
        elif line.strip():
            weights.update(parse_weights(line))

    def all_of(wanted: str) -> list[list[str]]:
        return [value for name, value in settings if name == wanted and value]

    each_line(path, parse)
    refuse_others(path, "the setting", (name for name, _ in settings if name not in _SETTINGS))
    refuse_others(path, "the search", {value[0] for value in all_of("search")} - {"cky"})
    functions = all_of("featurefunction")
    models = [function for function in functions if function[0] in _LANGUAGE_MODELS][:1]
    others = [f for f in functions if f not in (["WordPenalty"], [_UNKNOWN], *models)]
    refuse_others(path, "the feature function", map(" ".join, others))
    for model in models:
        find_lm(_options(model).get("-lm_file", ""), path)

    tables, limits = [], set()
    for table in all_of("tm"):
        names = "-owner", "-maxspan", "-path"
        options = _options(table) or dict(zip(names, table[1:], strict=False))
        if not options.keys() >= set(names):
            raise InputError(f"{path}: expected tm = thrax -owner NAME -maxspan N -path FILE")
        tables.append((located(options["-path"], path), f"tm_{options['-owner']}_"))
        limits.add(whole_number(options["-maxspan"], "-maxspan", path))
    if len(limits := limits - {-1}) > 1 or not tables:
        raise InputError(f"{path} must name rule tables, all with one span limit but the glue")
    label = LABELS.read([[CATCH_ALL], *all_of("defaultnonterminal")][-1][0].strip("[]"))
    draft = _draft(tables, [label] if [_UNKNOWN] in functions else [])
    return replace(draft, weights=weights, span_limit=max(limits, default=None))


def _options(tokens: list[str]) -> dict[str, str]:
    pairs = pairwise(tokens)
    return {name: value for name, value in pairs if name[0] == "-" and name != "-1"}


def _draft(tables: list[tuple[Path, str]], labels: list[str]) -> Draft:
    features = {_UNKNOWN: _UNKNOWN_VALUE}
    unknown = [replace(rule, features=features) for rule in pass_through_rules(labels)]
    table = with_frame(read_hiero(tables, sign=-1), None, _GLUE, unknown)
    return Draft(table=table, aliases=_ALIASES, defaults=_DEFAULTS, span_limit=SPAN_LIMIT)


def write(plan: Plan) -> list[str]:
    """Write the tables, and give the configuration's lines."""
    plan = plan.with_monotone_glue()
    weights = plan.named_weights(_ALIASES, _UNKNOWN, _UNKNOWN_VALUE)
    plan.warn_of_unknown_labels()
    glue, names = plan.glue_table(plan.frame, "GOAL", one_label=True)
    write_lines(plan.folder / "grammar", hiero_lines(plan.table))
    write_lines(plan.folder / "glue", hiero_lines(glue))
    functions = ["WordPenalty", *[_UNKNOWN] * bool(plan.unknown)]
    if model := plan.model.language_model:
        functions.append(
            f"StateMinimizingLanguageModel -lm_order {model.order} "
            f"-lm_file {plan.name_of(LM_FILE)}{' -oov_feature' * bool(weights['lm_0_oov'])}"
        )
    return [
        f"tm = thrax -owner pt -maxspan {plan.span_limit} -path {plan.name_of('grammar')}",
        f"tm = thrax -owner glue -maxspan -1 -path {plan.name_of('glue')}",
        f"default-non-terminal = {LABELS.write(plan.unknown_label)}",
        f"goal-symbol = {names[GLUE]}",
        *(f"feature-function = {function}" for function in functions),
        "",
        *weight_lines(weights),
    ]
