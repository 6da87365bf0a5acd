"""A Python that imports once what many jobs need, and forks for each of them.

The imports take a job longer than many a search does. This file runs as a script, until its
standard input closes. Its standard output is the listening socket, and its arguments are the
modules to import. One server can be a job of another, and so starts with all that the other has.
"""

import ast
import ctypes
import gc
import marshal
import multiprocessing
import os
import runpy
import signal
import socket
import sys
import tempfile
from contextlib import suppress
from functools import cache
from importlib import import_module
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path

LIBC = ctypes.CDLL(None)
PR_SET_PDEATHSIG = 1
MALLOPT = {"MALLOC_TRIM_THRESHOLD_": -1, "MALLOC_MMAP_THRESHOLD_": -3}
"""glibc reads these variables only as a program starts."""


def serve(listener: socket.socket, modules: list[str]) -> None:
    ours = tuple(name for name in modules if name.startswith("samefold."))
    gc.disable()
    for library in (name for name in modules if name not in ours):
        import_module(library)
        gc.collect()  # so that the next fills the room of its garbage
        gc.freeze()
    running: dict[socket.socket, BaseProcess] = {}
    while True:
        sentinels = [process.sentinel for process in running.values()]
        ready = wait([0, listener, *running, *sentinels])
        if 0 in ready:
            break
        for client in [c for c, job in running.items() if c in ready or job.sentinel in ready]:
            _finish(client, running.pop(client), abandoned=client in ready)
        if listener in ready:
            client, _ = listener.accept()
            with suppress(OSError, EOFError):  # the client was killed as it asked
                running[client] = _start(client, [listener, client, *running], ours)
    for client, process in running.items():
        _finish(client, process, abandoned=True)


def _start(
    client: socket.socket, sockets: list[socket.socket], ours: tuple[str, ...]
) -> BaseProcess:
    streams = socket.recv_fds(client, 1, 3)[1]
    try:
        with client.makefile("rb") as request:
            arguments, folder, environment = marshal.load(request)
        _import_for(Path(folder, arguments[0]), ours)
        client.sendall(b"+")
        process = multiprocessing.get_context("fork").Process(
            target=_become_job, args=(arguments, folder, environment, streams, sockets)
        )
        process.start()
        return process
    finally:
        for stream in streams:
            os.close(stream)


@cache
def _import_for(script: Path, ours: tuple[str, ...]) -> None:
    """What a script imports, from the samefold beside it. A fault is left for the job to report."""
    if script.with_name("samefold").is_dir():
        sys.path.insert(0, str(script.parent))
        with suppress(Exception):
            for statement in ast.parse(script.read_bytes()).body:
                if isinstance(statement, ast.Import | ast.ImportFrom):
                    exec(ast.unparse(statement), {})
            for module, _, function in (name.partition(":") for name in ours):
                imported = import_module(module)
                if function:
                    getattr(imported, function)()
        gc.collect()
        getattr(LIBC, "malloc_trim", int)(0)  # only glibc has it
    gc.freeze()  # or each job's collector would walk, and so copy, all that they hold


def _become_job(
    arguments: list[str],
    folder: str,
    environment: dict[str, str],
    streams: list[int],
    sockets: list[socket.socket],
) -> None:
    LIBC.prctl(PR_SET_PDEATHSIG, signal.SIGKILL)  # it dies with its server
    for inherited in sockets:
        inherited.close()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environ.update(environment)
    for name in MALLOPT.keys() & environment.keys():
        LIBC.mallopt(MALLOPT[name], int(environment[name]))
    tempfile.tempdir, sys.argv = None, arguments
    sys.path.insert(0, str(Path(arguments[0]).parent))
    gc.enable()
    runpy.run_path(arguments[0], run_name="__main__")


def _finish(client: socket.socket, process: BaseProcess, abandoned: bool) -> None:
    """A job dies with its client, which is the process that Snakemake knows."""
    if abandoned:
        process.kill()
    process.join()
    status = process.exitcode or 0
    process.close()
    with client, suppress(OSError):
        client.sendall(bytes([status if status >= 0 else 128 - status]))  # as a shell would say


if __name__ == "__main__":
    sys.path[:] = [place for place in sys.path if place != str(Path(__file__).parent)]
    listening = socket.socket(fileno=os.dup(1))
    os.dup2(2, 1)
    with suppress(KeyboardInterrupt):
        serve(listening, sys.argv[1:])
    os._exit(0)  # taking the libraries down one by one is slow, and serves nothing
