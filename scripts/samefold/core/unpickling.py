"""Opening a pickle without running what it names.

Admitting a name is not enough. A pickle can also set the state of any object that it has made, and
NumPy believes whatever state it is given, down to raw pointers. So arrays are made here, from
checked parts.
"""

import math
import os
import pickle
from collections import OrderedDict, defaultdict
from collections.abc import Callable
from inspect import isroutine
from typing import IO, Any

import numpy as np

from samefold.core.errors import SamefoldError

Admit = Callable[[str, str], Any]
"""For a module and a name in it, what to use. None refuses it."""


class RefusedError(SamefoldError):
    pass


def unpickled(file: IO[bytes], admit: Admit) -> Any:
    """It may hold Python's plain types and arrays, besides what `admit` gives."""
    return _Unpickler(file, admit).load()


def _array(content: Any, dtype: Any, shape: Any, order: str, axes: Any = None) -> np.ndarray:
    if not isinstance(content, bytes | bytearray):
        raise pickle.UnpicklingError("an array is not made of bytes")
    flat = np.frombuffer(content, dtype)  # it refuses Python objects
    return flat.reshape(shape).transpose(axes) if axes else flat.reshape(shape, order=order)  # type: ignore[call-overload]


def _scalar(dtype: np.dtype, content: bytes) -> Any:
    return _array(content, dtype, (), "C")[()] if dtype.itemsize else dtype.type()


def _dtype(blank: np.dtype, state: tuple) -> np.dtype:
    order, _, names, fields, size = state[1:6]
    if names:
        formats, offsets = zip(*(fields[name][:2] for name in names), strict=True)
        return np.dtype({"names": names, "formats": formats, "offsets": offsets, "itemsize": size})
    if blank.kind in "mM":
        unit, count = state[8][1][:2]
        return np.dtype(f"{order}{blank.kind}8[{count}{unit.decode()}]")
    return blank.newbyteorder(order)


def _filled(blank: np.ndarray, state: tuple) -> np.ndarray:
    _, shape, dtype, by_column, content = state
    if dtype != np.dtype(object):
        return _array(content, dtype, shape, "F" if by_column else "C").copy("K")
    if math.prod(shape) != len(content):
        raise pickle.UnpicklingError("an array does not fill its shape")
    return np.fromiter(content, object, len(content)).reshape(shape)


_NUMPY = {
    "numpy.dtype": lambda name, *_: np.dtype(name).newbyteorder("="),  # which makes a new one
    "numpy.ndarray": "ndarray",
    "numpy._core.multiarray._reconstruct": lambda *_: np.empty(0),
    "numpy._core.multiarray.scalar": _scalar,
    "numpy._core.numeric._frombuffer": _array,
}
_PLAIN = {"collections.OrderedDict": OrderedDict, "collections.defaultdict": defaultdict}


class _Unpickler(pickle._Unpickler):
    """Python's own in Python, whose steps can be replaced as those of the one in C cannot."""

    stack: list[Any]
    memo: dict[int, Any]
    read: Callable[[int], bytes]
    readinto: Callable[[bytearray], int]

    def __init__(self, file: IO[bytes], admit: Admit) -> None:
        self.size, self.admit = file.seek(0, os.SEEK_END), admit
        file.seek(0)
        super().__init__(file)

    def find_class(self, module: str, name: str) -> Any:
        full = f"{module}.{name}"
        known = _NUMPY.get(full) or _PLAIN.get(full)
        if not (found := name.isidentifier() and (known or self.admit(module, name))):
            raise RefusedError(f"it holds a pickle that names {full}, which could run code")
        return found

    def persistent_load(self, name: Any) -> Any:
        """Format 2 wrote a class of the model's own file by its name alone."""
        return self.find_class("samefold.models.conventional", name)

    def _build(self) -> None:
        made, state = self.stack[-2:]
        if isinstance(made, np.dtype | np.ndarray):
            new = _dtype(made, state) if isinstance(made, np.dtype) else _filled(made, state)
            self.memo[next(n for n in reversed(self.memo) if self.memo[n] is made)] = new
            self.stack[-2:] = [new]
        elif isinstance(made, type | np.generic) or isroutine(made):
            raise pickle.UnpicklingError("it would change a class, a function or a number")
        else:
            _STEPS[pickle.BUILD[0]](self)

    def _reduce(self) -> None:
        if hasattr(self.stack[-2], "forward"):  # a layer would draw weights, of any size
            raise pickle.UnpicklingError("it would make a new layer")
        _STEPS[pickle.REDUCE[0]](self)

    def _bytearray(self) -> None:
        if (size := int.from_bytes(self.read(8), "little")) > self.size:
            raise pickle.UnpicklingError("it ends early")
        self.readinto(content := bytearray(size))
        self.stack.append(content)


_STEPS: dict[int, Any] = pickle._Unpickler.dispatch
_UNUSED = pickle.INST + pickle.OBJ + pickle.EXT1 + pickle.EXT2 + pickle.EXT4
_CHECKED: dict[int, Any] = {
    pickle.BUILD[0]: _Unpickler._build,
    pickle.REDUCE[0]: _Unpickler._reduce,
    pickle.BYTEARRAY8[0]: _Unpickler._bytearray,
}
_Unpickler.dispatch = {n: step for n, step in (_STEPS | _CHECKED).items() if n not in _UNUSED}
