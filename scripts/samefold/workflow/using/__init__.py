"""Putting a finished study to work: its final models, their predictions, and next experiments."""
