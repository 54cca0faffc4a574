"""Tells this copy of synmt from any other, whatever their version numbers."""

import functools
from pathlib import Path

import xxhash


@functools.cache
def source_digest() -> str:
    root = Path(__file__).parents[1]
    # A wheel has the data packages under the root, and a checkout beside it.
    files = (path for path in root.glob("*/*.py") if path.name != "__init__.py")
    return xxhash.xxh3_64_hexdigest(b"".join(sorted(path.read_bytes() for path in files)))
