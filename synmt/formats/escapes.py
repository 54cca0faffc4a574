"""Spelling the words and labels that a rule table cannot hold as they are.

Only those are escaped, so text that is Moses-escaped already (`&apos;s`) passes untouched both
ways. A token that merely looks like an escaped one is escaped too, which makes it reversible.
"""

import re
from collections.abc import Callable
from dataclasses import replace

from synmt.corpus.vocabulary import Vocabulary
from synmt.lm.model import LanguageModel

_MOSES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "'": "&apos;", '"': "&quot;"}


class Escapes:
    """Tokens in which `awkward` is found have their `characters` written as entities."""

    def __init__(self, awkward: str, characters: str) -> None:
        entities = {c: _MOSES.get(c, f"&#{ord(c)};") for c in "&" + characters}
        self._awkward = re.compile(awkward)
        self._entities = str.maketrans(entities)
        self._characters = {entity: character for character, entity in entities.items()}
        self._entity = re.compile("|".join(self._characters))

    def write(self, token: str) -> str:
        needed = self._awkward.search(token) or self.read(token) != token
        return token.translate(self._entities) if needed else token

    def read(self, token: str) -> str:
        if "&" not in token:
            return token
        plain = self._entity.sub(lambda match: self._characters[match[0]], token)
        return plain if plain != token and self.write(plain) == token else token


WORDS = Escapes(r"\||^\[.*\]$|^(</?s>|<unk>)$", "|<>'\"[]")


def respelt(model: LanguageModel, spell: Callable[[str], str]) -> LanguageModel:
    """The same model over respelt words. A word keeps its spelling if the new one is taken."""
    old = model.vocabulary.ids
    new = {word: spell(word) for word in old}
    if len(set(new.values())) < len(new):
        new = {word: word if spelt in old else spelt for word, spelt in new.items()}
    return replace(model, vocabulary=Vocabulary.of(new.values()))
