"""How often `samefold predict` flags ordinary rows, how often it catches a planted fault, and how
much larger the errors of flagged rows are.

The rows are the test rows of real tables under five folds, of whole groups where there are any.
"""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from datasets import CONFIGS, SHARED, config_of, tasks_of
from sklearn.ensemble import ExtraTreesRegressor

from samefold.data.table import Table
from samefold.folds.familiarity import Familiarity, drawn_splits
from samefold.folds.preprocessing.blocks import plan_columns
from samefold.folds.preprocessing.preprocessor import Preprocessor
from samefold.folds.splits import Fold
from samefold.targets.task import Task

PLANTED = 100
"""Rows of each fold."""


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


def planted(rows: pd.DataFrame, training: pd.DataFrame) -> dict[str, pd.DataFrame]:
    rng, numbers = np.random.default_rng(0), training.select_dtypes("number")
    numbers = numbers.loc[:, numbers.nunique() > 2]
    low, high = numbers.min(), numbers.max()

    def one_cell(values: pd.Series) -> pd.DataFrame:
        chosen = rng.choice(values.index, len(rows))
        return rows.assign(**{n: rows[n].mask(chosen == n, value) for n, value in values.items()})

    related = numbers.corr(min_periods=len(numbers) // 2).fillna(0).stack()
    related = related[[a < b for a, b in related.index]]
    a, b = related.abs().idxmax()
    against = numbers[b].quantile(0.05 if related[a, b] > 0 else 0.95)
    negative = {"negative": one_cell(-0.05 * high[low >= 0])} if (low >= 0).any() else {}
    return negative | {
        "beyond": one_cell(high + 2 * (high - low)),
        "all highest": rows.assign(**high),
        "pair": rows.assign(**{a: numbers[a].quantile(0.95), b: against}),
        "shuffled": rows.apply(lambda c: c.sample(frac=1, random_state=rng).set_axis(c.index)),
    }


def judged(table: Table, task: Task, fold: Fold, grouped: bool) -> tuple[pd.DataFrame, pd.Series]:
    """Each test row; and the share of each kind of planted row that was flagged."""
    training, rows = (table.values.iloc[part][task.features] for part in (fold.train, fold.test))
    fitted = Preprocessor.fit(plan_columns(table, task.features, []), training)
    held_out = drawn_splits(task, fold.train, grouped, 0)
    familiarity = Familiarity.fit(table, task.features, fold.train, held_out)

    def flagged(rows: pd.DataFrame) -> np.ndarray:
        as_a_whole = familiarity.judge(rows)["reason"].to_numpy() != ""
        return as_a_whole | (np.array(fitted.unfamiliar(rows)) != "")

    new = [any("never" in why for why in found.values()) for found in fitted.outside(rows)]
    truth = task.kind.as_outputs(task.y.clip(min=0) if task.classes else task.y)
    trees = ExtraTreesRegressor(30, min_samples_leaf=2, max_features=0.5, random_state=0)
    trees.fit(fitted.transform(training), truth[fold.train].squeeze())
    guesses = trees.predict(fitted.transform(rows)).reshape(len(rows), -1)
    errors = np.abs(guesses - truth[fold.test]).sum(axis=1)
    some = rows.sample(min(PLANTED, len(rows)), random_state=0)
    caught = {name: flagged(spoiled).mean() for name, spoiled in planted(some, training).items()}
    return pd.DataFrame({"flagged": flagged(rows), "new": new, "error": errors}), pd.Series(caught)


def main() -> None:
    found = {}
    for use, config in studies():
        grouped = "group" in config["data"]
        config["protocols"] = {"p": {"kind": "grouped" if grouped else "random"}}
        table, task, splits = tasks_of(config)[0]
        each, caught = zip(*(judged(table, task, f, grouped) for f in splits.folds), strict=True)
        rows = pd.concat(each)
        errors = rows.groupby("flagged")["error"].mean()
        shares = {"flagged": rows["flagged"].mean(), "new": rows["new"].mean()}
        shares["of the others"] = rows.loc[~rows["new"], "flagged"].mean()
        ratio = {"error ratio": errors.get(True, np.nan) / errors[False]}
        found[use, config["name"]] = {
            **100 * pd.Series(shares),
            **100 * sum(caught) / len(caught),
            **ratio,
        }
    table = pd.DataFrame(found).T.sort_index()
    by_use = table.groupby(level=0)
    for title, shares in {"Each": table, "Mean": by_use.mean(), "Median": by_use.median()}.items():
        print(f"{title}, in % of rows\n{shares.round(2).to_string()}\n")


if __name__ == "__main__":
    main()
