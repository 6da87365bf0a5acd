"""A digest of the code that a job runs: its script, and the library files that it imports.

Comments, docstrings, type annotations and layout do not count.
"""

import ast
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from samefold.core.location import WORKFLOW
from samefold.workflow.identity import digest

# Left out, so that rewording an error retrains nothing.
_INERT = {"samefold.core.errors", "samefold.workflow.job"}
_UNREAD = {"annotation", "returns", "type_comment", "ctx", "kind"}


@cache
def fingerprint(*modules: str) -> str:
    """`modules` are a script's name and any modules that it imports by name at run time."""
    reached: dict[str, str] = {}
    waiting = list(modules)
    while waiting:
        module = waiting.pop()
        if module and module not in reached and module not in _INERT and _path(module).is_file():
            reached[module], imported = _read(_path(module))
            waiting += imported
    return digest(sorted(reached.items()))


def foreign_fingerprint(import_path: str) -> str:
    """Of the file or package that holds a user's own class. Installed ones go by their version."""
    spec = find_spec(import_path.replace(":", ".").split(".")[0] or "samefold")
    if spec is None or {"site-packages", "dist-packages"} & {*Path(spec.origin or "").parts}:
        return ""
    files = [f for at in spec.submodule_search_locations or [] for f in Path(at).rglob("*.py")]
    return digest(
        [
            _read(file)[0]
            for file in sorted(files or [Path(str(spec.origin))])
            if file.suffix == ".py"
        ]
    )


def _path(module: str) -> Path:
    return WORKFLOW.joinpath("scripts", *module.split(".")).with_suffix(".py")


@cache
def _read(path: Path) -> tuple[str, list[str]]:
    """A file's digest, and what it may import of ours."""
    tree = ast.parse(path.read_bytes(), path)
    imported: list[str] = []
    nodes: list[Any] = [tree]
    if path == _path(
        "samefold.core.settings"
    ):  # a job's recipe has the values of those that it uses
        nodes = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]

    def meaning(node: Any) -> Any:
        """The same in every version of Python, which `ast.dump` is not."""
        match node:
            case list():
                return [meaning(item) for item in node if not _is_docstring(item)]
            case ast.Import(names=names):
                imported.extend(alias.name for alias in names)
            case ast.ImportFrom(module=module, names=names):
                imported.extend([str(module), *(f"{module}.{alias.name}" for alias in names)])
            case _ if not isinstance(node, ast.AST):
                return repr(node)
        fields = (pair for pair in ast.iter_fields(node) if pair[0] not in _UNREAD)
        return [
            type(node).__name__,
            *([name, meaning(v)] for name, v in fields if v not in (None, [])),
        ]

    template = path.with_suffix(".html")
    own = digest([meaning(nodes), template.is_file() and template.read_text(encoding="utf-8")])
    return own, [name for name in imported if name.startswith("samefold.")]


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
