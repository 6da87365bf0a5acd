"""Getting a run under way: its study, its hold on the results folder, and this machine."""

import atexit
import gc
import os
import sys
import time
from contextlib import ExitStack, suppress
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any, ClassVar

from samefold.core.errors import SamefoldError
from samefold.core.storage import read_json, write_json
from samefold.workflow import preload
from samefold.workflow.config.config_file import as_written
from samefold.workflow.config.metrics import with_directions
from samefold.workflow.config.study import Study, load_study, recorded_study
from samefold.workflow.cost import Workload
from samefold.workflow.device import SLOTS_VARIABLE, settle_device, visible_gpus
from samefold.workflow.digests.libraries import of_models, offer_cuda
from samefold.workflow.digests.remembered import cached_fingerprint
from samefold.workflow.given import given_to
from samefold.workflow.internals import Engine, recipe_of, remove_locks
from samefold.workflow.job_settings import JobSettings
from samefold.workflow.liveness import claim
from samefold.workflow.news import News
from samefold.workflow.other_study import config_of_folder, remember
from samefold.workflow.ownership import guarded, is_ours, remove
from samefold.workflow.plan import Plan
from samefold.workflow.received import unlink_logs
from samefold.workflow.resources import Needs, Site


class Launch:
    """`workflow` and `rules` are Snakemake's. A fault in the config ends the process."""

    current: ClassVar["Launch | None"] = None
    """This process's, for `samefold run` to follow."""

    def __init__(self, workflow: Any, rules: Any, config: dict[str, Any]) -> None:
        gc.freeze()  # what is imported stays, and need not be searched for garbage, even at exit
        gc.set_threshold(50_000)  # nor is there much in a growing graph of jobs
        self.engine = engine = Engine(workflow)
        self._rules = rules
        try:
            site = Site.from_resources(engine.default_resources)
            is_recorded = config.keys() == {"format_version", "recorded"}  # by `samefold predict`
            self.study = recorded_study(config["recorded"]) if is_recorded else self._load(config)
            device = settle_device(self.study.device, site.gpu_partition, engine.works_here)
            self.plan = Plan(self.study, device, engine.uses_conda, fingerprint=cached_fingerprint)
            self.settings = JobSettings(self.plan)
            offer_cuda(self.plan)
            self.folder, self.needs = self.plan.folder, Needs(self.plan, site)
            if engine.is_launcher and not is_recorded:
                self._take_folder()
                self._given = given_to(self.settings, config, engine.config_files)
        except SamefoldError as error:
            sys.exit(f"Error: {error}")
        engine.adopt(self.plan)
        if engine.is_launcher and not engine.works_here:
            engine.submit_in_bundles(self.needs)
        self.news, Launch.current = News(self.plan, engine), self

    def _load(self, config: dict[str, Any]) -> Study:
        for path in self.engine.named_config_files:
            config.update(as_written(config, path))
        study = load_study(config, *self.engine.config_files)
        steering = study.targets, study.tuning.stopping_metric
        return replace(study, metrics=with_directions(study.metrics, *steering, study.folders))

    def _take_folder(self) -> None:
        self._config_file = config_of_folder(self.folder, self.engine.config_files)
        self.plan.check()
        self._alive = claim(self.folder.root, remove_locks)
        # A run with nothing to do never starts, and its config may have been renamed.
        if self.folder.root.is_dir() and not self.engine.is_dry_run:
            unlink_logs(self.folder)
            with guarded(self.folder), suppress(OSError):
                remember(self.folder, self._config_file)

    def final_recipes(self, wildcards: Any) -> dict[str, dict[str, str]]:
        """By target and model. `samefold predict` tells by them whether a saved one is current."""
        plan, rules = self.plan, dict.fromkeys(self.study.models, self._rules.build_final_ensemble)
        rules |= dict.fromkeys(plan.trained, self._rules.fit_final_model)
        return {
            target: {m: recipe_of(plan, rule, target=target, model=m) for m, rule in rules.items()}
            for target in self.study.targets
        }

    def at_once(self, wildcards: Any) -> dict[str, int]:
        """How many models' jobs run side by side: in all, and of those that need a GPU."""
        jobs, gpus = self.engine.parallel, 0
        if self.engine.is_local:
            jobs, gpus = max(1, jobs // self.study.threads), self._gpu_places()
        return {"cpu": jobs, "cuda": gpus or jobs}

    def start(self) -> None:
        self.prepare_machine()
        with guarded(self.folder):
            remember(self.folder, self._config_file)
            remove(self.folder, self.folder.inputs)
            self._announce()

    def finish(self) -> None:
        """After a run without a fault, even one that had nothing to do."""
        folder = self.news.folder
        if self.engine.makes(self.folder.report):
            with guarded(folder), suppress(OSError):
                stored = read_json(folder.inputs) if is_ours(folder, folder.inputs) else {}
                if stored | self._given != stored:
                    write_json(folder.inputs, self._given)

    def _gpu_places(self) -> int:
        return len(visible_gpus()) * self.study.jobs_per_gpu if self.plan.device == "cuda" else 0

    def prepare_machine(self) -> None:
        if places := self.engine.is_local and self._gpu_places():
            os.environ[SLOTS_VARIABLE] = str(self.study.jobs_per_gpu)
            self.engine.offer_gpus(places)
        if self.plan.preloads:
            stack = ExitStack()
            servers = preload.servers(self.folder.log("preload"))
            os.environ[preload.FOLDER_VARIABLE] = stack.enter_context(servers)
            atexit.register(stack.close)
        self.engine.lift_rate_limit()

    def _announce(self) -> None:
        """Say what is about to run, and leave `samefold status` the same."""
        jobs = self.engine.due_jobs().values()
        units = [job for job in jobs if job.output.get("record") and job.wildcards.get("fold")]
        known = not any(job.name == "list_folds" for job in jobs)
        pending = [str(Path(job.output.record).relative_to(self.folder.root)) for job in units]
        record = {
            "started": time.time(),
            "parallel": self.engine.parallel,
            "pending": pending if known else None,
            "libraries": of_models(self.plan),
        }
        write_json(self.folder.run, self.plan.outline() | asdict(Workload.of(self.plan)) | record)
        models = [job.wildcards.model for job in units] if known else None
        print(self.news.title, self.news.size(len(jobs), models), sep="\n", file=sys.stderr)
