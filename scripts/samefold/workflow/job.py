"""Runs a rule's script: parses its arguments, keeps its log and reports its errors.

A script is a function with keyword arguments. Those typed as paths become options, and so do
`workers` and `code`. All others arrive together, as JSON, in `--settings`.
"""

import argparse
import errno
import json
import logging
import os
import sys
from collections.abc import Callable
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any, get_args, get_origin, get_type_hints

from samefold.core.errors import SamefoldError

log = logging.getLogger("samefold")


def run(main: Callable[..., None]) -> None:
    types = get_type_hints(main)
    parser = argparse.ArgumentParser(description=sys.modules[main.__module__].__doc__)
    parser.add_argument("--log", type=Path, required=True)
    parser.add_argument("--settings", type=json.loads, default={})
    for name, kind in types.items():
        if kind in (Path, list[Path]):
            nargs = None if kind is Path else "*"
            parser.add_argument(f"--{name}", type=Path, nargs=nargs, required=True)
        elif name in ("workers", "code"):
            parser.add_argument(f"--{name}", type=kind, required=True)
    arguments = vars(parser.parse_args())
    log_path, settings = arguments.pop("log"), arguments.pop("settings")
    arguments |= {name: _decoded(types[name], value) for name, value in settings.items()}

    try:
        _open_log(log_path)
        main(**arguments)
    except SamefoldError as error:
        log.error("Error: %s", error)
        sys.exit(1)
    except Exception as error:
        log.debug("Traceback of an unexpected error:", exc_info=True)
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
            log.error(
                "Error: the disk or quota under %s is full. Nothing finished was harmed; free "
                "some space and run the same command again.",
                Path.cwd(),
            )
        else:
            log.error("Error: %s: %s (details in %s)", type(error).__name__, error, log_path)
        sys.exit(1)


def _decoded(kind: Any, value: Any) -> Any:
    """JSON as the annotated type: a settings class, optional or in a list, or a plain value."""
    if get_origin(kind) is list:
        return [_decoded(get_args(kind)[0], item) for item in value]
    for option in (kind, *get_args(kind)):
        if isinstance(option, type) and is_dataclass(option) and value is not None:
            types = get_type_hints(option)
            return option(**{name: _decoded(types[name], item) for name, item in value.items()})
    return value


def _open_log(path: Path) -> None:
    """Send all output to the log. Progress, warnings and errors also reach the terminal."""
    terminal = logging.StreamHandler(os.fdopen(os.dup(2), "w", errors="backslashreplace"))
    terminal.setLevel(logging.INFO)
    log.setLevel(logging.DEBUG)
    log.addHandler(terminal)
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as file:
        for stream in (1, 2):  # by descriptor, to catch what compiled libraries print
            os.dup2(file.fileno(), stream)
    log.addHandler(logging.StreamHandler())
