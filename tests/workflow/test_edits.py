"""After any edit, one run gives what a fresh run gives."""

import ast
import re
import shutil
from contextlib import suppress
from dataclasses import fields, is_dataclass, replace
from itertools import product

import pytest
from snakemake.iocontainers import Wildcards

from builders import ROOT, snakemake
from edits import BASE, edit_and_rerun, random_steps, write_study
from samefold.analysis.registry import QUESTIONS
from samefold.workflow.config.study import load_study
from samefold.workflow.job_settings import JobSettings
from samefold.workflow.plan import Plan
from samefold.workflow.recipe import described


@pytest.mark.long
def test_a_rerun_after_edits_equals_a_fresh_run(tmp_path):
    steps = [["kind", "seed", "inner folds"], *random_steps(2, seed=5)]
    for rerun, fresh in edit_and_rerun(tmp_path, steps, seed=1):
        assert "tables/metrics.csv" in fresh
        assert rerun == fresh


@pytest.mark.long
def test_what_left_the_config_leaves_the_tables_and_comes_back_for_nothing(tmp_path):
    def run(edits, *options, **others):
        return snakemake(tmp_path, write_study(tmp_path, edits), "tables", *options, **others)

    results = tmp_path / "results/s"
    run({"target", "folds"})
    (results / "tables/my notes.csv").write_text("mine")
    run({"folds"})
    assert not list(results.glob("tables/*_u.csv"))
    assert (results / "tables/my notes.csv").exists()
    assert not re.search("rule (tune|train)_model", run({"target", "folds"}))

    # The second guard: no option and no copied file gets an old unit into the tables.
    old = shutil.copytree(results / "records", tmp_path / "old")
    output = run({"folds", "seed"}, "--allowed-rules", "collect_training", "tables", ok=False)
    assert "fold_0.json" in output.split("not made from today's data, config and code")[0][-300:]
    run(set())
    assert len(list(results.glob("models/t/p/knn/*"))) == 2
    unit = "units/t/p/knn/fold_0.json"
    shutil.copyfile(old / unit, results / "records" / unit)
    assert run(set(), "-n").count("rule train_model") == 1


# What changes no result, or reaches one only through the settings that are named here.
IN_NO_IDENTITY = {
    "name": "the folder",
    "preload": "how jobs start",
    "jobs_per_gpu": "how many run at once",
    "device": "Plan.device",
    "final_models": "which files are asked for",
    "chosen_model": "which files are asked for, and provenance",
    **{
        f"{question}.{key}": "which files are asked for"
        for question in ("importance", "explain")
        for key in ("models", "protocols")
    },
    "explain.has_shap": "Plan.explain",
    "folders": "the checksums of the files that are found there",
    "manuscript.text": "the file's checksum",
    "manuscript.decimals": "style.decimals",
    "source.path": "the file's checksum",
    "spectra.root": "the files' digest",
    "spectra.matrix": "the file's checksum",
    "protocols.path": "the file's checksum",
    "protocols.matrix": "the file's checksum",
    "models.model": "models.search and the code",
    "models.other_forms": "the same",
    "models.tuning.metric": "targets.metric",
    **{f"tuning.{key}": "models.tuning" for key in vars(load_study(BASE).tuning)},
}


def changed(value, path=""):
    """(name, a copy with that one setting changed) for every setting under `value`."""
    if is_dataclass(value) and path != "models.model":
        for name in (field.name for field in fields(value)):
            for key, other in changed(getattr(value, name), f"{path}.{name}".lstrip(".")):
                yield key, replace(value, **{name: other})
    elif isinstance(value, dict | list) and any(map(is_dataclass, members := _members(value))):
        for key, other in changed(members[0], path):
            yield key, [other] if isinstance(value, list) else value | {next(iter(value)): other}
    else:
        yield path, "mcc"  # another value, which a metric can take too


def _members(value):
    return list(value.values()) if isinstance(value, dict) else value


def params_of_rules():
    """The expression of each of their `params`, and the functions that the rule files define.

    Provenance has the whole config, and so does not count.
    """
    rules = "".join(path.read_text() for path in ROOT.glob("rules/*.smk"))
    blocks = re.findall(r"^( +)params:\n((?:\1 .*\n)+)", rules, re.MULTILINE)
    calls = (
        ast.parse(f"dict({text})").body[0].value for _, text in blocks if "provenance" not in text
    )
    params = {ast.unparse(named.value) for call in calls for named in call.keywords}
    functions = "".join(re.findall(r"^def .*\n(?: .*\n)+", rules, re.MULTILINE))
    return [compile(text, text, "eval") for text in params], compile(functions, "rules", "exec")


def test_every_setting_is_in_the_identity_of_a_job_that_makes_a_result():
    params, functions = params_of_rules()
    spectra = load_study(BASE | {"spectra": {"matrix": "m.csv"}})
    config = BASE | {"models": ["MLP"], "preprocess": [{}], "explain": True}
    config["targets"] = {"t": {"column": "y", "positive": 1}}
    study = replace(load_study(config), spectra=spectra.spectra)
    jobs = [{"target": "t", "model": "MLP"}, {"target": "t", "model": "MLP", "protocol": "p"}]
    jobs += [{"question": name} for name in QUESTIONS]
    jobs = [Wildcards(fromdict=job) for job in jobs]

    def given(study):
        plan, values = Plan(study, "cpu"), {}
        names = {"STUDY": study, "PLAN": plan, "JOB": JobSettings(plan), "replace": replace}
        names |= {"ASKED": QUESTIONS}
        exec(functions, names)
        for param, (number, job) in product(params, enumerate(jobs)):
            # This job has no such wildcard, or this study no such file.
            with suppress(AttributeError, LookupError, NameError, OSError, TypeError, ValueError):
                value = eval(param, names)
                values[param, number] = described(plan, value(job) if callable(value) else value)
        return values

    before = given(study)
    unseen = {key for key, other in changed(study) if given(other).items() <= before.items()}
    assert len(before) > 60
    assert unseen <= set(IN_NO_IDENTITY)


def test_a_study_may_not_read_a_file_that_it_writes(tmp_path):
    config = write_study(tmp_path, set())
    (written := tmp_path / "results/s/tables/predictions_t.csv").parent.mkdir(parents=True)
    shutil.copy(tmp_path / "rows.csv", written)
    config["data"]["path"] = str(written)
    assert "would overwrite it" in snakemake(tmp_path, config, ok=False)
    assert written.read_bytes() == (tmp_path / "rows.csv").read_bytes()
