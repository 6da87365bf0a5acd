"""Input layers that take their statistics from the training rows, in `adapt`."""

import torch
from torch import Tensor, nn

from samefold.core.errors import SamefoldError, suggestion

QUANTILES = 65


class RobustScaler(nn.Module):
    """Centres on the median, divides by the interquartile range, and clips smoothly to ±3."""

    centre: Tensor
    factor: Tensor

    def __init__(self, n_features: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(n_features))
        self.register_buffer("factor", torch.ones(n_features))

    def adapt(self, X: Tensor) -> None:
        least, lower, self.centre, upper, most = _quantiles(X, 5)
        spread = torch.where(upper > lower, upper - lower, (most - least) / 2)
        self.factor = torch.where(spread > 0, 1 / spread, 0)

    def forward(self, rows: Tensor) -> Tensor:
        scaled = ((rows - self.centre) * self.factor).clamp(-1e6, 1e6)
        return scaled * (1 + (scaled / 3) ** 2).rsqrt()


class QuantileScaler(nn.Module):
    """A value's rank among the training values, spread evenly over ±3.

    A repeated value takes the middle of its run.
    """

    quantiles: Tensor

    def __init__(self, n_features: int) -> None:
        super().__init__()
        self.register_buffer("quantiles", torch.linspace(-3, 3, QUANTILES).repeat(n_features, 1))

    def adapt(self, X: Tensor) -> None:
        self.quantiles = _quantiles(X, QUANTILES).T.contiguous()

    def forward(self, rows: Tensor) -> Tensor:
        values = rows.T.clamp(self.quantiles[:, :1], self.quantiles[:, -1:]).contiguous()
        above = torch.searchsorted(self.quantiles, values).clamp(max=QUANTILES - 1)
        below = torch.searchsorted(self.quantiles, values, right=True) - 1
        low, high = self.quantiles.gather(1, below), self.quantiles.gather(1, above)
        share = torch.where(high > low, (values - low) / (high - low), 0.5 + 0 * values)
        return (6 * (below + share * (above - below)) / (QUANTILES - 1) - 3).T.contiguous()


SCALERS = {"robust": RobustScaler, "quantile": QuantileScaler}


def scaler(name: str, n_features: int) -> RobustScaler | QuantileScaler:
    if name not in SCALERS:
        raise SamefoldError(f"scaling: unknown value {name!r}. {suggestion(name, SCALERS)}")
    return SCALERS[name](n_features)  # type: ignore[return-value]


def _quantiles(X: Tensor, count: int) -> Tensor:
    """(count, features), from the least value to the greatest. Each is a value that occurs."""
    ranks = torch.linspace(0, len(X) - 1, count, dtype=torch.float64).round().long()
    return X.sort(dim=0).values[ranks]
