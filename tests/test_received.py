"""Nothing in someone else's results folder runs. What is planted would only create a marker."""

import json
import shutil
from pathlib import Path

import pytest

from samefold import SamefoldError
from samefold.core.folder import Folder
from samefold.workflow.commands.cli import main
from samefold.workflow.identity import content_of, read_stamp, write_stamp

RESULTS = Folder(Path("results/table"))
PREDICT = ["predict", "results/table", "simulated.csv", "--output", "out.csv", "--model"]
FIGURES = ["figures", "results/table"]


@pytest.fixture(scope="module")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("received")
    shutil.unpack_archive(Path(__file__).parent / "released/version_2.zip", folder)
    return folder


@pytest.fixture(autouse=True)
def received(unpacked, tmp_path, monkeypatch):
    """Whatever a test does with it, the module `planted` is never imported."""
    shutil.copytree(unpacked / RESULTS.root, tmp_path / RESULTS.root)
    shutil.copy(unpacked / "simulated.csv", tmp_path)
    (tmp_path / "planted.py").write_text(f"open({str(tmp_path / 'marker')!r}, 'w')")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield
    assert not (tmp_path / "marker").exists()


def forge(file, content):
    """With a stamp that says that samefold wrote it."""
    file.parent.mkdir(exist_ok=True)
    file.write_bytes(content)
    write_stamp(RESULTS, file, read_stamp(RESULTS, file)[0], content_of(file))


def record(change):
    provenance = json.loads(RESULTS.provenance.read_text())
    change(provenance["config"])
    forge(RESULTS.provenance, json.dumps(provenance).encode())


@pytest.mark.long
def test_a_cache_with_a_forged_stamp_is_not_run():
    forge(RESULTS.task("t"), b"cplanted\nanything\n.")
    with pytest.raises(SystemExit, match=r"task\.pickle is not as samefold wrote it"):
        main([*PREDICT, "knn"])


def test_a_recorded_class_is_fitted_only_with_trust(capsys):
    record(lambda config: config["models"]["knn"].update(custom={"class": "planted.Model"}))
    with pytest.raises(SystemExit, match=r"planted\.Model.*--trust"):
        main([*PREDICT, "knn"])
    RESULTS.work("run.json").unlink(missing_ok=True)  # so that it reads the recorded config
    main(["status", "results/table"])
    assert "units done" in capsys.readouterr().out


@pytest.mark.parametrize("name", ["../../outside", "a; touch marker", "{threads}"])
@pytest.mark.parametrize("section", ["name", "models", "protocols", "targets"])
def test_a_recorded_name_that_no_config_could_have_is_refused(section, name):
    def rename(config):
        first = None if section == "name" else next(iter(config[section].values()))
        config[section] = name if section == "name" else config[section] | {name: first}

    record(rename)
    for command in (FIGURES, [*PREDICT, "knn"]):
        with pytest.raises(SystemExit, match=r"provenance\.json is not as samefold wrote it"):
            main(command)


@pytest.mark.parametrize("style", [{"formats": ["pgf"]}, {"names": {"flow": "../../../outside"}}])
def test_a_stored_style_is_checked_as_a_configs_is(style):
    forge(RESULTS.style, json.dumps({"style": style}).encode())
    with pytest.raises(SystemExit, match=r"style\.json is not as samefold wrote it"):
        main(FIGURES)


def test_no_name_gives_a_path_outside_the_folder():
    for path in (RESULTS.table, RESULTS.final, RESULTS.log, RESULTS.preview, RESULTS.inside):
        with pytest.raises(SamefoldError, match="lies outside"):
            path("../../../outside")


@pytest.mark.long
def test_a_log_that_is_a_link_leaves_its_target_alone():
    (mine := Path("mine.txt").resolve()).write_text("mine")
    for name in ("predict", "preload", "fit_final_model/t/knn"):
        RESULTS.log(name).parent.mkdir(parents=True, exist_ok=True)
        RESULTS.log(name).symlink_to(mine)
    main([*PREDICT, "knn"])
    assert mine.read_text() == "mine"
