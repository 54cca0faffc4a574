"""The flat baselines: phrase-based and word-for-word translation."""
