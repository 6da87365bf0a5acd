"""The stock augmenter for binned spectra."""

import math
from dataclasses import dataclass, fields
from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from samefold.core.errors import SamefoldError

INNER_KNOTS = 10


@dataclass(frozen=True, kw_only=True)
class SpectrumAugment:
    """Random changes to a (spectra, bins) batch, in the order below. Each is off by default.

    It draws from torch's generator, which a fit seeds.
    """

    noise_std: float = 0.0
    """Gaussian noise on each bin, in the units of the spectra as given."""
    intensity_jitter: float = 0.0
    """One factor per spectrum, uniform in 1 ± this."""
    peak_dropout_rate: float = 0.0
    """The share of bins set to zero. The others are not rescaled."""
    mz_shift_max_bins: int = 0
    """A shift per spectrum by whole bins, uniform in ± this. Zeros come in at the end."""
    mz_warp_max_bins: float = 0.0
    """A smooth warp through offsets uniform in ± this at ten knots. The ends stay."""
    blur_sigma: float = 0.0
    """A Gaussian blur, in bins."""

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self) if getattr(self, field.name) < 0):
            raise SamefoldError(f"{name}: expected 0 or more; got {getattr(self, name)}.")

    def __call__(self, X: Tensor) -> Tensor:
        rows, bins = X.shape
        position = torch.arange(bins, device=X.device)
        if self.noise_std:
            X = X + self.noise_std * torch.randn_like(X)
        if self.intensity_jitter:
            X = X * (1 + X.new_empty(rows, 1).uniform_(-1, 1) * self.intensity_jitter)
        if self.peak_dropout_rate:
            X = X * (torch.rand_like(X) >= self.peak_dropout_rate)
        if limit := int(self.mz_shift_max_bins):
            shift = torch.randint(2 * limit + 1, (rows, 1), device=X.device)
            X = F.pad(X, (limit, limit)).gather(1, position + shift)
        if self.mz_warp_max_bins and bins > 1:
            offsets = X.new_empty(rows, INNER_KNOTS).uniform_(-1, 1) * self.mz_warp_max_bins
            source = (position + offsets @ _spline_basis(bins).to(X)).clamp(0, bins - 1)
            below = source.long().clamp(max=bins - 2)
            X = X.gather(1, below).lerp(X.gather(1, below + 1), source - below)
        if self.blur_sigma:
            radius = math.ceil(3 * self.blur_sigma)
            kernel = torch.exp(
                -0.5 * (torch.arange(-radius, radius + 1).to(X) / self.blur_sigma) ** 2
            )
            X = F.conv1d(X[:, None], (kernel / kernel.sum())[None, None], padding=radius)[:, 0]
        return X


@cache
def _spline_basis(bins: int) -> Tensor:
    """(inner knots, bins): the cubic spline through a unit offset at each knot."""
    from scipy.interpolate import CubicSpline

    knots = np.linspace(0, bins - 1, INNER_KNOTS + 2)
    return torch.tensor(CubicSpline(knots, np.eye(len(knots)))(np.arange(bins)).T[1:-1])
