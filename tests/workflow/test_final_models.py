"""What users get from a finished study: its final model, and Methods that tell what ran."""

import errno
import os
import shutil
from functools import partial
from unittest.mock import Mock

import pandas as pd
import pytest

from builders import MINIATURE, snakemake
from samefold import SamefoldError, load_model
from samefold.core.folder import Folder
from samefold.core.storage import read_json, write_json
from samefold.workflow.commands import predict as command
from samefold.workflow.commands.status import status
from samefold.workflow.identity import stamp
from samefold.workflow.liveness import claim

pytestmark = [pytest.mark.xdist_group("miniature"), pytest.mark.usefixtures("warm")]

predict = partial(command.predict, trust=True)  # bayes is a class that the config names


def test_the_final_model_is_made_as_the_scored_ones_and_the_workflow_keeps_it(copied):
    results = copied / "results/mini"
    pd.read_csv(copied / "my data.csv").drop(columns="Site").to_csv(copied / "new.csv", index=False)
    assert len(predict(results, copied / "new.csv", None, "bayes", copied / "out.csv")) == 150
    path = results / "final/quality/bayes.zip"
    final = load_model(path, trust=True)
    scored = load_model(next(results.glob("models/quality/by_site/bayes/*.zip")), trust=True)
    assert final.columns == scored.columns
    assert len(final.members) == len(scored.members)

    fitted, packed = results / "records/final/quality/bayes.zip", path.read_bytes()
    written = fitted.stat().st_mtime_ns
    config = MINIATURE | {"final_models": ["bayes"]}
    snakemake(copied, config, str(path.relative_to(copied)), workflow=copied / "checkout")
    assert (fitted.stat().st_mtime_ns, path.read_bytes()) == (written, packed)


def test_without_the_cache_a_final_model_is_the_same_and_needs_the_studys_own_data(copied):
    results, data = copied / "results/mini", copied / "my data.csv"
    final, new = results / "final/quality/bayes.zip", shutil.copy(data, copied / "new.csv")
    expected = predict(results, new, None, "bayes", copied / "out.csv")
    shutil.rmtree(results / "work")
    final.write_text("mine")
    assert predict(results, new, None, "bayes", copied / "out.csv").equals(expected)
    assert (results / "kept/final/quality/bayes.zip").read_text() == "mine"

    data.write_text(data.read_text().replace("0.", "1."))
    assert predict(results, new, None, "bayes", copied / "out.csv").equals(expected)
    final.unlink()
    with pytest.raises(SamefoldError, match=r"my data\.csv, are not in .* as they were"):
        predict(results, new, None, "bayes", copied / "out.csv")


def test_a_moved_folder_needs_only_its_cache_and_gains_only_the_model(copied, tmp_path):
    results = shutil.move(copied / "results/mini", tmp_path / "moved {x}")
    new = (copied / "my data.csv").rename(tmp_path / "new.csv")
    before = {file: file.read_bytes() for file in results.rglob("*") if file.is_file()}
    assert len(predict(results, new, None, "bayes", tmp_path / "out.csv")) == 150
    assert before == {file: file.read_bytes() for file in before}
    added = {file for file in results.rglob("*") if file.is_file()} - before.keys()
    places = {file.relative_to(results).parts[0] for file in added}
    assert places == {"final", "identities", "logs", "records", "searches"}


def test_no_model_is_fitted_for_a_running_changed_or_read_only_study(copied, monkeypatch):
    results = copied / "results/mini"

    def refused(message):
        with pytest.raises(SamefoldError, match=message):
            predict(results, copied / "my data.csv", None, "bayes", copied / "out.csv")

    with claim(results, lambda folder: None):
        refused("is running")
    with monkeypatch.context() as patch:  # permissions would not stop root
        patch.setattr(os, "mkdir", Mock(side_effect=OSError(errno.EROFS, "Read-only file system")))
        refused("cannot be kept in .*: Read-only file system")
    stamp(Folder(results), results / "work/table.pickle", "of a later config")
    refused("was changed, and has not run to its end")
    assert not (results / "final").exists()


def test_a_saved_model_is_not_used_once_an_early_stage_has_read_other_rows(copied):
    results, data = copied / "results/mini", copied / "my data.csv"
    predict(results, data, None, "bayes", copied / "out.csv")
    assert "finished" in status(results)
    pd.read_csv(data)[:-5].to_csv(data, index=False)
    snakemake(copied, MINIATURE, "folds", workflow=copied / "checkout")
    assert "changed, and not run to its end" in status(results)
    with pytest.raises(SamefoldError, match="was changed, and has not run to its end"):
        predict(results, data, None, "bayes", copied / "out.csv")


def test_a_fit_that_fails_gives_its_jobs_error(copied):
    results = copied / "results/mini"
    record = read_json(results / "provenance.json")
    record["config"]["models"]["bayes"]["custom"]["class"] = "sklearn.Nothing"
    write_json(results / "provenance.json", record)
    with pytest.raises(SamefoldError, match=r"(?s)custom_models\.bayes\.class.*Log: .*bayes\.log"):
        predict(results, copied / "my data.csv", None, "bayes", copied / "out.csv")


def test_predict_overwrites_no_input_of_the_study(copied):
    pd.read_csv(copied / "my data.csv").head(3).to_csv(copied / "new.csv", index=False)
    (copied / "link.csv").symlink_to("my data.csv")
    names = ["my data.csv", "new.csv", "link.csv", "study.yaml", "results/mini/tables/metrics.csv"]
    for output in (copied / name for name in names):
        before = output.read_bytes()
        with pytest.raises(SamefoldError, match="is left as it is"):
            predict(copied / "results/mini", copied / "new.csv", None, "bayes", output)
        assert output.read_bytes() == before


def test_the_methods_agree_with_the_tables(finished):
    results = finished[0] / "results/mini"
    text = (results / "methods.md").read_text(encoding="utf-8")
    trials = pd.read_csv(results / "tables/trials.csv")
    assert "Under cross-validation by Site, Site was no predictor." in text
    assert "For bayes, each fold had 2 trials: 1 with the default settings and 1 drawn at" in text
    assert "TPE" not in text
    assert ("stopped" in text) == (trials["state"] == "PRUNED").any()
