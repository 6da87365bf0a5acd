"""All that the training loop asks of a network."""

from typing import NamedTuple

from torch import Tensor, nn


class ParameterGroup(NamedTuple):
    parameters: list[nn.Parameter]
    rate: float = 1.0
    """A factor on the learning rate."""
    decay: float = 1.0
    """A factor on the weight decay."""


class Network(nn.Module):
    """`forward` maps (rows, features) to (rows, outputs). Everything else has a default.

    A saved model holds the settings and the `state_dict`, so all that is learned must be in it.
    """

    replayable = False
    """True if it does the same operations whatever a batch holds. Its steps are then replayed."""
    positions = 1
    """At how many positions of a row its layers act, which tells whether 16 bits would gain."""
    values_per_row = 1
    """The size of a row's largest activation, if it grows with the features. It caps a batch."""

    def adapt(self, X: Tensor) -> None:
        """Take scaling or first weights from the training rows, before the first step."""

    def parameter_groups(self) -> list[ParameterGroup]:
        """Every parameter, once."""
        return [ParameterGroup(list(self.parameters()))]

    def outputs_and_targets(self, rows: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        """What the training loss compares. Several members in one network give a pair each."""
        return self(rows), target


class _Plain(Network):
    def __init__(self, module: nn.Module) -> None:
        super().__init__()
        self.module = module

    def forward(self, rows: Tensor) -> Tensor:
        return self.module(rows)


def as_network(module: nn.Module) -> Network:
    """Any other torch module gets the defaults."""
    return module if isinstance(module, Network) else _Plain(module)
