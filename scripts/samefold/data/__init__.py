"""From a user's file to the rows, labels and groups of each target."""
