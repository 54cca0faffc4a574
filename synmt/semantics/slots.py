"""Labels that let a rule's weight depend on its parent, and the rules that join them.

A rule's label is its head: in a logical form, the outermost function. A gap's label is a slot,
such as `city/1` for the first argument of `city`. Unary rules say which heads suit which slots,
and any head can fill any slot by way of `X`. Beside a logical form, a word may mean nothing.
"""

from collections.abc import Collection, Iterator, Sequence

from synmt.corpus.terms import CLOSE, COMMA, OPEN, subterms
from synmt.grammar.labels import CATCH_ALL
from synmt.grammar.rule import Gap, Marker, Rule, Symbol
from synmt.semantics.templates import GAPS, Alphabet, Template

START, TOP, SKIP = "<start>", "<top>", "<skip>"


def head_of(word: str) -> str:
    """A function's label has brackets, so that it is never a slot or one of the labels above."""
    return word + CLOSE if word.endswith(OPEN) else f"{OPEN}{word}{CLOSE}"


def slots_of(term: Sequence[str], top: str = TOP) -> Iterator[tuple[str, str]]:
    """The slot that each subterm fills, and its first word."""
    path: list[tuple[str, int]] = []
    for word in term:
        if word == CLOSE:
            path.pop()
        elif word == COMMA:
            path[-1] = path[-1][0], path[-1][1] + 1
        else:
            yield "{}/{}".format(*path[-1]) if path else top, word
            path += [(word.removesuffix(OPEN), 1)] * word.endswith(OPEN)


def labelled(template: Template, alphabet: Alphabet, label: str, slots: Sequence[str]) -> Rule:
    gaps = {GAPS[index]: Gap(slot, index + 1) for index, slot in enumerate(slots)}
    source, target = (tuple(gaps.get(w, w) for w in alphabet.decode(side)) for side in template)
    return Rule(label, source, target)


def term_rule(template: Template, alphabet: Alphabet) -> Rule:
    words = alphabet.decode(template.target)
    slots = {word: slot for slot, word in slots_of(words)}
    gaps = [slots[gap] for gap in GAPS[: template.arity]]
    rule = labelled(template, alphabet, head_of(words[0]), gaps)
    fragment = [node for node in subterms(words) if node[0] not in slots.keys() & set(GAPS)]
    return Rule(rule.label, rule.source, rule.target, target_fragment=fragment)


def text_rule(template: Template, alphabet: Alphabet, name: str) -> Rule:
    slots = [f"{name}/{number + 1}" for number in range(template.arity)]
    return labelled(template, alphabet, name, slots)


def start_rule(wrapper: str | None) -> Rule:
    """`wrapper` is the function, such as `answer(`, that is around every logical form."""
    top = Gap(TOP, 1)
    if wrapper is None:
        return Rule(START, (top,), (top,))
    fragment = [(wrapper.removesuffix(OPEN), 0, 3)]
    return Rule(START, (top,), (wrapper, top, CLOSE), target_fragment=fragment)


def filling(slot: str, head: str) -> Rule:
    return Rule(slot, (Gap(head, 1),), (Gap(head, 1),))


def open_fillings(slots: Collection[str], heads: Collection[str]) -> list[Rule]:
    return [filling(slot, CATCH_ALL) for slot in slots] + [filling(CATCH_ALL, h) for h in heads]


def skipping(slot: str, before: bool) -> Rule:
    """The slot, with a meaningless word before or after it."""
    labels = (SKIP, slot) if before else (slot, SKIP)
    gaps = tuple(Gap(label, number) for number, label in enumerate(labels, 1))
    return Rule(slot, gaps, gaps)


def skipped(word: Symbol = Marker.UNKNOWN_WORD) -> Rule:
    return Rule(SKIP, (word,), ())
