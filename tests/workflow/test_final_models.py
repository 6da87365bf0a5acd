"""What users get from a finished study: its final model, and Methods that tell what ran."""

import shutil

import pandas as pd
import pytest

from builders import MINIATURE, snakemake
from samefold import SamefoldError, load_model
from samefold.workflow.commands.predict import predict

pytestmark = pytest.mark.xdist_group("miniature")


def test_the_final_model_is_made_as_the_scored_ones_and_the_workflow_keeps_it(copied):
    results = copied / "results/mini"
    pd.read_csv(copied / "my data.csv").drop(columns="Site").to_csv(copied / "new.csv", index=False)
    assert len(predict(results, copied / "new.csv", None, "bayes", copied / "out.csv")) == 150
    path = results / "final/quality/bayes.zip"
    final = load_model(path)
    scored = load_model(next(results.glob("models/quality/by_site/bayes/*.zip")))
    assert final.columns == scored.columns
    assert len(final.members) == len(scored.members)

    written = path.stat().st_mtime_ns
    config = MINIATURE | {"final_models": ["bayes"]}
    snakemake(copied, config, str(path.relative_to(copied)), workflow=copied / "checkout")
    assert path.stat().st_mtime_ns == written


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


@pytest.mark.parametrize(
    "output",
    ["my data.csv", "new.csv", "link.csv", "study.yaml", "results/mini/tables/metrics.csv"],
)
def test_predict_overwrites_no_input_of_the_study(copied, output):
    pd.read_csv(copied / "my data.csv").head(3).to_csv(copied / "new.csv", index=False)
    (copied / "link.csv").symlink_to("my data.csv")
    before = (copied / output).read_bytes()
    with pytest.raises(SamefoldError, match="is left as it is"):
        predict(copied / "results/mini", copied / "new.csv", None, "bayes", copied / output)
    assert (copied / output).read_bytes() == before


def test_the_methods_agree_with_the_tables(finished):
    results = finished[0] / "results/mini"
    text = (results / "methods.md").read_text(encoding="utf-8")
    trials = pd.read_csv(results / "tables/trials.csv")
    assert "Under by_site, Site was no feature." in text
    assert "For bayes, each fold had 2 trials: 1 with the default settings and 1 drawn at" in text
    assert "TPE" not in text
    assert ("stopped" in text) == (trials["state"] == "PRUNED").any()
