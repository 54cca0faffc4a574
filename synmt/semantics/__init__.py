"""Meanings: learning semantic parsers and generators, lambda terms, and generation from them."""
