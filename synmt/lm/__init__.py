"""N-gram language models: estimation, ARPA files and compiled queries."""
