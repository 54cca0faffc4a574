"""Correcting a trained model."""

from collections.abc import Iterator
from dataclasses import replace as changed
from typing import NamedTuple, TypeVar

from synmt.corpus.readers import Sentences
from synmt.corpus.trees import Parse
from synmt.grammar.corrections import Corrections, prepared, read_corrections, updated
from synmt.grammar.model import RuleModel
from synmt.grammar.overlay import check_corrections
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.phrase.model import PhraseModel
from synmt.pipeline.decoding import decode
from synmt.pipeline.preparing import read_input
from synmt.runtime.errors import InputError, SynmtError
from synmt.runtime.parallel import ordered_map

Model = TypeVar("Model", bound=RuleModel)


class Change(NamedTuple):
    line: int  # From 1.
    source: str
    before: str
    after: str


def edit(model: Model, corrections: Corrections, *, replace: bool = False) -> Model:
    """The model with a user's rules, which win wherever their words occur.

    A new correction takes the place of an old one with the same source, or if `replace` of all.
    """
    if not isinstance(model, TreeGrammar | PhraseModel):
        raise InputError("only a grammar or a phrase model takes corrections")

    def source(text: str) -> Parse:
        preparation = model.source_preparation
        lowered = preparation.lower(text) if preparation and preparation.lowercase else text
        return model.prepare(lowered, is_phrase=True)

    def target(text: str) -> Parse:
        preparation = model.target_preparation
        if preparation and preparation.is_raw:  # The capitals are the user's choice.
            return Parse(preparation.split(text))
        return model.prepare_target(text, is_phrase=True)

    rules = [prepared(rule, source, target) for rule in read_corrections(corrections)]
    lines = updated([] if replace else model.corrections, rules)
    check_corrections(model, read_corrections(lines))
    return changed(model, corrections=lines, stored_index=model.index)


def changes(
    before: RuleModel, after: RuleModel, sentences: Sentences, *, threads: int | None = None
) -> Iterator[Change]:
    """The sentences that an edit translates differently. Only those with its words are decoded."""
    rules = read_corrections(set(before.corrections) ^ set(after.corrections))
    needs = [{word for word in rule.source if isinstance(word, str)} for rule in rules]

    def translated(model: RuleModel, sentence: Parse) -> str:
        try:
            return str(decode(model, sentence))
        except SynmtError:
            return ""

    def change(numbered: tuple[int, Parse]) -> Change:
        line, sentence = numbered
        words = {word for model in (before, after) for word in model.prepare(sentence).words}
        is_touched = any(map(words.issuperset, needs))
        old, new = (translated(model, sentence) if is_touched else "" for model in (before, after))
        return Change(line, " ".join(sentence.words), old, new)

    found = ordered_map(change, enumerate(read_input(before, sentences), 1), threads)
    return (each for each in found if each.before != each.after)
