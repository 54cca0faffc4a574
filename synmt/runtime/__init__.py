"""What every other package stands on: kernels, flat arrays, threads, files, storage."""
