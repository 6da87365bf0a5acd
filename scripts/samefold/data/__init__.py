"""A table and its spectra as they were read, and simulated ones."""
