"""A hash of the code that a job runs.

Snakemake does not notice edits to imported modules. Each rule therefore takes this hash as a
parameter, over its own script and the library files that the script reaches through imports.
"""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from samefold.core.location import LIBRARY

SCRIPTS = LIBRARY.parent

# Left out, so that rewording an error or changing a figure's default retrains nothing. The values
# of the settings reach each rule as its parameters.
_INERT = {"samefold.core.errors", "samefold.settings", "samefold.workflow.job"}


@cache
def fingerprint(*modules: str) -> str:
    """`modules` are a script's name and any modules that it imports by name at run time."""
    reached: set[str] = set()
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module and module not in reached and module not in _INERT and _path(module).is_file():
            reached.add(module)
            waiting += _imports(module)
    digest = hashlib.sha256()
    for module in sorted(reached):
        digest.update(module.encode() + _path(module).read_bytes())
        if (template := _path(module).with_suffix(".html")).is_file():
            digest.update(template.read_bytes())
    return digest.hexdigest()[:16]


def _path(module: str) -> Path:
    return SCRIPTS.joinpath(*module.split(".")).with_suffix(".py")


@cache
def _imports(module: str) -> list[str]:
    return [name for name in _imported(_path(module)) if name.startswith("samefold.")]


def _imported(path: Path) -> Iterator[str]:
    for node in ast.walk(ast.parse(path.read_bytes(), path)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module:
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
