"""The config, what the rules need, and the `samefold` command."""
