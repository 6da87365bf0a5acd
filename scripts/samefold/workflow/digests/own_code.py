"""A study's own code: the files behind a function or a class that its config names.

Nothing is imported to find them. Installed packages are not among them, and go by their version.
"""

import ast
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from importlib.machinery import ModuleSpec, PathFinder
from importlib.util import find_spec
from pathlib import Path
from typing import Self

from samefold.core.errors import SamefoldError
from samefold.core.location import WORKFLOW
from samefold.core.own_code import top_module
from samefold.workflow.digests.fingerprint import meaning
from samefold.workflow.identity import digest

_REFLECTING = {"globals", "vars", "eval", "exec", "modules", "__subclasses__", "__init_subclass__"}
"""With these, code can use a definition without naming it."""


@dataclass(frozen=True)
class OwnCode:
    root: Path | None = None
    """The folder that it is imported from. None for what is installed."""
    files: list[Path] = field(default_factory=list)
    """Its module or package, and the neighbours that those import."""
    libraries: list[str] = field(default_factory=list)
    """The installed packages that it is in, or imports."""
    digest: str = ""
    missing: str = ""
    """Why it was not found. A job's conda environment may still have it."""

    def found(self) -> Self:
        if self.missing:
            raise SamefoldError(self.missing)
        return self


def own_code(key: str, import_path: str, folders: Sequence[str]) -> OwnCode:
    top, *inner = import_path.replace(":", ".").split(".")
    if not (inner and all(map(str.isidentifier, [top, *inner]))) or "py" in inner[-2:]:
        raise SamefoldError(
            f"{key}: {import_path!r} will not do. For `f` in a file mine.py, write mine.f."
        )
    beside = PathFinder.find_spec(top, [str(Path(folder).resolve()) for folder in folders])
    if _is_installed(top):
        if beside and beside.origin:
            raise SamefoldError(f"{key}: a library has the name of {beside.origin}. Rename that.")
        return OwnCode(libraries=_outside({top}))
    spec = find_spec(top)  # as on PYTHONPATH, which a job looks in first
    if not spec or _place(spec).parent == Path.cwd():
        spec = beside or spec
    if not spec:
        return OwnCode(
            libraries=[top],
            missing=f"{key}: {import_path} cannot be imported. There is no {top}.py in "
            f"{Path(*folders[:1]).resolve()}, and no such package is installed.",
        )
    root = _place(spec).parent
    trees, libraries = _reached(key, spec, root)
    code = [[str(f.relative_to(root)), meaning(body)] for f, body in _used(trees, set(inner))]
    return OwnCode(root, sorted(trees), _outside(libraries), digest(code))


def _outside(modules: set[str]) -> list[str]:
    return sorted(modules - sys.stdlib_module_names - {"samefold"})


def _is_installed(module: str) -> bool:
    if module in sys.stdlib_module_names or module == "samefold":
        return True
    place = _place(spec) if (spec := find_spec(module)) else Path()
    is_script = place.parent == WORKFLOW / "scripts"
    return is_script or not {"site-packages", "dist-packages"}.isdisjoint(place.parts)


def _place(spec: ModuleSpec) -> Path:
    """A module's file, or a package's folder."""
    return Path(next(iter(spec.submodule_search_locations or []), str(spec.origin))).absolute()


def _reached(key: str, spec: ModuleSpec, root: Path) -> tuple[dict[Path, ast.Module], set[str]]:
    trees, libraries, waiting = dict[Path, ast.Module](), set(), [_place(spec)]
    while waiting:
        place = waiting.pop()
        for file in place.rglob("[!.]*.py") if place.is_dir() else [place]:
            if file in trees or file.suffix != ".py":
                continue
            try:
                trees[file] = ast.parse(file.read_bytes(), file)
            except SyntaxError as error:
                raise SamefoldError(f"{key}: line {error.lineno} of {file}: {error.msg}.") from None
            for module in _imports(trees[file]):
                neighbour = PathFinder.find_spec(module, [str(root)])
                if neighbour and not _is_installed(module):
                    waiting.append(_place(neighbour))
                else:
                    libraries.add(module)
    return trees, libraries


def _imports(tree: ast.Module) -> Iterator[str]:
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=aliases):
                yield from (top_module(alias.name) for alias in aliases)
            case ast.ImportFrom(module=str(module), level=0):
                yield top_module(module)
            case ast.Call(func=called, args=[ast.Constant(value=str(module)), *_]):
                if {"import_module", "__import__"} & _words(called) and top_module(module):
                    yield top_module(module)


def _used(trees: dict[Path, ast.Module], names: set[str]) -> list[tuple[Path, list[ast.stmt]]]:
    """Without the functions and classes that nothing names: one file may hold a metric that is
    tuned on and another that is only reported."""

    def counts(node: ast.stmt) -> bool:
        if not isinstance(node, ast.FunctionDef | ast.ClassDef) or names & _REFLECTING:
            return True
        return node.name in names or node.name.startswith("__") or bool(node.decorator_list)

    while True:
        kept = [(file, list(filter(counts, trees[file].body))) for file in sorted(trees)]
        if (named := {w for _, body in kept for node in body for w in _words(node)}) <= names:
            return kept
        names |= named


def _words(code: ast.AST) -> set[str]:
    """Its names, attributes and texts."""
    return {v for node in ast.walk(code) for _, v in ast.iter_fields(node) if isinstance(v, str)}
