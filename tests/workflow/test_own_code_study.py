"""A study whose metric and model are in files beside a config in another folder."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import yaml

CONFIG = {
    "name": "s",
    "data": {"path": "rows.csv"},
    "targets": {"t": {"column": "y", "kind": "regression"}},
    "protocols": {"p": {"kind": "random", "test_fraction": 0.4}},
    "models": ["own"],
    "custom_models": {"own": {"class": "mine.Model", "space": {"alpha": [1, 1000]}}},
    "tuning": {"trials": 2, "metric": "mape"},
    "statistics": {"draws": 20},
    "figures": {"formats": ["png"], "dpi": 50},
}
METRICS = {"mape": "mine.mape", "bias": {"function": "mine.bias", "label": "mean excess"}}
CODE = """
import pathlib
import numpy as np
from sklearn.linear_model import Ridge

pathlib.Path({mark!r}).touch()

def mape(y, p, sample_weight): return np.average(abs(p / y - 1), weights=sample_weight)
def bias(y, p, sample_weight): return {factor} * np.average(p - y, weights=sample_weight)
class Model(Ridge): pass
"""


@pytest.mark.long
def test_own_code_reaches_the_report_and_only_a_run_or_trust_imports_it(tmp_path, warm):
    def run(factor, stage):
        (beside / "mine.py").write_text(CODE.format(mark=str(mark), factor=factor))
        assert (done := samefold("run", "config/s.yaml", stage)).returncode == 0, done.stderr
        scores = pd.read_csv(results / "tables/metrics.csv").set_index("metric")
        return scores, (results / "models/t/p/own/fold_0.zip").stat().st_mtime_ns

    def samefold(*words):
        command = [sys.executable, "-P", "-m", "samefold", *words]
        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)

    x = np.random.default_rng(0).uniform(1, 2, size=(60, 3))
    pd.DataFrame(x[:, :2], columns=["a", "b"]).assign(y=x.sum(axis=1)).to_csv(
        tmp_path / "rows.csv", index=False
    )
    beside, results, mark = tmp_path / "config", tmp_path / "results/s", tmp_path / "imported"
    beside.mkdir()
    (beside / "s.yaml").write_text(yaml.safe_dump(CONFIG | {"metrics": METRICS}))
    (scores, fitted), (doubled, refitted) = run(1, "tables"), run(2, "all")

    rows = pd.read_csv(results / "tables/predictions_t.csv")
    low, value, high = scores.loc["mape", ["ci_low", "value", "ci_high"]]
    assert low < value < high
    assert value == pytest.approx((rows["y_pred"] / rows["y_true"] - 1).abs().mean())
    assert doubled["value"]["bias"] == pytest.approx(2 * scores["value"]["bias"])
    assert fitted == refitted
    for file in ("report.html", "manuscript/tables.md"):
        assert "mean excess" in (results / file).read_text(encoding="utf-8").lower()

    mark.unlink()
    (beside / "mine.py").unlink()
    predicting = "predict", "results/s", "rows.csv", "--output", "new.csv"
    assert samefold("status", "results/s").returncode == 0
    assert samefold("figures", "results/s").returncode == 0
    assert "--trust" in samefold(*predicting).stderr
    assert not mark.exists()
    assert (done := samefold(*predicting, "--trust")).returncode == 0, done.stderr
