"""Slow, plain definitions to check the kernels against. They share no code with them."""

import functools
import math
from collections import Counter
from itertools import combinations, pairwise, product

from synmt import Gap


class TooMany(Exception):
    """There are too many derivations to list."""


def random_sentences(random, words, count, longest=6):
    return [random.choices(words, k=random.randint(1, longest)) for _ in range(count)]


def arpa_entries(text):
    """Each n-gram's log probability and back-off, from tab-separated ARPA text."""
    rows = (line.split("\t") for line in text.split("\n") if "\t" in line)
    return {tuple(words.split(" ")): (float(p), sum(map(float, b))) for p, words, *b in rows}


def backed_off(entries, ngram):
    if ngram in entries:
        return entries[ngram][0]
    return entries.get(ngram[:-1], (0, 0))[1] + backed_off(entries, ngram[1:])


def sentence_logprob(entries, words):
    text = ("<s>", *(word if (word,) in entries else "<unk>" for word in words), "</s>")
    return sum(backed_off(entries, text[:stop]) for stop in range(2, len(text) + 1))


def crosses(one, other):
    return one[0] < other[0] < one[1] < other[1] or other[0] < one[0] < other[1] < one[1]


def segmentations(start, stop, parts):
    for cuts in combinations(range(start + 1, stop), parts - 1):
        yield list(pairwise((start, *cuts, stop)))


def chart_derivations(rules, words, start=None, nodes=(), width=None, most=1500):
    """Every derivation as (output, steps). A step is a rule's index or a feature's name.

    Without a `start` label there is glue, and words with no rule of their own pass through.
    """
    lexical = {rule.source for rule in rules}

    def capped(derivations):
        found = [each for _, each in zip(range(most + 1), derivations, strict=False)]
        if len(found) > most:
            raise TooMany
        return found

    def tree_costs(label, span):
        labels = [node[0] for node in nodes if node[1:] == span]
        crossing = any(crosses(span, node[1:]) for node in nodes)
        return ("crossing",) * crossing + ("label_mismatch",) * bool(labels and label not in labels)

    def apply(label, i, j, above):
        costs = tree_costs(label, (i, j))
        if start is None and label == "X" and j == i + 1 and (words[i],) not in lexical:
            yield (words[i],), ("pass_through", *costs)
        for number, rule in enumerate(rules):
            chain = above | {label} if len(rule.source) == 1 else frozenset()
            for spans in segmentations(i, j, len(rule.source)) if rule.label == label else ():
                placed = list(zip(rule.source, spans, strict=True))
                if any([s] != words[a:b] for s, (a, b) in placed if isinstance(s, str)):
                    continue
                below = [derive(s.label, *span, chain) for s, span in placed if isinstance(s, Gap)]
                for children in product(*below):
                    parts = (
                        children[s.number - 1][0] if isinstance(s, Gap) else (s,)
                        for s in rule.target
                    )
                    yield sum(parts, ()), sum((c[1] for c in children), (number, *costs))

    @functools.cache
    def derive(label, i, j, above=frozenset()):
        barred = label in above or (width and j - i > width)
        return [] if barred else capped(apply(label, i, j, above))

    def glued():
        labels = {"X", *(rule.label for rule in rules)}
        for parts in range(1, len(words) + 1):
            for spans in segmentations(0, len(words), parts):
                rows = [[d for label in labels for d in derive(label, *span)] for span in spans]
                for row in product(*rows):
                    outputs, steps = zip(*row, strict=True)
                    yield sum(outputs, ()), sum(steps, ("glue",) * (parts - 1))

    return capped(glued()) if start is None else derive(start, 0, len(words))


def output_score(model, output):
    """What the language model and the word count add to a derivation's score."""
    weight, lm = Counter(model.weights), model.language_model
    score = weight["words"] * len(output)
    if lm is not None:
        score += weight["language_model"] * math.log(10) * lm.score(list(output))
        score += weight["unknown_to_language_model"] * sum(w not in lm.vocabulary for w in output)
    return score


def phrase_derivations(rules, words, limit):
    """Every row of (start, stop, rule) that Moses' distortion limit allows; None passes through."""

    def options(i, j):
        found = [rule for rule in rules if list(rule.source) == words[i:j]]
        return found or [None] * (j == i + 1)

    def extend(left, reached):
        if not left:
            yield []
        for i, j in combinations(range(len(words) + 1), 2):
            fits = left >= set(range(i, j)) and abs(i - reached) <= limit
            if fits and (i == min(left) or j - min(left) <= limit):
                for rule, rest in product(options(i, j), extend(left - set(range(i, j)), j)):
                    yield [(i, j, rule), *rest]

    return list(extend(set(range(len(words))), 0))


def phrase_pairs(source_length, target_length, links):
    """Every pair of spans that holds a link, and that no link leaves."""
    return [
        ((i, j), (k, m))
        for i, j in combinations(range(source_length + 1), 2)
        for k, m in combinations(range(target_length + 1), 2)
        if any(i <= s < j for s, _ in links) and all((i <= s < j) == (k <= t < m) for s, t in links)
    ]


def is_tight(pair, links):
    return all(
        {start, stop - 1} <= {link[side] for link in links}
        for side, (start, stop) in enumerate(pair)
    )


def random_nodes(random, labels, start, stop):
    """A tree in preorder, with no unary chains."""
    nodes = [(random.choice(labels), start, stop)]
    if stop - start > 1:
        parts = random.randint(2, min(3, stop - start))
        for span in random.choice(list(segmentations(start, stop, parts))):
            nodes += random_nodes(random, labels, *span)
    return nodes


def weighted(model, result):
    return sum(model.weights.get(name, 0) * value for name, value in result.features.items())


def best_by_output(scored):
    """From (score, output) pairs, each output's best score."""
    return {output: score for score, output in sorted(scored)}
