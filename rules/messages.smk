# What a run says as it starts and as it ends.
import time

from samefold.core.storage import write_json


def announce_start():
    """Say what is about to run, and leave `samefold status` the same."""
    jobs = list(workflow.dag.needrun_jobs())
    units = [job.wildcards for job in jobs if job.rule.name in ("train_model", "build_ensemble")]
    unknown = any(job.is_checkpoint for job in jobs)
    record = {
        "started": time.time(),
        "parallel": workflow.cores if workflow.local_exec else workflow.nodes,
        "metric": STUDY.tuning.metric,
        "trials": {model: PLAN.trials(model) for model in STUDY.models},
        "pending": None if unknown else [UNIT.format(**u).removeprefix(f"{WORK}/") for u in units],
    }
    write_json(Path(WORK, "run.json"), record)

    data = "simulated data" if PLAN.simulated else PLAN.data_file
    where = f"; networks train on {PLAN.device}" if PLAN.networks else ""
    fits = sum(PLAN.fits(unit.model) for unit in units if unit.model in PLAN.trained)
    size = f"{len(jobs)} jobs, with up to {fits} fits." if fits else f"{len(jobs)} jobs."
    if unknown:
        size = f"Each fold takes up to {sum(map(PLAN.fits, PLAN.trained))} fits."
    hint = " The stage `check` estimates the time; `samefold status` follows the run."
    print(f"Study {STUDY.name}, on {data}{where}.", file=sys.stderr)
    print(size + (hint if units or unknown else ""), file=sys.stderr)


def announce_results():
    ran = {job.rule.name for job in workflow.dag.jobs}
    if "score_models" in ran:
        print(f"\n{Path(rules.score_models.output.ranking).read_text(encoding='utf-8')}")
    start = "; start with report.html" if "write_report" in ran else ""
    print(f"Results are in {Path(RESULTS).resolve()}{start}")
