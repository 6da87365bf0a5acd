"""Looking for what would make a study misleading, before anything is trained."""
