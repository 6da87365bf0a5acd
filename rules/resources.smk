# Where a model's jobs run, and what they ask for.
import atexit
from contextlib import ExitStack

from samefold.workflow.device import SLOTS_VARIABLE, visible_gpus


def model_environment(wildcards):
    return f"../envs/{PLAN.environment(wildcards.model)}.yaml"


def matrices_mb(input):
    """0 until the fold is preprocessed, which is before its jobs are submitted."""
    path = Path(input.get("matrices") or input.table)
    return path.stat().st_size / 1e6 if path.exists() else 0


def model_memory(wildcards, input, attempt):
    checked = read_json(Path(MODELS_CHECKED)) if Path(MODELS_CHECKED).exists() else {}
    step_mb = checked.get("step_mb", {}).get(wildcards.model, 0)
    return SITE.mem_mb(STUDY.models[wildcards.model].model, matrices_mb(input), step_mb, attempt)


def runtime_of(fits, wildcards, input, attempt):
    model, gpu = STUDY.models[wildcards.model].model, PLAN.uses_gpu(wildcards.model)
    return SITE.runtime(model, matrices_mb(input), fits, gpu, attempt)


def fit_runtime(wildcards, input, attempt):
    wanted = runtime_of(STUDY.validation.inner_folds, wildcards, input, attempt)
    return min(wanted, SITE.max_runtime // 2)


def search_runtime(wildcards, input, attempt):
    """With the final fit, which shares its job, it stays within the limit."""
    wanted = runtime_of(PLAN.fits(wildcards.model), wildcards, input, attempt)
    return min(wanted, SITE.max_runtime - fit_runtime(wildcards, input, attempt))


def longest_first(wildcards):
    return round(PLAN.effort(wildcards.model))


def before_any_search(wildcards):
    """It is short, and frees the disk of the members that its search left."""
    return 1 + round(max(map(PLAN.effort, PLAN.trained)))


def model_partition(wildcards):
    return (PLAN.uses_gpu(wildcards.model) and SITE.gpu_partition) or SITE.slurm_partition


def model_gpu_type(wildcards):
    return SITE.gpu_type if PLAN.uses_gpu(wildcards.model) else None


def model_gpus(wildcards):
    return int(PLAN.uses_gpu(wildcards.model))


def share_local_gpus():
    if PLAN.device == "cuda" and workflow.local_exec:
        os.environ.update({SLOTS_VARIABLE: str(STUDY.jobs_per_gpu)})
        if "gpu" not in workflow.global_resources and (gpus := visible_gpus()):
            workflow.register_resource("gpu", len(gpus) * STUDY.jobs_per_gpu)


def model_needs(wildcards):
    """Which preloaded libraries a job starts from. A job on a GPU starts from nothing."""
    if PLAN.uses_gpu(wildcards.model):
        return "nothing"
    return "torch" if wildcards.model in PLAN.networks else "tables"


def preload_libraries():
    if PRELOADS and workflow.local_exec:
        stack = ExitStack()
        os.environ.update({preload.FOLDER_VARIABLE: stack.enter_context(preload.servers())})
        atexit.register(stack.close)


def lift_local_rate_limit():
    """Under a rate limit, every finished job leaves Snakemake a timer that wakes its scheduler each
    second for good. After 200 jobs that takes a third of a core, and local jobs need no limit."""
    if workflow.local_exec:
        workflow.scheduler.job_rate_limiter = None
