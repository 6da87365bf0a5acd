"""What a result records of the software that made it."""

import shutil
import subprocess
import sys
from importlib import metadata

import pytest

from samefold.core.origin import ORIGIN_FILE, origin, origin_text
from samefold.workflow.digests import installed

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


def test_the_record_has_what_samefold_and_a_custom_model_need(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    found = installed.software(("xdist",))
    assert found["python"] == sys.version.split()[0]
    for name in ("torch", "snakemake", "joblib", "lxml", "pytest-xdist", "execnet"):
        assert found["packages"][name] == metadata.version(name)
    assert {"samefold", "ruff", "mypy"}.isdisjoint(found["packages"])
