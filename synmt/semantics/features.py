"""Gives templates their labels and their features, and adds the rules that join them."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from itertools import product

from synmt.grammar.rule import Rule
from synmt.semantics import slots
from synmt.semantics.association import Association
from synmt.semantics.templates import GAPS, Alphabet, Template, words_of

_MOST_NAMED = 30  # Rules for text that have labels of their own.
_SCALE = 3.0  # Of correlations, so that the penalty on weights does not hold them back.

Featured = tuple[Rule, Mapping[str, float]]


def text_rules(templates: Sequence[Template], alphabet: Alphabet) -> Iterator[Featured]:
    """The shortest rules with gaps have labels of their own. Words share one, to stay alike."""
    with_gaps = sorted((t for t in templates if t.arity), key=lambda t: len(t.source))
    names = {template: f"R{number}" for number, template in enumerate(with_gaps[:_MOST_NAMED], 1)}
    rules = [slots.text_rule(t, alphabet, names.get(t, "R" if t.arity else "W")) for t in templates]
    rules += [slots.filling(slot, head) for slot, head in product(_slots(rules), _heads(rules))]
    return ((rule, {str(rule): 1}) for rule in rules)


def term_rules(
    kinds: Mapping[Template, str],
    pairs: Collection[Template],
    association: Association,
    alphabet: Alphabet,
) -> Iterator[Featured]:
    """`kinds` says how each template was found."""
    rules = [slots.term_rule(template, alphabet) for template in kinds]
    for rule, (template, kind) in zip(rules, kinds.items(), strict=True):
        yield rule, {str(rule): 1, kind: 1, **_features(template, association, alphabet)}

    gaps, heads = _slots(rules), _heads(rules)
    seen = {filling for _, term in pairs for filling in _fillings(term, alphabet)}
    for slot, head in sorted(seen.intersection(product(gaps, heads))):
        yield slots.filling(slot, head), {f"{slot} takes {head}": 1, "seen": 1}
    for rule in slots.open_fillings(gaps, heads):
        yield rule, {str(rule): 1, "unseen": 1}

    for slot, before in product(gaps, (True, False)):
        yield slots.skipping(slot, before), {f"skip {before}": 1, f"skip {before} {slot}": 1}
    yield slots.skipped(), {"skip": 1}
    symbols = {symbol for _, term in pairs for symbol in alphabet.symbols(term)}
    for word in sorted({word for source, _ in pairs for word in source}):
        content = _SCALE * max(association.correlation(word, symbol) for symbol in symbols)
        features = {"skip": 1, f"skip {word}": 1, "skipped content": content}
        yield slots.skipped(*alphabet.decode(word)), features


def _features(template: Template, association: Association, alphabet: Alphabet) -> dict[str, float]:
    """Those that rules share, so that a rare rule is judged by its parts."""
    source, target = template
    words, symbols, link = words_of(source), alphabet.symbols(target), association.correlation
    names = [f"{word} means {symbol}" for word, symbol in product(words, symbols)]
    names += [f"{word} leads {source.find(word) < source.find(GAPS[0])}" for word in words]
    names += [f"{slot} takes {head}" for slot, head in _fillings(target, alphabet)[1:]]
    return {
        **Counter([*names, *(f"has {symbol}" for symbol in symbols), f"target {target}"]),
        **{f"skip {word}": -1 for word in words},
        "words": len(words),
        "symbols": len(symbols),
        "evidence": _SCALE * sum(max((link(w, s) for w in words), default=0) for s in symbols),
        "explained": _SCALE * sum(max(link(w, s) for s in symbols) for w in words),
        "surprise": association.surprise(template),
    }


def _fillings(term: str, alphabet: Alphabet) -> list[tuple[str, str]]:
    filled = slots.slots_of(alphabet.decode(term))
    return [(slot, slots.head_of(word)) for slot, word in filled if word not in GAPS]


def _slots(rules: Collection[Rule]) -> list[str]:
    return sorted({slots.TOP, *(gap.label for rule in rules for gap in rule.gaps)})


def _heads(rules: Collection[Rule]) -> list[str]:
    return sorted({rule.label for rule in rules})
