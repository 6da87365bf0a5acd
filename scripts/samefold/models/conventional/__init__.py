"""Models with a scikit-learn interface."""
