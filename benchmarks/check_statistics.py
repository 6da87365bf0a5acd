"""How often the comparison cries wolf, and how often the intervals hold the truth. All simulated.

Two logistic regressions each see one half of the features. The halves are equally informative, so
the models are equally good by construction. Rows of a group share an offset in their features and
a bias in their labels.
"""

import sys

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.linear_model import LogisticRegression

from samefold.folds.allocation import held_out_sets
from samefold.metrics.panel import METRICS, validation_score
from samefold.results.comparisons import corrected_t_test
from samefold.results.scores import interval
from samefold.targets.outcome import Outcome

ROWS, FOLDS, FEATURES, DRAWS, METRIC = 480, 5, 8, 500, "macro_f1"
HALVES = np.split(np.arange(FEATURES), 2)
OUTCOME = Outcome(name="simulated", classes=["0", "1"], ordinal=False, positive=1)


def simulate(rng: np.random.Generator, rows: int, groups: int) -> tuple[np.ndarray, ...]:
    group = np.arange(rows) * groups // rows
    X = rng.normal(size=(rows, FEATURES)) + rng.normal(size=(groups, FEATURES))[group]
    latent = 0.4 * X.sum(axis=1) + rng.normal(size=groups)[group] + rng.logistic(size=rows)
    return X, (latent > 0).astype(int), group


def one_study(seed: int, groups: int, population: tuple[np.ndarray, ...]) -> dict[str, bool]:
    X, y, group = simulate(np.random.default_rng(seed), ROWS, groups)
    scores, proba, on_new_groups = np.zeros((2, FOLDS)), np.zeros((ROWS, 2)), []
    for fold, test in enumerate(held_out_sets(y, group, folds=FOLDS, fraction=None, seed=seed)):
        for number, half in enumerate(HALVES):
            model = LogisticRegression().fit(X[~test][:, half], y[~test])
            predicted = model.predict_proba(X[test][:, half])
            scores[number, fold] = validation_score(METRIC, y[test], predicted)
        # The interval is for the second model; its truth is what these fits score on new groups.
        proba[test] = predicted
        new = model.predict_proba(population[0][:, half])
        on_new_groups.append(validation_score(METRIC, population[1], new))

    def covers(clusters: np.ndarray) -> bool:
        rows = pd.DataFrame({"protocol": "p", "y_true": y.astype(str), "group": clusters})
        rows[["p_0", "p_1"]] = proba
        draws = np.concatenate([METRICS[METRIC](p) for p in OUTCOME.resampled(rows, DRAWS, seed)])
        ends, _ = interval(draws, len(set(clusters)), 0.95)
        return ends["ci_low"] <= np.mean(on_new_groups) <= ends["ci_high"]

    return {
        "false positives, corrected t": corrected_t_test(scores[0] - scores[1], 1 / (FOLDS - 1))
        < 0.05,
        "false positives, plain paired t": stats.ttest_rel(*scores).pvalue < 0.05,
        "coverage, resampling groups": covers(group),
        "coverage, resampling rows": covers(np.arange(ROWS)),
    }


def main(studies: int = 500) -> None:
    population = simulate(np.random.default_rng(10**6), 20_000, 20_000)
    rates = {
        f"{groups} groups": pd.DataFrame(
            one_study(s, groups, population) for s in range(studies)
        ).mean()
        for groups in (10, 40)
    }
    print(f"{studies} simulated studies each:")
    print(pd.DataFrame(rates).to_string(float_format="{:.1%}".format))


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
