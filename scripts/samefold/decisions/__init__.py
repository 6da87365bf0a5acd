"""What is fitted on inner predictions: calibration, the decision rule and ensemble weights."""
