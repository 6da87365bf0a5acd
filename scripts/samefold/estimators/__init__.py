"""Models of every family behind one way to fit and predict."""
