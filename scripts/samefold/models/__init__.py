"""One file per model: how to build it, its defaults and its search space."""
