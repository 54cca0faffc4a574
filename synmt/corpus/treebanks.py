"""Reads NLTK's corpora. Its own parsers drop words, so bracket and Alpino files are read here."""

import logging
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from xml.etree import ElementTree

from synmt.corpus.trees import Node, Parse, parse_of, read_brackets
from synmt.runtime.errors import InputError
from synmt.runtime.files import normalized
from synmt.runtime.settings import FUNCTION_TAGS

_WITH_LEMMA = re.compile(r"\(([^\s()]+) ([^\s()]+) ([^\s()]+)\)")
_LEAF = re.compile(r"\([^\s()]+ [^()]+\)")
_FUNCTION = re.compile(r"\([^\s()]+\+(?=[^\s()\]]+\s)")  # Floresta's (SUBJ+np.
_RESPELLINGS = {
    r"\(([^\w\s()]+)\)": r"(\1 \1)",  # Floresta's punctuation has no tag.
    r"\([^\s()]+ \*0\*\)": "(-NONE- *0*)",  # The rest is CESS's.
    " -Fpa-": " -LRB-",
    " -Fpt-": " -RRB-",
    " -fe-": ' "',
}
_LANGUAGE_PAIR = re.compile(r"-(\w\w-\w\w)\.txt$")
_PUNCTUATION = "punct"

_logger = logging.getLogger(__name__)


@contextmanager
def explaining_nltk(corpus: object) -> Iterator[None]:
    """Say in a line which corpus NLTK lacks or refuses, and how to mend that."""
    if not type(corpus).__module__.startswith("nltk.corpus"):
        yield
        return
    name = str(vars(corpus).get("__name__", "")).partition("/")[0]
    try:
        yield
    except PermissionError as error:
        raise InputError(
            f"NLTK refuses to read {name or 'its corpus'}: {' '.join(str(error).split())}; make a "
            "plain copy that only you can write, in a folder on nltk.data.path such as ~/nltk_data"
        ) from None
    except LookupError as error:
        if not name:
            raise
        if mend := re.search("chmod go-w .*", str(error)):
            raise InputError(
                f"NLTK refuses to read {name} from a folder that other accounts can write; make a "
                f"plain copy of it in ~/nltk_data/corpora, or run: {mend[0]}"
            ) from None
        raise InputError(
            f"NLTK's corpus {name} is not installed; run: python -m nltk.downloader {name}"
        ) from None
    except UnicodeError as error:
        raise InputError(f"give the NLTK reader the files' encoding: {error}") from None


def sentences_of(reader: Any) -> list[Any] | None:
    """An NLTK reader's parses, trees, graphs or token lists; None for anything else."""
    if not hasattr(reader, "parsed_sents"):  # This loads a lazy reader, and so gives it its class.
        return list(reader.sents()) if hasattr(reader, "sents") else None
    kinds = {kind.__name__ for kind in type(reader).__mro__}
    if "AlpinoCorpusReader" in kinds:
        documents = (ElementTree.fromstring(reader.raw(file)) for file in reader.fileids())
        return [_alpino(top) for each in documents for top in each.iterfind("alpino_ds/node")]
    if "BracketParseCorpusReader" in kinds:
        return list(_bracketed(reader))
    if "SinicaTreebankCorpusReader" in kinds and not FUNCTION_TAGS.get():
        return [
            Parse(words, [(label.partition("[")[0], *span) for label, *span in nodes])  # type: ignore[misc]
            for words, nodes in map(parse_of, reader.parsed_sents())
        ]
    return list(reader.parsed_sents())


def aligned_sentences(pairs: Any) -> list[Any]:
    """The items of a list, or the `AlignedSent`s of an NLTK reader."""
    with explaining_nltk(pairs):
        if not hasattr(pairs, "aligned_sents"):
            return list(pairs)
        files = pairs.fileids()
        if len({pair for file in files for pair in _LANGUAGE_PAIR.findall(file)}) > 1:
            raise InputError(
                f"there are several language pairs; choose one by aligned_sents({files[-1]!r})"
            )
        return list(pairs.aligned_sents())


def _bracketed(reader: Any) -> Iterator[Parse]:
    mended = []
    for file in reader.fileids():
        text = _in_penn_spelling(normalized(reader.raw(file)).removeprefix("\ufeff"))
        for line, block in _blocks(text, reader):
            if lacking := block.count("(") - block.count(")"):
                mended.append(f"{file}, line {line}")
                block = block + ")" * lacking if lacking > 0 else "( " * -lacking + block
            yield from read_brackets(block.replace("\n", "\n ").split("\n"), file, False, line)
    if mended:
        _logger.warning(f"Balanced the brackets of {len(mended)} trees, the first in {mended[0]}.")


def _blocks(text: str, reader: Any) -> Iterator[tuple[int, str]]:
    """Each run of trees, with its line. A comment ends one, as may a bracket in the margin."""
    comment = reader._comment_char
    starts = [r"\("] * (reader._detect_blocks == "unindented_paren")
    starts += [re.escape(comment)] if comment else []
    line = 1
    for block in re.split(f"(?m)^(?={'|'.join(starts)})", text) if starts else [text]:
        body = re.sub(f"^{re.escape(comment)}.*", "", block) if comment else block
        if body.lstrip().startswith("("):
            yield line, body
        line += block.count("\n")


def _in_penn_spelling(text: str) -> str:
    leaves, triples = len(_LEAF.findall(text)), _WITH_LEMMA.findall(text)
    repeats = sum(word.lower() == lemma.lower() for _, word, lemma in triples)
    if len(triples) > 0.8 * leaves and repeats > 0.2 * leaves:
        text = _WITH_LEMMA.sub(r"(\1 \2)", text)
    if not FUNCTION_TAGS.get() and 2 * len(_FUNCTION.findall(text)) > text.count("("):
        text = _FUNCTION.sub("(", text)
    for pattern, spelling in _RESPELLINGS.items():
        text = re.sub(pattern, spelling, text)
    return text


def _alpino(top: ElementTree.Element) -> Parse:
    """The words in the sentence's order, under the phrases that only punctuation interrupts."""
    leaves = sorted(top.iterfind(".//node[@word]"), key=lambda leaf: int(leaf.attrib["begin"]))
    places = {leaf: place for place, leaf in enumerate(leaves)}
    is_word = [leaf.get("pos") != _PUNCTUATION for leaf in leaves]
    nodes: list[Node] = [(top.attrib["cat"], 0, len(leaves))]
    for phrase in top.iterfind(".//node[@cat]"):
        own = [places[leaf] for leaf in phrase.iterfind(".//node[@word]") if is_word[places[leaf]]]
        if own and sum(is_word[min(own) : max(own) + 1]) == len(own):
            tag = f"-{phrase.get('rel')}" if FUNCTION_TAGS.get() else ""
            nodes.append((phrase.attrib["cat"] + tag, min(own), max(own) + 1))
    nodes += [(leaf.attrib["pos"], place, place + 1) for leaf, place in places.items()]
    words = ["_".join(parse_of(leaf.attrib["word"]).words) for leaf in leaves]
    return Parse(words, sorted(nodes, key=lambda node: (node[1], -node[2])))
