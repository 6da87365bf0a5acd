"""How often prediction sets hold each class, and intervals each third of the predictions.

    python benchmarks/check_coverage.py [choosing]

Real learners are fitted on simulated grouped studies, and the library fits its rule on their inner
predictions. The baselines have one threshold for all classes, and one width for all rows. Without
`choosing`, the designs are those that had no part in choosing the rules, and real tables follow.
"""

import argparse
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from datasets import config_of, tasks_of
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeRegressor

from samefold.core.settings import Deciding, Tuning, Unit
from samefold.folds.preprocessing.fold import preprocess_fold
from samefold.targets.classification import Classes
from samefold.targets.decision import Rule
from samefold.targets.evidence import Evidence, conformal_limit, votes_of
from samefold.targets.kind import TargetKind
from samefold.targets.regression import IntervalRule, Numbers
from samefold.training.fitting.fitter import Fitter
from samefold.training.fitting.unit import final_fit

STUDIES, NEW_GROUPS, FEATURES = 60, 150, 5
DECIDING = Deciding()
TABLES = ["oasis_dementia", "hepatic_injury", "innsbruck_rain", "nanoparticle_delivery"]
NOISES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "even": np.ones_like,
    "rising": lambda signal: np.exp(0.5 * signal),
    "falling": lambda signal: 0.2 + 1.6 / (1 + np.exp(2 * signal)),
    "at the ends": lambda signal: 0.3 + np.abs(signal),
    "in the middle": lambda signal: 0.2 + np.exp(-(signal**2)),
}


@dataclass(frozen=True)
class Design:
    truth: str | tuple[float, ...]
    """A number's noise, or the classes' shares."""
    learner: Any
    groups: int
    rows: int
    """Of a group, on average."""
    inner_folds: int
    tails: int = 100
    """The noise's degrees of freedom."""

    @property
    def kind(self) -> TargetKind:
        if isinstance(self.truth, str):
            return Numbers(name="y")
        return Classes(name="y", classes=[*map(str, range(len(self.truth)))])

    def __str__(self) -> str:
        learner = type(self.learner).__name__
        return f"{self.truth}, {learner}, {self.groups}x{self.rows}, {self.inner_folds} inner"

    def drawn(self, count: int, rng: np.random.Generator) -> tuple[np.ndarray, ...]:
        """Features, targets and groups. A group shifts both its features and its targets."""
        groups = np.arange(count).repeat(rng.integers(1, 2 * self.rows, count))

        def varying(width: int) -> np.ndarray:
            own = rng.standard_t(self.tails, (len(groups), width))
            return 0.5 * rng.normal(size=(count, width))[groups] + 0.87 * own

        X = varying(FEATURES)
        if isinstance(self.truth, str):
            signal = X[:, :2].sum(axis=1) / np.sqrt(2)
            return X, signal + 0.5 * NOISES[self.truth](signal) * varying(1)[:, 0], groups
        width = len(self.truth)
        logits = X[:, :width] + 0.5 * varying(width) + 1.3 * np.log(self.truth)
        return X, (logits + rng.gumbel(size=logits.shape)).argmax(axis=1), groups


LINEAR, NEAREST = LogisticRegression(), KNeighborsRegressor(15)
TREE = DecisionTreeRegressor(min_samples_leaf=20, random_state=0)
CHOOSING = [
    Design((0.9, 0.1), LINEAR, 50, 8, 5),
    *(
        Design(noise, Ridge(), *size)
        for noise in ("even", "rising", "at the ends")
        for size in ((30, 10, 5), (60, 8, 1), (150, 1, 3))
    ),
]
REPORTING = [
    Design((0.93, 0.07), LINEAR, 60, 10, 5),
    Design((0.93, 0.07), GaussianNB(), 150, 8, 1),
    Design((0.93, 0.07), LINEAR, 40, 8, 1),
    Design((0.93, 0.07), LogisticRegression(C=1e-4), 150, 8, 1),
    Design((0.6, 0.33, 0.07), KNeighborsClassifier(25), 600, 1, 3),
    Design((0.25, 0.25, 0.25, 0.25), GaussianNB(), 25, 20, 5),
    *(
        design
        for noise in ("even", "falling", "in the middle")
        for design in (
            Design(noise, NEAREST, 40, 12, 5),
            Design(noise, Ridge(), 100, 6, 1, tails=4),
            Design(noise, TREE, 500, 1, 3),
            Design(noise, Ridge(), 15, 20, 3),
        )
    ),
]


