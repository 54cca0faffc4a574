"""What users hand to the view."""

from synmt.grammar.model import RuleModel
from synmt.runtime.errors import InputError


def with_rules(model: object) -> RuleModel:
    """Refuse a model that has no rules to look at."""
    if not isinstance(model, RuleModel):
        raise InputError(
            f"a {type(model).__name__} has no rules to show; expected a model, as from synmt.load"
        )
    return model
