import shutil

import pytest

from builders import MINIATURE, ROOT, preloaded, snakemake
from numeric_study import CONFIG, rows
from samefold.data.simulate import simulate_scaffolds


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A folder with a copy of the workflow and a miniature study that has run; and its output."""
    folder = tmp_path_factory.mktemp("a study's folder")
    for name in ("scripts", "rules", "envs", "config", "profiles"):
        shutil.copytree(ROOT / name, folder / "checkout" / name)
    shutil.copy(ROOT / "Snakefile", folder / "checkout")
    rows = simulate_scaffolds(150, 15)
    rows["Quality"] = rows["Printability"].map({0: "=1+1", 1: "=1+1", 2: "None", 3: "5 µm, $x$"})
    rows["Site"] = (rows["Study"] > "simulated study 08").map({False: "a/b", True: "it's {c}"})
    rows.to_csv(folder / "my data.csv", index=False)
    return folder, snakemake(folder, MINIATURE, workflow=folder / "checkout")


@pytest.fixture(scope="session")
def numeric(tmp_path_factory):
    """The results of numeric_study.py."""
    folder = tmp_path_factory.mktemp("numeric")
    rows().to_csv(folder / "rows.csv", index=False)
    snakemake(folder, CONFIG)
    return folder / "results/s"


@pytest.fixture
def warm(monkeypatch):
    """The jobs that `predict` starts share the tests' servers."""
    for name, value in preloaded().items():
        monkeypatch.setenv(name, value)


@pytest.fixture
def copied(finished, tmp_path):
    """A copy of the finished study, to change."""
    return shutil.copytree(finished[0], tmp_path / "copy")
