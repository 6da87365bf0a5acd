"""Recording the operations of one step on a CPU, and repeating them for the steps that follow.

A small network spends a quarter to a half of its step in modules, views and autograd's bookkeeping.
A replay calls the same kernels in the same order without them, so its numbers are the same.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.utils._python_dispatch import TorchDispatchMode

_READS_DATA = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


class Replay:
    """Runs one function, `work`. For each set of shapes, the first call is recorded.

    Work that reads a value, or makes a tensor whose shape depends on one, might do something else
    the next time. It is never replayed.
    """

    def __init__(self) -> None:
        self.recordings: dict[tuple[torch.Size, ...], tuple[list[Tensor], list[_Call]]] = {}
        self.refused = False

    def __call__(self, work: Callable[..., Tensor], *inputs: Tensor) -> Tensor:
        if self.refused:
            return work(*inputs)
        shapes = tuple(tensor.shape for tensor in inputs)
        if shapes not in self.recordings:
            held = [tensor.clone() for tensor in inputs]
            with _Recorder() as recorder:
                result = work(*held).clone()  # so the last call gives the result
            self.recordings[shapes], self.refused = (held, recorder.calls), recorder.read_data
            return result
        held, calls = self.recordings[shapes]
        with torch.inference_mode():
            for kept, given in zip(held, inputs, strict=True):
                kept.copy_(given)
            for call in calls:
                result = call.run()
        return result


@dataclass(slots=True)
class _Call:
    operation: Callable[..., Any]
    arguments: list[Any]
    options: dict[str, Any]
    gaps: list[tuple[Any, Any]] = field(default_factory=list)
    """(container, key) of each argument that an earlier call fills in."""
    uses: list[tuple[int, Any, Any, Any]] = field(default_factory=list)
    """Which of its outputs fills a later call's gap, as which view of it, and that gap."""

    def run(self) -> Any:
        result = self.operation(*self.arguments, **self.options)
        for container, key in self.gaps:
            container[key] = None
        for number, view, container, key in self.uses:
            output = result if isinstance(result, Tensor) else result[number]
            container[key] = output.as_strided(*view) if view else output
        return result


class _Recorder(TorchDispatchMode):
    """Follows tensors by their memory. What no call made, such as a weight, is passed as it is."""

    def __init__(self) -> None:
        super().__init__()
        self.calls: list[_Call] = []
        self.read_data = False
        # Holding the outputs keeps their addresses from being used twice.
        self.makers: dict[int, tuple[_Call, int, Tensor]] = {}

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False  # or torch imports its compiler, which takes seconds

    def __torch_dispatch__(
        self, operation: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        result = operation(*args, **(kwargs or {}))
        self.read_data |= not _READS_DATA.isdisjoint(operation.tags)
        if operation.is_view or (isinstance(result, Tensor) and not result.numel()):
            return result
        call = _Call(operation, list(args), dict(kwargs or {}))
        given = {*self._link(call, call.arguments), *self._link(call, call.options)}
        for number, output in enumerate(result if isinstance(result, tuple | list) else [result]):
            if isinstance(output, Tensor) and output.numel() and _address(output) not in given:
                self.makers[_address(output)] = call, number, output
        self.calls.append(call)
        return result

    def _link(self, call: _Call, container: Any) -> list[int]:
        """Turn the tensors that earlier calls made into gaps. Returns all tensors' addresses."""
        addresses = []
        for key in container if isinstance(container, dict) else range(len(container)):
            if isinstance(value := container[key], list):
                addresses += self._link(call, value)
            elif isinstance(value, Tensor):
                addresses.append(address := _address(value))
                if address in self.makers:
                    maker, number, output = self.makers[address]
                    view = _layout(value) if _layout(value) != _layout(output) else None
                    maker.uses.append((number, view, container, key))
                    call.gaps.append((container, key))
                    container[key] = None
        return addresses


def _address(tensor: Tensor) -> int:
    return tensor.untyped_storage().data_ptr()


def _layout(tensor: Tensor) -> tuple[Any, ...]:
    return tensor.shape, tensor.stride(), tensor.storage_offset()
