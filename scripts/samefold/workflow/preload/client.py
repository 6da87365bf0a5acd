"""Runs a script in the server at a socket, or else as an ordinary process.

The arguments are the socket, the script and the script's own. To start fast, it imports little.
"""

import json
import os
import socket
import sys


def in_server(address: str, arguments: list[str]) -> int | None:
    """The script's exit status, or None if it never started."""
    request = {"arguments": arguments, "folder": os.getcwd(), "environment": dict(os.environ)}  # noqa: PTH109
    with socket.socket(socket.AF_UNIX) as server:
        try:
            server.connect(address)
            socket.send_fds(server, [b"+"], [0, 1, 2])
            server.sendall(json.dumps(request).encode() + b"\n")
            if not server.recv(1):
                return None
        except OSError:
            return None
        return (server.recv(1) or b"\1")[0]


if __name__ == "__main__":
    # The libraries fixed their number of threads when the server imported them.
    one_thread = os.environ.get("OMP_NUM_THREADS") == "1"
    if one_thread and (status := in_server(sys.argv[1], sys.argv[2:])) is not None:
        sys.exit(status)
    os.execv(sys.executable, [sys.executable, *sys.argv[2:]])
