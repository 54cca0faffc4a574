"""The examples in the README, the docs and the docstrings do what they say."""

import doctest
import importlib
import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
BLOCK = re.compile(r"^ *```py(?:thon|con)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def having(pattern, paths):
    found = (path for path in paths if re.search(pattern, path.read_text(encoding="utf-8")))
    return [path.relative_to(ROOT).as_posix() for path in found]


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def failures(tests):
    runner = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    report = []
    for test in tests:
        runner.run(test, out=report.append)
    assert runner.tries
    return "".join(report)


@pytest.mark.parametrize("page", having(BLOCK, PAGES))
def test_page(page):
    """A page's blocks share their names. One without prompts has only to run."""
    text, examples = (ROOT / page).read_text(encoding="utf-8"), []
    for block in BLOCK.finditer(text):
        script = doctest.Example(f"exec({block[1]!r})", "...")
        for example in doctest.DocTestParser().get_examples(block[1]) or [script]:
            example.lineno += text.count("\n", 0, block.start(1))
            examples.append(example)
    report = failures([doctest.DocTest(examples, {}, page, page, 0, None)])
    assert not report, report


@pytest.mark.parametrize("source", having(">>> ", sorted(ROOT.glob("synmt/**/*.py"))))
def test_docstrings(source):
    module = importlib.import_module(source.removesuffix(".py").replace("/", "."))
    report = failures(doctest.DocTestFinder().find(module))
    assert not report, report
