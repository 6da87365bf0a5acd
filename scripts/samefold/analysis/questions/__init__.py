"""One module for each question. `analysis.registry` says what it must have."""
