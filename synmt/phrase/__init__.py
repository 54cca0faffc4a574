"""The phrase-based baseline."""
