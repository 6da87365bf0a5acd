"""What a result records of the software that made it."""

import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib import metadata
from itertools import chain
from types import SimpleNamespace

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name
from packaging.version import Version

import samefold
from builders import ROOT, TINY, snakemake
from samefold.analysis.provenance import _versions
from samefold.core.origin import ORIGIN_FILE, origin, origin_text
from samefold.models.registry import builtin_models
from samefold.workflow.config.study import load_study
from samefold.workflow.digests import installed, libraries
from samefold.workflow.plan import Plan


@pytest.fixture(autouse=True)
def elsewhere(tmp_path, monkeypatch):
    """What is slow to find out is remembered in the working folder."""
    monkeypatch.chdir(tmp_path)


SOURCE = ["Snakefile", "rules/a.smk", "envs/a.yaml", "scripts/a.py", "scripts/samefold/b.py"]


def git(folder, *words):
    who = ["-c", "user.name=a", "-c", "user.email=a@example.org", "-c", "commit.gpgsign=false"]
    return subprocess.check_output(["git", *who, *words], cwd=folder, text=True).strip()


def origin_of(root):
    return origin(root, root / "scripts/samefold")


@pytest.fixture
def checkout(tmp_path):
    root = tmp_path / "checkout"
    for name in [*SOURCE, "config/config.yaml"]:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text("a = 1\n")
    for words in (["init", "-q"], ["add", "."], ["commit", "-qm", "First"]):
        git(root, *words)
    return root


def as_installed(checkout):
    """Laid out as a wheel is."""
    library = shutil.copytree(checkout / "scripts/samefold", checkout.with_name("site"))
    workflow = shutil.copytree(checkout, library / "_workflow", ignore=lambda *_: [".git"])
    (workflow / ORIGIN_FILE).write_text(origin_text(checkout, checkout / "scripts/samefold"))
    return workflow, library


@pytest.mark.parametrize("name", [*SOURCE, "scripts/samefold/new_model.py", "config/config.yaml"])
def test_an_edit_to_the_source_is_told_and_one_to_a_config_is_none(checkout, name):
    commit, (workflow, library) = git(checkout, "rev-parse", "HEAD"), as_installed(checkout)
    assert origin_of(checkout) == origin(workflow, library) == {"commit": commit, "edited": False}
    for root in (checkout, workflow):
        (root / name).write_text("a = 2\n")
    expected = {"commit": commit, "edited": not name.startswith("config")}
    assert origin_of(checkout) == origin(workflow, library) == expected


def test_a_wheel_tells_an_edit_from_before_its_build_and_one_to_its_library(checkout):
    workflow, library = as_installed(checkout)
    (library / "__pycache__").mkdir()
    (library / "__pycache__/b.pyc").touch()
    assert origin(workflow, library)["edited"] is False
    (library / "b.py").write_text("a = 2\n")
    assert origin(workflow, library)["edited"]
    shutil.rmtree(library)
    (checkout / "Snakefile").write_text("a = 2\n")
    assert origin(*as_installed(checkout))["edited"]


def test_the_commit_of_a_repository_around_a_copy_is_not_samefolds(checkout):
    copy = shutil.copytree(checkout, checkout / "vendored", ignore=lambda *_: [".git"])
    assert origin_of(copy) == {"commit": None, "edited": None}


def test_needed_packages_follow_extras_and_markers(tmp_path, monkeypatch):
    needs = {
        "Top_One": ["deep", "asked; extra == 'x'", "unasked; extra == 'y'", "absent"],
        "deep": ["top-one", "elsewhere; sys_platform == 'none'"],
        **{name: [] for name in ("asked", "unasked", "elsewhere", "unrelated")},
    }
    for name, others in needs.items():
        (folder := tmp_path / f"{name}-1.2.dist-info").mkdir()
        lines = [f"Name: {name}", "Version: 1.2", *(f"Requires-Dist: {o}" for o in others)]
        (folder / "METADATA").write_text("\n".join(lines))
    monkeypatch.syspath_prepend(tmp_path)
    assert installed.needed(["top.one[x]"]) == dict.fromkeys(["asked", "deep", "top-one"], "1.2")


def test_the_record_has_what_samefold_and_a_custom_model_need():
    found = installed.software(("xdist",))
    assert found["python"] == sys.version.split()[0]
    for name in ("torch", "snakemake", "joblib", "lxml", "pytest-xdist", "execnet"):
        assert found["packages"][name] == metadata.version(name)
    assert {"samefold", "ruff", "mypy"}.isdisjoint(found["packages"])


def test_the_version_is_that_of_the_changelog_and_of_the_citation():
    headings = re.findall("^## (.*)", (ROOT / "CHANGELOG.md").read_text(encoding="utf-8"), re.M)
    versions = [*map(Version, headings)]
    assert versions == sorted(set(versions), reverse=True)
    citation = yaml.safe_load((ROOT / "CITATION.cff").read_text())
    assert headings[0] == samefold.__version__ == citation["version"]


@pytest.mark.parametrize("name", [*builtin_models(), "ensemble"])
@pytest.mark.parametrize("device", ["cpu", "cuda"])
def test_a_models_conda_environment_pins_every_library_that_decides_for_it(name, device):
    models = [name] if name != "ensemble" else ["knn", "svm", name]
    plan = Plan(load_study(TINY | {"models": models, "search": {}}), device, conda=True)
    assert len(libraries.of_models(plan)[name]) == len(libraries.modules_of(plan, name))


