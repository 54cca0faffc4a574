"""The alignment types, their readers, the heuristics and the error rate."""

import nltk.translate
import pytest
from hypothesis import given
from hypothesis import strategies as st

from synmt import (
    Alignment,
    Alignments,
    InputError,
    read_alignments,
    read_corpus,
    score_alignments,
    symmetrize,
)

CORPUS = read_corpus(["a b", "", "c"], ["x y z", "w", "v u"])
LINES = ["0-0 0p1 1-2", "", "0-1"]
GIZA = """\
# Sentence pair (1) source length 2 target length 3 alignment score : 1e-5
the black cat
NULL ({ 1 }) chat ({ 3 }) ({ ({ 2 })
# Sentence pair (2) source length 2 target length 2 alignment score : 0.1
not yet
NULL ({ }) encore ({ 1 2 }) . ({ })
"""
link_sets = st.sets(st.tuples(st.integers(0, 5), st.integers(0, 5)))


@pytest.fixture
def write(tmp_path):
    def write(text, name="links"):
        (tmp_path / name).write_bytes(text.encode())
        return tmp_path / name

    return write


def test_one_alignment():
    alignment = Alignment.fromstring("2?2 0-0 2-1 0p0", lengths=(4, 4))
    assert str(alignment) == "0-0 2-1 2p2" and alignment.sure == {(0, 0), (2, 1)}
    assert alignment.fertilities == [1, 0, 2, 0]
    assert (alignment.unaligned_source, alignment.unaligned_target) == ([1, 3], [3])
    assert alignment.reversed().reversed() == alignment


def test_many_alignments(tmp_path):
    alignments = read_alignments(LINES, CORPUS)
    assert list(alignments.lines()) == list(map(str, alignments)) == LINES
    assert alignments.links.values.dtype == "int32" and alignments.links.values.shape == (4, 2)
    assert list(alignments.select([-1, 0]).lines()) == [LINES[2], LINES[0]]
    assert alignments[1:][0].unaligned_target == [0]
    assert list(alignments.reversed()) == [each.reversed() for each in alignments]
    assert Alignments.of(list(alignments)) == alignments and len(read_alignments([])) == 0
    alignments.write(tmp_path / "links.gz")
    assert read_alignments(tmp_path / "links.gz") == alignments


def test_nltk_both_ways():
    sentence = Alignment.fromstring("0-1 1-0").to_aligned_sent(["a", "b"], ["x", "y", "z"])
    assert sentence.alignment == nltk.translate.Alignment.fromstring("0-1 1-0")
    with_null = nltk.translate.Alignment([(0, 1), (1, 0), (2, None)])
    found = read_alignments([sentence, with_null, [[1, 0], [0, 1]]])
    assert list(found.lines()) == ["0-1 1-0"] * 3 and Alignment.of(sentence).lengths == (2, 3)


def test_files_from_windows(write):
    path = write("\ufeff1-2\t0-0 0p1 \r\n\r\n0-1\r\n\r\n")
    assert list(read_alignments(path, CORPUS).lines()) == LINES


def test_giza(write):
    alignments = read_alignments(write(GIZA + "\n"))
    assert list(alignments.lines()) == ["0-2 1-1", "0-0 0-1"]
    assert alignments[1].unaligned_source == [1]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0-0\n\n0:1\n", "links, line 3: expected a link"),
        ("0-0\n\n0-99999999999\n", "line 3: expected a link"),
        ("0-0\r\r0-1\r", "line 1: .*CR"),
        ("0-0\n", "links for 1 pairs but the corpus has 3"),
        ("0-0\n\n0-7\n", "line 3: link 0-7 is outside a pair of 1 and 2 words$"),
        ("1-1 2-3\n\n1-2\n", "line 1: .* 1-based"),
        ("0-0 2-1\n\n1-0\n", "line 1: .* reversed"),
        (GIZA.replace("(2)", "(3)"), "line 4: .* merge"),
        (GIZA.replace("{ 3 }", "{ 4 }"), "line 3: positions"),
        (GIZA[:-4], "line 6: expected 'NULL"),
        (GIZA[:-37], "ends inside"),
    ],
)
def test_faults_name_the_line(write, text, message):
    with pytest.raises(InputError, match=message):
        read_alignments(write(text), CORPUS)


@pytest.mark.parametrize("item", [[(0, -1)], [(0.5, 1)], [1, 2], None, ["0-1"]])
def test_bad_lists(item):
    with pytest.raises(InputError, match="line 2: expected"):
        read_alignments([[], item])


@pytest.mark.parametrize(
    ("heuristic", "expected"),
    [
        ("intersect", "0-0"),
        ("grow", "0-0 0-1"),
        ("grow-diag", "0-0 0-1 1-2"),
        ("grow-final", "0-0 0-1 1-2 4-4 4-6"),
        ("grow-diag-final-and", "0-0 0-1 1-2 4-4"),
        ("grow-diag-final", "0-0 0-1 1-2 4-4 4-6"),
        ("forward", "0-0 0-1 4-4"),
        ("reverse", "0-0 1-2 4-6"),
        ("union", "0-0 0-1 1-2 4-4 4-6"),
    ],
)
def test_heuristics(heuristic, expected):
    found = symmetrize(["0-0 0-1 4-4", ""], ["0-0 1-2 4-6", ""], heuristic)
    assert list(found.lines()) == [expected, ""]


@given(link_sets, link_sets)
def test_heuristics_nest(forward, reverse):
    names = ["grow-diag", "grow-diag-final-and", "grow-diag-final"]
    grown, strict, final = (set(symmetrize([forward], [reverse], name)[0]) for name in names)
    assert forward & reverse <= grown <= strict & final <= strict | final <= forward | reverse
    for side in 0, 1:
        assert {link[side] for link in final} == {link[side] for link in forward | reverse}


def test_error_rate():
    score = score_alignments(["0-0 1-1 2-2 3-3", "5-5"], ["0-0 1p1 2-3"])
    assert score == pytest.approx((1 - 3 / 6, 2 / 4, 1 / 2))
    with pytest.raises(InputError, match="cover 2 pairs"):
        score_alignments(["0-0"], ["0-0", "0-0"])


def test_commands(cli, write):
    forward, reverse = write("0-0 1-2\n", "forward"), write("0-0 2-1 3-3\n", "reverse")
    assert cli("symmetrize", forward, reverse, "--swap").out == "0-0 1-2 3-3\n"
    assert cli("symmetrize", forward, reverse, "--heuristic", "intersect").out == "0-0\n"
    assert cli("aer", forward, reverse).out == "AER 60.00  precision 50.00  recall 33.33\n"
    assert "1 and 2 pairs" in cli("symmetrize", forward, write("0-0\n0-0\n")).err
