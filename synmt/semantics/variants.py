"""Rules that a smallest grammar leaves out, but that sentences it has not seen may need."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from itertools import pairwise, product

from synmt.corpus.terms import subterms
from synmt.semantics.association import Association
from synmt.semantics.templates import GAPS, Alphabet, Template, template_of, words_of

_WEAKEST_VARIANT, _WEAKEST_ANALOGY = 0.05, 0.2  # Correlations between words and symbols.
_LONGEST_SWAP = 2  # Words.

Swap = tuple[str, str]  # A few words, and the symbol that they seem to mean.
Context = tuple[str, str, str, str]  # What is before and after them, in source and target.


def reworded(rules: Collection[Template], association: Association) -> dict[Template, str]:
    """The rules less one word, or with one word only on either side of the gaps; each by kind."""
    found: dict[Template, str] = {}
    for source, target in rules:
        for place in (place for place, symbol in enumerate(source) if symbol not in GAPS):
            alone = "".join(s for k, s in enumerate(source) if k == place or s in GAPS)
            shorter = source[:place] + source[place + 1 :]
            for kind, text in ("shortened", shorter), ("alone", alone), ("mirrored", alone[::-1]):
                rule = template_of(text, target)
                if rule and association.correlation(*map(words_of, rule)) >= _WEAKEST_VARIANT:
                    found.setdefault(rule, kind)
    return found


def analogues(
    rules: Collection[Template], association: Association, alphabet: Alphabet
) -> Iterator[Template]:
    """Two parts that stand in the same place in some rules may do so in the rest."""
    swaps: dict[Context, set[Swap]] = defaultdict(set)
    contexts: dict[Swap, set[Context]] = defaultdict(set)
    for source, target in rules:
        symbols = alphabet.symbols(target)
        for start, length in product(range(len(source)), range(1, _LONGEST_SWAP + 1)):
            words = source[start : start + length]
            for symbol in symbols if len(symbols) > 1 and len(words_of(words)) == length else ():
                if association.correlation(words, symbol) > _WEAKEST_ANALOGY:
                    before, _, after = target.partition(symbol)
                    context = source[:start], source[start + length :], before, after
                    swaps[context].add((words, symbol))
                    contexts[words, symbol].add(context)
    for places in contexts.values():
        for words, symbol in sorted({swap for place in places for swap in swaps[place]}):
            for left, right, before, after in sorted(places):
                yield Template(left + words + right, before + symbol + after)


def single_words(
    pairs: Collection[Template], association: Association, alphabet: Alphabet, weakest: float
) -> Iterator[Template]:
    """A word for each function of one argument, or smallest subterm, that it goes with."""
    targets = set()
    for _, target in pairs:
        nodes = subterms(alphabet.decode(target))
        for (_, start, stop), (_, first, last) in pairwise(nodes):
            if (first, last) == (start + 1, stop - 1):
                targets.add(target[start] + GAPS[0] + target[last])
                targets.update([target[start:stop]] * (last - first == 1))
    words = {word for source, _ in pairs for word in source}
    for word, target in product(sorted(words), sorted(targets)):
        if association.correlation(word, words_of(target)) > weakest:
            sources = [word + GAPS[0], GAPS[0] + word] if GAPS[0] in target else [word]
            yield from (Template(source, target) for source in sources)
