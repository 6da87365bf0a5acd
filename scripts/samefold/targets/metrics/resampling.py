"""Drawing whole groups of rows with replacement."""

from collections.abc import Iterator

import numpy as np

VALUES_PER_CHUNK = 2**18
"""Draws × rows computed at once: small enough to stay in the processor's cache."""


def resampled_weights(
    groups: np.ndarray, draws: int, rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Chunks of (draws, rows): how often each row's group is drawn, with replacement."""
    distinct, member = np.unique(groups, return_inverse=True)
    n = len(distinct)
    step = max(1, VALUES_PER_CHUNK // len(groups))
    for start in range(0, draws, step):
        picks = rng.integers(n, size=(min(step, draws - start), n))
        yield np.stack([np.bincount(draw, minlength=n)[member] for draw in picks]).astype(float)
