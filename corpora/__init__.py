"""Corpora that ship with synmt."""
