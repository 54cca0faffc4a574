"""The word-for-word baseline: Model III as a noisy channel, searched greedily."""
