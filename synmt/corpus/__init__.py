"""Vocabularies, sentences and trees as arrays, and their readers."""
