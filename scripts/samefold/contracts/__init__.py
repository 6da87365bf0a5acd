"""What the models and the training loop agree on, so that neither imports the other."""
