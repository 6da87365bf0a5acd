"""One study with its files all over the author's disk, archived and reproduced by a stranger."""

import hashlib
import io
import json
import shutil
import zipfile
from contextlib import chdir
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd
import pytest
import yaml
from rocrate.rocrate import ROCrate

from builders import ROOT, snakemake
from samefold.analysis.results import Results
from samefold.workflow.commands.cli import main

pytestmark = [pytest.mark.long, pytest.mark.xdist_group("deposit")]

OWN = "from sklearn.naive_bayes import GaussianNB\n\n\nclass Bayes(GaussianNB):\n    pass\n"
SECRETS = ["zqid", "zqgroup", "zqsite", "zqward", "zqcell", "7391.25"]


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The project's folder, with full.zip and public.zip beside it."""
    home, rng = tmp_path_factory.mktemp("zqauthor"), np.random.default_rng(0)
    (project := home / "project").mkdir()
    (home / "lab").mkdir()
    rows = pd.DataFrame(rng.normal(size=(120, 2)).round(3), columns=["a", "b"]).assign(
        y=lambda rows: np.where(rows["a"] + rng.normal(size=120) > 0, "ill", "well"),
        b=lambda rows: rows["b"].mask(rows.index == 5, 7391.25),
        id=[f"zqid{n}" for n in range(120)],
        patient=[f"zqgroup{n // 4}" for n in range(120)],
        ward=rng.choice(["zqward A", "zqward B"], 120),
        site=np.repeat(["zqsite A", "zqsite B", "zqsite C"], 40),
        smear=rng.choice(["zqcell A", "zqcell B"], 120),
    )
    for site, part in rows.groupby("site"):
        part.to_csv(home / ("other.csv" if "C" in site else f"lab/{site}.csv"), index=False)
    (project / "mine.py").write_text(OWN)
    (project / "paper.md").write_text("# Our paper\n\nOne patient, zqgroup3, was unusual.\n")
    config = {
        "name": "s",
        "data": {
            "path": f"{home}/lab/*.csv",
            "id": "id",
            "group": {"column": "patient", "merge": [["zqgroup1", "zqgroup2"]]},
            "keep": {"ward": ["zqward A", "zqward B"]},
        },
        "targets": {"t": {"column": "y"}},
        "protocols": {
            "by_site": {"kind": "leave_one_out", "column": "site"},
            "later": {"kind": "external", "path": "../other.csv"},
        },
        "models": ["logistic_regression", "bayes"],
        "custom_models": {"bayes": {"class": "mine.Bayes"}},
        "chosen_model": "logistic_regression",
        "tuning": {"trials": 0},
        "subgroups": ["ward"],
        "manuscript": {"text": "paper.md"},
        "figures": {"formats": ["svg"], "dpi": 50},
    }
    snakemake(project, config, "--config", "seed=7")
    for name, *flags in (["full.zip"], ["public.zip", "--without-data"]):
        main(["archive", str(project / "results/s"), "--output", str(home / name), *flags])
    return project


@pytest.fixture
def fails():
    def run(*words):
        with pytest.raises(SystemExit) as ended:
            main([*map(str, words)])
        return ended.value.code

    return run


def contents(name, content):
    """Every file, however deep."""
    yield name, name.encode() + content
    if content[:2] == b"PK":
        with zipfile.ZipFile(io.BytesIO(content)) as zipped:
            for inner in zipped.namelist():
                yield from contents(f"{name}/{inner}", zipped.read(inner))


def holding(archive, *words):
    files = contents("", archive.read_bytes())
    return [name for name, held in files if any(word.encode() in held for word in words)]


def rezipped(archive, path, changes):
    with zipfile.ZipFile(archive) as old, zipfile.ZipFile(path, "w") as new:
        for name, content in ({name: old.read(name) for name in old.namelist()} | changes).items():
            if content is not None:
                new.writestr(name, content)
    return path


@pytest.mark.parametrize("name", ["full.zip", "public.zip"])
def test_an_archive_is_a_crate_with_checksums_and_no_path_of_its_author(study, tmp_path, name):
    shutil.unpack_archive(archive := study.parent / name, tmp_path)
    stated = {unquote(file.id): file["sha256"] for file in ROCrate(tmp_path).data_entities}
    with zipfile.ZipFile(archive) as zipped:
        names = set(zipped.namelist()) - {"ro-crate-metadata.json"}
        assert stated == {name: hashlib.sha256(zipped.read(name)).hexdigest() for name in names}
    assert {"README.md", "study.yaml", "mine.py", "software/Snakefile"} <= names
    assert f"numpy=={np.__version__}\n" in (tmp_path / "requirements.txt").read_text()
    assert not [name for name in names if name.startswith(("results/s/models", "results/s/work"))]
    assert holding(archive, "zqauthor", str(ROOT), str(Path.home()) + "/") == []


