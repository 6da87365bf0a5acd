"""The one training loop, the fitting of any model on a fold, and the search for its settings."""
