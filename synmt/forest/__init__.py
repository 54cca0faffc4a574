"""Packed sets of derivations, and the algorithms over them."""
