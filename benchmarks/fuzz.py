"""Feed a parser mutated input: it must give a result or one of synmt's errors, and promptly.

    python benchmarks/fuzz.py PARSER [--seconds 600] [--seed 0]

PARSER is rules, grammars (with directives), arpa, links, trees, cdec, moses or travatar.
Needs a Unix, for the caps on memory and on one input's processor time.
"""

import argparse
import itertools
import logging
import random
import re
import resource
import signal
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from functools import partial

import synmt
from synmt.corpus.parallel import Side
from synmt.corpus.trees import read_brackets
from synmt.grammar.notation import format_rule, parse_rules
from synmt.lm.arpa import format_arpa, parse_arpa

MEMORY_CAP = 3 << 30
SECONDS_AN_INPUT = 5
LONGEST_INPUT = 100_000
PIECES = [
    *"()[]{}'\"\\|:#=-_,;. \t\n\r\0\x0c\x85\xa0\u2028\ufeff→‘²٣😀\u0301",
    *[
        "|||",
        "->",
        "<s>",
        "</s>",
        "<unk>",
        "NULL",
        "-NONE-",
        "-LRB-",
        "*x*",
        "nan",
        "inf",
        "-inf",
        "1e999",
        "0",
        "-1",
        "4294967296",
    ],
    *("\\data\\", "\\end\\", "\\3-grams:", "ngram 3=1", "({ ", " })", "9" * 5000),
]
RULES = r"""S -> NP:1 VP:2 ||| NP:1 'ha' VP:2 [0.5]  # A comment.
NP -> 'the' JJ NN ||| 'la' NN JJ [a=1 b=-2.5]
"''" -> 'it\'s' "''":1 ||| "''":1 'c\\d'
"""
DIRECTIVES = """%start S
%glue
%span_limit 15
%table_limit 50
%weight a 0.5
%correction <any> -> 'the' ||| 'le'
JJ -> 'blue' ||| 'bleu' [a=1] {"count":2,"alignment":[[0,0]],"source_fragment":[["JJ",0,1]]}
"""
FRAME = """%soft
%root S
%alias words w -1.0
%frame <goal> -> <s> S:1 </s> ||| <s> S:1 </s>
%frame NN -> <unk> ||| <unk> [unknown=1]
"""
CDEC = """[X] ||| blue ||| bleu ||| a=0.5 b=-1 ||| 0-0
[X] ||| the [X,1] [X,2] ||| [X,2] [1] ||| 0.25 1
"""
MOSES = """blue [X] ||| bleu [JJ] ||| 0.5 ||| 0-0 ||| 4 3 2 ||| sparse 1
the [X][JJ] [X] ||| [X][JJ] le [NP] ||| 1 ||| 0-1 1-0
"""
MOSES_PHRASES = "the blue ||| le bleu ||| 0.5 0.2 ||| 0-0 1-1\nthe ||| le ||| 1 1\n"
TRAVATAR = """NP ( x0:DT NP' ( JJ ( "blue" ) x1:NN ) ) ||| x0:DT x1:N "bleu" @ GN ||| p=1
"the" @ DT ||| "le" @ DT ||| p=-0.5
"""
ARPA = """\\data\\
ngram 1=4
ngram 2=2

\\1-grams:
-1\t<unk>\t0
-99\t<s>\t-0.3
-0.5\t</s>
-0.5\ta\t-0.2

\\2-grams:
-0.1\t<s> a
-0.2\ta </s>

\\end\\
"""
GIZA = """# Sentence pair (1) source length 2 target length 2 alignment score : 0.1
le chat
NULL ({ }) the ({ 1 }) cat ({ 2 })
"""
TREES = """( (S (NP-SBJ=1 (-NONE- *)) (VP (VB go) (-LRB- -LRB-))) )
(())
(S (NP Ada Lovelace)
   wrote (NP (DT a) (NN note)))
"""


def rules(lines: list[str]) -> None:
    for rule in parse_rules(lines):
        (again,) = parse_rules([format_rule(rule)])
        assert (again.label, again.source, again.target) == (rule.label, rule.source, rule.target)


