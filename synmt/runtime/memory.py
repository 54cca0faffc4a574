"""Hands freed memory back to the system."""

import ctypes
import sys


def release_memory() -> None:
    """glibc keeps what threads free for those threads, so a later stage would add to it."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
