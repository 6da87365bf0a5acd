"""With this folder on PYTHONPATH, every process that imports torch finds the stand-in GPU."""

import ctypes
import os
import sys
from importlib import import_module
from importlib.util import find_spec


class AroundTorch:
    """The shim has to be loaded before torch, and the stand-in after it."""

    def find_spec(self, name, path=None, target=None):
        if name != "torch":
            return None
        sys.meta_path.remove(self)
        spec = find_spec(name)
        sys.meta_path.insert(0, self)
        execute = spec.loader.exec_module

        def exec_module(module):
            ctypes.CDLL(os.environ["STAND_IN_SHIM"])
            execute(module)
            import_module("stand_in").install()

        spec.loader.exec_module = exec_module
        return spec


if os.environ.get("CUDA_VISIBLE_DEVICES") != "":
    sys.meta_path.insert(0, AroundTorch())
