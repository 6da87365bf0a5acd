"""A study's spectra as one matrix."""

from dataclasses import dataclass

import numpy as np

from samefold.settings import Preparation


@dataclass(frozen=True, kw_only=True)
class BinnedSpectra:
    matrix: np.ndarray
    """(rows of the table, bins), float32."""
    mz: np.ndarray | None
    """The centre of each bin, if known."""
    usable: np.ndarray
    """False for a row whose spectrum was left out. Its bins are zero."""
    preparation: Preparation
