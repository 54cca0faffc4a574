import functools
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

import synmt
from synmt.cli.main import main

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def shared():
    """The folder of real data beside the checkout."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("../shared/data is absent")
    return folder


@pytest.fixture
def cli(monkeypatch, capsys):
    """Run a synmt command in this process; gives its `code`, `out` and `err`."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["synmt", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        out, err = capsys.readouterr()
        if isinstance(stop.value.code, str):
            return SimpleNamespace(code=1, out=out, err=err + stop.value.code)
        return SimpleNamespace(code=stop.value.code or 0, out=out, err=err)

    return run


@pytest.fixture(scope="session")
def enja():
    """The folder of the built-in treebank."""
    return Path(__file__).parents[1] / "corpora" / "enja"


@pytest.fixture(scope="session")
def treebank(enja):
    return synmt.read_corpus(enja / "train.en.trees", enja / "train.ja.trees")


@pytest.fixture(scope="session")
def unseen(enja):
    return synmt.read_corpus(enja / "test.en", enja / "test.ja")


@pytest.fixture(scope="session")
def trained(treebank):
    """Gives the untuned model of a style on the built-in treebank, induced once."""
    links = synmt.align(treebank)

    @functools.cache
    def model(style, strict=False):
        return synmt.induce(treebank, links, style=style, strict=strict)

    return model


@pytest.fixture
def small_parts(monkeypatch):
    """Cuts even the built-in treebank into many shards and partitions."""
    monkeypatch.setattr("synmt.alignment.grid.SHARD_CELLS", 1000)
    monkeypatch.setattr("synmt.induction.extraction._SHARD_WORDS", (200, 200))
    monkeypatch.setattr("synmt.induction.buckets._PARTITION_SIZES", (2000, 2000))
