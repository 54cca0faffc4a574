"""Reference translations, of which a sentence may have several."""

from collections.abc import Sequence

from synmt.corpus.readers import Sentences, common_length, name_of, read_parses
from synmt.corpus.trees import Parse
from synmt.runtime.errors import InputError


def read_references(
    sources: list[Parse], source_name: str, references: Sequence[Sentences]
) -> list[list[list[str]]]:
    """For each source sentence, its references' words. A blank line is no reference."""
    if not references:
        raise InputError("there are no reference translations")
    wanted: list[list[list[str]]] = [[] for _ in sources]
    lengths = [len(source.words) for source in sources]
    for reference in references:
        parses = read_parses(reference)
        own = [len(parse.words) for parse in parses]
        common_length(lengths, source_name, own, name_of(reference, "a reference"))
        for found, parse in zip(wanted, parses, strict=False):
            found += [parse.words] if parse.words else []
    return wanted
