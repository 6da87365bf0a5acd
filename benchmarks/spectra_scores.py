"""The default study on three real sets of spectra. See benchmarks/README.md."""

import argparse
import subprocess
import sys
from pathlib import Path

import pandas as pd
import yaml
from datasets import spectra_config

from samefold.core.csv_files import read_csv

SETS = ("species96", "micromass", "rppa")


def scores(folder: Path, name: str, folds: int, cores: int) -> pd.DataFrame:
    config = spectra_config(name, folder, folds)
    (folder / f"{name}.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
    command = f"-m samefold run {name}.yaml tables --cores {cores}"
    subprocess.run([sys.executable, *command.split()], cwd=folder, check=True)
    metrics = read_csv(folder / "results" / name / "tables/metrics.csv")
    return metrics[metrics["metric"] == "balanced_accuracy"].assign(spectra=name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path("results/spectra"))
    parser.add_argument("--datasets", nargs="+", choices=SETS, default=SETS)
    parser.add_argument("--folds", type=int, default=3)
    parser.add_argument("--cores", type=int, default=2)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    found = pd.concat(
        scores(options.folder, name, options.folds, options.cores) for name in options.datasets
    )
    found["shown"] = [f"{r.value:.3f} ({r.ci_low:.2f}–{r.ci_high:.2f})" for r in found.itertuples()]
    table = found.pivot(index="model", columns="spectra", values="shown")
    print(table.assign(mean=found.groupby("model")["value"].mean().round(3)).to_string())
