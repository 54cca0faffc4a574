"""Syntax-based machine translation with synchronous grammars."""

__version__ = "0.1.0"
