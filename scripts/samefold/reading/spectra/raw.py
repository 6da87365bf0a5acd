"""A spectrum as its file holds it."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class RawSpectrum:
    mz: np.ndarray
    intensity: np.ndarray
    centroided: bool = False
    """Whether the file says that it holds picked peaks."""
    in_file: int = 1
    """How many spectra the file holds."""
