"""cdec's models: a rule table, or a `cdec.ini` with all that it names."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from synmt.formats.draft import Draft, LmFinder, located, refuse_others, whole_number
from synmt.formats.frames import default_glue, from_bare_frame, with_frame
from synmt.formats.hiero_rules import LABELS, hiero_lines, read_hiero
from synmt.formats.plan import LM_FILE, Plan
from synmt.formats.reading import each_line
from synmt.formats.weights import read_weights, weight_lines
from synmt.grammar.framing import pass_through_rules
from synmt.grammar.labels import CATCH_ALL
from synmt.grammar.model import LM, LM_UNKNOWN, LN_10, WORDS
from synmt.grammar.rule import Rule
from synmt.runtime.errors import InputError
from synmt.runtime.files import write_lines

CONFIG = "cdec.ini"
SPAN_LIMIT = 15

_ALIASES = {
    LM: ("LanguageModel", 1 / LN_10),
    LM_UNKNOWN: ("LanguageModel_OOV", 1.0),
    WORDS: ("WordPenalty", -1 / LN_10),
}
_UNNAMED, _GLUE, _PASS_THROUGH = "PhraseModel_", "Glue", "PassThrough"
_DEFAULTS = {_GLUE: 0.0, _PASS_THROUGH: -2.0, "CountEF": 0.1}
_SETTINGS = re.compile(
    r"grammar|weights|goal|formalism|feature_function|add_pass_through_rules|scfg_(max_span_limit"
    r"|default_nt|extra_glue_grammar|no_hiero_glue_grammar)"
    r"|cubepruning_pop_limit|intersection_strategy|k_best|unique_k_best|quiet|input|show_.*"
)
_YES = "true", "yes", "on", "1", ""


def read_table(path: Path) -> Draft:
    return _draft([path], None, [CATCH_ALL])


def read_config(path: Path, find_lm: LmFinder) -> Draft:
    settings: dict[str, list[str]] = defaultdict(list)

    def parse(line: str) -> None:
        name, _, value = line.partition("#")[0].partition("=")
        if name.strip():
            settings[name.strip()].append(value.strip())

    def last(name: str, default: str) -> str:
        return [default, *settings[name]][-1]

    each_line(path, parse)
    refuse_others(path, "the setting", (n for n in settings if not _SETTINGS.fullmatch(n)))
    refuse_others(path, "the formalism", {last("formalism", "scfg").lower()} - {"scfg"})
    if not settings["grammar"]:
        raise InputError(f"{path} names no grammar")
    functions = [function.split() for function in settings["feature_function"]]
    models = [function[1] for function in functions if function[:-1] == ["KLanguageModel"]]
    others = [f for f in functions if f not in (["WordPenalty"], ["KLanguageModel", *models[:1]])]
    refuse_others(path, "the feature function", map(" ".join, others))
    for model in models:
        find_lm(model, path)

    label, goal = LABELS.read(last("scfg_default_nt", CATCH_ALL)), LABELS.read(last("goal", "S"))
    glue = [(located(name, path), _UNNAMED) for name in settings["scfg_extra_glue_grammar"]]
    rules = list(read_hiero(glue))
    if last("scfg_no_hiero_glue_grammar", "false") not in _YES:
        rules += default_glue(label, goal, _GLUE)
    draft = _draft(
        [located(name, path) for name in settings["grammar"]],
        from_bare_frame(rules, goal),
        [label] if last("add_pass_through_rules", "false") in _YES else [],
    )
    limit = whole_number(last("scfg_max_span_limit", str(SPAN_LIMIT)), "the span limit", path)
    weights = read_weights(located(last("weights", ""), path)) if settings["weights"] else {}
    return replace(draft, span_limit=limit, weights=weights)


def _draft(tables: list[Path], frame: list[Rule] | None, unknown: Sequence[str]) -> Draft:
    table = read_hiero((path, _UNNAMED) for path in tables)
    table = with_frame(table, frame, _GLUE, pass_through_rules(unknown, _PASS_THROUGH))
    return Draft(table=table, aliases=_ALIASES, defaults=_DEFAULTS, span_limit=SPAN_LIMIT)


def write(plan: Plan) -> list[str]:
    """Write the tables and weights, and give the configuration's lines."""
    plan = plan.with_monotone_glue()
    glue, goal = plan.bare_glue()
    write_lines(plan.folder / "weights", weight_lines(plan.named_weights(_ALIASES, _PASS_THROUGH)))
    write_lines(plan.folder / "grammar", hiero_lines(plan.table))
    write_lines(plan.folder / "glue", hiero_lines(glue))
    language_model = f"feature_function=KLanguageModel {plan.name_of(LM_FILE)}"
    return [
        "formalism=scfg",
        f"grammar={plan.name_of('grammar')}",
        f"scfg_extra_glue_grammar={plan.name_of('glue')}",
        "scfg_no_hiero_glue_grammar=true",
        f"goal={goal}",
        f"scfg_max_span_limit={plan.span_limit}",
        f"scfg_default_nt={LABELS.write(plan.unknown_label)}",
        *["add_pass_through_rules=true"] * bool(plan.unknown),
        *[language_model] * bool(plan.model.language_model),
        "feature_function=WordPenalty",
        f"weights={plan.name_of('weights')}",
    ]
