"""The stock augmenter for binned spectra."""

import math
from dataclasses import dataclass, fields
from functools import cache, cached_property

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional as F

from samefold.core.errors import SamefoldError


@dataclass(frozen=True)
class SpectrumAugment:
    """Random changes to a (spectra, bins) batch, in the order below. Each is off by default."""

    noise_std: float = 0.0
    """Gaussian noise on each bin, in the units of the spectra as given."""
    intensity_jitter: float = 0.0
    """One factor per spectrum, uniform in 1 ± this."""
    peak_dropout_rate: float = 0.0
    """The share of bins set to zero. The others are not rescaled."""
    mz_shift_max_bins: int = 0
    """A shift per spectrum by whole bins, uniform in ± this. Zeros come in at the end."""
    mz_warp_max_bins: float = 0.0
    """A smooth warp through offsets uniform in ± this at the knots. The ends stay."""
    mz_warp_n_knots: int = 10
    """How many there are, evenly spaced between the ends."""
    blur_sigma: float = 0.0
    """A Gaussian blur, in bins."""
    random_state: int | None = None
    """A seed of its own. Without one it draws from torch's generator, which a fit seeds."""

    def __post_init__(self) -> None:
        for name in (field.name for field in fields(self) if (getattr(self, field.name) or 0) < 0):
            raise SamefoldError(f"{name}: expected 0 or more; got {getattr(self, name)}.")

    @cached_property
    def _seeds(self) -> np.random.Generator:
        """One for each batch, since a torch generator belongs to one device."""
        return np.random.default_rng(self.random_state)

    def __call__(self, X: Tensor) -> Tensor:
        rows, bins = X.shape
        position = torch.arange(bins, device=X.device)
        generator = None
        if self.random_state is not None:
            generator = torch.Generator(X.device).manual_seed(int(self._seeds.integers(2**62)))

        def uniform(columns: int, low: int) -> Tensor:
            return X.new_empty(rows, columns).uniform_(low, 1, generator=generator)

        if self.noise_std:
            X = X + self.noise_std * X.new_empty(rows, bins).normal_(generator=generator)
        if self.intensity_jitter:
            X = X * (1 + uniform(1, -1) * self.intensity_jitter)
        if self.peak_dropout_rate:
            X = X * (uniform(bins, 0) >= self.peak_dropout_rate)
        if limit := int(self.mz_shift_max_bins):
            shift = torch.randint(2 * limit + 1, (rows, 1), generator=generator, device=X.device)
            X = F.pad(X, (limit, limit)).gather(1, position + shift)
        if self.mz_warp_max_bins and bins > 1:
            offsets = uniform(self.mz_warp_n_knots, -1) * self.mz_warp_max_bins
            basis = _spline_basis(bins, self.mz_warp_n_knots).to(X)
            source = (position + offsets @ basis).clamp(0, bins - 1)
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
def _spline_basis(bins: int, inner_knots: int) -> Tensor:
    """(inner knots, bins): the cubic spline through a unit offset at each knot."""
    from scipy.interpolate import CubicSpline

    knots = np.linspace(0, bins - 1, inner_knots + 2)
    return torch.tensor(CubicSpline(knots, np.eye(len(knots)))(np.arange(bins)).T[1:-1])
