"""An archive's config finds the same data in the archive, wherever the author kept them."""

import copy
import io
import json
import shutil
import zipfile
from contextlib import chdir
from pathlib import Path

import pytest

from builders import keys_of
from samefold.core.errors import SamefoldError
from samefold.workflow.config.schema import schema
from samefold.workflow.config.study import load_study, recorded_study
from samefold.workflow.deposit.crate import RESERVED
from samefold.workflow.deposit.facts import WITHHELD
from samefold.workflow.deposit.places import Places
from samefold.workflow.deposit.public import public_config
from samefold.workflow.given import spectra_digests
from samefold.workflow.job_settings import JobSettings
from samefold.workflow.plan import Plan

LEAST = {"name": "s", "targets": {"t": {"column": "y"}}, "models": ["knn"]}
SITE = {"kind": "external", "path": "../lab/2019/a.csv"}
LAYOUTS = {
    "inside": {"data": {"path": "data/a.csv"}},
    "inside, in full": {"data": {"path": "HOME/project/data/a.csv"}},
    "at home": {"data": {"path": "~/lab/2018/a.csv"}},
    "in another study's results": {"data": {"path": "results/other/a.csv"}},
    "a pattern inside": {"data": {"path": "data/*.csv"}},
    "namesakes": {"data": {"path": "HOME/lab/*/a.csv"}},
    "a list that goes up": {"data": {"path": ["data/a.csv", "../lab/2018/a.csv"]}},
    "folds and a site": {
        "data": {"path": "../lab/2018/a.csv"},
        "protocols": {
            "p": {"kind": "given", "path": "../lab/2018/a.csv", "column": "y"},
            "q": SITE,
        },
    },
    "a matrix": {"data": {"path": "data/a.csv"}, "spectra": {"matrix": "HOME/lab/2019/a.csv"}},
    "spectra inside": {"data": {"path": "data/a.csv"}, "spectra": {"column": "file"}},
    "spectra above": {"data": {"path": "data/a.csv"}, "spectra": {"column": "up", "root": "data"}},
    "spectra under their root's name": {
        "data": {"path": "data/a.csv"},
        "spectra": {"column": "named", "root": "HOME/lab/raw"},
        "protocols": {"p": {"kind": "random"}, "q": SITE},
    },
    "a site's own spectra": {
        "data": {"path": "data/a.csv"},
        "spectra": {"column": "file", "root": "scans"},
        "protocols": {"p": {"kind": "random"}, "q": SITE | {"root": "~/lab"}},
    },
}


@pytest.fixture
def home(tmp_path, monkeypatch):
    home = tmp_path / "Zoë O'Author"
    tables = "project/data/a project/data/b project/results/other/a lab/2018/a lab/2019/a"
    for number, name in enumerate(tables.split()):
        (file := home / f"{name}.csv").parent.mkdir(parents=True, exist_ok=True)
        rows = (
            f"s{n},../../lab/raw/s{n}.txt,raw/s{n},{home}/lab/raw/s{n}.txt,{n}" for n in (number, 7)
        )
        file.write_text("\n".join(["file,up,named,full,y", *rows]), encoding="utf-8")
    for folder in ("project/scans", "lab/raw"):
        (home / folder).mkdir()
        for number in range(9):
            (home / folder / f"s{number}.txt").write_text(f"{folder} {number}")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.chdir(home / "project")
    return home


def settings_of(config):
    return JobSettings(Plan(load_study(config), "cpu"))


def read_by(study):
    """All that a run would take from the files."""
    plan = (settings := JobSettings(Plan(study, "cpu"))).plan
    files = [(Path(name).name, checksum) for name, checksum in plan.checksums.items()]
    return files, plan.file_names, spectra_digests(settings), plan.study.selection


def placed(config):
    places = Places(copy.deepcopy(config), RESERVED)
    places.add_data(settings_of(config))
    return places


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_same_data_are_read_from_the_archive_and_no_path_is_the_authors(home, tmp_path, layout):
    config = LEAST | json.loads(json.dumps(LAYOUTS[layout]).replace("HOME", str(home)))
    places, expected = placed(config), read_by(load_study(config))
    for place, file in places.files.items():
        (copied := tmp_path / "archive" / place).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(file, copied)
    for root in places.roots:
        (tmp_path / "archive" / root).mkdir(parents=True, exist_ok=True)
    stored = json.dumps(settings_of(config).plan.description(), default=list)
    moved = (stored := json.loads(stored)) | {"config": places.relocated(stored["config"])}
    scrubbed = json.loads(places.scrubbed("provenance.json", json.dumps(moved).encode()))
    with chdir(tmp_path / "archive"):
        home.rename(tmp_path / "gone")
        found = [read_by(load_study(places.config)), read_by(recorded_study(scrubbed["config"]))]
        (tmp_path / "gone").rename(home)
    assert found == [expected, expected]
    assert "Author" not in str([places.config, scrubbed, [*places.files]])
    assert not any(p.endswith("s8.txt") or p.startswith(("..", "results")) for p in places.files)
    assert (places.config == config) == (layout in ("inside", "a pattern inside", "spectra inside"))


def test_spectra_that_a_table_names_by_this_machines_paths_are_refused(home):
    with pytest.raises(SamefoldError, match="is a path of this machine"):
        placed(LEAST | {"data": {"path": "data/a.csv"}, "spectra": {"column": "full"}})


def test_paths_are_replaced_inside_nested_files_and_nothing_else_is(home):
    def zipped(name, content):
        with zipfile.ZipFile(packed := io.BytesIO(), "w") as file:
            file.writestr(name, content)
        return packed.getvalue()

    places = placed(LEAST | {"data": {"path": f"{home}/lab/2018/a.csv"}})
    text = f"<t>{home}/lab/2018/a.csv and {home}/project/x, but /mnt{home}2.</t>"
    model = places.scrubbed("m.zip", zipped("d.docx", zipped("document.xml", text)))
    inner = zipfile.ZipFile(io.BytesIO(zipfile.ZipFile(io.BytesIO(model)).read("d.docx")))
    assert inner.read("document.xml").decode() == f"<t>inputs/1/a.csv and ./x, but /mnt{home}2.</t>"


def test_a_key_that_can_hold_a_cell_or_that_is_new_is_withheld():
    config = {"new": "x", "data": {"group": {"column": "c", "new": "x"}}}
    for *sections, key in keys_of(schema()):
        if sections[:1] in (["data"], ["spectra"]):
            section = config.setdefault(sections[0], {})
            section.setdefault([*sections, key][1], "x")
    config["data"]["group"] |= {"merge": "x", "pattern": "x"}
    config["protocols"] = {"p": dict.fromkeys(["path", "leave_out", "test_from", "new"], "x")}
    config["preprocess"] = [{"order": "x", "columns": "c"}]
    public = public_config(config)
    hidden = [public["data"][key] for key in ("path", "url", "keep", "replace", "missing", "sheet")]
    hidden += [public["spectra"][key] for key in ("root", "matrix", "leave_out")]
    assert {*hidden, public["new"], *public["protocols"]["p"].values()} == {WITHHELD}
    assert public["data"]["group"] == {"column": "c"} | dict.fromkeys(
        ["new", "merge", "pattern"], WITHHELD
    )
    assert public["preprocess"] == [{"order": WITHHELD, "columns": "c"}]
