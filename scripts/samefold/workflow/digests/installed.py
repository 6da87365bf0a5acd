"""The packages that are installed beside the launcher, found without importing any."""

import platform
import sys
import tomllib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from samefold import __version__
from samefold.core.location import WORKFLOW
from samefold.core.origin import origin
from samefold.core.software import PACKAGES
from samefold.workflow.digests.remembered import cached

_FOR_DEVELOPERS = {"bench", "dev"}


@cache
def software(modules: tuple[str, ...] = ()) -> dict[str, Any]:
    """As provenance.json has it. `modules` are what the study's models import."""
    wanted = [*_requirements(), *filter(None, map(_distribution, modules))]
    return {
        "version": __version__,
        **origin(),
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
        "packages": cached(["packages", _installed(), wanted], lambda: needed(wanted)),
    }


@cache
def release_of(module: str) -> str:
    """Without the build, such as `+cpu`. Empty unless a package provides the module."""
    return metadata.version(name).partition("+")[0] if (name := _distribution(module)) else ""


@cache
def _distribution(module: str) -> str | None:
    for usual in (PACKAGES.get(module, module), f"{module}-cpu"):
        if any(metadata.distributions(name=usual)):
            return usual
    providers = cached(["providers", _installed()], metadata.packages_distributions)  # slow
    return next(iter(providers.get(module, [])), None)


def needed(requirements: Iterable[str]) -> dict[str, str]:
    """The version of each of these that is installed, and of all that it needs in turn."""
    versions: dict[str, str] = {}
    seen: set[tuple[str, str]] = set()
    waiting = [(text, "") for text in requirements]
    while waiting:
        text, extra = waiting.pop()
        wanted = Requirement(text)
        if wanted.marker and not wanted.marker.evaluate({"extra": extra}):
            continue
        name = canonicalize_name(wanted.name)
        for part in {(name, extra) for extra in ("", *wanted.extras)} - seen:
            seen.add(part)
            with suppress(metadata.PackageNotFoundError):
                about = metadata.metadata(name)
                versions[str(name)] = about["Version"]
                waiting += [(text, part[1]) for text in about.get_all("Requires-Dist") or []]
    return {name: versions[name] for name in sorted(versions) if name != "samefold"}


def _requirements() -> list[str]:
    """With those of every optional model and reader. A checkout need not be installed."""
    if (file := WORKFLOW / "pyproject.toml").is_file():
        project = tomllib.loads(file.read_text(encoding="utf-8"))["project"]
        extras = project["optional-dependencies"]
        lists = [extras[name] for name in extras if name not in _FOR_DEVELOPERS]
        return [text for texts in (project["dependencies"], *lists) for text in texts]
    with suppress(metadata.PackageNotFoundError):
        names = {*(metadata.metadata("samefold").get_all("Provides-Extra") or [])}
        return [f"samefold[{','.join(sorted(names - _FOR_DEVELOPERS))}]"]
    return ["snakemake"]


@cache
def _installed() -> list[str]:
    """The names of these folders have the versions, and are far quicker to read."""
    return [found.name for folder in sys.path for found in sorted(Path(folder).glob("*-info"))]
