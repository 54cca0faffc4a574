"""Models that a release saved still open, and do what they did.

After raising `storage.VERSION`, run this file to add the new version's models.
"""

import json
import shutil
import tempfile
from pathlib import Path

import pytest

import synmt
from synmt.rescoring import learning
from synmt.runtime import storage

FOLDER = Path(__file__).parent / "models"
SENTENCE = "she is a student"
KINDS = ["tree-to-tree", "phrase", "word", "compact", "aligner", "parser"]


def behaviour(folder):
    if folder.name == "aligner":
        return str(synmt.Aligner.load(folder).align_pair(SENTENCE, "kanojo ha gakusei desu")), {}
    if folder.name == "parser":
        return str(synmt.TreebankParser.load(folder).parse_one(SENTENCE)), {}
    model = synmt.load(folder)
    result = synmt.decode(model, SENTENCE)
    return f"{len(model)} {result} {result.tree} {result.source_tree}", result.features


@pytest.mark.parametrize("version", range(1, storage.VERSION + 1))
def test_every_kind_of_model_opens(version, tmp_path):
    shutil.unpack_archive(FOLDER / f"{version}.tar.xz", tmp_path)
    recorded = json.loads((tmp_path / "behaviour.json").read_text("utf-8"))
    for kind, (text, features) in recorded.items():
        assert behaviour(tmp_path / kind) == (text, pytest.approx(features, abs=1e-3))
    assert len(recorded) >= 6


def record(folder):
    enja = Path(__file__).parents[1] / "corpora" / "enja"
    corpus = synmt.read_corpus(enja / "train.en.trees", enja / "train.ja.trees")
    corpus = corpus.select([n for n, pair in enumerate(corpus) if len(pair.source) < 6][:60])
    learning.WIDTH = learning.HIDDEN = 4
    rescorer = synmt.Rescorer.train(corpus, synmt.align(corpus))
    grammar = synmt.train(corpus, style="tree-to-tree", corrections={"student": "seito"})
    grammar.with_rescorer(rescorer).save(folder / "tree-to-tree", keep_corpus=True)
    for style in "phrase", "word":
        synmt.train(corpus, style=style).save(folder / style)
    forms = synmt.read_corpus([SENTENCE, "he is a student"], ["is ( she )", "is ( he )"])
    synmt.train(forms, style="compact").save(folder / "compact")
    synmt.Aligner.train(corpus).save(folder / "aligner")
    synmt.TreebankParser.train(corpus.source, states=2, grammars=1).save(folder / "parser")
    recorded = {kind: behaviour(folder / kind) for kind in KINDS}
    (folder / "behaviour.json").write_text(json.dumps(recorded, indent=1), "utf-8")
    shutil.make_archive(FOLDER / str(storage.VERSION), "xztar", folder)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        record(Path(scratch))
