"""What is predicted: each target's rows, and all that depends on its kind."""
