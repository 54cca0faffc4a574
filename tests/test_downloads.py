"""`synmt corpus get`, against a server of the tests' own."""

import hashlib
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from synmt.corpus import downloads

TEXT = b"a b\n" * 100
SHIPPED = downloads.public_corpora()


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append(self.path)
        status, length, body = self.server.answer
        self.send_response(status)
        self.send_header("Content-Length", str(length))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, tmp_path):
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.asked, server.answer = [], (200, len(TEXT), TEXT)
        server.address = f"http://127.0.0.1:{server.server_port}"
        files = {"dev.en": {"remote": "val.en", "sha256": hashlib.sha256(TEXT).hexdigest()}}
        corpus = SHIPPED["multi30k"]._replace(host=server.address, path="pin", files=files)
        monkeypatch.setattr(downloads, "public_corpora", lambda: {"multi30k": corpus})
        monkeypatch.setattr("platformdirs.user_cache_path", lambda _: tmp_path)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("SYNMT_MIRROR", raising=False)
        server.file = tmp_path / "corpora" / "multi30k" / "dev.en"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_file_is_fetched_once_and_again_if_damaged(server, cli):
    for _ in range(2):
        run = cli("corpus", "get", "multi30k")
        assert run.out == f"{server.file.parent}\n" and "CC BY-NC-SA" in run.err
    assert server.asked == ["/pin/val.en"]
    server.file.write_bytes(b"damaged")
    assert cli("corpus", "get", "multi30k", "--mirror", f"{server.address}/mirror/").code == 0
    assert (server.asked[1:], server.file.read_bytes()) == (["/mirror/pin/val.en"], TEXT)


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((404, 0, b""), "cannot download.*404"),
        ((200, len(TEXT), TEXT[:50]), "cannot download|checksum"),
        ((200, 6, b"<html>"), "checksum"),
    ],
    ids=["missing", "cut short", "another file"],
)
def test_a_broken_download_leaves_nothing(answer, message, server, cli):
    server.answer = answer
    run = cli("corpus", "get", "multi30k")
    assert run.code and re.search(message, run.err)
    assert not list(server.file.parent.iterdir())


def test_an_unknown_name_lists_the_known(server, cli):
    assert "choose from multi30k" in cli("corpus", "get", "europarl").err
    assert cli("corpus", "list").out.startswith("multi30k\t")


def test_the_manifest_pins_every_file():
    for corpus in SHIPPED.values():
        assert re.search("/[0-9a-f]{40}", corpus.path)
        assert all(re.fullmatch("[0-9a-f]{64}", file["sha256"]) for file in corpus.files.values())
