"""How far a study has got, from what its jobs have left on disk."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

from samefold.core.csv_files import read_csv
from samefold.core.errors import SamefoldError
from samefold.core.folder import Folder
from samefold.core.phrases import aligned, duration, score
from samefold.core.storage import read_json
from samefold.targets.metrics.panel import METRICS
from samefold.workflow.config.study import recorded_study
from samefold.workflow.job import notes_of
from samefold.workflow.liveness import is_alive

JOB_SECONDS = 1
"""Starting a job and saving its results."""


@dataclass(frozen=True)
class _Progress:
    done: bool
    trials: list[dict[str, Any]]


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
    run, composition = _last_run(files), files.table("fold_composition")
    folds = []
    if composition.is_file():
        folds = read_csv(composition)[["target", "protocol", "fold"]].drop_duplicates().to_numpy()
    metrics = run.get("metrics") or {target: run["metric"] for target, *_ in folds}  # version 1
    shown = list(dict.fromkeys(metrics.values()))
    lines = [["model", "units", "trials", *(f"mean best validation {name}" for name in shown)]]
    done = total = 0
    pending: dict[str, int] = {}
    seconds: dict[str, list[float]] = defaultdict(list)
    for model, budget in run["trials"].items():
        variants = [own for own in run.get("runs", {}).get(model, []) if own[0] != own[1]]
        varied = [(t, key, fold) for t, p, fold in folds for key, of in variants if of == p]
        units = [_progress(files, run, model, *fold) for fold in [*folds, *varied]]
        ranked = [
            (metrics.get(fold[0]), u) for fold, u in zip([*folds, *varied], units, strict=True)
        ]
        trials = [trial for unit in units for trial in unit.trials[:budget]]
        scores = [_mean_best([unit for by, unit in ranked if by == name], name) for name in shown]
        finished = sum(unit.done for unit in units)
        done, total = done + finished, total + len(units)
        seconds[model] = [trial["seconds"] for trial in trials]
        pending[model] = sum(max(0, budget - len(u.trials)) + 1 for u in units if not u.done)
        planned = sum(len(unit.trials[:budget]) if unit.done else budget for unit in units)
        lines.append([model, f"{finished}/{len(units)}", f"{len(trials)}/{planned}", *scores])

    alive = is_alive(folder.resolve())
    failures = _failures(files, run["started"])
    ended = "finished" if done == total > 0 and not failures else "not running"
    state = "running" if alive else ended
    parts = [f"{folder.name}: {state}; {done} of {total} units done.", aligned(lines)]
    if done < total and (timed := [mean(own) for own in seconds.values() if own]):
        work = sum(
            n * (mean(seconds[m]) if seconds[m] else mean(timed)) for m, n in pending.items()
        )
        left = (work + 2 * JOB_SECONDS * (total - done)) / min(run["parallel"], total - done)
        parts.append(f"Time left: roughly {duration(left)}, with {run['parallel']} jobs at a time.")
    return "\n".join([*parts, *failures])


def _mean_best(units: list[_Progress], metric: str) -> str:
    best = min if METRICS[metric].lower_is_better else max
    values = ([t["value"] for t in unit.trials if t["value"] is not None] for unit in units)
    scores = [best(own) for own in values if own]
    return score(mean(scores), scores) if scores else "-"


def _progress(
    files: Folder, run: dict[str, Any], model: str, target: str, protocol: str, fold: int
) -> _Progress:
    place = target, protocol, model, fold
    record = files.unit(*place)
    # What this run set out to redo does not count until it has.
    outdated = run["pending"] is None or str(record.relative_to(files.root)) in run["pending"]
    since = run["started"] if outdated else 0
    with suppress(OSError):
        if record.stat().st_mtime >= since:
            return _Progress(True, read_json(record)["trials"])
    done = not files.run.is_file() and files.model(*place).is_file()  # by an earlier release
    return _Progress(done, stored_trials(files.searches(*place)))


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
