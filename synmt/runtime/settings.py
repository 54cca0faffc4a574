"""How files are read. The settings hold for every reader inside a `reading` block."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from synmt.runtime.errors import InputError

ENCODING = ContextVar("encoding", default="utf-8")
FUNCTION_TAGS = ContextVar("function_tags", default=False)


@contextmanager
def reading(encoding: str | None = None, function_tags: bool | None = None) -> Iterator[None]:
    """Read files in another encoding, or keep function tags such as the `-SBJ` of `NP-SBJ`."""
    before = ENCODING.get(), FUNCTION_TAGS.get()
    if encoding is not None:
        try:
            "".encode(encoding)
        except (LookupError, ValueError):
            raise InputError(f"unknown encoding {encoding!r}; try cp1252 or utf-16") from None
        ENCODING.set(encoding)
    if function_tags is not None:
        FUNCTION_TAGS.set(function_tags)
    try:
        yield
    finally:
        ENCODING.set(before[0])
        FUNCTION_TAGS.set(before[1])
