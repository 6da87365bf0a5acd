"""Archiving a study, reproducing an archive, and comparing two studies."""
