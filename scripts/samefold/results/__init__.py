"""From predictions to the tidy tables: scores, comparisons and provenance."""
