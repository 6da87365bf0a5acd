"""Writes the commit into a wheel or an sdist, which have no git to ask."""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class Origin(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        sys.path.insert(0, str(root / "scripts"))
        from samefold.core.origin import ORIGIN_FILE, origin_text

        self._folder = TemporaryDirectory()
        file = Path(self._folder.name, ORIGIN_FILE)
        file.write_text(origin_text(root, root / "scripts/samefold"))
        beside = "samefold/_workflow/" if self.target_name == "wheel" else ""
        build_data["force_include"][str(file)] = beside + ORIGIN_FILE

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._folder.cleanup()
