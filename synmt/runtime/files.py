"""Text files in and out: UTF-8, with compression named by the suffix."""

import lzma
import os
import secrets
import sys
import tempfile
import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from synmt.runtime.errors import InputError
from synmt.runtime.settings import ENCODING

PathLike = str | os.PathLike[str]

STANDARD_STREAM = "-"
_COMPRESSED = {".gz", ".bz2", ".xz", ".zst"}


def normalized(text: str) -> str:
    """Composed and decomposed accents are the same word everywhere in synmt."""
    return unicodedata.normalize("NFC", text)


def split_words(line: str) -> list[str]:
    """Split on space, tab, CR and LF only: a word may hold a no-break space."""
    spaced = line.replace("\t", " ").replace("\r", " ").replace("\n", " ")
    return [word for word in spaced.split(" ") if word]


def format_suffix(path: PathLike) -> str:
    """The suffix that names a file's format: `.trees` for `train.trees.gz`."""
    path = Path(path)
    return (path.with_suffix("") if path.suffix.lower() in _COMPRESSED else path).suffix.lower()


def _open_text(path: PathLike) -> IO[str]:
    if path == STANDARD_STREAM:
        return open(sys.stdin.fileno(), encoding=ENCODING.get(), newline="\n", closefd=False)
    from xopen import xopen

    return xopen(path, "rt", threads=0, encoding=ENCODING.get(), newline="\n")


def read_lines(path: PathLike) -> Iterator[str]:
    """Stream a file's lines, or for `-` standard input's. Only LF or CRLF ends a line."""
    count = 0
    with _open_text(path) as file:
        try:
            for line in file:
                count += 1
                text = line.rstrip("\r\n")
                if count == 1 and "\r" in text and not line.endswith("\n"):
                    raise InputError.at(path, 1, "lines end in carriage returns; use LF or CRLF")
                if "\0" in text and count == 1:  # As in UTF-16 without its byte-order mark.
                    raise _wrong_encoding(path, 1)
                yield normalized(text.removeprefix("\ufeff"))  # Joined files have several BOMs.
        except UnicodeError as error:
            read = getattr(error, "object", b"")[: getattr(error, "start", 0)]
            raise _wrong_encoding(path, count + read.count(b"\n") + 1) from None
        except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
            raise InputError.at(path, count + 1, f"cut short or damaged ({error})") from None


def _wrong_encoding(path: PathLike, line: int) -> InputError:
    cause = f"not {ENCODING.get().upper()} text; name its encoding, as in --encoding cp1252"
    return InputError.at(path, line, cause)


def check_writable(path: PathLike) -> None:
    """Refuse an output path before the work that would be lost."""
    if os.path.isdir(path):
        raise InputError(f"cannot write {path}: it is a folder")
    if os.path.exists(path) and not os.path.isfile(path):  # A pipe or a device.
        return
    folder = Path(path).absolute().parent
    folder = next(parent for parent in (folder, *folder.parents) if parent.exists())
    try:
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        raise InputError(f"cannot write {path}: {folder} is not a writable folder") from None


@contextmanager
def replacing(path: PathLike) -> Iterator[Path]:
    """A scratch path that takes the place of `path`, whole, if the block succeeds."""
    path = Path(path).resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{secrets.token_hex(8)}.{path.name}")
    try:
        yield scratch
        with scratch.open("rb+") as file:
            os.fsync(file.fileno())
        scratch.replace(path)
    finally:
        scratch.unlink(missing_ok=True)


def write_lines(path: PathLike, lines: Iterable[str]) -> None:
    """Write a file whole or not at all. `-` is standard output."""
    from xopen import xopen

    ended = (f"{line}\n" for line in lines)
    if path == STANDARD_STREAM:
        sys.stdout.writelines(ended)
    elif os.path.exists(path) and not os.path.isfile(path):  # A pipe or device stays in place.
        with open(path, "w", encoding="utf-8", newline="\n") as stream:
            stream.writelines(ended)
    else:
        with replacing(path) as scratch, xopen(scratch, "wt", threads=0, newline="\n") as file:
            file.writelines(ended)
