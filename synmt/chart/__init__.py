"""Translation by synchronous chart parsing."""
