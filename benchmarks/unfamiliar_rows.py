"""How often `samefold predict` flags ordinary rows, and how often it catches a planted fault.

The rows are the test rows of real tables under five folds. No model is fitted.
"""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from datasets import CONFIGS, SHARED, config_of, tasks_of

from samefold.data.table import Table
from samefold.folds.preprocessing.blocks import plan_columns
from samefold.folds.preprocessing.preprocessor import Preprocessor

FAULTS = {"x10": lambda v: v * 10, "x1000": lambda v: v * 1000, "-999": lambda v: -999.0}
FAULTS |= {"/1000": lambda v: v / 1000}


def studies() -> Iterator[tuple[str, dict[str, Any]]]:
    """The rule was chosen on every other table of the suite."""
    suite = json.loads((SHARED / "data/suite/suite.json").read_text("utf-8"))
    for number, entry in enumerate(suite):
        ignore = [name for name in entry.get("ignore", []) if not name.startswith("Unnamed: ")]
        data = {"path": str(SHARED / "data/suite" / entry["file"]), "ignore": ignore}
        data |= {"group": entry["group"]} if entry.get("group") else {}
        targets = {"t": {"column": entry["target"], "kind": entry["kind"]}}
        config = {"name": entry["name"], "data": data, "targets": targets}
        yield "held out" if number % 2 else "chosen on", config
    for name in (name for name, config in CONFIGS.items() if "spectra" not in config):
        yield "held out", config_of(name)


def rates(table: Table, features: list[str], train: np.ndarray, test: np.ndarray) -> pd.DataFrame:
    """For each test row. A fault goes into one cell that holds a number other than 0."""
    fitted = Preprocessor.fit(plan_columns(table, features, []), table.inputs(train))
    rows, rng = table.values.iloc[test], np.random.default_rng(0)
    numbers = [name for name in features if table.kind(name) == "number"]
    values, training = rows[numbers].to_numpy(float), table.values.iloc[train][numbers]
    outside = (values < training.min().to_numpy()) | (values > training.max().to_numpy())
    unused = (training.min() == training.max()).to_numpy()
    new = (outside & unused).any(axis=1)
    for name in (name for name in features if table.kind(name) == "text"):
        new |= (rows[name].notna() & ~rows[name].isin(table.values[name].iloc[train])).to_numpy()
    flagged = np.array(fitted.unfamiliar(rows)) != ""
    found = {"flagged": flagged, "new": new, "others": flagged & ~new}
    found["without margin"] = new | outside.any(axis=1)
    column = np.where(np.nan_to_num(values) != 0, rng.random(values.shape), -1).argmax(axis=1)
    at = np.arange(len(rows)), column
    for fault, spoil in FAULTS.items():
        spoiled = values.copy()
        spoiled[at] = spoil(values[at])
        reasons = fitted.unfamiliar(rows.assign(**dict(zip(numbers, spoiled.T, strict=True))))
        found[fault] = [f"{numbers[c]!r} is" in why for c, why in zip(column, reasons, strict=True)]
    return pd.DataFrame(found)


def main() -> None:
    means = {}
    for use, config in studies():
        kinds = ["random", "grouped"][: 1 + ("group" in config["data"])]

        config["protocols"] = {kind: {"kind": kind} for kind in kinds}
        for table, task, splits in tasks_of(config):
            each = [rates(table, task.features, fold.train, fold.test) for fold in splits.folds]
            means.setdefault((use, splits.protocol, config["name"]), 100 * pd.concat(each).mean())
    table = pd.DataFrame(means).T.sort_index()
    by_use = table.groupby(level=[0, 1])
    for title, shares in {"Each": table, "Mean": by_use.mean(), "Median": by_use.median()}.items():
        print(f"{title}, in % of test rows\n{shares.round(1).to_string()}\n")


if __name__ == "__main__":
    main()
