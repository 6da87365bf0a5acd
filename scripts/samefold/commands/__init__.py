"""The `samefold` command."""
