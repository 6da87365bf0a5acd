"""Loading and checking a study's config."""
