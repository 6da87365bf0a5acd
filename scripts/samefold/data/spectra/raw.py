"""A spectrum as its file holds it."""

from dataclasses import dataclass, field

import numpy as np

from samefold.core.errors import SamefoldError


class EmptySpectrumError(SamefoldError):
    """The file could be read, and holds no signal."""


@dataclass(frozen=True)
class RawSpectrum:
    mz: np.ndarray
    intensity: np.ndarray
    centroided: bool = False
    """Whether the file says that it holds picked peaks."""
    in_file: int = 1
    """How many spectra the file holds."""
    cut_short: bool = False
    """Whether it has fewer points than its instrument set out to record."""
    acquired: dict[str, str] = field(default_factory=dict)
    """What the file says of `data.binned.ACQUISITION`."""

    @property
    def numbers_bins(self) -> bool:
        """Whether the first column counts from 0 or 1, and so holds no masses."""
        return len(self.mz) > 1 and self.mz[0] in (0, 1) and bool((np.diff(self.mz) == 1).all())
