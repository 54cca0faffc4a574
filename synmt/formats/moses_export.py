"""Writes a model for Moses, so that it gives a derivation the score that we do."""

import logging
import math
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from synmt.formats.frames import counting_markers, unary_rules
from synmt.formats.moses_rules import FLOOR, LABELS, moses_lines, reordering_lines
from synmt.formats.plan import ANY_LENGTH, LM_FILE, Plan
from synmt.formats.sections import section_lines
from synmt.grammar.labels import CATCH_ALL
from synmt.grammar.model import LM, LM_UNKNOWN, WORDS
from synmt.grammar.table import RuleTable
from synmt.phrase.model import DISTORTION, REORDERING, PhraseModel
from synmt.runtime.arrays import Array
from synmt.runtime.files import write_lines

_WIDEST = 80.0  # The exponential of a feature must fit in single precision.
_NO_PASS_THROUGH = -1e4  # Moses always passes words through; this makes it a last resort.
_FACTORS = "input-factor=0 output-factor=0"

_logger = logging.getLogger(__name__)


@dataclass
class _Ini:
    plan: Plan
    features: list[str] = field(default_factory=list)
    weights: list[str] = field(default_factory=list)

    def add(self, kind: str, name: str, options: str, *weights: float) -> None:
        self.features.append(f"{kind} name={name} {options}".rstrip())
        self.weights.append(f"{name}= {' '.join(f'{weight:.9g}' for weight in weights)}")

    def add_table(
        self, name: str, file: str, table: RuleTable, weights: Mapping[str, float], limit: int
    ) -> None:
        names, scores, factors = _columns(table, weights)
        labelled = not isinstance(self.plan.model, PhraseModel)
        write_lines(self.plan.folder / file, moses_lines(table, scores, labelled))
        options = f"num-features={len(names)} {_FACTORS} table-limit={limit}"
        self.weights.append(f"# {' '.join(names)}")
        path = self.plan.name_of(file)
        self.add("PhraseDictionaryMemory", name, f"{options} path={path}", *factors)


def write(plan: Plan) -> list[str]:
    """Write the tables, and give the configuration's lines."""
    model, ini = plan.model, _Ini(plan)
    unknown = plan.unknown or {CATCH_ALL: _NO_PASS_THROUGH}
    dearest = max(unknown.values(), key=abs)
    ini.add("UnknownWordPenalty", "UnknownWordPenalty0", "", dearest / FLOOR)
    ini.add("WordPenalty", "WordPenalty0", "", -model.weight_of(WORDS))
    if isinstance(model, PhraseModel):
        sections = _write_phrases(ini, model)
    else:
        sections = _write_rules(ini)
        if list(unknown) != [CATCH_ALL]:
            shares = {label: score / dearest if dearest else 1 for label, score in unknown.items()}
            lines = (
                f"{LABELS.write(label)} {math.exp(FLOOR * share) * (share < 1):.7g}"
                for label, share in shares.items()
            )
            write_lines(plan.folder / "unknown-word-labels", lines)
            sections["unknown-lhs"] = [plan.name_of("unknown-word-labels")]
    if language_model := model.language_model:
        counted = [weight] if (weight := model.weight_of(LM_UNKNOWN)) else []
        options = f"factor=0 order={language_model.order}{' oov-feature=1' * len(counted)}"
        path = plan.name_of(LM_FILE)
        ini.add("KENLM", "LM0", f"{options} path={path}", model.weight_of(LM), *counted)
    return section_lines(
        {"input-factors": [0], **sections, "feature": ini.features, "weight": ini.weights}
    )


def _write_phrases(ini: _Ini, model: PhraseModel) -> dict[str, list[object]]:
    plan, table = ini.plan, ini.plan.table
    ini.add_table("TranslationModel0", "phrase-table", table, plan.weights, plan.table_limit or 0)
    ini.add("Distortion", "Distortion0", "", model.weight_of(DISTORTION))
    if (column := model.reordering_column) is not None:
        scores = table.dense[:, column : column + len(REORDERING)]
        write_lines(plan.folder / "reordering-table", reordering_lines(table, scores))
        options = f"num-features=6 type=wbe-msd-bidirectional-fe-allff {_FACTORS}"
        options += f" path={plan.name_of('reordering-table')}"
        weights = map(model.weight_of, REORDERING)
        ini.add("LexicalReordering", "LexicalReordering0", options, *weights)
    return {
        "mapping": ["0 T 0"],
        "distortion-limit": [model.distortion_limit],
        "max-phrase-length": [table.sources.pool.lengths.max(initial=1)],
    }


def _write_rules(ini: _Ini) -> dict[str, list[object]]:
    plan = ini.plan
    if unary := unary_rules(plan.table).sum():
        _logger.warning(f"Moses never applies a rule whose source is one gap; there are {unary:,}.")
    ini.add_table(
        "TranslationModel0", "rule-table", plan.table, plan.weights, plan.table_limit or 0
    )
    # Moses counts <s> and </s> as words, which this feature undoes.
    frame = [counting_markers(rule, "markers", 1) for rule in plan.frame]
    glue, _ = plan.glue_table(frame, "Q", one_label=True)
    weights = plan.weights | {"markers": -plan.model.weight_of(WORDS)}
    ini.add_table("TranslationModel1", "glue-grammar", glue, weights, 0)
    return {
        "mapping": ["0 T 0", "1 T 1"],
        "max-chart-span": [plan.span_limit, ANY_LENGTH],
        "search-algorithm": [3],
        "non-terminals": [CATCH_ALL],
    }


def _columns(table: RuleTable, weights: Mapping[str, float]) -> tuple[list[str], Array, Array]:
    """The names, values and weights of a table's scores. Sparse features are summed into one."""
    vector = np.array([weights.get(name, 0.0) for name in table.feature_names])
    dense = [k for k in range(table.dense.shape[1]) if table.feature_names[k] in weights]
    names, scores = [table.feature_names[k] for k in dense], table.dense[:, dense]
    factors = vector[dense]
    if len(table.sparse.values) or not dense:
        names, factors = [*names, "sparse_features"], np.append(factors, 1.0)
        scores = np.column_stack([scores, table.sparse.dot(vector)])
    scales = np.ceil(np.abs(scores).max(axis=0, initial=1) / _WIDEST)
    return names, scores / scales, factors * scales
