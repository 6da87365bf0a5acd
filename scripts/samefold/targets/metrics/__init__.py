"""The metric panel, and resampling for its intervals."""
