"""Runs a script in the server at a socket, or else as an ordinary process.

The arguments are the socket, the script and the script's own. It starts once for every job, so it
imports only what is built into Python: `socket` and `json` would take four times as long.
"""

import _socket
import marshal
import os
import select
import sys


def in_server(address: str, arguments: list[str]) -> int | None:
    """The script's exit status, or None if it never started."""
    streams = b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))
    server = _socket.socket(_socket.AF_UNIX)
    try:
        server.connect(address)
        server.sendmsg([b"+"], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, streams)])
        server.sendall(marshal.dumps((arguments, os.getcwd(), dict(os.environ))))  # noqa: PTH109
        if not server.recv(1):
            return None
    except OSError:
        return None
    return (server.recv(1) or b"\1")[0]


def main(address: str, *arguments: str) -> None:
    # A server starts when its first job calls, so that a run with no job for it pays nothing.
    if address == "--when-called":
        if 0 not in select.select([0, 1], [], [])[0]:
            main(*arguments)
        return
    # The libraries fixed their number of threads when the server imported them.
    one_thread = os.environ.get("OMP_NUM_THREADS") == "1"
    if one_thread and (status := in_server(address, [*arguments])) is not None:
        sys.exit(status)
    os.execv(sys.executable, [sys.executable, *arguments])


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
