"""A digest of the code that a job runs: its script, and the library files that it imports.

Comments, docstrings, type annotations, layout and the names of modules do not count. In the files
that training shares with the report, such as the metrics', only what a job reaches does.
"""

import ast
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeGuard

from samefold.core.location import WORKFLOW
from samefold.core.storage import checksum
from samefold.workflow.identity import digest

_INERT = {"samefold", "samefold.core.errors", "samefold.workflow.job"}
"""Left out, so that rewording an error retrains nothing."""
_SETTINGS = "samefold.core.settings"
_TEMPLATING = "samefold.report.templating"
_BY_DEFINITION = ("samefold.targets.metrics.", "samefold.core.phrases")
_REPORTING = ("samefold.analysis", "samefold.report")
_UNREAD = {"annotation", "returns", "type_comment", "ctx", "kind"}


class _Source(NamedTuple):
    """A whole file, or one of its definitions."""

    module: str
    name: str = ""


class _Code(NamedTuple):
    digest: str
    uses: dict[str, _Source]
    """By the names that this code has for them."""


_PANEL = _Source("samefold.targets.metrics.panel", "_PANEL")
_PER_CLASS = _Source("samefold.targets.metrics.panel", "per_class")
"""A target's kind imports it, and calls it only for a table."""


def fingerprint(*modules: str, metrics: Collection[str] | None = None) -> str:
    """`modules` are a script's name and any modules that it imports by name at run time.

    `metrics` are those that a job tunes or stops on. One that analyses or reports has them all.
    """
    return _fingerprint(modules, frozenset(metrics or ()))


@cache
def _fingerprint(modules: tuple[str, ...], metrics: frozenset[str]) -> str:
    reached = _reached([_Source(module) for module in modules if module], metrics)
    if any(source.module.startswith(_REPORTING) for source in reached):
        reached = _reached(list(reached), None)
    described = [
        [code.digest, sorted((name, reached[used].digest) for name, used in code.uses.items())]
        for code in reached.values()
    ]
    return digest([sorted(described), _templates() if _Source(_TEMPLATING) in reached else []])


def _reached(waiting: list[_Source], metrics: frozenset[str] | None) -> dict[_Source, _Code]:
    """With `metrics`, the panel has only those."""
    reached = {}
    while waiting:
        if (source := waiting.pop()) not in reached:
            reached[source] = _code(source, metrics if source in (_PANEL, _PER_CLASS) else None)
            waiting += reached[source].uses.values()
    return reached


@cache
def _code(source: _Source, metrics: frozenset[str] | None) -> _Code:
    if not source.name:
        return _file(source.module)
    definitions, imported = _definitions(source.module), _file(source.module).uses
    nodes: list[Any] = [node for name, node in definitions if name == source.name]
    if metrics is not None:
        nodes = list(_entries(nodes[0].value.elts, metrics)) if source == _PANEL else []
    known = {name: _Source(source.module, name) for name, _ in definitions} | imported
    names = {part.id for node in nodes for part in ast.walk(node) if isinstance(part, ast.Name)}
    return _Code(digest(meaning(nodes)), {name: known[name] for name in names & known.keys()})


def _entries(panel: list[ast.expr], metrics: frozenset[str]) -> Iterator[ast.expr]:
    """Those of `metrics`, without their labels."""
    for entry in panel:
        match entry:
            case ast.Call(args=[ast.Constant(value=name) as first, _, *rest]):
                if name in metrics:
                    yield ast.Call(entry.func, [first, *rest], entry.keywords)
            case _:
                yield entry


@cache
def _definitions(module: str) -> list[tuple[str, ast.stmt]]:
    return [pair for statement in _parsed(_path(module)).body for pair in _defined(statement)]


def _defined(statement: ast.stmt) -> list[tuple[str, ast.stmt]]:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name):
            return [(name, statement)]
        case ast.Import(names=aliases):
            return [(alias.asname or alias.name.split(".")[0], statement) for alias in aliases]
        case ast.ImportFrom(module=module, names=aliases):
            return [(a.asname or a.name, ast.ImportFrom(module, [a], 0)) for a in aliases]
    names = (node for node in ast.walk(statement) if isinstance(node, ast.Name))
    return [(name.id, statement) for name in names if isinstance(name.ctx, ast.Store)]


@cache
def _file(module: str) -> _Code:
    counted = tree = _parsed(_path(module))
    if module == _SETTINGS:  # a job's recipe has the values of those that it uses
        counted = [node for node in _statements(tree) if isinstance(node, ast.FunctionDef)]
    return _Code(digest(meaning(counted)), _imports(tree))


def _imports(tree: ast.Module) -> dict[str, _Source]:
    found: dict[str, _Source] = {}
    for node in _statements(tree):
        if _is_our_import(node):
            found |= {a.asname or a.name: _origin(node.module, a.name) for a in node.names}
        elif isinstance(node, ast.Import):
            found |= {a.name: _Source(a.name) for a in node.names if a.name.startswith("samefold.")}
    return {name: source for name, source in found.items() if source.module not in _INERT}


def _statements(block: ast.AST) -> Iterator[ast.AST]:
    """As `ast.walk`, which would spend its time on the expressions."""
    for node in ast.iter_child_nodes(block):
        if not isinstance(node, ast.expr):
            yield node
            yield from _statements(node)


def _origin(module: str, name: str) -> _Source:
    if _path(f"{module}.{name}").is_file():
        return _Source(f"{module}.{name}")
    if module.startswith(_BY_DEFINITION):
        return _file(module).uses.get(name, _Source(module, name))
    return _Source(module)


@cache
def _path(module: str) -> Path:
    path = WORKFLOW.joinpath("scripts", *module.split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


def _parsed(path: Path) -> Any:
    return ast.parse(path.read_bytes(), path)


@cache
def _templates() -> list[tuple[str, str]]:
    root = _path(_TEMPLATING).with_name("templates")
    files = sorted(file for file in root.rglob("[!.]*") if file.is_file())
    return [(file.relative_to(root).as_posix(), checksum(file)) for file in files]


def meaning(node: Any) -> Any:
    """The same in every version of Python, which `ast.dump` is not."""
    if isinstance(node, list):
        return [meaning(n) for n in node if not (_is_docstring(n) or _is_our_import(n))]
    if not isinstance(node, ast.AST):
        return repr(node)
    fields = (pair for pair in ast.iter_fields(node) if pair[0] not in _UNREAD)
    given = ([name, meaning(value)] for name, value in fields if value not in (None, []))
    return [type(node).__name__, *given]


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)


def _is_our_import(node: Any) -> TypeGuard[Any]:
    return isinstance(node, ast.ImportFrom) and str(node.module).split(".")[0] == "samefold"
