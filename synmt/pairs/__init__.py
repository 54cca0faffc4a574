"""A grammar as a distribution over sentence pairs: parsing them, learning and sampling."""
