"""The identity of prepared spectra holds the files that are read for them, and no others."""

from pathlib import Path

import pytest

from samefold.workflow.config.study import load_study
from samefold.workflow.job_settings import JobSettings
from samefold.workflow.plan import Plan

READ = ["root/a.txt", "outside/b.txt", "outside/c.txt", "outside/linked.txt", "root/odd.spectrum"]
READ += ["root/flex/1SLin/fid", "root/flex/1SLin/acqu", "outside/flex/acqus", "root/late.txt"]
UNREAD = ["root/notes.txt", "root/not kept.txt", "root/flex/1SLin/acqus", "outside/d.txt"]
CONFIG = {
    "name": "s",
    "data": {"path": "labels.csv", "keep": {"year": [2020]}},
    "spectra": {"column": "file", "root": "root"},
    "targets": {"t": {"column": "y"}},
    "models": ["knn"],
}


@pytest.mark.parametrize("changed", READ + UNREAD)
def test_a_changed_file_changes_the_digest_if_it_is_read(tmp_path, monkeypatch, changed):
    def digest():
        return JobSettings(Plan(load_study(CONFIG), "cpu")).spectra_digest({})

    monkeypatch.chdir(tmp_path)
    for file in map(Path, {*READ, *UNREAD, "outside/flex/fid"} - {"root/late.txt"}):
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text("2000 1\n")
    Path("root/link.txt").symlink_to("../outside/linked.txt")
    cells = ["a", "../outside/b.txt", tmp_path / "outside/c.txt", "link", "odd.spectrum", "flex"]
    rows = [f"{cell},R,2020" for cell in [*cells, "../outside/flex/fid", "late"]]
    Path("labels.csv").write_text("\n".join(["file,y,year", *rows, "not kept,S,2019"]))
    before = digest()
    Path(changed).write_text("2000 2.5\n")
    assert (digest() != before) == (changed in READ)
