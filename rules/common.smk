import dataclasses
import os
import re
import shlex
import sys
from pathlib import Path

SCRIPTS = Path(str(workflow.current_basedir)).resolve().parent / "scripts"
sys.path.insert(0, str(SCRIPTS))

from samefold.core.errors import SamefoldError
from samefold.figures.catalogue import DRAWN_BY, figures_of
from samefold.settings import FINAL, Block
from samefold.core.storage import read_json
from samefold.workflow import preload
from samefold.config.config_file import check_config_file
from samefold.workflow.device import settle_device
from samefold.workflow.fingerprint import fingerprint
from samefold.workflow.liveness import claim
from samefold.workflow.plan import Plan, settings
from samefold.workflow.resources import Site
from samefold.config.study import load_study

USES_CONDA = any(m.name == "CONDA" for m in workflow.deployment_settings.deployment_method)

DEFAULT_RESOURCES = workflow.resource_settings.default_resources or {}
SITE = Site.from_resources({name: given.raw for name, given in DEFAULT_RESOURCES.items()})

try:
    for path in workflow.overwrite_configfiles or []:
        config.update(check_config_file(Path(path)))
    STUDY = load_study(config)
    # A cluster's job reads this file again, on a node with other hardware than the launcher's.
    if workflow.is_main_process:
        os.environ.update(SAMEFOLD_DEVICE=settle_device(STUDY.device, SITE.gpu_partition))
    PLAN = Plan(STUDY, os.environ.get("SAMEFOLD_DEVICE", "cpu"))
    if workflow.is_main_process:
        PLAN.check(conda=USES_CONDA)
        ALIVE = claim(PLAN.folder)
except SamefoldError as error:
    sys.exit(f"Error: {error}")

RESULTS = PLAN.folder
LOGS = f"{RESULTS}/logs"
WORK = f"{RESULTS}/work"
TABLE = f"{WORK}/{'spectra' if STUDY.spectra else 'table'}.pickle"
MODELS_CHECKED = f"{WORK}/models_checked.json"
EXTERNAL = f"{WORK}/external/{{protocol}}.pickle"
GIVEN = f"{WORK}/given/{{protocol}}.pickle"
TASK = f"{WORK}/targets/{{target}}/task.pickle"
PROTOCOL = f"{WORK}/targets/{{target}}/protocols/{{protocol}}"
FOLD = f"{PROTOCOL}/fold_{{fold}}"
UNIT = f"{FOLD}/models/{{model}}"
MODEL = f"{RESULTS}/models/{{target}}/{{protocol}}/{{model}}/fold_{{fold}}.zip"
FINAL_MODEL = f"{RESULTS}/final/{{target}}/{{model}}.zip"
TRAINED = "|".join(map(re.escape, PLAN.trained))
SEARCHES = f"{RESULTS}/searches/{{target}}/{{protocol}}/{{model}}/fold_{{fold}}"
FIGURE_NAMES = figures_of(PLAN.description()["config"], STUDY.style)
TASKS = expand(TASK, target=STUDY.targets)

# Rules call `run_script NAME`. Unlike `script:`, that keeps the launcher's packages out of a conda
# environment; and since no path is in a rule's own text, moving the checkout reruns nothing.
PYTHON = "python -s" if USES_CONDA else shlex.quote(sys.executable)
SCRIPT = f'{shlex.quote(str(SCRIPTS))}/"$1".py "${{@:2}}"'
# Forking without a new start is safe on Linux alone.
PRELOADS = STUDY.preload and sys.platform == "linux" and not USES_CONDA
if PRELOADS:
    SERVER = f'"${{{preload.FOLDER_VARIABLE}:-/dev/null}}/${{NEEDS:-tables}}"'
    PYTHON += f" -P {shlex.quote(str(preload.CLIENT))} {SERVER}"
RUN_SCRIPT = f"run_script() {{ {PYTHON} {SCRIPT}; }};"
shell.prefix("set -euo pipefail; {RUN_SCRIPT} ")


wildcard_constraints:
    target="|".join(map(re.escape, STUDY.targets)),
    protocol="|".join(map(re.escape, STUDY.protocols)),
    model="|".join(map(re.escape, STUDY.models)),
    name="|".join(map(re.escape, FIGURE_NAMES)),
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
    return read_json(Path(checkpoints.list_folds.get().output.folds))["folds"][target][protocol]


def first_fold():
    target, protocol = next(iter(STUDY.targets)), next(iter(STUDY.protocols))
    return {"target": target, "protocol": protocol, "fold": fold_numbers(target, protocol)[0]}


def unit_files(pattern, targets, models):
    return [
        pattern.format(target=target, protocol=protocol, model=model, fold=fold)
        for target in targets
        for protocol in STUDY.protocols
        for model in models
        for fold in fold_numbers(target, protocol)
    ]


def unit_models(wildcards):
    """In the order of `unit_records`."""
    return unit_files(MODEL, [wildcards.target], STUDY.models)


def unit_records(wildcards):
    """The records of the wildcards' target, or of all targets."""
    targets = [wildcards.target] if "target" in wildcards.keys() else STUDY.targets
    return unit_files(f"{UNIT}/unit.json", targets, STUDY.models)


def of_members(pattern):
    """The same file of each model that the ensemble weighs."""
    return lambda wildcards: [
        pattern.format(**{**wildcards, "model": model}) for model in PLAN.ensembled
    ]


def unit_settings(wildcards):
    return PLAN.unit_settings(**wildcards)


def other_table(wildcards):
    """The fold file or the external table of a protocol, if it has one, as it was read."""
    if not PLAN.fold_files(wildcards.protocol):
        return []
    return (EXTERNAL if PLAN.external_spectra(wildcards.protocol) else GIVEN).format(**wildcards)


def tested_table(wildcards):
    return (
        other_table(wildcards) if STUDY.protocols[wildcards.protocol].kind == "external" else TABLE
    )


def importance_files(wildcards):
    models = STUDY.importance.models or STUDY.models
    return unit_files(f"{UNIT}/importance.csv", STUDY.targets, models)


def figure_settings(wildcards):
    return settings(figure=FIGURE_NAMES[wildcards.name], style=STUDY.style, **wildcards)


def figure_code(wildcards):
    return fingerprint("draw_figure", DRAWN_BY[FIGURE_NAMES[wildcards.name]].split(":")[0])
