"""One run of the workflow: all that the rules ask for, and what it does as it starts and ends."""

import atexit
import logging
import os
import shlex
import sys
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, ClassVar

from samefold.core.errors import SamefoldError, listed
from samefold.core.folder import Folder
from samefold.core.location import WORKFLOW
from samefold.core.storage import read_json, write_json
from samefold.workflow import preload
from samefold.workflow.config.config_file import as_written
from samefold.workflow.config.study import load_study
from samefold.workflow.device import SLOTS_VARIABLE, settle_device, visible_gpus
from samefold.workflow.job import Job
from samefold.workflow.job_settings import Place
from samefold.workflow.liveness import claim
from samefold.workflow.other_study import config_of_folder, remember
from samefold.workflow.ownership import guarded, kept_files, latest, left_alone, moved, original
from samefold.workflow.plan import Plan
from samefold.workflow.reruns import Command, guard_outputs, rerun_by_identity, shorten_errors
from samefold.workflow.resources import Needs, Site


class Launch:
    """`workflow` and `checkpoints` are Snakemake's. A fault in the config ends the process."""

    current: ClassVar["Launch | None"] = None
    """This process's, for `samefold run` to follow."""

    def __init__(self, workflow: Any, checkpoints: Any, config: dict[str, Any]) -> None:
        self.workflow, self.checkpoints = workflow, checkpoints
        conda = any(way.name == "CONDA" for way in workflow.deployment_settings.deployment_method)
        given = workflow.resource_settings.default_resources or {}
        try:
            site = Site.from_resources({name: value.raw for name, value in given.items()})
            for path in workflow.overwrite_configfiles or []:
                config.update(as_written(config, Path(path)))
            self.study = load_study(config)
            # A cluster's job comes here again, on a node with other hardware than the launcher's.
            if workflow.is_main_process:
                os.environ["SAMEFOLD_DEVICE"] = settle_device(self.study.device, site.gpu_partition)
            self.plan = Plan(self.study, os.environ.get("SAMEFOLD_DEVICE", "cpu"), conda)
            if workflow.is_main_process:
                files = list(map(Path, workflow.configfiles))
                self.config_file = config_of_folder(self.plan.folder, files)
                self.plan.check()
                self.alive = claim(str(self.plan.folder.root))
                rerun_by_identity()
                logging.getLogger("snakemake.logging").addFilter(shorten_errors)
        except SamefoldError as error:
            sys.exit(f"Error: {error}")
        self.folder, self.needs = self.plan.folder, Needs(self.plan, site)
        # Forking without a new start is safe on Linux alone.
        self.preloads = self.study.preload and sys.platform == "linux" and not conda
        self.root, Launch.current = self.folder.root.resolve(), self
        self.kept_before = kept_files(Folder(self.root))
        guard_outputs(self.folder)
        # A run with nothing to do never starts, and its config may have been renamed.
        if workflow.is_main_process and self.root.is_dir() and not workflow.output_settings.dryrun:
            with guarded(self.folder), suppress(OSError):
                remember(self.folder, self.config_file)

    def job(
        self,
        script: str,
        *settings: str,
        reads: str = "",
        libraries: str = "tables",
        **more: Callable[[], Any],
    ) -> Callable[..., Command]:
        """A rule's `params.job`: its script, and the attributes of `Place` that it is given.

        `reads` is the attribute that lists the user's files. They are no inputs, since Snakemake
        would take braces in their paths for wildcards. The input `after` is only waited for, and
        `more` are further arguments. All else is part of the job's identity.
        """

        def command(wildcards: Any, input: Any, output: Any) -> Command:
            place, files = Place(self.plan, dict(wildcards.items())), dict(input.items())
            files.pop("after", None)
            files |= {reads: list(map(str, getattr(place, reads)))} if reads else {}
            read = [file for own in files.values() for file in _listed(own)]
            job = Job(
                folder=str(self.folder.root),
                arguments=files
                | dict(output.items())
                | place.settings(settings)
                | {name: value() for name, value in more.items()}
                | {"code": place.code(script), "folder": str(self.folder.root)},
                recipe=place.recipe(
                    script, settings, [f for f in read if f in self.plan.checksums]
                ),
                sources=[file for file in read if file not in self.plan.checksums],
                outputs=list(output),
            )
            return Command(self._python(script, wildcards.get("model"), libraries), job)

        return command

    def _python(self, script: str, model: str | None, libraries: str) -> str:
        """Unlike `script:`, this keeps the launcher's packages out of a conda environment."""
        words = ["python", "-s"] if self.plan.conda else [sys.executable]
        libraries = "torch" if model in self.plan.networks else libraries
        words = (
            ["env", *map("=".join, preload.ALLOCATOR.items()), *words]
            if libraries == "torch"
            else words
        )
        start = shlex.join(words)
        if self.preloads and not (model and self.plan.uses_gpu(model)):
            server = f'"${{{preload.FOLDER_VARIABLE}:-/dev/null}}/{libraries}"'
            start += f" -P {shlex.quote(str(preload.CLIENT))} {server}"
        return f"{start} {shlex.quote(str(WORKFLOW / 'scripts' / f'{script}.py'))}"

    def folds(self, target: str, protocol: str) -> Iterable[int]:
        if (known := self.plan.known_folds(protocol)) is not None:
            return known
        listing = Path(self.checkpoints.list_folds.get().output.folds)
        return read_json(listing)["folds"][target][self.plan.protocol(protocol).name]

    def units(self, pattern: Path, models: Iterable[str] | None = None) -> Callable[..., list[str]]:
        """An input: one file of every unit of the job's target, or of all targets."""
        return self._files(
            pattern, dict.fromkeys(self.study.protocols, models or self.study.models)
        )

    def variants(self, pattern: Path) -> Callable[..., list[str]]:
        """The same, of the units of ablations and learning curves."""
        return self._files(pattern, self.plan.variant_models)

    def _files(
        self, pattern: Path, models: Mapping[str, Iterable[str]]
    ) -> Callable[..., list[str]]:
        return lambda wildcards: [
            str(pattern).format(target=target, protocol=protocol, model=model, fold=fold)
            for target in self.study.targets
            if wildcards.get("target", target) == target
            for protocol in models
            for model in models[protocol]
            for fold in self.folds(target, protocol)
        ]

    def members(self, pattern: Path) -> Callable[..., list[str]]:
        """An input: the same file of each model that the ensemble weighs."""
        return lambda wildcards: [
            str(pattern).format(**{**wildcards, "model": model}) for model in self.plan.ensembled
        ]

    def of_folds(self, pattern: Path) -> Callable[..., list[str]]:
        """An input: one file of each fold of the job's model."""
        return lambda wildcards: [
            str(pattern).format(**wildcards, fold=fold)
            for fold in self.folds(wildcards.target, wildcards.protocol)
        ]

    def probed(self, pattern: Path) -> Callable[..., list[str]]:
        """An input: one file of each fold that `check` tries."""

        def file(number: int, target: str, protocol: str) -> str:
            folds = list(self.folds(target, protocol))
            return str(pattern).format(
                target=target, protocol=protocol, fold=folds[number % len(folds)]
            )

        return lambda wildcards: [file(*own) for own in self.plan.probed]

    def at_once(self) -> dict[str, int]:
        """How many models' jobs run side by side: in all, and of those that need a GPU."""
        workflow = self.workflow
        jobs = (
            max(1, workflow.cores // self.study.threads) if workflow.local_exec else workflow.nodes
        )
        gpus = len(visible_gpus()) if workflow.local_exec and self.plan.device == "cuda" else 0
        return {"cpu": jobs, "cuda": gpus * self.study.jobs_per_gpu or jobs}

    def outdated(self, wanted: Iterable[Any]) -> list[str]:
        """Our tables and figures that are not `wanted`, and the models of folds that are gone.

        The models of a target, protocol or model that left the config stay, for its return.
        """
        root, pattern = self.folder.root, self.folder.model()
        models = [*self.units(pattern)({}), *self.variants(pattern)({})]
        places = [root / "tables", root / "figures", self.folder.preview("").parent]
        places += dict.fromkeys(Path(model).parent for model in models)
        kept = {*map(str, wanted), *models}
        files = (file for place in places for file in sorted(place.rglob("*.*")))
        unwanted = (file for file in files if kept.isdisjoint([str(file), str(original(file))]))
        return [str(file) for file in unwanted if self.folder.stamp(file).is_file()]

    def start(self) -> None:
        if self.workflow.local_exec:
            self._prepare_machine()
        with guarded(self.folder):
            remember(self.folder, self.config_file)
            self._announce()

    def finish(self) -> None:
        if self.makes(self.folder.answer):
            print(f"\n{self.folder.leaderboard.read_text(encoding='utf-8')}", end="")
        print(self.outcome())
        self.tell_news()

    def news(self) -> list[str]:
        """What has become of the user's files."""
        return [*left_alone(Folder(self.root)), *moved(Folder(self.root), self.kept_before)]

    def tell_news(self) -> None:
        for line in self.news():
            print(line)

    @property
    def title(self) -> str:
        data = "simulated data" if self.plan.simulated else listed(self.plan.data_files, 3)
        where = f"; networks train on {self.plan.device}" if self.plan.networks else ""
        return f"Study {self.study.name}, on {data}{where}."

    def makes(self, file: Path) -> bool:
        """Whether the run was asked for this file, be it up to date or not."""
        return any(str(file) in job.output for job in self.workflow.dag.jobs)

    def outcome(self) -> str:
        """The answer, or the leaderboard of a run that stops at the tables; and where to look."""
        own, whole = self.folder, Folder(self.root)
        if self.makes(own.report):
            text = whole.answer.read_text(encoding="utf-8")
            report = latest(whole, whole.report)
            return f"\n{text}\nResults are in {self.root}; start with the report:\n{report}"
        if self.makes(own.leaderboard):
            return f"\n{whole.leaderboard.read_text(encoding='utf-8')}\nResults are in {self.root}"
        return f"\nResults are in {self.root}"

    def _prepare_machine(self) -> None:
        if self.plan.device == "cuda":
            os.environ[SLOTS_VARIABLE] = str(self.study.jobs_per_gpu)
            if "gpu" not in self.workflow.global_resources and (gpus := visible_gpus()):
                self.workflow.register_resource("gpu", len(gpus) * self.study.jobs_per_gpu)
        if self.preloads and preload.FOLDER_VARIABLE not in os.environ:
            stack = ExitStack()
            servers = preload.servers(self.folder.log("preload"))
            os.environ[preload.FOLDER_VARIABLE] = stack.enter_context(servers)
            atexit.register(stack.close)
        # Under a rate limit, every finished job leaves Snakemake a timer that wakes its scheduler
        # each second for good. After 200 jobs that takes a third of a core.
        self.workflow.scheduler.job_rate_limiter = None

    def _announce(self) -> None:
        """Say what is about to run, and leave `samefold status` the same."""
        plan, workflow = self.plan, self.workflow
        jobs = list(workflow.dag.needrun_jobs())
        units = [job for job in jobs if job.output.get("record") and "fold" in job.wildcards_dict]
        unknown = any(job.is_checkpoint for job in jobs)
        pending = [str(Path(job.output.record).relative_to(self.folder.root)) for job in units]
        record = plan.outline() | {
            "started": time.time(),
            "parallel": workflow.cores if workflow.local_exec else workflow.nodes,
            "pending": None if unknown else pending,
        }
        write_json(self.folder.run, record)
        fits = sum(plan.fits(m) for job in units if (m := job.wildcards.model) in plan.trained)
        size = f"{len(jobs)} jobs, with up to {fits} fits." if fits else f"{len(jobs)} jobs."
        if unknown:
            size = f"Each fold takes up to {sum(map(plan.fits, plan.trained))} fits."
        hint = " The stage `check` estimates the time; `samefold status` follows the run."
        print(self.title, file=sys.stderr)
        print(size + (hint if units or unknown else ""), file=sys.stderr)


def _listed(files: str | list[str]) -> list[str]:
    return [files] if isinstance(files, str) else list(files)
