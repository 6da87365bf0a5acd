"""Ablations and learning curves are ordinary units."""

import pandas as pd
import pytest

from builders import snakemake
from edits import write_study

STUDY = {
    "protocols": {"p": {"kind": "leave_one_out", "column": "Site"}},
    "models": ["extra_trees", "ensemble"],
    "search": {"extra_trees": {"n_estimators": 5}},
}
QUESTIONS = {
    "ablations": {"sets": {"no_cells": {"without": "Cell Line"}}, "models": ["ensemble"]},
    "learning_curve": {"shares": [0.5]},
    "subgroups": ["Tissue"],
}


@pytest.mark.long
def test_an_ablation_is_the_study_without_its_columns_and_retrains_no_other_unit(tmp_path):
    def run(name, **keys):
        snakemake(tmp_path / name, write_study(tmp_path / name, []) | STUDY | keys, "tables")
        return tmp_path / name / "results/s"

    folder = run("asked", learning_curve=QUESTIONS["learning_curve"])
    models = {path: path.stat().st_mtime_ns for path in folder.rglob("fold_*.zip")}
    run("asked", **QUESTIONS)
    assert len(models) == 6
    assert models == {path: path.stat().st_mtime_ns for path in models}
    for name in QUESTIONS:
        assert pd.read_csv(folder / f"tables/{name}.csv")["value"].notna().all()

    varied = pd.read_csv(folder / "tables/variant_predictions_t.csv")
    plain = pd.read_csv(
        run("ignored", **{"data.ignore": ["Cell Line"]}) / "tables/predictions_t.csv"
    )
    pd.testing.assert_frame_equal(
        varied.query("protocol == 'p@no_cells'").assign(protocol="p").reset_index(drop=True),
        plain.query("model == 'ensemble'").reset_index(drop=True),
    )
