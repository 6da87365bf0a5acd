"""Layers that several networks share.

Every network names and orders its parameters as the published implementation does, so a state
dict of either loads into the other.
"""

from torch import nn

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


def activation_layer(name: str) -> nn.Module:
    if name not in ACTIVATIONS:
        raise SamefoldError(f"activation: unknown value {name!r}. {suggestion(name, ACTIVATIONS)}")
    return ACTIVATIONS[name]()


def stage(layer: nn.Module, width: int, activation: str, dropout: float) -> nn.Sequential:
    """`layer`, then batch norm over its `width` outputs, the activation and dropout."""
    return nn.Sequential(
        layer, nn.BatchNorm1d(width), activation_layer(activation), Dropout(dropout)
    )
