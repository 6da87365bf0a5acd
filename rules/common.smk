import json
import re
import shlex
import sys
from pathlib import Path

SCRIPTS = Path(workflow.basedir) / "scripts"
sys.path.insert(0, str(SCRIPTS))

from samefold.errors import SamefoldError
from samefold.workflow.config_file import check_config_file
from samefold.workflow.fingerprint import fingerprint
from samefold.workflow.plan import Plan, settings
from samefold.workflow.study import load_study

USES_CONDA = any(m.name == "CONDA" for m in workflow.deployment_settings.deployment_method)

try:
    for path in workflow.overwrite_configfiles or []:
        check_config_file(Path(path))
    STUDY = load_study(config)
    PLAN = Plan(STUDY)
    PLAN.check(conda=USES_CONDA)
except SamefoldError as error:
    sys.exit(f"Error: {error}")

RESULTS = PLAN.folder
LOGS = f"{RESULTS}/logs"
WORK = f"{RESULTS}/work"
TABLE = f"{WORK}/{'spectra' if STUDY.spectra else 'table'}.pickle"
MODELS_CHECKED = f"{WORK}/models_checked.json"
GIVEN = f"{WORK}/given/{{protocol}}.pickle"
TASK = f"{WORK}/targets/{{target}}/task.pickle"
PROTOCOL = f"{WORK}/targets/{{target}}/protocols/{{protocol}}"
FOLD = f"{PROTOCOL}/fold_{{fold}}"
UNIT = f"{FOLD}/models/{{model}}"
TASKS = expand(TASK, target=STUDY.targets)

# Rules call `run_script NAME`. Unlike `script:`, that keeps the launcher's packages out of a conda
# environment; and since no path is in a rule's own text, moving the checkout reruns nothing.
PYTHON = "python" if USES_CONDA else shlex.quote(sys.executable)
RUN_SCRIPT = f'run_script() {{ {PYTHON} {shlex.quote(str(SCRIPTS))}/"$1".py "${{@:2}}"; }};'
shell.prefix("set -euo pipefail; {RUN_SCRIPT} ")


wildcard_constraints:
    target="|".join(map(re.escape, STUDY.targets)),
    protocol="|".join(map(re.escape, STUDY.protocols)),
    model="|".join(map(re.escape, STUDY.models)),
    fold=r"\d+",


def fixed(**values):
    """Settings that no wildcard changes. As a function, so that their braces stay braces."""
    return lambda wildcards: settings(**values)


def data_file(wildcards):
    """A user's own file is followed by its checksum, not by its date."""
    return ancient(PLAN.data_file) if STUDY.source.path else PLAN.data_file


def fold_numbers(target, protocol):
    if (known := PLAN.known_folds(protocol)) is not None:
        return known
    listing = Path(checkpoints.list_folds.get().output.folds).read_text(encoding="utf-8")
    return json.loads(listing)["folds"][target][protocol]


def unit_records(wildcards):
    """The records of the wildcards' target, or of all targets."""
    targets = [wildcards.target] if "target" in wildcards.keys() else STUDY.targets
    return [
        f"{UNIT}/unit.json".format(target=target, protocol=protocol, model=model, fold=fold)
        for target in targets
        for protocol in STUDY.protocols
        for model in STUDY.models
        for fold in fold_numbers(target, protocol)
    ]


def unit_settings(wildcards):
    return PLAN.unit_settings(**wildcards)


def model_environment(wildcards):
    return f"../envs/{PLAN.environment(wildcards.model)}.yaml"


def model_memory(wildcards):
    return STUDY.memory_mb if wildcards.model in PLAN.wide_models else 4000


def model_gpus(wildcards):
    return int(PLAN.uses_gpu(wildcards.model))


def figure_files(name):
    return [f"{RESULTS}/figures/{name}_{{target}}.{suffix}" for suffix in STUDY.style.formats]


def figure_settings(wildcards, **more):
    title = f"{wildcards.target} (simulated data)" if PLAN.simulated else wildcards.target
    return settings(title=title, style=STUDY.style, **more)


def announce_start():
    data = "simulated data" if PLAN.simulated else PLAN.data_file
    where = f"; networks train on {PLAN.device}" if PLAN.networks else ""
    print(f"Study {STUDY.name}, on {data}{where}.", file=sys.stderr)


def announce_results():
    if any(job.rule.name == "score_models" for job in workflow.dag.jobs):
        print(f"\n{Path(rules.score_models.output.ranking).read_text(encoding='utf-8')}")
    print(f"Results are in {Path(RESULTS).resolve()}")
