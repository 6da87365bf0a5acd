"""Tensors that a CPU build of torch takes for CUDA ones, with their numbers on the CPU.

Autograd, autocast and loss scaling run their CUDA branches. As a GPU would, the stand-in refuses
mixed devices, a generator of the other device, `.numpy()`, a wait for the device where that is
forbidden, and an operation without a deterministic kernel where one is required. It shows nothing
of speed, memory or cuDNN, nor whether a real kernel gives the same numbers twice.
"""

from contextlib import contextmanager, nullcontext
from typing import ClassVar

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

aten = torch.ops.aten
CpuGenerator = torch.Generator

COPIES = {aten.copy_, aten._to_copy, aten._has_compatible_shallow_copy_type}
INDEXES = {aten.index, aten.index_put_, aten.index_put, aten._index_put_impl_}
# As `torch.use_deterministic_algorithms` lists them. Its NLLLoss is the one for images, nll_loss2d.
NOT_DETERMINISTIC = {
    *("nll_loss2d_forward", "put_", "histc", "bincount", "median", "cumsum", "scatter_reduce"),
    *("max_unpool2d", "max_unpool3d", "_ctc_loss_backward", "_embedding_bag_backward"),
    *(
        f"{name}_backward"
        for name in (
            *("avg_pool3d", "_adaptive_avg_pool2d", "_adaptive_avg_pool3d", "adaptive_max_pool2d"),
            *("fractional_max_pool2d", "fractional_max_pool3d", "grid_sampler_2d"),
            *("upsample_linear1d", "upsample_bilinear2d", "upsample_bicubic2d", "grid_sampler_3d"),
            *("upsample_trilinear3d", "reflection_pad1d", "reflection_pad2d", "reflection_pad3d"),
        )
    ),
}
debug_modes = {"sync": "default"}


