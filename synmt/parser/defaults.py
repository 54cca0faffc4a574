"""The parser's default settings, apart so that the command line's help need not load Numba."""

STATES = 8  # The most latent states for a symbol.
GRAMMARS = 4  # How many latent grammars vote.
