"""Networks that map a batch of rows to logits."""
