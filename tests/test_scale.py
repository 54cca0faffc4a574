"""Spilling, pruning and resuming. None of them but pruning may change a model."""

import json
import logging
import signal
import subprocess
import sys

import numpy as np
import pytest

import synmt
from synmt.runtime import shelf
from synmt.runtime.resources import current_resources
from synmt.runtime.storage import UNFINISHED


def stored(folder):
    """All that a saved model holds: the manifest has each array's checksum."""
    return json.loads((folder / "manifest.json").read_text())["body"]["model"]


def described(model):
    rules = model.rules()
    return {
        str(rule): (rule.count, rule.witnesses, rule.alignment, rule.target_fragment, rule.features)
        for rule in rules
    }


@pytest.mark.parametrize("style", ["tree-to-tree", "phrase"])
def test_many_small_parts_give_the_rules_of_one(style, treebank, request):
    corpus = treebank[:100]
    links = synmt.align(corpus)
    whole = described(synmt.induce(corpus, links, style=style, parser=False))
    request.getfixturevalue("small_parts")
    assert described(synmt.induce(corpus, links, style=style, parser=False)) == whole


def test_blocks_of_cells_give_the_links_of_one(treebank, monkeypatch):
    whole = synmt.align(treebank)
    monkeypatch.setattr("synmt.alignment.grid._BLOCK_CELLS", 2000)
    in_blocks = synmt.align(treebank)
    assert in_blocks == whole and np.allclose(in_blocks.posteriors, whole.posteriors, atol=1e-4)


def test_spilling_changes_nothing_and_leaves_nothing(treebank, small_parts, tmp_path, monkeypatch):
    written, write = [], shelf.pack
    monkeypatch.setattr(shelf, "pack", lambda *a, **k: written.append(1) or write(*a, **k))
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    synmt.train(treebank).save(tmp_path / "roomy")
    assert not written
    with synmt.computing(memory="1MB"):
        synmt.train(treebank).save(tmp_path / "tight")
    assert written and stored(tmp_path / "tight") == stored(tmp_path / "roomy")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["roomy", "tight"]


@pytest.mark.parametrize(("text", "size"), [("4GB", 4e9), ("1.5 g", 1.5e9), ("512MiB", 2**29)])
def test_sizes_are_read_as_people_write_them(text, size):
    with synmt.computing(memory=text):
        assert current_resources().memory == size


@pytest.mark.parametrize("memory", ["4", "much", "-1GB", "0GB", 4, float("nan")])
def test_an_unclear_size_is_refused(memory):
    with pytest.raises(synmt.InputError, match="4GB"), synmt.computing(memory=memory):
        pass


def test_pruning_keeps_the_best_attested_with_their_scores(treebank, trained):
    whole = trained("hiero")
    small = synmt.induce(treebank, synmt.align(treebank), style="hiero", max_rules=3000)
    every, kept = described(whole), described(small)
    assert 2900 < len(small) <= 3000 and all(every[rule] == kept[rule] for rule in kept)
    assert all(str(rule) in kept for rule in whole.rules(min_count=10))
    words = {rule.source for rule in whole.rules(gaps=0) if len(rule.source) == 1}
    assert words <= {rule.source for rule in small.rules()}


@pytest.fixture
def reused(caplog, monkeypatch):
    """Gives the stages that were reused since it was last called."""
    logger = logging.getLogger("synmt.runtime.stages")
    monkeypatch.setattr(logger, "handlers", [caplog.handler])
    monkeypatch.setattr(logger, "propagate", False)
    caplog.set_level(logging.INFO, logger.name)

    def names():
        messages = (text for name, _, text in caplog.record_tuples if name == logger.name)
        found = {message[12:].partition(" from")[0] for message in messages}
        caplog.clear()
        return found

    return names


def test_only_stages_whose_inputs_are_unchanged_are_reused(treebank, tmp_path, reused):
    corpus, dev, every = treebank[:80], treebank[80:85], {"links", "rules", "parser", "weights"}
    every.add("language model")
    with synmt.computing(folder=tmp_path):
        synmt.train(corpus, dev=dev)
        assert reused() == set()
        for changes, stale in [
            ({}, set()),
            ({"threads": 1}, set()),
            ({"seed": 1}, {"weights"}),
            ({"dev": treebank[85:90]}, {"weights"}),
            ({"order": 3}, {"weights", "language model"}),
            ({"lm_text": ["kare ha"]}, {"weights", "language model"}),
            ({"strict": True}, {"weights", "rules"}),
            ({"max_rules": 500}, {"weights", "rules"}),
        ]:
            synmt.train(corpus, **{"dev": dev} | changes)
            assert reused() == every - stale
        synmt.train(treebank[1:80], dev=dev)
        assert reused() == set()


def test_a_damaged_stage_or_another_release_is_not_reused(treebank, tmp_path, reused, monkeypatch):
    with synmt.computing(folder=tmp_path):
        synmt.train(treebank[:30], style="hiero")
        (arrays,) = tmp_path.glob("rules-*/arrays-*")
        arrays.write_bytes(bytes(arrays.stat().st_size))
        synmt.train(treebank[:30], style="hiero")
        assert reused() == {"links", "language model"}
        monkeypatch.setattr("synmt.runtime.stages.source_digest", lambda: "later")
        synmt.train(treebank[:30], style="hiero")
        assert reused() == set()


KILLED_IN_TUNING = """
import os, signal
from synmt.cli.main import main
from synmt.pipeline import tuning
tuning.tune = lambda *_, **__: os.kill(os.getpid(), signal.SIGTERM)
main()
"""


def test_after_a_kill_the_same_command_ends_with_the_same_model(cli, enja, tmp_path):
    command = "train", enja / "train.en.trees", enja / "train.ja.trees"
    command += "--dev", enja / "test.en", enja / "test.ja", "-o"
    model = tmp_path / "resumed"
    killed = subprocess.run([sys.executable, "-c", KILLED_IN_TUNING, *command, model])
    assert killed.returncode in (-signal.SIGTERM, signal.SIGTERM)
    assert "the same command carries on" in cli("translate", model, enja / "test.en").err
    resumed = cli(*command, model)
    assert resumed.code == 0 and resumed.err.count("Reusing") == 4
    cli(*command, tmp_path / "fresh")
    assert stored(model) == stored(tmp_path / "fresh") and not (model / UNFINISHED).exists()


def test_a_run_that_fails_at_once_leaves_no_folder(cli, tmp_path):
    assert cli("train", tmp_path / "no", tmp_path / "such", "-o", tmp_path / "model").code == 1
    assert list(tmp_path.iterdir()) == []
