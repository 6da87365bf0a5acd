"""Tables and spectra with planted effects, and quick models of them to explain."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.base import clone

from samefold.analysis.explaining.held_out import HeldOut, held_out
from samefold.analysis.explaining.inputs import ColumnInputs
from samefold.analysis.explaining.simultaneous import simultaneous
from samefold.core.settings import (
    Block,
    Group,
    Preparation,
    Protocol,
    Selection,
    Target,
    Validation,
)
from samefold.data.binned import BinnedSpectra
from samefold.data.table import Table
from samefold.folds.preprocessing.blocks import plan_columns
from samefold.folds.preprocessing.preprocessor import Preprocessor
from samefold.folds.protocols import make_splits
from samefold.targets.decision import Rule
from samefold.targets.regression import IntervalRule
from samefold.targets.task import define_task
from samefold.training.fitting.fitted import Predictor

OF_GEL = {"Agar": 0.0, "NA": 1.5, "PEG, 10%": -1.5}


@dataclass(frozen=True, kw_only=True)
class Quick(Predictor):
    function: Callable

    @property
    def preprocessors(self):
        return [self.whole]

    def outputs(self, rows, device="cpu"):
        return self.function(rows)


def quick(kind, function, whole=None):
    rule = Rule() if kind.classes else IntervalRule()
    return Quick(name="quick", kind=kind, rule=rule, whole=whole, function=function)


def gathered(table, **place):
    """One model's table, with its intervals."""
    return simultaneous(
        table.assign(**{"target": "t", "protocol": "p", "model": "m"} | place), 0.95
    )


def planted_columns(n=400, seed=0):
    """`signal` of them is the truth. `noise` has no part in it."""
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "rise": rng.uniform(20, 40, n).round(2),
            "fall": rng.normal(0, 1e-3, n),
            "threshold": rng.uniform(0, 100, n).round(1),
            "gel": rng.choice(list(OF_GEL), n),
            "noise": rng.normal(size=n),
        }
    )


def signal(rows):
    steps = 2.0 * (rows["threshold"] > 60) + rows["gel"].map(OF_GEL)
    return (0.15 * (rows["rise"] - 30) - 800 * rows["fall"] + steps).to_numpy(dtype=float)


def held_of(columns, y, model, spectra=None, mz=None, seed=0, **protocol):
    """Groups of five rows, in five folds. `model` is an estimator's maker, or a formula of rows."""
    values = pd.DataFrame(columns).assign(y=y, g=np.arange(len(y)) // 5)
    if spectra is not None:
        usable = np.ones(len(y), dtype=bool)
        spectra = BinnedSpectra(matrix=spectra, mz=mz, usable=usable, preparation=Preparation())
    text = values[["y", "g"]].astype(str)
    table = Table("planted.csv", values, text, np.arange(len(y)), spectra=spectra)
    kind = "regression" if values["y"].dtype.kind == "f" else "classification"
    target = Target(name="t", column="y", kind=kind)
    task = define_task(table, target, Selection(group=Group(column="g")))
    protocol = Protocol(name="p", **{"kind": "grouped"} | protocol)
    splits = make_splits(table, task, protocol, Validation(), seed)

    @cache
    def model_of(fold):
        training, pre, prepared = table.inputs(rows := splits.fold(fold).train), None, np.asarray
        if spectra is None:
            plans = plan_columns(table, task.features, [Block(clip=False)])
            prepared = (pre := Preprocessor.fit(plans, training)).transform
        if not hasattr(model, "fit"):
            return quick(task.kind, model, pre)
        fitted = clone(model).fit(prepared(training), task.y[rows])
        predict = fitted.predict_proba if task.classes else lambda X: fitted.predict(X)[:, None]
        return quick(task.kind, lambda rows: predict(prepared(rows)), pre)

    return held_out(table, task, splits, model_of, seed)


def formula_on_columns(kind, feature):
    """Awkward columns, all with long names, for a target of any kind."""
    rng, n = np.random.default_rng(0), 60
    dose = rng.lognormal(9, 3, n).round() * (rng.random(n) < 0.4)
    columns = {
        feature: np.where(rng.random(n) < 0.2, np.nan, rng.normal(0, 1e-4, n)),
        f"dose of {feature}": dose,
        f"dose of {feature}, again": 2 * dose,
        f"kind of {feature}": [f"{feature} {i}" for i in rng.integers(15, size=n)],
        f"date of {feature}": pd.Timestamp("2020")
        + pd.to_timedelta(rng.integers(900, size=n), "D"),
        f"constant {feature}": 1.0,
    }
    weights = rng.normal(size=(4, kind.width))

    def outputs(rows):
        number, amount, _, name, date, _ = (cells for _, cells in rows.items())
        known = 1e4 * number.fillna(1e-4), amount > 0, name.str[-1] > "4", date.dt.year - 2021
        scores = np.column_stack(known).astype(float) @ weights
        return softmax(scores, axis=1) if kind.classes else 1e-4 * np.exp(scores / 4)

    frame = pd.DataFrame(columns)
    return HeldOut(
        kind=kind,
        inputs=ColumnInputs(len(columns), frame, list(columns), frozenset([f"kind of {feature}"])),
        y=quick(kind, outputs).rule.decide(outputs(frame)),
        groups=np.arange(n) // 3,
        in_table=np.arange(n),
        folds=dict(enumerate(np.split(np.arange(n), 2))),
        model_of=lambda fold: quick(kind, outputs),
        training_per_test=1,
        seed=0,
    )


def planted_spectra(mass, n=120, picked=False, seed=0, bins=6000):
    """Class R has a small peak at `mass`, 25 Da from a tall one that all have. Also 40 others."""
    rng, mz = np.random.default_rng(seed), 2001.5 + 3 * np.arange(bins)
    y = np.array(["R", "S", "S"] * (n // 3))
    masses = np.append(rng.uniform(mz[9], mz[-9], 40), [mass + 25, mass])
    heights = np.append(rng.lognormal(0, 0.5, 40), [2, 1]) * rng.lognormal(0, 0.2, (n, 42))
    heights[y == "S", -1] = 0
    if picked:
        edges = np.append(mz - 1.5, mz[-1] + 1.5)
        rows = [np.histogram(masses + rng.normal(0, 1.5, 42), edges, weights=h)[0] for h in heights]
        return np.array(rows, dtype=np.float32), mz, y
    shapes = np.exp(-0.5 * ((mz - masses[:, None]) * 1000 / masses[:, None]) ** 2)
    return (heights @ shapes + rng.exponential(0.03, (n, bins))).astype(np.float32), mz, y