def test_without_data_nothing_planted_remains_and_the_rest_can_be_compared(
    study, tmp_path, fails, capsys
):
    full, public = study.parent / "full.zip", study.parent / "public.zip"
    assert all(any("/results/" in name for name in holding(full, secret)) for secret in SECRETS)
    assert holding(public, *SECRETS) == []
    shutil.unpack_archive(public, tmp_path)
    readme, kept = (tmp_path / "README.md").read_text(), tmp_path / "results/s"
    for file in ("tables/metrics.csv", "figures/leaderboard_t.svg"):
        assert (kept / file).read_bytes() == (study / "results/s" / file).read_bytes()
    for folder in ("tables", "figures", "final", "manuscript"):
        for file in (study / "results/s" / folder).rglob("*.*"):
            name = file.relative_to(study / "results/s")
            assert (kept / name).is_file() != (f"`{name}`" in readme)
    assert fails("diff", public, study / "results/s") == fails("diff", tmp_path, full) == 0
    assert "predictions_t.csv" in capsys.readouterr().out
    other = shutil.copytree(study / "results/s", tmp_path / "other")
    (other / "tables/splits.csv").write_text("target,row\nt,1\n")
    assert fails("diff", public, other) == 3
    assert "without its data" in fails("reproduce", public, "--output", tmp_path / "new")


def test_a_stranger_reproduces_it_and_uses_its_results(study, tmp_path, fails, capfd, monkeypatch):
    archive = shutil.copy(study.parent / "full.zip", tmp_path)
    monkeypatch.chdir(tmp_path)
    hidden = study.parent.rename(tmp_path / "hidden")
    try:
        assert fails("reproduce", archive, "--current-environment", "--cores", "2") == 0
        said = capfd.readouterr().out
        assert said.startswith(f"This runs the code in {archive}")
        for words in ("results are identical,", "data are the same", "settings are the same"):
            assert words in said
        assert (
            json.loads(Path("full-reproduced/results/s/provenance.json").read_text())["seed"] == 7
        )
        shutil.unpack_archive(archive, "unzipped")
        model = Path("unzipped/results/s/final/t/logistic_regression.zip")
        before = model.stat().st_mtime_ns
        main(["predict", "unzipped/results/s", str(hidden / "other.csv"), "--output", "out.csv"])
        assert (len(pd.read_csv("out.csv")), model.stat().st_mtime_ns) == (40, before)
        main(["figures", "unzipped/results/s"])
        assert not [*Path("unzipped").rglob("*.new*")]
    finally:
        hidden.rename(study.parent)


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"mine.py": b"print(1)"}, "the checksum differs for mine.py"),
        ({"paper.md": None}, "it lacks paper.md"),
        ({"numpy.py": b""}, "it has gained numpy.py"),
    ],
)
def test_an_archive_that_was_changed_is_not_run(study, tmp_path, fails, changes, words):
    archive = rezipped(study.parent / "full.zip", tmp_path / "a.zip", changes)
    assert words in fails("reproduce", archive, "--output", tmp_path / "new")
    assert [*tmp_path.iterdir()] == [archive]


@pytest.mark.parametrize(
    "name",
    [
        "study.yaml",
        "mine.py",
        "paper.md",
        "../other.csv",
        "../lab/zqsite A.csv",
        "../lab/new.csv",
        "results/s/tables/metrics.csv",
    ],
)
def test_a_file_that_changed_since_the_run_is_named(study, tmp_path, fails, name):
    before = file.read_bytes() if (file := study / name).exists() else None
    (study / name).write_bytes((before or b"") + b"\n")
    try:
        said = fails("archive", study / "results/s", "--output", tmp_path / "a.zip")
    finally:
        file.write_bytes(before) if before else (study / name).unlink()
    assert Path(name).name in said
    assert "since the study" in said
    assert not any(tmp_path.iterdir())


def test_a_users_class_is_fitted_only_with_trust(study, tmp_path, monkeypatch, caplog):
    results = shutil.copytree(study.parent, tmp_path / "home") / "project/results/s"
    monkeypatch.setattr(Results, "chosen", lambda *_: "bayes")
    for flags in ([], ["--trust"]):
        archive = tmp_path / f"{len(flags)}.zip"
        caplog.clear()
        main(["archive", str(results), "--output", str(archive), *flags])
        with zipfile.ZipFile(archive) as zipped:
            assert ("results/s/final/t/bayes.zip" in zipped.namelist()) == bool(flags)
            assert "results/s/records/previews/leaderboard_t.png" in zipped.namelist()
        assert (results / "records/final/t/bayes.zip").exists() == bool(flags)
        assert ("the archive lacks bayes" in caplog.text) != bool(flags)


def test_an_unfinished_study_and_one_of_an_earlier_release_are_refused(study, tmp_path, fails):
    shutil.unpack_archive(ROOT / "tests/released/version_2.zip", tmp_path)
    assert "from an earlier samefold" in fails("archive", tmp_path / "results/table")
    project = shutil.copytree(study.parent, tmp_path / "home") / "project"
    config = yaml.safe_load((project / "study.yaml").read_text())
    snakemake(project, config, "audit")
    with chdir(tmp_path):
        assert "did not reach the study's end" in fails("archive", project / "results/s")
