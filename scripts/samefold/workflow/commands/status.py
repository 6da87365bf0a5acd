"""How far a study has got, from what its jobs have left on disk."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

import msgspec

from samefold.core.errors import SamefoldError
from samefold.core.folder import Folder
from samefold.core.printing import aligned, duration, score
from samefold.core.settings import FINAL, OwnMetric
from samefold.core.storage import read_json
from samefold.targets.metrics.own import describe
from samefold.targets.metrics.panel import METRICS
from samefold.workflow.config.study import recorded_study
from samefold.workflow.cost import Effort, Timing, Workload, folds_of, wall_seconds
from samefold.workflow.job import notes_of
from samefold.workflow.liveness import is_alive
from samefold.workflow.stopped import is_outdated


@dataclass(frozen=True)
class _Progress:
    """Of one unit."""

    target: str
    effort: Effort
    done: bool
    trials: list[dict[str, Any]]

    @property
    def seconds(self) -> list[float]:
        return [trial["seconds"] for trial in self.trials]

    @property
    def planned(self) -> int:
        return len(self.trials) if self.done else self.effort.trials


def studies() -> list[Path]:
    """The folders under results/ in which a run has started."""
    return [folder for folder in sorted(Path("results").glob("*")) if _record(Folder(folder))]


def _record(files: Folder) -> Path | None:
    """Of the last run. Earlier releases kept it in work/, which may be gone."""
    return next(filter(Path.is_file, [files.run, files.work("run.json"), files.provenance]), None)


def _last_run(files: Folder) -> dict[str, Any]:
    if not (record := _record(files)):
        raise SamefoldError(f"No run has started in {files.root}. Name a folder under results/.")
    if record != files.provenance:
        return read_json(record)
    from samefold.workflow.plan import Plan  # it takes a second to import

    plan = Plan(recorded_study(read_json(record)["config"]), "cpu")
    return plan.outline() | {"started": record.stat().st_mtime, "parallel": 1, "pending": []}


def status(folder: Path) -> str:
    files = Folder(folder)
    run, folds = _last_run(files), folds_of(files)
    workload = msgspec.convert(run, Workload)
    describe(msgspec.convert(run.get("own_metrics", {}), dict[str, OwnMetric]))
    metrics = run.get("metrics") or {target: run["metric"] for target, *_ in folds}  # version 1
    shown = list(dict.fromkeys(metrics.values()))
    lines = [["model", "units", "trials", *(f"mean best validation {name}" for name in shown)]]
    of_model = {
        model: [
            _progress(files, run, effort, (target, key, model, fold))
            for (target, key, fold), effort in workload.units(model, folds)
            if key != FINAL
        ]
        for model in workload.trials
    }
    for model, units in of_model.items():
        finished = f"{sum(unit.done for unit in units)}/{len(units)}"
        trials = f"{sum(len(u.trials) for u in units)}/{sum(u.planned for u in units)}"
        scores = [_mean_best([u for u in units if metrics.get(u.target) == m], m) for m in shown]
        lines.append([model, finished, trials, *scores])

    ended = [unit.done for units in of_model.values() for unit in units]
    failures = _failures(files, run["started"])
    state = "finished" if ended and all(ended) and not failures else "not running"
    state = "changed, and not run to its end since" if is_outdated(files) else state
    state = "running" if is_alive(folder.resolve()) else state
    parts = [f"{folder.name}: {state}; {sum(ended)} of {len(ended)} units done.", aligned(lines)]
    if left := _seconds_left(list(of_model.values())):
        at_once = len([*folder.glob("logs/cluster/*.journal")]) or run["parallel"]
        wall = duration(wall_seconds(left, at_once))
        parts.append(f"Time left: roughly {wall}, with {at_once} jobs at a time.")
    return "\n".join([*parts, *failures])


def _seconds_left(models: list[list[_Progress]]) -> list[float]:
    """Of each unit that is not done. A model without a trial yet is taken to be like the others."""

    def timing(units: list[_Progress]) -> Timing | None:
        if not (timed := [unit for unit in units if unit.trials]):
            return None
        return Timing.of_searches([u.seconds for u in timed], fmean(u.effort.rows for u in timed))

    if not (usual := timing([unit for units in models for unit in units])):
        return []
    return [
        max(0, pace.unit(unit.effort, unit.seconds) - sum(unit.seconds))
        for units, pace in ((units, timing(units) or usual) for units in models)
        for unit in units
        if not unit.done
    ]


def _mean_best(units: list[_Progress], metric: str) -> str:
    best = min if METRICS[metric].lower_is_better else max
    complete = ([t["value"] for t in unit.trials if t["value"] is not None] for unit in units)
    scores = [best(values) for values in complete if values]
    return score(fmean(scores), scores) if scores else "-"


def _progress(
    files: Folder, run: dict[str, Any], effort: Effort, place: tuple[str, str, str, int]
) -> _Progress:
    target, record = place[0], files.unit(*place)
    # What this run set out to redo does not count until it has.
    outdated = run["pending"] is None or str(record.relative_to(files.root)) in run["pending"]
    since = run["started"] if outdated else 0
    with suppress(OSError):
        if record.stat().st_mtime >= since:
            return _Progress(target, effort, True, read_json(record)["trials"])
    done = not files.run.is_file() and files.model(*place).is_file()  # by an earlier release
    return _Progress(target, effort, done, stored_trials(files.searches(*place))[: effort.trials])


def stored_trials(searches: Path) -> list[dict[str, Any]]:
    """The finished trials of a unit's latest search."""
    trials = []
    with suppress(OSError, ValueError):  # there is none yet, or it is being cleared
        current = max(searches.glob("*"), key=lambda store: store.stat().st_mtime)
        for path in sorted(current.glob("trial_*.json")):
            trials.append(read_json(path))
    return trials


def _failures(files: Folder, since: float) -> list[str]:
    logs = sorted(files.log("").parent.rglob("*.log"))
    return [f"Failed, see {log}\n  {e}" for log in logs for e in notes_of(log, "ERROR", since)]