class OnGpu(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    @staticmethod
    def __new__(cls, numbers):
        tensor = torch.Tensor._make_wrapper_subclass(
            cls,
            numbers.shape,
            strides=numbers.stride(),
            storage_offset=numbers.storage_offset(),
            dtype=numbers.dtype,
            device="cuda:0",
        )
        tensor.numbers = numbers
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return dispatch(operation, args, kwargs or {})

    def __tensor_flatten__(self):
        """With this and its inverse, `Module.to` swaps tensors."""
        return ["numbers"], None

    @staticmethod
    def __tensor_unflatten__(parts, *_):
        return OnGpu(parts["numbers"])

    @property
    def data(self):
        return self.detach()

    @data.setter
    def data(self, other):
        torch.Tensor.data.__set__(self, other)
        self.numbers = other.numbers

    def tolist(self):
        return self.cpu().tolist()

    def __repr__(self):
        return f"OnGpu({self.numbers})"

    def __deepcopy__(self, memo):
        copy, is_weight = self.detach().clone(), isinstance(self, torch.nn.Parameter)
        return torch.nn.Parameter(copy, self.requires_grad) if is_weight else copy

    def __reduce_ex__(self, protocol):
        raise RuntimeError("A CUDA tensor was pickled, and would not open without a GPU.")


class Generator(CpuGenerator):
    of_gpu: ClassVar = {}
    """By their addresses, since an operation is handed another Python object."""

    def __new__(cls, device="cpu"):
        return CpuGenerator.__new__(cls) if torch.device(device).type == "cuda" else CpuGenerator()

    def __init__(self, device):
        self.of_gpu[self._cdata] = self

    def clone_state(self):
        return Generator("cuda").set_state(self.get_state())


DEFAULT = Generator("cuda")


def dispatch(operation, args, kwargs):
    tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
    on_cpu = [tensor for tensor in tensors if not isinstance(tensor, OnGpu)]
    from_gpu, device = len(on_cpu) < len(tensors), kwargs.get("device")
    to_gpu = from_gpu if device is None else device.type == "cuda"
    generator = kwargs.get("generator")
    if generator is not None and (generator._cdata in Generator.of_gpu) != to_gpu:
        raise RuntimeError(f"{operation}: the generator is on the other device")
    if not (from_gpu or to_gpu):
        return operation(*args, **kwargs)

    _refuse_as_cuda(operation, args, on_cpu, from_gpu, to_gpu)
    draws = torch.Tag.nondeterministic_seeded in operation.tags and generator is None
    with _drawing_on_gpu() if draws else nullcontext():
        result = _computed(operation, args, kwargs)
    if operation._schema.is_mutable and isinstance(result, torch.Tensor):
        return kwargs.get("out", args[0])
    return tree_map_only(torch.Tensor, OnGpu, result) if to_gpu else result


def _refuse_as_cuda(operation, args, on_cpu, from_gpu, to_gpu):
    packet, tags = operation.overloadpacket, operation.tags
    mixed = any(tensor.ndim for tensor in on_cpu)  # a lone number may stay on the CPU
    waits = torch.Tag.data_dependent_output in tags
    waits |= torch.Tag.dynamic_output_shape in tags and packet is not aten.index
    if packet in COPIES:
        waits = bool(on_cpu) or not to_gpu
    elif packet in INDEXES and isinstance(args[0], OnGpu):
        waits |= mixed
    elif from_gpu and (
        mixed or (operation._schema.is_mutable and any(args[0] is t for t in on_cpu))
    ):
        raise RuntimeError(f"{operation}: expected all tensors to be on the same device")
    if waits and debug_modes["sync"] == "error":
        raise RuntimeError(f"{operation}: called a synchronizing CUDA operation")
    if packet.__name__ in NOT_DETERMINISTIC and torch.get_deterministic_debug_mode() == 2:
        raise RuntimeError(f"{operation} does not have a deterministic implementation")


def _computed(operation, args, kwargs):
    args, kwargs = tree_map_only(OnGpu, lambda tensor: tensor.numbers, (args, kwargs))
    if kwargs.get("device") is not None:
        kwargs["device"] = torch.device("cpu")
    # Only CUDA has a softmax from 16 bits to 32.
    packet = operation.overloadpacket
    if packet in (aten._softmax, aten._log_softmax) and args[2]:
        return operation(args[0].float(), args[1], False)
    if packet in (aten._softmax_backward_data, aten._log_softmax_backward_data):
        return operation(*args[:3], args[0].dtype).to(args[3])
    return operation(*args, **kwargs)


@contextmanager
def _drawing_on_gpu():
    of_cpu = torch.get_rng_state()
    torch.set_rng_state(DEFAULT.get_state())
    yield
    DEFAULT.set_state(torch.get_rng_state())
    torch.set_rng_state(of_cpu)


class EveryOperation(TorchDispatchMode):
    """Sees also those that make a tensor on the GPU from none."""

    @classmethod
    def _should_skip_dynamo(cls):
        return False  # or torch imports its compiler

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        return dispatch(operation, args, kwargs or {})


def install():
    vars(torch.cuda).update(
        _lazy_init=lambda: None,
        is_available=lambda: True,
        device_count=lambda: 1,
        current_device=lambda: 0,
        get_device_name=lambda *_: "a stand-in",
        is_current_stream_capturing=lambda: False,
        is_bf16_supported=lambda including_emulation=True: True,
        default_generators=(DEFAULT,),
        get_rng_state=lambda device: DEFAULT.get_state(),
        set_rng_state=lambda state, device: DEFAULT.set_state(state),
        manual_seed=DEFAULT.manual_seed,
        manual_seed_all=DEFAULT.manual_seed,
        set_sync_debug_mode=lambda mode: debug_modes.update(sync=mode),
    )
    torch.cuda.device.__enter__ = torch.cuda.device.__exit__ = lambda *_: None
    torch.Generator = Generator
    torch._C._set_only_lift_cpu_tensors(True)
    torch.autograd.set_multithreading_enabled(False)
    torch.__future__.set_swap_module_params_on_conversion(True)
    EveryOperation().__enter__()
