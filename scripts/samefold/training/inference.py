"""Running a network over many rows in bounded memory."""

import numpy as np
import torch
from torch import Tensor, nn

from samefold.core.errors import DivergedError
from samefold.models.network import as_network
from samefold.training.device import reproducibly

MAX_ROWS = 4096
MAX_VALUES = 2**24
"""Numbers in a batch's largest activation: 64 MB in float32."""


@torch.no_grad()
def logits_of(network: nn.Module, rows: Tensor, batch: int = MAX_ROWS) -> Tensor:
    """Logits in evaluation mode."""
    network.eval()
    batch = max(1, min(batch, MAX_VALUES // as_network(network).values_per_row))
    like = next(network.parameters())
    with reproducibly(like.device):
        return torch.cat([network(chunk.to(like)) for chunk in rows.split(batch)])


def finite_logits(network: nn.Module, rows: Tensor, batch: int = MAX_ROWS) -> Tensor:
    logits = logits_of(network, rows, batch)
    if not logits.isfinite().all():
        raise DivergedError(
            "The network's output is not finite. Check the input for gaps and extreme values."
        )
    return logits


def probabilities_of(network: nn.Module, X: np.ndarray, batch: int = MAX_ROWS) -> np.ndarray:
    """Class probabilities, computed on the network's device and in its precision."""
    rows = torch.tensor(np.ascontiguousarray(X))
    return finite_logits(network, rows, batch).softmax(dim=1).cpu().numpy()
