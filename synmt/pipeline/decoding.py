"""Translating, with any kind of model."""

import logging
import os
import threading
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass, field, replace
from functools import partial
from typing import TYPE_CHECKING, Any, Protocol

from synmt.corpus.trees import Parse, looks_like_trees, read_sentence
from synmt.grammar.model import RuleModel
from synmt.grammar.translation import Translation, TranslationForest
from synmt.grammar.tree_grammar import TreeGrammar
from synmt.phrase.model import PhraseModel
from synmt.pipeline.parsing import parsed_by
from synmt.pipeline.preparing import stream_input
from synmt.runtime.errors import InputError, SynmtError
from synmt.runtime.resources import current_resources
from synmt.runtime.sharding import shard_map
from synmt.word.model import WordModel

if TYPE_CHECKING:
    from nltk import Tree

MAX_TOKENS = 1000
_LINES_AHEAD = 64  # A thread. One long line then does not leave the others idle.

_logger = logging.getLogger(__name__)
_setting_up = threading.Lock()


class _Decoder(Protocol):
    def search(self, source: Parse, beam: int | None, whole: bool) -> TranslationForest: ...


@dataclass(frozen=True)
class Untranslated:
    """Stands for a sentence that `decode_all` could not translate. Its text is empty."""

    error: SynmtError
    tokens: list[str] = field(default_factory=list)
    score: float = -float("inf")

    def __str__(self) -> str:
        return ""


def decode(
    model: RuleModel,
    sentence: "str | Iterable[str] | Tree",
    *,
    beam: int | None = None,
    parser: Any = None,
) -> Translation:
    """The best translation of a string, a list of tokens, or a tree in brackets or from NLTK.

    A wider `beam` is slower and finds better scores. `parser`, an `nltk.parse.ParserI` or a
    function from tokens to a tree, stands in for the grammar's own.
    """
    return _search(model, sentence, beam, parser, whole=False).best()


def decode_forest(
    model: RuleModel,
    sentence: "str | Iterable[str] | Tree",
    *,
    beam: int | None = None,
    parser: Any = None,
) -> TranslationForest:
    """Every derivation that search kept, packed."""
    return _search(model, sentence, beam, parser, whole=True)


def decode_nbest(
    model: RuleModel,
    sentence: "str | Iterable[str] | Tree",
    n: int = 10,
    *,
    distinct: bool = True,
    beam: int | None = None,
    parser: Any = None,
) -> list[Translation]:
    """Up to `n` translations, best first: distinct strings, or else distinct derivations."""
    return decode_forest(model, sentence, beam=beam, parser=parser).kbest(n, distinct)


def decode_all(
    model: RuleModel,
    sentences: "Iterable[Any] | os.PathLike[str]",
    *,
    beam: int | None = None,
    parser: Any = None,
    threads: int | None = None,
) -> Iterator[Translation | Untranslated]:
    """Stream translations of sentences, or of a `Path`'s lines, in order, working on every core.

    A sentence that is too long or has no derivation is logged by its number, and gives an
    `Untranslated`; the rest are still translated.
    """
    lists = decode_all_nbest(model, sentences, None, beam=beam, parser=parser, threads=threads)
    return (results if isinstance(results, Untranslated) else results[0] for results in lists)


def decode_all_nbest(
    model: RuleModel,
    sentences: "Iterable[Any] | os.PathLike[str]",
    n: int | None,
    *,
    beam: int | None = None,
    parser: Any = None,
    threads: int | None = None,
) -> Iterator[list[Translation] | Untranslated]:
    """Like `decode_all`, with a list for each sentence: the `n` best, or the best alone."""
    if isinstance(sentences, str) or hasattr(sentences, "label"):
        raise InputError("expected several sentences; translate a single one with decode")
    _check_beam(beam)
    decoder: Any = _decoder_of(model)
    if isinstance(sentences, os.PathLike):
        sentences = stream_input(model, sentences)
    elif not isinstance(sentences, Iterable | Sized):
        raise InputError(f"expected sentences or a path, not {type(sentences).__name__}")

    is_remote = current_resources().client is not None
    shared = replace(model, stored_index=model.index, corpus=None) if is_remote else model

    def received(number: int, results: list[Translation] | Untranslated) -> Any:
        if isinstance(results, Untranslated):
            _logger.warning("line %d: %s", number, results.error)
        elif is_remote:
            return _with_model(results, decoder.overlay.model if model.corrections else model)
        return results

    attempt = partial(_attempt, n, beam, parser, is_remote)
    results = shard_map(attempt, [shared], sentences, threads, ahead=_LINES_AHEAD)
    return (received(number, result) for number, result in enumerate(results, 1))


def _attempt(
    n: int | None, beam: int | None, parser: Any, is_remote: bool, model: RuleModel, sentence: Any
) -> list[Translation] | Untranslated:
    """A worker sends its results back without the model."""
    try:
        forest = _search(model, sentence, beam, parser, whole=n is not None)
        results = [forest.best()] if n is None else forest.kbest(n)
    except SynmtError as error:
        return Untranslated(error)
    return _with_model(results, None) if is_remote else results


def _with_model(results: list[Translation], model: Any) -> list[Translation]:
    forest = replace(results[0].forest, model=model)
    return [replace(result, forest=forest) for result in results]


def _check_beam(beam: int | None) -> None:
    if beam is not None and not beam >= 1:
        raise InputError(f"the beam must be at least 1, not {beam}")


def _search(
    model: RuleModel, sentence: Any, beam: int | None, parser: Any, whole: bool
) -> TranslationForest:
    _check_beam(beam)
    decoder = _decoder_of(model)
    with model.reading():
        is_tree = isinstance(sentence, str) and looks_like_trees([sentence])
        source = model.prepare(read_sentence(sentence) if is_tree else sentence)
    if len(source.words) > MAX_TOKENS:
        raise InputError(f"{len(source.words):,} tokens are too many; the limit is {MAX_TOKENS:,}")
    if parser is not None and not source.nodes:
        source = parsed_by(parser, source.words)
    return decoder.search(source, beam and int(min(beam, 1 << 60)), whole)


def _decoder_of(model: RuleModel) -> _Decoder:
    """The model's decoder, made once. It lives and dies with the model."""
    if not isinstance(model, RuleModel):
        raise InputError(f"expected a model, as from synmt.load, not a {type(model).__name__}")
    with _setting_up:
        if "decoder" not in model.scratch:
            model.scratch["decoder"] = _new_decoder(model)
        return model.scratch["decoder"]


def _new_decoder(model: RuleModel) -> Any:
    if model.corrections:
        from synmt.grammar.overlay import overlay_of
        from synmt.pipeline.corrected import CorrectedDecoder

        overlay = overlay_of(model)
        return CorrectedDecoder(overlay, _new_decoder(overlay.model))
    if isinstance(model, TreeGrammar):
        from synmt.chart.decoder import ChartDecoder

        return ChartDecoder(model)
    if isinstance(model, WordModel):
        from synmt.word.decoder import GreedyDecoder

        return GreedyDecoder(model)
    from synmt.phrase.decoder import StackDecoder

    assert isinstance(model, PhraseModel)
    return StackDecoder(model)
