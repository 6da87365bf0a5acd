import re
import sys
from dataclasses import replace
from pathlib import Path

sys.path.insert(0, str(Path(str(workflow.current_basedir)).resolve().parent / "scripts"))

from samefold.core.settings import Block
from samefold.workflow.inputs import Every
from samefold.workflow.launch import Launch
from samefold.workflow.recipe import Script

# A rule's `params.script` is run with the rule's named inputs, outputs and other `params` as the
# arguments of its `main`. All of them decide when it runs again, except the input `after`.
# Snakemake takes braces in a text, or in a list of texts, for wildcards: so the names of columns
# and files are given by functions.
RUN = Launch(workflow, rules, config)
STUDY, PLAN, FILES, NEEDS = RUN.study, RUN.plan, RUN.folder, RUN.needs
JOB = RUN.settings  # functions of a job's wildcards, for `params`
EVERY = Every(PLAN, checkpoints)  # input functions

SMALL = {"mem_mb": 4000, "runtime": 30}
GROWING = {"mem_mb": 4000, "runtime": 60}  # on a cluster, a job that runs out gets more

TABLE = PLAN.table
TASKS = [FILES.task(target) for target in STUDY.targets]
SPLITS = FILES.of_protocol("splits.pickle")
MATRICES = FILES.of_protocol("fold_{fold}/matrices.pickle")
RECORD = FILES.unit()
LEVELS = FILES.work("levels.pickle")
ANSWERED = FILES.answered
# Nothing trains until the data, every split and every model of the study have passed their checks.
CHECKS = [ANSWERED, FILES.table("splits"), FILES.work("models_checked.json")]
CHECKS += [FILES.table("variant_splits")] if PLAN.variants else []
CHECKS += [FILES.work("code_checked.json")] if STUDY.metrics or PLAN.code_files else []
CHECKS += [LEVELS] if STUDY.subgroups else []


def one_of(names):
    return "|".join(map(re.escape, names))


def outdated(wildcards=None):
    return EVERY.outdated_file([*TABLES, *FIGURES])


def removal(wildcards):
    return rules.remove_outdated.output if outdated() else []


def subject(wildcards):
    return {name: wildcards[name] for name in ("target", "protocol", "model")}


def for_one_model(question):
    """Asking it of another model or protocol reruns nothing for this one."""
    return question and replace(question, models=None, protocols=None)


def question_inputs(wildcards):
    question = ASKED[wildcards.question]
    scored = WITH_VARIANTS if question.takes_variants else SCORED
    return scored | {"levels": LEVELS if question.takes_levels else []}


def question_settings(wildcards):
    known = vars(STUDY) | {"checks": PLAN.checks}
    return {name: known[name] for name in ASKED[wildcards.question].settings}


wildcard_constraints:
    target=one_of(STUDY.targets),
    protocol=one_of([*STUDY.protocols, *PLAN.variants]),
    model=one_of(STUDY.models),
    figure=one_of(PLAN.figures),
    fold=r"\d+",
