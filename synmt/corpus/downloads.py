"""Fetches public corpora, pinned and checksummed, into a cache."""

import logging
import tomllib
from importlib.resources import files
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from synmt.runtime.errors import InputError, SynmtError
from synmt.runtime.files import PathLike, check_writable
from synmt.runtime.progress import track

_SECONDS_OF_SILENCE = 30


class PublicCorpus(NamedTuple):
    name: str
    description: str
    credit: str
    licence: str
    host: str
    path: str
    files: dict[str, dict[str, str]]  # By local name: the `sha256`, and the `remote` if it differs.


def public_corpora() -> dict[str, PublicCorpus]:
    text = (files("synmt.corpora") / "manifest.toml").read_text(encoding="utf-8")
    entries: dict[str, Any] = tomllib.loads(text)
    return {name: PublicCorpus(name, **entry) for name, entry in entries.items()}


def get_corpus(name: str, folder: PathLike | None = None, mirror: str | None = None) -> Path:
    """The folder of a public corpus. Only files that are missing or damaged are fetched.

    `mirror` is an address that stands in for the corpus's host.
    """
    import pooch

    corpora = public_corpora()
    if name not in corpora:
        raise InputError(f"unknown corpus {name!r}; choose from {', '.join(corpora)}")
    corpus = corpora[name]
    folder = Path(folder or platformdirs.user_cache_path("synmt") / "corpora" / name)
    pooch.get_logger().setLevel(logging.WARNING)
    for local, entry in track(corpus.files.items(), "Downloading", len(corpus.files)):
        address = (
            f"{(mirror or corpus.host).rstrip('/')}/{corpus.path}/{entry.get('remote', local)}"
        )
        if not (folder / local).is_file():
            check_writable(folder / local)
        downloader = pooch.HTTPDownloader(timeout=_SECONDS_OF_SILENCE)
        try:
            pooch.retrieve(address, entry["sha256"], local, folder, downloader=downloader)
        except OSError as error:
            raise SynmtError(f"cannot download {address}: {error}") from None
        except ValueError:
            raise SynmtError(f"{address} fails its checksum, and was discarded") from None
    return folder
