"""Starting the servers that spare a run's jobs their imports."""

import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

FOLDER_VARIABLE = "SAMEFOLD_PRELOADED"
"""Names the folder of the servers' sockets. If it is set already, a run's own fork from those."""
CLIENT = Path(__file__).with_name("client.py")
CLIENT_OPTIONS = "-IS"
"""Python's, with which it starts fastest."""
_MODELS = "samefold.models.registry:builtin_models"
LIBRARIES = {
    "pandas": ("", ["pandas", "pyarrow.pandas_compat", "msgspec"]),
    "sklearn": ("pandas", ["sklearn.model_selection"]),
    "tables": ("sklearn", []),
    "fits": (
        "sklearn",
        ["optuna", "sklearn.ensemble", "samefold.training.fitting.conventional_member", _MODELS],
    ),
    "torch": ("pandas", ["optuna", "torch", "samefold.training.fitting.network_member", _MODELS]),
    "figures": (
        "pandas",
        [
            "matplotlib.figure",
            "matplotlib.backends.backend_agg",
            "matplotlib.backends.backend_pdf",
            "matplotlib.backends.backend_svg",
            "fontTools.subset",
        ],
    ),
}
"""Each server's parent, and what it adds besides its scripts' imports: modules, and functions of
ours that keep their result. Separate servers keep a job from holding another's libraries."""
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**31 - 1)}
"""For a network's jobs. Otherwise glibc hands each step's activations back to the system."""
_THREADS = ("OMP", "OPENBLAS", "MKL", "GOTO", "NUMEXPR")


@contextmanager
def servers(log: Path, sets: Mapping[str, tuple[str, list[str]]] = LIBRARIES) -> Iterator[str]:
    """Yields a folder, open to this user alone, with a socket for each set of libraries.

    Where a server cannot start, its jobs run as ordinary processes, and `log` says why.
    """
    environment = os.environ | {f"{name}_NUM_THREADS": "1" for name in _THREADS}
    start = [sys.executable, CLIENT_OPTIONS, str(CLIENT), "--when-called"]
    shared = Path(os.environ.get(FOLDER_VARIABLE, os.devnull))
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="samefold-"))
        log.parent.mkdir(parents=True, exist_ok=True)
        errors = stack.enter_context(log.open("w", buffering=1))
        for name, (parent, modules) in sets.items():
            source = shared / name if (shared / name).exists() else Path(folder, parent)
            with socket.socket(socket.AF_UNIX) as listener:
                try:
                    listener.bind(f"{folder}/{name}")
                except OSError as error:
                    print(f"No server for {name}: {error}", file=errors)
                    continue
                listener.listen(socket.SOMAXCONN)
                server = subprocess.Popen(
                    [*start, source, CLIENT.with_name("server.py"), *modules],
                    stdin=subprocess.PIPE,
                    stdout=listener.fileno(),
                    stderr=errors,
                    env=environment,
                )
                stack.enter_context(server)
        yield folder
