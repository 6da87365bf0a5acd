"""From predictions to tidy tables and the study's record. Every verdict is decided here."""