def grammars(lines: list[str]) -> None:
    grammar = synmt.TreeGrammar.fromstring("\n".join(lines))
    assert len(synmt.TreeGrammar.fromstring(grammar.tostring())) == len(grammar)
    synmt.decode(grammar, "the blue house")


def table(format: str, lines: list[str]) -> None:
    with tempfile.NamedTemporaryFile("w", encoding="utf-8") as file:
        print(*lines, sep="\n", file=file, flush=True)
        synmt.decode(synmt.import_model(file.name, format), "the blue house")


def arpa(lines: list[str]) -> None:
    list(format_arpa(*parse_arpa(lines, "input")))


def links(lines: list[str]) -> None:
    alignments = synmt.read_alignments(lines)
    assert synmt.read_alignments(list(alignments.lines())) == alignments


def trees(lines: list[str]) -> None:
    parses = read_brackets(lines, "input")
    assert len(Side.of(parses)) == len(parses)
    for parse in parses:
        assert all(0 <= start < stop <= len(parse.words) for _, start, stop in parse.nodes)
        parse.bracketed()


PARSERS: dict[str, tuple[Callable[[list[str]], None], list[str]]] = {
    "rules": (rules, [RULES]),
    "grammars": (grammars, [RULES + DIRECTIVES, RULES + FRAME]),
    "cdec": (partial(table, "cdec"), [CDEC]),
    "moses": (partial(table, "moses"), [MOSES, MOSES_PHRASES]),
    "travatar": (partial(table, "travatar"), [TRAVATAR]),
    "arpa": (arpa, [ARPA]),
    "links": (links, ["0-0 1-2 2p1\n\n3?4 10-11\n", GIZA]),
    "trees": (trees, [TREES]),
}


def mutated(text: str, chance: random.Random) -> str:
    """Replace a few short stretches: by nothing, a troublesome piece, a copy or a long run."""
    for _ in range(chance.randint(1, 4)):
        parts = re.findall(r"\w+|\W", text) if chance.random() < 0.5 else list(text)
        start = chance.randint(0, len(parts))
        stop = start + chance.choice((0, 1, 1, 2, 8))
        copy = "".join(parts[chance.randint(0, len(parts)) :][: chance.randint(1, 20)])
        piece = chance.choice(("", copy, chance.choice(PIECES)))
        parts[start:stop] = [piece * (chance.randint(2, 5000) if chance.random() < 0.002 else 1)]
        text = "".join(parts)[:LONGEST_INPUT]
    return text


def too_slow(*_: object) -> None:
    raise TimeoutError


def fuzz(name: str, seconds: float, seed: int) -> int:
    """Print each distinct fault, and count them."""
    parse, samples = PARSERS[name]
    logging.disable()
    for sample in samples:
        parse(sample.split("\n"))  # Kernels compile outside the caps.
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    signal.signal(signal.SIGVTALRM, too_slow)
    chance, accepted, faults = random.Random(seed), list(samples), set()
    deadline = time.monotonic() + seconds
    for tried in itertools.count(1):  # noqa: B007
        text = mutated(chance.choice(chance.choice((samples, accepted))), chance)
        signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS_AN_INPUT)
        try:
            parse(text.split("\n"))
            if len(text) < 1000:
                accepted = [*accepted[-200:], text]
        except synmt.SynmtError:
            pass
        except Exception as error:
            place = traceback.extract_tb(error.__traceback__)[-1]
            if (fault := (type(error), place.filename, place.lineno)) not in faults:
                faults.add(fault)
                print(f"{text!r:.400}\n{traceback.format_exc():.3000}", flush=True)
        if time.monotonic() > deadline:
            break
    usage = resource.getrusage(resource.RUSAGE_SELF)
    print(
        f"{name}: {tried:,} inputs, {len(faults)} faults, {usage.ru_utime:.0f} s of processor, "
        f"peak {usage.ru_maxrss >> 10} MB"
    )
    return len(faults)


if __name__ == "__main__":
    options = argparse.ArgumentParser(description=__doc__)
    options.add_argument("parser", choices=PARSERS)
    options.add_argument("--seconds", type=float, default=600)
    options.add_argument("--seed", type=int, default=0)
    arguments = options.parse_args()
    sys.exit(fuzz(arguments.parser, arguments.seconds, arguments.seed) > 0)
