"""From rows to what a model is fitted on: splits, preprocessing and the audit of both."""
