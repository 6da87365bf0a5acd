"""A run is answered from memory only while all that it looked at is as it was."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from builders import TINY, preloaded
from samefold.workflow.settled import Witness

RUN = """
import sys, tempfile
from pathlib import Path
from samefold.core.folder import Folder
from samefold.workflow.settled import Witness

sys.path[:] = sys.argv[2:]
witness = Witness(["study.yaml"])
with witness.watching(), tempfile.TemporaryDirectory() as scratch:
    Path("study.yaml").read_text(), Path("data/style.txt").exists(), list(Path("data").glob("*"))
    Path("beside/code.py").is_file(), Path("results/s/data/own.csv").read_text()
    Path(scratch, "socket").write_text(""), Path("results/s/table.csv").write_text("1")
    exec(sys.argv[1])
    witness.keep(Folder(Path("results/s")), lambda: True, [(1, "Done.")])
"""
EDITS = {
    "a file, with its size and date kept": (
        "import os; was = os.stat('study.yaml'); Path('study.yaml').write_text('b');"
        "os.utime('study.yaml', ns=(was.st_atime_ns, was.st_mtime_ns))"
    ),
    "a file that was looked for": "Path('beside/code.py').touch()",
    "a listed folder": "Path('data/more.csv').touch()",
    "a package": "Path('site/numpy-9.dist-info').mkdir()",
    "the user's file among the results": "Path('results/s/data/own.csv').write_text('b')",
}
AFTERWARDS = {
    "a result": "Path('results/s/table.csv').write_text('2')",
    "a result that is gone": "Path('results/s/table.csv').unlink()",
    "a new file among the results": "Path('results/s/data/new.csv').touch()",
}


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Gives a function that says what the next run would."""
    for name in ("study.yaml", "results/s/data/own.csv", "data/a.csv", "beside/a", "site/a"):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("a")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path / "site")])

    def run(meanwhile=""):
        subprocess.run(
            [sys.executable, "-c", RUN, meanwhile, *sys.path], check=True, env=os.environ
        )
        return lambda *words: Witness([*words] or ["study.yaml"]).recall()

    return run


@pytest.mark.parametrize("edit", EDITS | AFTERWARDS)
def test_an_edit_after_a_run_is_seen(run, edit):
    recall = run()
    assert recall() == [[1, "Done."]]
    exec((EDITS | AFTERWARDS)[edit], {"Path": Path})
    assert recall() == []


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_during_a_run_is_seen(run, edit):
    assert run(EDITS[edit])() == []


def test_other_options_variables_and_folders_mean_an_ordinary_run(
    run, tmp_path, tmp_path_factory, monkeypatch
):
    recall = run()
    assert recall("study.yaml", "--forceall") == []
    with monkeypatch.context() as changed:
        changed.setenv("SNAKEMAKE_PROFILE", "mine")
        assert recall() == []
    assert recall()
    monkeypatch.chdir(shutil.copytree(tmp_path, tmp_path_factory.mktemp("copy") / "study"))
    assert recall() == []


@pytest.mark.long
def test_the_command_repeats_its_answer_until_there_is_work(tmp_path):
    def run(*options):
        """What it printed, and whether Snakemake ran."""
        log = tmp_path / "results/tiny/logs/snakemake.log"
        log_was = log.exists() and log.read_text()
        command = [sys.executable, "-m", "samefold", "run", "study.yaml", "audit", *options]
        env = os.environ | preloaded()
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, check=True)
        return done.stdout.decode(), log.read_text() != log_was

    (tmp_path / "study.yaml").write_text(yaml.safe_dump(TINY))
    first, _ = run()
    assert "120 rows" in first
    assert run() == (first, False)
    (tmp_path / "study.yaml").write_text(yaml.safe_dump(TINY).replace("120", "130"))
    second, _ = run()
    assert "130 rows" in second
    (tmp_path / "results/tiny/audit.txt").unlink()
    assert [run(), run()] == [(second, True), (second, False)]
