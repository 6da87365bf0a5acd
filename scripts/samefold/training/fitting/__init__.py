"""Fitting a model of any family on a fold, the ensemble, and the file that holds a model."""
