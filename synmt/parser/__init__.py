"""A treebank parser."""
