"""Decoding under a user's corrections."""

from contextlib import suppress
from typing import Protocol

from synmt.corpus.trees import Parse
from synmt.grammar.overlay import Overlay
from synmt.grammar.translation import TranslationForest
from synmt.runtime.arrays import Array
from synmt.runtime.errors import NoDerivationError


class _Decoder(Protocol):
    def search(
        self, source: Parse, beam: int | None, whole: bool, ids: Array | None
    ) -> TranslationForest: ...


class CorrectedDecoder:
    """Hands a decoder of the overlay's model each sentence with its corrected words locked."""

    def __init__(self, overlay: Overlay, decoder: _Decoder) -> None:
        self.overlay, self._decoder = overlay, decoder

    def search(self, source: Parse, beam: int | None, whole: bool) -> TranslationForest:
        """Corrections with gaps give way if the grammar cannot fill those. The others never do."""
        *ambitious, plain = self.overlay.readings(source.words)
        for ids in ambitious:
            with suppress(NoDerivationError):
                return self._decoder.search(source, beam, whole, ids)
        try:
            return self._decoder.search(source, beam, whole, plain)
        except NoDerivationError as error:
            if locked := " ".join(w for w, n in zip(source.words, plain, strict=True) if n < 0):
                raise NoDerivationError(f"{error} (corrections apply to {locked!r})") from None
            raise
