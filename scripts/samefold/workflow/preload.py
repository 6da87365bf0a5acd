"""Starting the servers that spare a local run's jobs their imports."""

import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

FOLDER_VARIABLE = "SAMEFOLD_PRELOADED"
CLIENT = Path(__file__).with_name("preload_client.py")
LIBRARIES = {
    "tables": ["pandas", "optuna", "sklearn.ensemble", "sklearn.model_selection"],
    "figures": ["pandas", "matplotlib.figure", "matplotlib.backends.backend_agg"],
    "torch": ["pandas", "optuna", "torch"],
}
_THREADS = ("OMP", "OPENBLAS", "MKL", "GOTO", "NUMEXPR")


@contextmanager
def servers() -> Iterator[str]:
    """Yields a folder, open to this user alone, with a socket for each set of `LIBRARIES`.

    Where a server cannot start, its jobs run as ordinary processes.
    """
    environment = os.environ | {f"{name}_NUM_THREADS": "1" for name in _THREADS}
    script = CLIENT.with_name("preload_server.py")
    with ExitStack() as stack:
        folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="samefold-"))
        for name, libraries in LIBRARIES.items():
            with suppress(OSError), socket.socket(socket.AF_UNIX) as listener:
                listener.bind(f"{folder}/{name}")
                listener.listen(socket.SOMAXCONN)
                server = subprocess.Popen(
                    [sys.executable, "-P", script, str(listener.fileno()), *libraries],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    pass_fds=[listener.fileno()],
                    env=environment,
                )
                stack.enter_context(server)
        yield folder
