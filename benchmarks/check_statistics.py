"""How often the test of two models cries wolf or finds a difference, and how often a score's
interval holds the truth.

    python benchmarks/check_statistics.py [choosing] [--store FOLDER]

All studies are simulated; simulated_studies.py says how. Without `choosing`, the designs are those
that had no part in choosing the test.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from simulated_studies import CHOOSING, EQUAL, FIRST, REPORTING, WEAKER, Design, Study, studies_of

import samefold
from samefold.analysis.comparisons import compared
from samefold.analysis.jackknife import FOR_SCORES, Estimate, Tested
from samefold.analysis.scorer import Scorer
from samefold.core.settings import Statistics
from samefold.targets.classification import Classes
from samefold.targets.metrics.panel import METRICS, Predictions

LEVEL, MODELS = 0.05, (FIRST, EQUAL, WEAKER)


def as_run(design: Design, study: Study) -> list[float]:
    """The p-values of the equal and of the weaker model against the first."""
    if design.repeats == 1 and not design.fitted:
        outputs = {str(model): study.proba[model, 0] for model in MODELS}
        found = samefold.compare(study.y, outputs, study.groups, study.folds[0], design.metric)
        return found["p_value"][1:].tolist()
    # `compare` takes neither repeats nor thresholds, so these go to the function that it calls.
    kind = Classes(name="y", classes=[*map(str, range(design.classes))], positive=design.positive)
    shared = {"row": range(design.rows), "group": study.groups, "y_true": kind.spelled(study.y)}
    first, *others = (
        pd.concat(
            pd.DataFrame(
                shared
                | {"repeat": repeat, "fold": folds, "seen": False}
                | kind.output_columns(study.proba[model, repeat])
                | {"y_pred": kind.spelled(study.decided[model, repeat])}
            )
            for repeat, folds in enumerate(study.folds)
        )
        for model in MODELS
    )
    scorer = Scorer(kind, METRICS[design.metric], Statistics(), 0, design.fitted)
    return [test["p_value"] for test in compared(others, first, "", scorer)]


def repeats_of(design: Design, study: Study, model: int) -> list[Predictions]:
    return [
        Predictions(
            y=study.y,
            proba=study.proba[model, repeat].astype(float),
            decided=study.decided[model, repeat].astype(int),
            weights=np.ones((1, design.rows)),
            positive=design.positive,
            folds=folds,
        )
        for repeat, folds in enumerate(study.folds)
    ]


def corrected_t(design: Design, one: list[Predictions], other: list[Predictions]) -> float:
    """The p-value of Nadeau and Bengio (2003), from the differences in each fold."""
    folds, metric = np.arange(design.folds)[:, None], METRICS[design.metric]
    differences = np.subtract(
        *(
            np.hstack([metric(replace(p, weights=1.0 * (p.folds == folds))) for p in repeats])
            for repeats in (one, other)
        )
    )
    variance = (1 / len(differences) + 1 / (design.folds - 1)) * differences.var(ddof=1)
    return Estimate(differences.mean(), np.sqrt(variance) or np.nan, len(differences) - 1).p_value()


def outcomes(design: Design, study: Study) -> dict[tuple[str, str], bool]:
    repeats = {model: repeats_of(design, study, model) for model in MODELS}
    left_out = {
        model: Tested(rows, [study.groups] * design.repeats).jackknives([METRICS[design.metric]])[0]
        for model, rows in repeats.items()
    }
    sizes, found = np.bincount(study.groups), {}
    halved = max(1, (sizes.sum() ** 2 / (sizes**2).sum() - 1) / 2)
    rates = {EQUAL: "false positives", WEAKER: "power"}
    for (other, rate), p_value in zip(rates.items(), as_run(design, study), strict=True):
        plain = (left_out[FIRST] - left_out[other]).estimate(0.5)
        found[rate, "samefold"] = p_value < LEVEL
        found[rate, "halved freedom"] = replace(plain, freedom=halved).p_value() < LEVEL
        found[rate, "corrected t"] = corrected_t(design, repeats[FIRST], repeats[other]) < LEVEL
    low, high = left_out[FIRST].estimate(FOR_SCORES).interval(1 - LEVEL)
    return found | {("coverage", "samefold"): low <= study.on_new_groups <= high}


def main(designs: list[Design], count: int, store: Path) -> None:
    table = 100 * pd.DataFrame(
        pd.DataFrame([outcomes(design, study) for study in studies_of(design, count, store)]).mean()
        for design in designs
    )
    table.columns = [f"{rate}, {method}" for rate, method in table]
    about = pd.DataFrame(map(vars, designs)).drop(columns=["features", "signal"])
    groups = about["groups"].where(about["groups"] > 0, about["rows"])
    print(f"{count} simulated studies of each design. Rates are in percent.\n")
    print(about.join(table).round(1).to_string(index=False))
    summary = {
        "mean": table.mean(),
        "least": table.min(),
        "most": table.max(),
        "8 to 15 groups": table[groups <= 15].mean(),
        "40 or more": table[groups >= 40].mean(),
        "40 or more, where halved freedom holds": table[
            (groups >= 40) & (table["false positives, halved freedom"] < 7.5)
        ].mean(),
    }
    print(f"\n{pd.DataFrame(summary).sort_index().round(1).to_string()}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("designs", nargs="?", choices=["choosing"])
    parser.add_argument("--store", type=Path, default=Path("results/simulated_studies"))
    given = parser.parse_args()
    main(*((CHOOSING, 300) if given.designs else (REPORTING, 400)), given.store)
