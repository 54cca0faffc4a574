import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import settings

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
