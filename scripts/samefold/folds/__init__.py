"""Outer and inner splits: drawing, repairing and checking them."""
