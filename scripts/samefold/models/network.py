"""All that the training loop asks of a network."""

from collections.abc import Sequence
from contextvars import ContextVar
from typing import NamedTuple

from torch import Generator, Tensor, nn

GENERATORS: ContextVar[Sequence[Generator | None]] = ContextVar("generators", default=(None,))
"""Where dropout draws for each member of the stack that is running. None is torch's own."""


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
    stackable = False
    """True if several can run as one wide network, with their rows side by side and each of their
    tensors joined along its first axis. `layers.Linear` keeps the members apart; a layer that
    treats each column by itself needs no change."""
    present: Tensor | None = None
    """In a stack, (members, features): 0 where a narrower member's rows and tensors are padded."""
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