def test_under_conda_the_launchers_versions_decide_nothing(monkeypatch):
    plans = [Plan(load_study(TINY), "cpu", conda) for conda in (False, True)]
    before = [*map(libraries.of_models, plans)]
    monkeypatch.setattr(libraries, "release_of", lambda module: "0.1")
    assert libraries.of_models(plans[0]) != before[0]
    assert libraries.of_models(plans[1]) == before[1]


@pytest.mark.parametrize(
    ("module", "redone"),
    [
        ("lightgbm", "the model lightgbm"),
        ("torch", "the model MLP"),
        ("optuna", "the models lightgbm, MLP"),
        *((module, "every model") for module in ("numpy", "scipy", "pandas", "sklearn")),
        ("xgboost", None),
    ],
)
def test_an_upgrade_touches_the_models_that_use_the_library(module, redone, monkeypatch):
    plan = Plan(load_study(TINY | {"models": ["majority", "lightgbm", "MLP"]}), "cpu")
    before, release_of = libraries.of_models(plan), libraries.release_of
    monkeypatch.setattr(libraries, "release_of", lambda m: "99" if m == module else release_of(m))
    said = libraries.changes(libraries.of_models(plan), before, before)
    assert [sentence.split("redoes ")[1] for sentence in said] == ([f"{redone}."] if redone else [])


def test_no_record_is_made_of_a_model_whose_folds_saw_two_versions():
    def unit(model, **software):
        return SimpleNamespace(model=model, software=software)

    planned = {"a": {"torch": "2.1"}, "b": {"numpy": "2.0"}}
    units = [unit("a", torch="2.1"), unit("a", torch="2.1+cpu"), unit("b", torch="1.0")]
    assert _versions(units, planned) == {"torch": "2.1, 2.1+cpu", "numpy": "2.0"}
    with pytest.raises(samefold.SamefoldError, match=r"torch 2.1 in some folds and 2.2 in others"):
        _versions([*units, unit("a", torch="2.2")], planned)


OWN_MODEL = """
import helper
from sklearn.naive_bayes import GaussianNB as Model
"""


@pytest.mark.long
def test_after_an_upgrade_one_run_says_why_and_redoes_that_model_from_its_first_trial(tmp_path):
    (site := tmp_path / "site-packages").mkdir()
    (tmp_path / "own.py").write_text(OWN_MODEL)
    (site / "helper.py").touch()
    own = {"class": "own.Model", "space": {"var_smoothing": {"low": 0.1, "high": 1.0}}}
    config = TINY | {"models": ["knn", "mine"], "custom_models": {"mine": own}, "search": {}}
    results, env = tmp_path / "results/tiny", os.environ | {"PYTHONPATH": str(site)}

    def run_with(version):
        for old in site.glob("*.dist-info"):
            shutil.rmtree(old)
        (about := site / f"the_helper-{version}.dist-info").mkdir()
        (about / "METADATA").write_text(f"Name: the-helper\nVersion: {version}\n")
        (about / "top_level.txt").write_text("helper\n")
        return snakemake(tmp_path, config, "results/tiny/provenance.json", env=env, cores=1)

    assert "has changed" not in run_with("1.0")
    before = set(results.rglob("trial_*.json"))
    output = run_with("1.1")
    assert "helper has changed from 1.0 to 1.1." in output.split("rule tune_model")[0]
    assert set(re.findall(r"wildcards: .*model=(\w+)", output)) == {"mine"}
    new = set(results.rglob("trial_*.json")) - before
    assert ["mine" in trial.parts for trial in new] == [True, True]
    recorded = json.loads((results / "provenance.json").read_text())
    assert recorded["versions"]["helper"] == recorded["software"]["packages"]["the-helper"] == "1.1"


def locked():
    lines = (ROOT / "requirements.lock").read_text().splitlines()
    pinned = [Requirement(line) for line in lines if not line.startswith("#")]
    assert all(re.fullmatch(r"==[\w.]+", str(pin.specifier)) and not pin.url for pin in pinned)
    versions = {pin.name: str(pin.specifier)[2:] for pin in pinned}
    assert len(versions) == len(pinned), "every machine is to get the same version"
    return versions


def test_the_lock_file_has_a_version_of_all_that_pyproject_asks_for():
    project, versions = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"], locked()
    for text in chain(project["dependencies"], *project["optional-dependencies"].values()):
        version = versions.get(canonicalize_name((wanted := Requirement(text)).name))
        assert version, f"{text}: run `make lock`"
        assert version in wanted.specifier, f"{text}: run `make lock`"


@pytest.mark.parametrize("name", sorted(file.stem for file in ROOT.glob("envs/*.yaml")))
def test_a_conda_environment_pins_the_versions_of_the_lock_file(name):
    pins = {canonicalize_name(key): version for key, version in libraries.pins(name).items()}
    assert {"numpy", "scipy", "pandas", "scikit-learn"} <= pins.keys()
    assert pins.items() <= locked().items(), "run `make lock`"


def test_conda_is_told_the_cuda_that_the_environments_name(monkeypatch):
    monkeypatch.setattr(os, "environ", {})
    libraries.offer_cuda(Plan(load_study(TINY), "cuda", conda=True))
    for file in ROOT.glob("envs/*-cuda.yaml"):
        assert f"cuda-version={os.environ['CONDA_OVERRIDE_CUDA']}\n" in file.read_text()
