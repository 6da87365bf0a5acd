"""Figures, drawn from the saved tables."""
