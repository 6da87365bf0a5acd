"""Layers that several networks share.

Every network names and orders its parameters as the published implementation does, so a state
dict of either loads into the other.
"""

from typing import Any

import torch
from torch import Tensor, nn

from samefold.core.errors import SamefoldError, suggestion
from samefold.models.networks.dropout import Dropout

ACTIVATIONS: dict[str, type[nn.Module]] = {
    "relu": nn.ReLU,
    "tanh": nn.Tanh,
    "GELU": nn.GELU,
    "SELU": nn.SELU,
    "ELU": nn.ELU,
    "SiLU": nn.SiLU,
}


class Linear(nn.Linear):
    """torch's layer, which can also be a stack's."""

    def forward(self, rows: Tensor) -> Tensor:
        if len(self.weight) == self.out_features:
            return super().forward(rows)
        return products(rows, self.weight) + self.bias


def products(rows: Tensor, weight: Tensor) -> Tensor:
    """(rows, members × inputs) by (members × outputs, inputs), each member with its own."""
    return _Products.apply(rows, weight).flatten(1)


class _Products(torch.autograd.Function):
    """Autograd's own gradient would come out transposed, and cost a slow copy of the weights."""

    @staticmethod
    def forward(context: Any, rows: Tensor, weight: Tensor) -> Tensor:
        rows = rows.unflatten(1, (-1, weight.size(1))).transpose(0, 1)
        weight = weight.unflatten(0, (len(rows), -1))
        context.save_for_backward(rows, weight)
        return rows.bmm(weight.mT).transpose(0, 1).clone(memory_format=torch.contiguous_format)

    @staticmethod
    def backward(context: Any, slope: Tensor) -> tuple[Tensor | None, Tensor]:
        rows, weight = (saved.to(slope.dtype) for saved in context.saved_tensors)
        slope, wanted = slope.transpose(0, 1), context.needs_input_grad[0]
        of_rows = slope.bmm(weight).transpose(0, 1).flatten(1) if wanted else None
        return of_rows, slope.mT.bmm(rows).flatten(0, 1)


def activation_layer(name: str) -> nn.Module:
    if name not in ACTIVATIONS:
        raise SamefoldError(f"activation: unknown value {name!r}. {suggestion(name, ACTIVATIONS)}")
    return ACTIVATIONS[name]()


def stage(layer: nn.Module, width: int, activation: str, dropout: float) -> nn.Sequential:
    """`layer`, then batch norm over its `width` outputs, the activation and dropout."""
    return nn.Sequential(
        layer, nn.BatchNorm1d(width), activation_layer(activation), Dropout(dropout)
    )