def baseline(kind: TargetKind, rule: Any, evidence: Evidence) -> Rule | IntervalRule:
    if kind.classes:
        errors = -evidence.proba[np.arange(len(evidence.y)), evidence.y]
        limit = conformal_limit(errors, evidence.groups, DECIDING.coverage)
        return replace(rule, class_thresholds=(), set_threshold=-(limit or 0))
    errors = np.abs(evidence.y - rule.calibrated(evidence.proba)[:, 0])
    limit = conformal_limit(errors, evidence.groups, DECIDING.coverage)
    return replace(rule, knots=(), half_width=limit or errors.max())


def measured(
    kind: TargetKind, rule: Any, evidence: Evidence, outputs: np.ndarray, *tested: np.ndarray
) -> Iterator[dict[str, Any]]:
    """Coverage by groups: of all test rows, and of each class or third of the predictions."""
    y, groups = tested
    for name, used in (("baseline", baseline(kind, rule, evidence)), ("samefold", rule)):
        sets = used.sets(outputs)
        if kind.classes:
            held, size, parts = sets[np.arange(len(y)), y], sets.sum(axis=1), y
        else:
            held, size = (sets[:, 0] <= y) & (y <= sets[:, 1]), np.ptp(sets, axis=1)
            parts = outputs[:, 0].argsort().argsort() * 3 // len(y)
        found = {"rule": name, "size": size.mean(), "all": _by_groups(held, groups)}
        yield found | {
            str(part): _by_groups(held[parts == part], groups[parts == part])
            for part in np.unique(parts)
        }


def _by_groups(held: np.ndarray, groups: np.ndarray) -> float:
    return np.average(held, weights=votes_of(groups))


def simulated(design: Design, rng: np.random.Generator) -> Iterator[dict[str, Any]]:
    """The model is fitted again on all rows, as a final one is."""
    kind, (X, y, groups) = design.kind, design.drawn(design.groups, rng)
    new_X, *tested = design.drawn(NEW_GROUPS * (5 if design.rows == 1 else 1), rng)

    def outputs(trained: np.ndarray, rows: np.ndarray) -> np.ndarray:
        coding = kind.coding(y[trained])
        fitted = clone(design.learner).fit(X[trained], coding.for_estimator(y[trained]))
        return coding.from_estimator(fitted, rows)

    inner = groups % (design.inner_folds if design.inner_folds > 1 else 5)
    held = [inner == number for number in range(design.inner_folds)]
    rows = np.concatenate([*map(np.flatnonzero, held)])
    own, new = np.split(outputs(groups >= 0, np.vstack([X, new_X])), [len(X)])
    evidence = Evidence(
        rows=rows,
        inner=inner[rows],
        groups=groups[rows],
        y=y[rows],
        proba=np.vstack([outputs(~mask, X[mask]) for mask in held]),
        training_y=y,
        training_proba=own,
    )
    rule = kind.fit_rule(evidence, DECIDING, kind.default_metric, 0)
    return measured(kind, rule, evidence, rule.calibrated(new), *tested)


def real(name: str) -> Iterator[dict[str, Any]]:
    """Each fold of two models with their defaults."""
    models = ["logistic_regression", "svm"]
    ((table, task, splits),) = tasks_of(config_of(name, models=models, tuning={"inner_folds": 3}))
    for fold in splits.folds:
        data, preprocessors = preprocess_fold(table, task, splits, fold.number, [])
        groups = task.group_codes()[fold.test] if splits.grouped else fold.test
        for model in models:
            unit = Unit(target=task.name, protocol="tested", fold=fold.number, model=model, seed=0)
            fitter = Fitter(unit, Tuning(metric=task.kind.default_metric), data)
            search = {"best_trial": None, "params": fitter.model.defaults, "trials": []}
            fitted = final_fit(fitter, search, preprocessors, task, splits, DECIDING)[0]
            outputs, y = fitted.outputs(table.inputs(fold.test)), task.y[fold.test]
            yield from measured(task.kind, fitted.rule, fitted.evidence, outputs, y, groups)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="?", choices=["choosing"])
    is_choosing, rng = parser.parse_args().designs, np.random.default_rng(0)

    def show(title: object, found: list[dict[str, Any]]) -> None:
        means = pd.DataFrame(found).groupby("rule").mean().rename_axis(None)
        print(title, means.to_string(float_format="{:.3f}".format), sep="\n", flush=True)

    for design in CHOOSING if is_choosing else REPORTING:
        show(design, [found for _ in range(STUDIES) for found in simulated(design, rng)])
    for name in [] if is_choosing else TABLES:
        show(name, list(real(name)))


if __name__ == "__main__":
    main()
