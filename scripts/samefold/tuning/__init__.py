"""The search for a model's settings, and its final fit."""
