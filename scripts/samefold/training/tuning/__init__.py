"""The search for a model's settings, and the model that is fitted on all rows."""
