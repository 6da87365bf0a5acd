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
from samefold.workflow.digests.remembered import cached

_FOR_DEVELOPERS = {"bench", "dev"}


@cache
def software(modules: tuple[str, ...] = ()) -> dict[str, Any]:
    """As provenance.json has it. `modules` are what a config names, such as a model's class."""
    wanted = _requirements()

    def packages() -> dict[str, str]:
        providers = metadata.packages_distributions() if modules else {}
        return needed([*wanted, *(name for m in modules for name in providers.get(m, []))])

    return {
        "version": __version__,
        **origin(),
        "python": platform.python_version(),
        "system": f"{platform.system()} {platform.machine()}",
        "packages": cached(["packages", _installed(), wanted, modules], packages),
    }


def needed(requirements: Iterable[str]) -> dict[str, str]:
    """The version of each of these that is installed, and of all that it needs in turn."""
    versions, seen = {}, set()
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
