"""The author's own text: its references, their values, and the paper that it becomes."""
