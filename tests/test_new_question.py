"""A question is one module, one template and one figure. new_question/ holds such a three."""

import re
import shutil

import pandas as pd
import pytest

from builders import ROOT, TINY, snakemake

STUDY = TINY | {
    "protocols": {"p": {"kind": "grouped", "folds": 2}},
    "models": ["knn"],
    "tuning": {"trials": 0},
    "figures": {"formats": ["png"], "dpi": 50},
}


@pytest.mark.long
def test_three_files_give_a_table_a_figure_and_their_text(tmp_path):
    copy = tmp_path / "checkout"
    for folder in ("scripts", "rules", "envs"):
        shutil.copytree(ROOT / folder, copy / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(ROOT / "Snakefile", copy)
    shutil.copytree(ROOT / "tests/new_question", copy / "scripts/samefold", dirs_exist_ok=True)
    snakemake(tmp_path, STUDY, workflow=copy, cores=1)

    results = tmp_path / "results/tiny"
    values = pd.read_csv(results / "tables/by_fold.csv")["value"]
    panel = pd.read_csv(results / "tables/fold_metrics.csv").query("metric == 'macro_f1'")
    assert values.tolist() == pytest.approx(panel["value"].tolist())
    draft = (results / "manuscript/results.md").read_text()
    (ends,) = re.findall(r"of nearest neighbours ran from (\S+) to (\S+) \(Table S", draft)
    assert ends == tuple(f"{end:.{len(ends[1]) - 2}f}" for end in values.agg(["min", "max"]))
    assert "Test macro F1 on Printability in each fold. The data are simulated." in draft
    assert "Each fold was also scored by itself." in (results / "methods.md").read_text()
    assert "| Model | Fold | Score |" in (results / "manuscript/tables.md").read_text()
    assert "How much do the folds differ?" in (results / "report.html").read_text()

    with (copy / "scripts/samefold/analysis/questions/by_fold.py").open("a") as module:
        module.write("\nEDITED = True\n")
    planned = snakemake(tmp_path, STUDY, "-n", "tables", workflow=copy, cores=1)
    assert re.findall(r"^(?:local)?rule (\w+):", planned, re.MULTILINE) == [
        "ask_question",
        "tables",
    ]
    assert "question=by_fold" in planned
