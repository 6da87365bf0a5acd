"""A Python that has imported the large libraries once, and forks for each job.

Importing them takes a job longer than many a search does. samefold itself is not among them: each
job reads its own code afresh. This file runs as a script, with the descriptor of a listening socket
and the libraries as arguments, until its standard input closes.
"""

import gc
import json
import multiprocessing
import os
import runpy
import socket
import sys
import tempfile
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any


def serve(listener: socket.socket, libraries: list[str]) -> None:
    running: dict[socket.socket, BaseProcess] = {}
    while True:
        sentinels = [process.sentinel for process in running.values()]
        ready = wait([sys.stdin.fileno(), listener, *running, *sentinels])
        if sys.stdin.fileno() in ready:
            break
        for client in [c for c, job in running.items() if c in ready or job.sentinel in ready]:
            _finish(client, running.pop(client), abandoned=client in ready)
        if listener in ready:
            for library in libraries:  # only now, so that a run with no job for us pays nothing
                import_module(library)
            gc.freeze()  # or each job's collector would walk, and so copy, all that they hold
            client, _ = listener.accept()
            with suppress(OSError, ValueError):  # the client was killed as it asked
                running[client] = _start(client, [listener, client, *running])
    for client, process in running.items():
        _finish(client, process, abandoned=True)


def _start(client: socket.socket, sockets: list[socket.socket]) -> BaseProcess:
    streams = socket.recv_fds(client, 1, 3)[1]
    try:
        with client.makefile() as lines:
            request = json.loads(lines.readline())
        client.sendall(b"+")
        process = multiprocessing.get_context("fork").Process(
            target=_become_job, args=(request, streams, sockets)
        )
        process.start()
        return process
    finally:
        for stream in streams:
            os.close(stream)


def _become_job(request: dict[str, Any], streams: list[int], sockets: list[socket.socket]) -> None:
    for inherited in sockets:
        inherited.close()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    os.chdir(request["folder"])
    os.environ.clear()
    os.environ.update(request["environment"])
    tempfile.tempdir, sys.argv = None, request["arguments"]
    sys.path.insert(0, str(Path(sys.argv[0]).parent))
    runpy.run_path(sys.argv[0], run_name="__main__")


def _finish(client: socket.socket, process: BaseProcess, abandoned: bool) -> None:
    """A job dies with its client, which is the process that Snakemake knows."""
    if abandoned:
        process.kill()
    process.join()
    status = process.exitcode or 0
    with client, suppress(OSError):
        client.sendall(bytes([status if status >= 0 else 128 - status]))  # as a shell would say


if __name__ == "__main__":
    with suppress(KeyboardInterrupt):
        serve(socket.socket(fileno=int(sys.argv[1])), sys.argv[2:])
