"""Choosing the `Form` of a column from its cells. `kinds.read_columns` is the way in."""
