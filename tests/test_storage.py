"""Models on disk."""

import json
import subprocess
import sys

import pytest

import synmt
from synmt import ModelError, TreeGrammar
from synmt.runtime import storage


def saying(word):
    return TreeGrammar.fromstring(f"S -> 'a' ||| '{word}'")


def says(folder):
    return str(synmt.decode(synmt.load(folder), "a"))


@pytest.fixture
def folder(tmp_path):
    saying("old").save(tmp_path / "modèle")
    return tmp_path / "modèle"


@pytest.mark.parametrize("style", ["hiero", "tree-to-tree", "phrase"])
def test_round_trip(style, trained, unseen, tmp_path):
    def behaviour(model):
        results = [synmt.decode(model, pair.source) for pair in unseen[:5]]
        return [(r.score, r.features, r.tree, r.source_tree, r.derivation.rules) for r in results]

    trained(style).save(tmp_path)
    assert behaviour(synmt.load(tmp_path)) == behaviour(trained(style))


def test_a_mapped_model_survives_being_replaced(folder):
    old = synmt.load(folder)
    old.save(folder)
    saying("new").save(folder)
    assert (str(synmt.decode(old, "a")), says(folder)) == ("old", "new")


KILLED_SAVE = """
import os, sys
import numpy as np
from synmt.runtime import storage

def stall(descriptor, calls=[]):
    calls.append(descriptor)
    if len(calls) == int(sys.argv[2]):
        print("stalled", flush=True)
        sys.stdin.read()

os.fsync = stall
storage.save(np.arange(1000), sys.argv[1], "grammar")
"""


@pytest.mark.parametrize("stage", ["1", "2"], ids=["arrays", "manifest"])
def test_a_kill_in_mid_save_leaves_the_old_model(stage, folder):
    command = [sys.executable, "-c", KILLED_SAVE, folder, stage]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as saver:
        assert saver.stdout.readline().strip() == b"stalled"
        saver.kill()
    assert says(folder) == "old"
    saying("new").save(folder)
    assert says(folder) == "new"
    assert len(list(folder.glob("*.bin"))) == len(list(folder.glob("*.json"))) == 1


def with_version(version):
    return lambda data: json.dumps(json.loads(data) | {"version": version}).encode()


@pytest.mark.parametrize(
    ("pattern", "change", "message"),
    [
        ("*.bin", lambda data: data[:-1], "truncated"),
        ("*.bin", lambda data: data[:64] + b"?" + data[65:], "checksum"),
        ("*.bin", None, "missing"),
        ("*.json", lambda data: data[:99], "damaged"),
        ("*.json", lambda data: data.replace(b"written", b"Written"), "checksum"),
        ("*.json", lambda data: b'{"name": "an app"}', "another program"),
        ("*.json", None, "not a synmt model"),
        ("*.json", with_version(storage.VERSION + 1), "newer.*upgrade"),
        ("*.json", with_version(None), "damaged"),
    ],
)
def test_a_broken_model_is_named(pattern, change, message, folder):
    (path,) = folder.glob(pattern)
    path.write_bytes(change(path.read_bytes())) if change else path.unlink()
    with pytest.raises(ModelError, match=f"modèle.*({message})"):
        synmt.load(folder)


def test_other_things_are_not_models(folder):
    with pytest.raises(ModelError, match="no model at"):
        synmt.load(folder / "absent")
    with pytest.raises(ModelError, match="not a synmt model"):
        synmt.load(folder / storage.MANIFEST)
    storage.save({}, folder, "parser")
    with pytest.raises(ModelError, match="kind parser"):
        synmt.load(folder)


@pytest.mark.parametrize("name", ["thesis.txt", storage.MANIFEST])
def test_saving_never_replaces_other_data(name, tmp_path):
    (tmp_path / name).write_text("{}")
    for place in tmp_path, tmp_path / name:
        with pytest.raises(ModelError):
            saying("new").save(place)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {name: "{}"}


def test_saving_keeps_a_users_notes_in_a_model(folder):
    (folder / "notes.txt").write_text("mine")
    saying("new").save(folder)
    assert (says(folder), (folder / "notes.txt").read_text()) == ("new", "mine")
