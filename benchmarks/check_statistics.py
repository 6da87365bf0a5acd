"""How often each test cries wolf or finds a difference, and how often intervals hold the truth.

    python benchmarks/check_statistics.py [choosing] [--store FOLDER]

All studies are simulated; simulated_studies.py says how. Without `choosing`, the designs are those
that had no part in choosing the test.
"""

import argparse
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from simulated_studies import (
    BLIND,
    CHOOSING,
    EQUAL,
    FIRST,
    REPORTING,
    WEAKER,
    Design,
    Study,
    studies_of,
)

from samefold.analysis.comparisons import over_folds
from samefold.analysis.scorer import LEAST_BLOCKS
from samefold.targets.metrics.jackknife import (
    FOR_CHANCE,
    FOR_DIFFERENCES,
    FOR_SCORES,
    Allowance,
    Estimate,
    Tested,
)
from samefold.targets.metrics.panel import METRICS, Predictions
from samefold.targets.metrics.resampling import resampled_weights

LEVEL, BOOTSTRAP_DRAWS = 0.05, 200
DEFAULT, CORRECTED = "group jackknife, as used", "corrected t"


def tested(design: Design, study: Study, model: int, groups: np.ndarray) -> Tested:
    repeats = [
        Predictions(
            y=study.y,
            proba=proba.astype(float),
            weights=np.ones((1, design.rows)),
            positive=design.positive,
            folds=folds,
        )
        for proba, folds in zip(study.proba[model], study.folds, strict=True)
    ]
    return Tested(repeats, [groups] * design.repeats)


def fold_scores(design: Design, own: Tested) -> pd.Series:
    folds, metric = np.arange(design.folds)[:, None], METRICS[design.metric]
    return pd.Series(
        np.hstack([metric(replace(p, weights=1.0 * (p.folds == folds))) for p in own.repeats])
    )


def outcomes(
    design: Design, study: Study, rng: np.random.Generator
) -> Iterator[tuple[str, str, bool]]:
    metric, rows = METRICS[design.metric], rng.permutation(design.rows) % LEAST_BLOCKS
    models = {model: tested(design, study, model, study.groups) for model in (FIRST, EQUAL, WEAKER)}
    by_group = {model: own.jackknives([metric])[0] for model, own in models.items()}
    by_row = {
        m: Tested(own.repeats, [rows] * design.repeats).jackknives([metric])[0]
        for m, own in models.items()
    }
    by_fold = {model: fold_scores(design, own) for model, own in models.items()}
    for other, rate in ((EQUAL, "false positives"), (WEAKER, "power")):
        groups, folds = by_group[FIRST] - by_group[other], by_fold[FIRST] - by_fold[other]
        tests: dict[str, Estimate] = {
            "rows as independent": (by_row[FIRST] - by_row[other]).estimate(Allowance(0)),
            "paired t on folds": over_folds(folds, 0),
            CORRECTED: over_folds(folds, 1 / (design.folds - 1)),
            "group jackknife": groups.estimate(Allowance(0)),
            "group jackknife, variance x 1.5": groups.estimate(Allowance(0.5)),
            DEFAULT: groups.estimate(FOR_DIFFERENCES),
        }
        yield from ((rate, name, own.p_value() < LEVEL) for name, own in tests.items())

    low, high = by_group[FIRST].estimate(FOR_SCORES).interval(1 - LEVEL)
    yield "coverage", DEFAULT, low <= study.on_new_groups <= high
    weights = np.vstack(list(resampled_weights(study.groups, BOOTSTRAP_DRAWS, rng)))
    draws = np.mean([metric(replace(p, weights=weights)) for p in models[FIRST].repeats], axis=0)
    low, high = np.nanquantile(draws, [LEVEL / 2, 1 - LEVEL / 2])
    yield "coverage", "percentile bootstrap of groups", low <= study.on_new_groups <= high

    count = study.groups.max() + 1
    blind = tested(design, study, BLIND, rng.permutation(count)[study.groups] % LEAST_BLOCKS)
    strata = [study.groups * (design.kind == "random")] * design.repeats
    lead = blind.jackknives([metric])[0] - blind.shuffled(metric, strata, rng)
    yield "false alarms", "against chance", lead.estimate(FOR_CHANCE).p_value(metric.sign) < LEVEL


def rates(design: Design, count: int, store: Path) -> pd.Series:
    rng = np.random.default_rng(0)
    found = [
        row for study in studies_of(design, count, store) for row in outcomes(design, study, rng)
    ]
    table = pd.DataFrame(found, columns=["rate", "method", "value"])
    return 100 * table.groupby(["rate", "method"], sort=False)["value"].mean()


def main(designs: list[Design], count: int, store: Path) -> None:
    table = pd.DataFrame([rates(design, count, store) for design in designs], range(len(designs)))
    about = pd.DataFrame(map(vars, designs)).drop(columns=["features", "signal"])
    groups = about["groups"].where(about["groups"] > 0, about["rows"])
    print(f"{count} simulated studies of each design. Rates are in percent.\n")
    own = table.loc[:, table.columns.get_level_values("method").isin([DEFAULT, "against chance"])]
    corrected = table.xs(CORRECTED, axis=1, level="method").add_suffix(", t")
    print(
        about.join(own.droplevel("method", axis=1)).join(corrected).round(1).to_string(index=False)
    )
    summary = {
        "mean": table.mean(),
        "least": table.min(),
        "most": table.max(),
        "8 to 20 groups": table[groups < 40].mean(),
        "10 groups": table[groups == 10].mean(),
        "40 groups": table[groups == 40].mean(),
        "40 or more": table[groups >= 40].mean(),
        "repeated": table[about["repeats"] > 1].mean(),
    }
    print(
        f"\n{pd.DataFrame(summary).sort_index(level=0, sort_remaining=False).round(1).to_string()}"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="?", choices=["choosing"])
    parser.add_argument("--store", type=Path, default=Path("results/simulated_studies"))
    given = parser.parse_args()
    main(*((CHOOSING, 300) if given.designs else (REPORTING, 600)), given.store)
