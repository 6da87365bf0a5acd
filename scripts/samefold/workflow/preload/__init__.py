"""Starting the servers that spare a local run's jobs their imports."""

import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path

FOLDER_VARIABLE = "SAMEFOLD_PRELOADED"
"""Names the folder of the servers' sockets. If it is set already, a run starts none of its own."""
CLIENT = Path(__file__).with_name("client.py")
_FOR_ALL = ["pandas", "pyarrow.pandas_compat", "msgspec"]
LIBRARIES = {
    "tables": [*_FOR_ALL, "optuna", "sklearn.ensemble", "sklearn.model_selection"],
    "figures": [
        *_FOR_ALL,
        "matplotlib.figure",
        "matplotlib.backends.backend_agg",
        "matplotlib.backends.backend_pdf",
        "matplotlib.backends.backend_svg",
        "fontTools.subset",
        "sklearn.metrics",
    ],
    "torch": [*_FOR_ALL, "optuna", "scipy.ndimage", "torch"],
}
ALLOCATOR = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**31 - 1)}
"""For a network's jobs. Otherwise glibc hands each step's activations back to the system."""
_THREADS = ("OMP", "OPENBLAS", "MKL", "GOTO", "NUMEXPR")


@contextmanager
def servers(log: Path, sets: Mapping[str, list[str]] = LIBRARIES) -> Iterator[str]:
    """Yields a folder, open to this user alone, with a socket for each set of libraries.

    Where a server cannot start, its jobs run as ordinary processes, and `log` says why.
    """
    environment = os.environ | {f"{name}_NUM_THREADS": "1" for name in _THREADS}
    script = CLIENT.with_name("server.py")
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="samefold-"))
        log.parent.mkdir(parents=True, exist_ok=True)
        errors = stack.enter_context(log.open("w", buffering=1))
        for name, libraries in sets.items():
            with socket.socket(socket.AF_UNIX) as listener:
                try:
                    listener.bind(f"{folder}/{name}")
                except OSError as error:
                    print(f"No server for {name}: {error}", file=errors)
                    continue
                listener.listen(socket.SOMAXCONN)
                server = subprocess.Popen(
                    [sys.executable, "-P", script, str(listener.fileno()), *libraries],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=errors,
                    pass_fds=[listener.fileno()],
                    env=environment | ALLOCATOR if name == "torch" else environment,
                )
                stack.enter_context(server)
        yield folder
