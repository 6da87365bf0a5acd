"""From table columns to a matrix, fitted on training rows only."""
