"""Training, decoding, saving and loading: the wiring of the other packages."""
