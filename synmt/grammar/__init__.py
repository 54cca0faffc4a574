"""Synchronous rules, grammars and their notations."""
