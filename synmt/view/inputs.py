"""What users hand to the view."""

from synmt.corpus.trees import Parse, looks_like_trees, parse_of, read_brackets
from synmt.grammar.model import RuleModel
from synmt.runtime.errors import InputError
from synmt.runtime.files import normalized


def read_sentence(text: str) -> Parse:
    """Typed words, or one bracketed tree."""
    if not looks_like_trees([text]):
        return parse_of(text)
    tree, *more = read_brackets([normalized(text)], "the sentence")
    if more:
        raise InputError(f"expected one tree, not {len(more) + 1}")
    return tree


def with_rules(model: object) -> RuleModel:
    """Refuse a model that has no rules to look at."""
    if not isinstance(model, RuleModel):
        raise InputError(
            f"a {type(model).__name__} has no rules to show; expected a model, as from synmt.load"
        )
    return model
