"""`samefold archive`: one zip, from which a stranger can run a study again."""

import json
import logging
from collections.abc import Iterator
from contextlib import chdir
from dataclasses import asdict, replace
from pathlib import Path, PurePath
from tempfile import TemporaryDirectory
from typing import Any

import yaml

from samefold.analysis.results import Results
from samefold.core.csv_files import read_csv, write_csv
from samefold.core.errors import SamefoldError
from samefold.core.folder import Folder
from samefold.core.location import WORKFLOW
from samefold.core.origin import ORIGIN_FILE, SOURCE, origin_text, source_files
from samefold.core.storage import write_json
from samefold.core.trust import UntrustedError
from samefold.workflow.config.config_file import read_config
from samefold.workflow.config.validation import validated
from samefold.workflow.deposit import public
from samefold.workflow.deposit.as_it_ran import project_of, require_finished, unchanged
from samefold.workflow.deposit.crate import LOCK, RESERVED, SOFTWARE, TORCH_INDEX, write_crate
from samefold.workflow.deposit.facts import SUMMARY, digest, read_study
from samefold.workflow.deposit.places import Places
from samefold.workflow.deposit.wording import rendered
from samefold.workflow.given import named_files, spectra_digests
from samefold.workflow.identity import content_of, read_stamp, write_stamp
from samefold.workflow.ownership import is_ours, named_output
from samefold.workflow.using.final_models import FinalModels, finished_study

log = logging.getLogger(__name__)

_CACHES = ("models", "work", "searches", "logs", "identities", "kept", "records", "final", "data")


def archive(folder: Path, output: Path | None, without_data: bool, trust: bool) -> Path:
    results = finished_study(folder.resolve())
    given, name = require_finished(results), results.study.name
    output = output or Path(f"{name}.zip")
    full = output.resolve()
    if output.suffix.lower() != ".zip" or full.is_dir() or results.files.writes(full):
        raise SamefoldError(f"--output: name a .zip file that is no result, and not {output}.")
    with chdir(project_of(results, given)), TemporaryDirectory() as scratch:
        settings, config = unchanged(results, given), PurePath(given["config_files"][-1]).name
        places = Places(yaml.safe_load(given["config"]), {*RESERVED, config})
        if not without_data:
            places.add_data(settings)
        for key, file in named_files(settings.plan).items():
            places.add(key, file)
        for place, module in given["modules"].items():
            places.put(PurePath(place), Path(module))

        crate, left_out = _Crate(Path(scratch), results, places), None
        if without_data:
            left_out = crate.add_public(config, given["modules"])
        else:
            crate.add_all(config, given | {"spectra": spectra_digests(settings)}, trust)
        packages = crate.add_software()
        about = {"study": results.study, "config": config, "left_out": left_out}
        readme = rendered(
            "README.md.jinja",
            **about,
            leaderboard=results.files.leaderboard.read_text(encoding="utf-8"),
            device="cpu" if results.provenance["device"] == "cpu" else "auto",
            torch=packages.get("torch", ""),
            torch_index=TORCH_INDEX,
        )
        crate.write("README.md", readme.encode())
        description = " ".join(rendered("description.jinja", **about).split())
        with named_output(results.files):
            write_crate(crate.root, full, config, name, description)
    return output


