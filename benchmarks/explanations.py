"""How well `explain` finds what was planted in simulated tables and spectra.

python benchmarks/explanations.py bands
python benchmarks/explanations.py peaks FOLDER
"""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from samefold.analysis.explaining.explanation import of_columns
from samefold.analysis.explaining.importance import importance_table
from samefold.core.settings import Explain, Importance

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests"))
from planted import gathered, held_of, planted_columns, planted_spectra, signal

SEEDS = range(100, 110)
"""The bands were designed on others."""


def bands() -> None:
    """Four planted effects and five columns of noise, in 300 rows of two classes."""
    records = []
    for model in (LogisticRegression(), RandomForestClassifier(100, random_state=0)):
        for seed in SEEDS:
            rows, rng = planted_columns(300, seed), np.random.default_rng([seed, 1])
            rows = rows.assign(**{f"noise {n}": rng.normal(size=300) for n in range(4)})
            y = np.where(signal(rows) + rng.logistic(size=300) > 0.8, "yes", "no")
            held = held_of(rows, y, model, seed=seed)
            shuffled = importance_table(held, "macro_f1", Importance())
            found = of_columns(held, shuffled, Explain(), 0.95)
            found["directions"] = gathered(found["directions"])
            for table, effects in found.items():
                about = {"model": type(model).__name__, "table": table}
                effects = effects.assign(noise=effects["feature"].str.startswith("noise"), **about)
                records.append(effects.assign(excludes_0=effects.eval("ci_low > 0 or ci_high < 0")))
    print(pd.concat(records).groupby(["model", "noise", "table"])["excludes_0"].mean())


def peaks(folder: str) -> None:
    """Whole studies of 120 spectra of 6,000 bins, as profiles and as lists of picked peaks."""
    (here := Path(folder)).mkdir(parents=True, exist_ok=True)
    models = ["random_forest", "logistic_regression", "MLP"]
    for name, mass, picked in (("profiles", 9137, False), ("picked", 4321, True)):
        matrix, mz, y = planted_spectra(mass, picked=picked, seed=SEEDS[0])
        pd.DataFrame(matrix, columns=mz).to_csv(here / f"{name}.csv", index=False)
        pd.DataFrame({"id": range(len(y)), "y": y}).to_csv(here / "labels.csv", index=False)
        config = {
            "name": name,
            "data": {"path": "labels.csv"},
            "spectra": {"matrix": f"{name}.csv"},
            "targets": {"t": {"column": "y", "positive": "R"}},
            "protocols": {"random": {"kind": "random", "folds": 3}},
            "models": models,
            "tuning": {"trials": 0},
            "search": {"MLP": {"n_layers": 1, "hidden_dim": 32, "max_epochs": 30}},
            "explain": {"models": models},
        }
        (here / "study.yaml").write_text(yaml.safe_dump(config))
        command = ["run", "study.yaml", "tables", "--cores", "1"]
        subprocess.run([sys.executable, "-m", "samefold", *command], cwd=here, check=True)
        found = pd.read_csv(here / f"results/{name}/tables/peaks.csv").query("rank <= 2")
        print(found.assign(off=found["mz"] - mass)[["model", "rank", "off", "shift"]])


if __name__ == "__main__":
    {"bands": bands, "peaks": peaks}[sys.argv[1]](*sys.argv[2:])
