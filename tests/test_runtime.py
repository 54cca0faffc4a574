"""Threads, interning, sorting and output files."""

import gzip
import itertools
import threading
from random import Random

import numba
import numpy as np
import oracles
import pytest

from synmt import InputError
from synmt.runtime.arrays import Ragged
from synmt.runtime.files import check_writable, write_lines
from synmt.runtime.grouping import sorted_by
from synmt.runtime.parallel import ordered_map, shards
from synmt.runtime.tables import Interner

PATIENCE = 60  # Seconds after which a wait counts as a deadlock.


def test_results_keep_their_order_when_the_first_finishes_last():
    def work(item):
        return (item, done.wait(PATIENCE)) if item == 0 else (item, done.set() or True)

    done = threading.Event()
    assert list(ordered_map(work, range(50), 2)) == [(item, True) for item in range(50)]


def test_a_result_does_not_wait_for_later_input():
    def dialogue():
        yield 1
        yield answered.wait(PATIENCE)

    answered = threading.Event()
    results = ordered_map(str, dialogue(), 2)
    assert next(results) == "1"
    answered.set()
    assert list(results) == ["True"]


def test_endless_input_is_drawn_only_a_little_ahead():
    numbers = itertools.count()
    results = ordered_map(abs, numbers, 2, ahead=3)
    assert list(itertools.islice(results, 5)) == [0, 1, 2, 3, 4]
    results.close()
    assert next(numbers) <= 5 + 2 * 3 + 2


@pytest.mark.parametrize("in_input", [False, True])
def test_an_error_comes_after_the_results_before_it(in_input):
    texts = ["1", "2", "x", "4"]
    results = ordered_map(int, map(int, texts) if in_input else texts, 2)
    assert [next(results), next(results)] == [1, 2]
    with pytest.raises(ValueError, match="'x'"):
        next(results)


def test_no_threads_is_an_error():
    with pytest.raises(InputError, match="at least 1"):
        list(ordered_map(abs, [1], 0))


def test_shards_cover_every_item_once():
    parts = shards(np.array([3, 0, 50, 1, 1, 9, 2]), 10)
    assert len(parts) > 1 and all(parts)
    assert list(itertools.chain(*parts)) == list(range(7))


def test_interner_numbers_rows_like_a_dict():
    random, interner, known = Random(0), Interner(), {}
    for count in 0, 1, 5, 3000, 10, 6000:
        rows = [
            row[1:] for row in oracles.random_sentences(random, [-2, 0, 1, 2**31 - 1], count, 8)
        ]
        expected = [known.setdefault(tuple(row), len(known)) for row in rows]
        assert interner.add(Ragged.of(rows)).tolist() == expected
    assert [tuple(interner.rows.row(n)) for n in range(interner.size)] == list(known)


def test_sorting_is_stable_and_lexicographic():
    columns = np.random.default_rng(0).integers(0, 4, (3, 200))
    assert sorted_by(*columns).tolist() == np.lexsort(columns[::-1]).tolist()


def test_a_file_is_written_whole_or_not_at_all(tmp_path):
    path = tmp_path / "new" / "out.gz"
    write_lines(path, ["é"])
    with pytest.raises(ZeroDivisionError):
        write_lines(path, (str(1 / n) for n in (1, 0)))
    assert gzip.decompress(path.read_bytes()) == "é\n".encode()
    assert list(path.parent.iterdir()) == [path]


def test_an_impossible_output_is_refused_by_its_own_name(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="cannot write"):
        check_writable(tmp_path / "file" / "out")
    with pytest.raises(OSError, match=tmp_path.name):
        write_lines(tmp_path, ["a"])


def test_other_programs_kernels_still_compile(monkeypatch):
    monkeypatch.setattr("synmt.runtime.jit._CompileNotice.given", False)
    assert numba.njit(eval("lambda n: n + 1", {}))(1) == 2