class _Crate:
    """The folder that is about to be zipped."""

    def __init__(self, root: Path, results: Results, places: Places) -> None:
        self.root, self.results, self.places = root, results, places
        self.folder = Folder(root / "results" / results.study.name)

    def write(self, place: str | Path, content: bytes) -> None:
        with self._made(place).open("xb") as file:  # never through a link
            file.write(self.places.scrubbed(str(place), content))

    def _link(self, place: str | Path, file: Path) -> None:
        """A file that goes in byte for byte."""
        self._made(place).symlink_to(file.absolute())

    def _made(self, place: str | Path) -> Path:
        (self.root / place).parent.mkdir(parents=True, exist_ok=True)
        return self.root / place

    def _place_of(self, result: Path) -> Path:
        return self.folder.root / result.relative_to(self.results.folder)

    def _results(self) -> list[Path]:
        """What samefold wrote for readers and for `samefold figures`, edited or not."""
        folder = self.results.files
        tops = (top for top in sorted(folder.root.iterdir()) if top.name not in _CACHES)
        files = [file for top in tops for file in (top, *sorted(top.rglob("*")))]
        of_this_machine = {folder.run, folder.config_record, folder.inputs}
        files += {*folder.root.glob("records/*.json")} - of_this_machine
        files += folder.preview("").parent.glob("*.png")  # the paper shows them for a TIFF or EPS
        return [file for file in files if file.is_file() and folder.stamp(file).is_file()]

    def add_all(self, config: str, given: dict[str, Any], trust: bool) -> None:
        folder, places = self.results.files, self.places
        for place, file in places.files.items():
            self._link(place, file)
        for root in (root for root in places.roots if not (self.root / root).is_dir()):
            self.write(Path(root, ".keep"), b"")
        for top in (folder.data(""), folder.record("code")):
            for file in source_files(top):
                self._link(self._place_of(file), file)
        for file in [*self._results(), *self._final_models(trust)]:
            held = self._provenance() if file == folder.provenance else file.read_bytes()
            self.write(copy := self._place_of(file), held)
            identity, content = read_stamp(folder, file)
            content = content_of(copy) if is_ours(folder, file) else content
            write_stamp(self.folder, copy, identity, content)
        typed = Path(given["config_files"][-1])
        if validated(read_config(typed)) == places.config:  # which keeps its comments
            self.write(config, typed.read_bytes())
        else:
            self.write(config, _as_yaml(places.config))
        modules = {place: place for place in given["modules"]}
        files = {place: given["files"][file] for place, file in given["modules"].items()}
        record = {key: given[key] for key in ("source", "spectra")}
        write_json(self.folder.inputs, record | {"modules": modules, "files": files})
        for place in (place for place in modules if places.names_this_machine(self.root / place)):
            log.warning("Warning: %s has a path of this machine, and is archived as it is.", place)

    def _provenance(self) -> bytes:
        """So that `samefold predict` finds the data, to fit another model."""
        stored = self.results.provenance
        moved = stored | {"config": self.places.relocated(stored["config"])}
        return f"{json.dumps(moved, indent=1, ensure_ascii=False)}\n".encode()

    def _final_models(self, trust: bool) -> Iterator[Path]:
        """The chosen one is fitted if need be."""
        for target in self.results.targets:
            final, chosen = FinalModels(self.results, target, trust), self.results.chosen(target)
            yield from map(final.saved, filter(final.is_current, self.results.study.models))
            try:
                yield from [] if final.is_current(chosen) else [final.saved(chosen)]
            except UntrustedError as error:
                lacks = f"the archive lacks {chosen}, the chosen model of {target}"
                log.warning("Warning: %s. %s To allow that, add --trust.", lacks, error.asks)

    def add_public(self, config: str, modules: dict[str, str]) -> dict[str, Any]:
        """Returns what was left out."""
        facts, tables = read_study(self.results.folder)
        for file in (kept := list(public.public_files(self.results))):
            self.write(copy := self._place_of(file), file.read_bytes())
            if file.suffix == ".csv" and {"trial", "note"} <= {*(rows := read_csv(copy, True))}:
                write_csv(copy, rows.drop(columns="note"))  # an error's message may quote a cell
        code = [
            place for place in modules if not public.names_someone(Path(modules[place]), tables)
        ]
        for place in code:
            self._link(place, Path(modules[place]))
        settings = public.public_config(self.places.config)
        self.write(config, _as_yaml(settings))
        summary = replace(
            facts,
            settings=public.public_config(facts.settings),
            files=[(f"data file {n}", found) for n, (_, found) in enumerate(facts.files, 1)],
            withheld={
                name: digest(table)
                for name, table in tables.items()
                if self.results.files.table(name) not in kept
            },
        )
        self.write(self.folder.root / SUMMARY, json.dumps(asdict(summary), indent=1).encode())
        root = self.results.folder
        files = {*self._results(), *root.glob("final/*/*.zip")} - {*kept}
        return {
            "data": summary.files,
            "own": [place for place in self.places.files if place not in code],
            "results": sorted(file.relative_to(root).as_posix() for file in files),
        }

    def add_software(self) -> dict[str, str]:
        """Returns the version of each package."""
        study, software = self.results.study, self.root / SOFTWARE
        others = [WORKFLOW / "profiles/default/config.yaml", *WORKFLOW.glob("LICENSE")]
        for file in [*(f for name in SOURCE for f in source_files(WORKFLOW / name)), *others]:
            self._link(software / file.relative_to(WORKFLOW), file)
        self.write(software / ORIGIN_FILE, origin_text().encode())
        packages = dict(study.software.packages)
        for name, used in study.versions.items():  # under conda, a job has its own
            if name in packages and used.partition("+")[0] != packages[name].partition("+")[0]:
                packages[name] = used.split(", ")[-1]
        self.write(LOCK, "".join(f"{name}=={v}\n" for name, v in packages.items()).encode())
        project = rendered("pyproject.toml.jinja", software=study.software, packages=packages)
        self.write(software / "pyproject.toml", project.encode())
        return packages


def _as_yaml(config: dict[str, Any]) -> bytes:
    return yaml.safe_dump(config, sort_keys=False, allow_unicode=True).encode()
