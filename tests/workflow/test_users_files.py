"""Real commands, with a user at work in the results folder between them."""

import os
import shutil
import time

import pandas as pd
import pytest

from builders import snakemake
from edits import write_study
from samefold import SamefoldError
from samefold.workflow.commands.predict import predict
from samefold.workflow.commands.redraw import redraw


@pytest.mark.long
def test_no_command_loses_a_users_file_or_shows_an_earlier_answer(tmp_path):
    config, results = write_study(tmp_path, set()), tmp_path / "results/s"
    data = (tmp_path / "rows.csv").rename(tmp_path / "rows {x}.csv")
    os.utime(data, (time.time() + 10_000,) * 2)
    config["data"]["path"] = data.name
    snakemake(tmp_path, config)
    names = [
        "methods.md",
        "figures/captions/flow_t.txt",
        "figures/flow_t.png",
        "figures/flow_t.svg",
    ]
    names += ["figures/flow_t.ai", "tables/predictions_t - notes.csv"]
    for name in names:
        (results / name).write_text(f"my {name}")
    shutil.rmtree(results / "work")
    assert "Nothing to be done" in snakemake(tmp_path, config)
    redraw(results, None)
    predict(results, data, None, "knn", tmp_path / "out.csv")

    (results / "tables/metrics.csv").write_text("my scores")
    with pytest.raises(SamefoldError, match=r"metrics\.csv: changed since"):
        redraw(results, None)
    config["figures"]["formats"] = ["svg"]
    said = snakemake(tmp_path, config, "--forceall")
    for new in ("methods.new.md", "figures/flow_t.new.svg", "kept/tables/metrics.csv"):
        assert str(results / new) in said
    assert "my figures" not in (results / "report.html").read_text()
    assert [path.name for path in results.glob("figures/*.png")] == ["flow_t.png"]

    rows = pd.read_csv(data)
    rows.assign(Grade="grade " + rows["Printability"].astype(str)).to_csv(data, index=False)
    assert "accept.leak" in snakemake(tmp_path, config, ok=False)
    assert not {"answer.txt", "report.html"} & {path.name for path in results.iterdir()}
    with pytest.raises(SamefoldError, match="has stopped this study"):
        redraw(results, None)
    assert [(results / name).read_text() for name in names] == [f"my {name}" for name in names]
    assert (results / "kept/tables/metrics.csv").read_text() == "my scores"
