"""One file with a column for each side, and files in other encodings."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from synmt import InputError, read_corpus

PAIRS = [('Yes, "sir"; go', "Oui, allez"), ("A café", "Un café")]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(name, text, encoding="utf-8"):
    with open(name, "w", encoding=encoding, newline="") as file:
        file.write(text)
    return name


def sheet(rows, **dialect):
    csv.writer(text := io.StringIO(), **dialect).writerows(rows)
    return text.getvalue()


def pairs_of(*sides, **options):
    return [(" ".join(p.source), " ".join(p.target)) for p in read_corpus(*sides, **options)]


@pytest.mark.parametrize(("name", "delimiter"), [("a.csv", ","), ("a.csv", ";"), ("a.tsv", "\t")])
@pytest.mark.parametrize(
    "top", [[], [("en", "fr")], [("Tok", "Motu")], [("My list", ""), (), ("Source", "Target", "")]]
)
def test_exports(name, delimiter, top):
    text = sheet([*top, *PAIRS, ("", "")], delimiter=delimiter)
    assert pairs_of(write(name, text, "utf-8-sig")) == PAIRS


CELL = st.text(st.sampled_from('ab ,;"\n|'), min_size=1).filter(str.strip)


@given(st.lists(st.tuples(CELL, CELL), min_size=1, max_size=4), st.sampled_from(",;\t"))
def test_any_cells_come_back(tmp_path_factory, rows, delimiter):
    text = sheet([("en", "fr"), *rows], delimiter=delimiter, quoting=csv.QUOTE_ALL)
    path = write(tmp_path_factory.getbasetemp() / "any.csv", text)
    assert pairs_of(path) == [tuple(" ".join(cell.split()) for cell in row) for row in rows]


def test_a_quotation_mark_in_a_plain_tsv_is_text():
    assert pairs_of(write("a.txt", '"a\tx\nb"\ty\n')) == [('"a', "x"), ('b"', "y")]


def test_columns_are_found_or_chosen():
    assert pairs_of(write("a.csv", "id,en,fr\n1,a,x\n2,b,\n")) == [("a", "x"), ("b", "")]
    write("b.csv", "en,fr,de\na,x,y\n")
    assert pairs_of("b.csv", columns=("DE", 1)) == [("y", "a")]
    assert len(pairs_of("b.csv", columns=(1, 2), header=False)) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("en,fr,de\na,b,c\n", r"3 columns \(en, fr, de\).*--columns"),
        ("a,x\nb,y\nc, d,z\n", "line 3: 3 cells"),
        ('a,x\n"b,y\nc,z\n', "line 2: malformed"),
        ("a\nb\n", "needs two columns"),
        ("id,German\n1,ja\n2,nein\n", "needs two columns"),
        ("", "is empty"),
    ],
)
def test_ambiguous_sheets_are_refused(text, message):
    with pytest.raises(InputError, match=f"a.csv.*{message}"):
        read_corpus(write("a.csv", text))


@pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le"])
def test_commands_take_a_sheet_in_another_encoding(encoding, cli):
    write("a.csv", "fr;en\ncafé;coffee\nthé;tea\n", encoding)
    write("in", "thé\n", encoding)
    for command in ("train", "a.csv", "-o", "m"), ("align", "a.csv"), ("translate", "m", "in"):
        refused = cli(*command)
        assert refused.code and "--encoding" in refused.err and ", line " in refused.err
        assert (run := cli(*command, "--encoding", encoding)).code == 0
    assert run.out == "tea\n"
    assert cli("evaluate", "m", "a.csv", "--encoding", encoding).code == 0
    assert "unknown encoding" in cli("align", "a.csv", "--encoding", "hex").err


@pytest.mark.parametrize("headings", ["target,source", "TGT,src", "Target text,source_text"])
def test_headings_can_put_the_target_first(headings, tmp_path):
    (path := tmp_path / "a.csv").write_text(f"{headings}\nle chat,the cat\n")
    assert read_corpus(path)[0][:2] == (["the", "cat"], ["le", "chat"])
    assert read_corpus(path, columns=[1, 2])[0].source == ["le", "chat"]
