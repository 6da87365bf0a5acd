"""What drives a model, from its predictions for changed copies of its test rows."""
