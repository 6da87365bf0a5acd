"""samefold changes only what it wrote, and keeps out of another study's folder."""

import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given, strategies as st

from samefold import SamefoldError
from samefold.core.folder import Folder
from samefold.core.storage import write_json, write_text
from samefold.workflow import ownership
from samefold.workflow.identity import stamp, stamped, write_stamp
from samefold.workflow.other_study import config_of_folder, remember

FOR_READERS = ["methods.md", "figures/roc_y.svg", "figures/captions/roc_y.txt"]
RESULTS = ["tables/metrics.csv", "final/y/knn.zip"]
BYSTANDERS = ["methods.new.md", "figures/roc_y.ai", "tables/metrics - notes.csv"]
BYSTANDERS += ["kept/tables/metrics.csv"]
COMMANDS = ["job", "failed job", "redraw", "left the config", "stamps are lost"]
STEPS = st.one_of(
    st.tuples(st.sampled_from(COMMANDS), st.sampled_from(FOR_READERS + RESULTS)),
    st.tuples(st.just("user"), st.sampled_from(FOR_READERS + RESULTS + BYSTANDERS)),
)


def carry_out(command, folder, file, text):
    """What the workflow and the commands do to one file."""
    if command == "stamps are lost":
        shutil.rmtree(folder.root / "identities", ignore_errors=True)
    if command == "left the config":
        ownership.clear_away(folder, file)
    if command.endswith("job"):
        ownership.remove(folder, file)
    if command.endswith(("job", "redraw")):
        with ownership.guarded(folder):
            write_text(file, text)
    if command == "job":
        stamp(folder, file, "today")
    if command == "failed job":
        ownership.remove(folder, file)


@given(st.lists(STEPS, min_size=4, max_size=14))
@example([(step, "methods.md") for step in ("job", "user", "job", "failed job", "redraw")])
@example([(step, "tables/metrics.csv") for step in ("user", "job", "user", "left the config")])
@example([("user", "methods.md"), ("job", "methods.md"), ("user", "methods.new.md")] * 2)
def test_after_any_commands_every_file_of_the_users_is_still_there(steps):
    with tempfile.TemporaryDirectory() as scratch:
        folder, users = Folder(Path(scratch)), {}
        for number, (command, name) in enumerate(steps):
            file, text = folder.root / name, f"{command} {number}"
            if command == "user":
                file.parent.mkdir(parents=True, exist_ok=True)
                users.pop(file.read_text() if file.exists() else "", None)
                file.write_text(text)
                users[text] = file
                assert name not in RESULTS or stamped(folder, file) is None
                continue
            before = ownership.kept_files(folder)
            carry_out(command, folder, file, text)
            told = " ".join(ownership.left_alone(folder) + ownership.moved(folder, before))
            places = {path.read_text(): path for path in folder.root.rglob("*") if path.is_file()}
            for theirs, place in users.items():
                if places[theirs] != place:
                    assert (place, name in RESULTS) == (file, True)
                    assert str(places[theirs]) in told
                    users[theirs] = places[theirs]
            if command in ("job", "redraw"):
                assert places[text] == file or (name in FOR_READERS and str(places[text]) in told)
                assert stamped(folder, file) == ("today" if command == "job" else None)
            elif command != "stamps are lost":
                assert text not in places


def test_a_draft_of_an_earlier_release_is_replaced_only_once_it_is_known_to_be_unedited(tmp_path):
    folder, draft = Folder(tmp_path), tmp_path / "methods.md"
    draft.write_text("old")
    write_stamp(folder, draft, "then", "unchecked")
    carry_out("job", folder, draft, "new")
    assert {p.name: p.read_text() for p in tmp_path.glob("*.md")} == {
        "methods.md": "old",
        "methods.new.md": "new",
    }
    shutil.copy(tmp_path / "methods.new.md", draft)
    carry_out("job", folder, draft, "newer")
    assert {p.name: p.read_text() for p in tmp_path.glob("*.md")} == {"methods.md": "newer"}


def test_a_named_output_replaces_its_own_earlier_version_and_keeps_any_other_file(tmp_path):
    def write(text):
        with ownership.named_output(Folder(tmp_path / "study")):
            write_text(tmp_path / "out.csv", text)

    (tmp_path / "out.csv").write_text("notes")
    write("first")
    write("second")
    (tmp_path / "out.csv").write_text("second, edited")
    write("third")
    assert {path.name: path.read_text() for path in tmp_path.glob("*.csv")} == {
        "out.csv": "third",
        "out.kept.csv": "notes",
        "out.kept2.csv": "second, edited",
    }


FOLDER = Folder(Path("results/s"))


def config(file, target="y", name="s"):
    Path(file).write_text(f"name: {name}\ntargets: {{{target}: {{column: {target}}}}}\n")
    return Path(file)


def run(*files):
    remember(FOLDER, config_of_folder(FOLDER, [Path(file).resolve() for file in files]))


@pytest.fixture
def project(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    run(config("first.yaml"))
    write_json(FOLDER.provenance, {"targets": {"y": {}}})
    return tmp_path / "project"


def test_another_study_of_the_same_name_is_refused_until_the_first_gives_way(project):
    run(config("second.yaml"))  # the same study, so far
    with pytest.raises(SamefoldError, match=r"results/s holds the study of first\.yaml"):
        run(config("second.yaml", "z"))
    FOLDER.config_record.unlink()  # as in a folder of an earlier release
    with pytest.raises(SamefoldError, match=r"results/s holds the study of first\.yaml"):
        run("second.yaml")
    config("first.yaml", name="other")
    run("second.yaml")
    with pytest.raises(SamefoldError, match=r"the study of second\.yaml"):
        run(config("first.yaml"))


def test_a_new_study_at_the_path_of_a_renamed_config_is_refused(project):
    Path("first.yaml").rename("earlier.yaml")
    with pytest.raises(SamefoldError, match=r"the study of earlier\.yaml"):
        run(config("first.yaml", "z"))


def test_a_studys_config_may_be_edited_extended_moved_or_copied_with_its_project(
    project, monkeypatch
):
    run(config("first.yaml", "z"))
    config("backup.yaml")
    Path("first.yaml").write_text("name: s\ntargets: {y: {column: y}, z: {column: z}}")
    run("first.yaml")
    Path("more.yaml").write_text("seed: 3")
    run("first.yaml", "more.yaml")
    Path("configs").mkdir()
    run(Path("first.yaml").rename("configs/renamed.yaml"))
    monkeypatch.chdir(shutil.copytree(project, project.with_name("copy")))
    run(config("configs/renamed.yaml", "w"))
    with pytest.raises(SamefoldError, match=r"the study of configs/renamed\.yaml"):
        run("backup.yaml")
