"""What is predicted: each target's rows, its metrics, and all that depends on its kind."""
