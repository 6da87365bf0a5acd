"""What the report says of a target with two classes: its rates, threshold and calibration."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from samefold.analysis.finished import Results
from samefold.analysis.thresholds import COUNTS, DEFAULT, REQUIRED, YOUDEN
from samefold.core.phrases import capitalised, counted, joined, span
from samefold.report.exhibits import Printed
from samefold.report.markup import with_interval
from samefold.targets.labelling import RESISTANT
from samefold.targets.metrics.panel import METRICS
from samefold.targets.thresholds import positives_needed

DIAGNOSTIC, ERRORS = (
    ["sensitivity", "specificity", "ppv", "npv"],
    ["very_major_error", "major_error"],
)
CALIBRATION = ["calibration_slope", "calibration_intercept"]


def rates_of(results: Results, target: str) -> pd.DataFrame:
    """The rows of thresholds.csv for the models that learn, in their order; or none."""
    if not results.has("thresholds"):
        return pd.DataFrame()
    rows = results.table("thresholds", target)
    rows = rows[rows["model"].isin(filter(results.learns, results.models))]
    return rows.sort_values("model", key=lambda own: own.map(results.models.index), kind="stable")


def _positive(results: Results, target: str) -> str:
    return results.provenance["targets"][target]["positive"]


def _is_resistance(results: Results, target: str) -> bool:
    asked = results.config["deciding"]["very_major_error"]
    named = results.config["targets"][target]["positive"] is not None
    return bool((asked and named) or RESISTANT.fullmatch(_positive(results, target).casefold()))


def _of_best(results: Results, target: str) -> tuple[str, pd.DataFrame]:
    rows = rates_of(results, target).query("used and protocol == @results.headline")
    model = best if results.learns(best := results.best(target)) else rows["model"].iloc[0]
    return model, rows[rows["model"] == model].set_index("metric")


def rates(results: Results, target: str, brief: bool = False) -> Iterator[str]:
    """Of the best model under the headline protocol."""
    if rates_of(results, target).empty:
        return
    model, rows = _of_best(results, target)
    first, resistance = rows.iloc[0], _is_resistance(results, target)
    lead = _leading(results, target)
    yield (
        f"With {_positive(results, target)} as the {'resistant' if resistance else 'positive'} "
        f"class, {results.label(model)} has {_said(rows, lead, results.level) or 'no rates'}."
    )
    if not brief:
        if more := _said(rows, [name for name in DIAGNOSTIC if name not in lead]):
            yield f"It has {more}."
        yield from _counts_and_threshold(results, first)
    if first["rule"] == REQUIRED:
        yield from _requirement(results, rows)


def rates_under(results: Results, target: str, protocol: str, model: str) -> str:
    """The two leading rates as a phrase, which is empty where there are none."""
    if (rows := rates_of(results, target)).empty:
        return ""
    rows = rows[rows["used"] & (rows["protocol"] == protocol) & (rows["model"] == model)]
    return "" if rows.empty else _said(rows.set_index("metric"), _leading(results, target))


def _leading(results: Results, target: str) -> list[str]:
    return ERRORS if _is_resistance(results, target) else DIAGNOSTIC[:2]


def _said(rows: pd.DataFrame, names: list[str], level: str = "") -> str:
    return joined(
        f"a {METRICS[name].label} of {with_interval(own, level * (not n), percent=True)}"
        for n, (name, own) in enumerate(rows.loc[names].dropna(subset="value").iterrows())
    )


def _counts_and_threshold(results: Results, row: pd.Series) -> Iterator[str]:
    counts = joined(counted(round(row[name]), name[:-1].replace("_", " ")) for name in COUNTS)
    mean = ", on average over repeats" * (results.protocols[row["protocol"]].repeats > 1)
    yield f"The test rows hold {counts}{mean}."
    fixed = row["rule"] == DEFAULT and row["threshold_low"] == row["threshold_high"] == 0.5
    chosen = f"a threshold, which each fold chose on its inner predictions ({_threshold(row)})"
    yield f"A row counts as positive if its probability reaches {0.5 if fixed else chosen}."


def _required(results: Results, required: float) -> str:
    if results.config["deciding"]["very_major_error"]:
        return f"a very major error rate of at most {100 * (1 - required):g}%"
    return f"a sensitivity of at least {100 * required:g}%"


def _requirement(results: Results, rows: pd.DataFrame) -> Iterator[str]:
    own, required = rows.loc["sensitivity"], rows["required"].iloc[0]
    what = _required(results, required)
    outcome = "the test rows have no positive one to check that on"
    if own["value"] >= required:
        outcome = "the test rows meet that"
        if pd.notna(own["ci_low"]):
            whole = own["ci_low"] >= required
            outcome += (
                ", as does the whole interval" if whole else ", but part of the interval does not"
            )
    elif pd.notna(own["value"]):
        outcome = "the test rows fall short of that"
        if pd.notna(own["ci_high"]):
            outcome += (
                f", by {'more' if own['ci_high'] < required else 'no more'} than chance explains"
            )
    yield f"The threshold behind the predicted classes was set for {what}; {outcome}."
    if not own["promised"]:
        yield (
            "There were too few positive rows to promise that rate: it takes "
            f"{positives_needed(required)} independent ones, and a fold's inner predictions were "
            f"worth {int(own['positives'])}."
        )


def calibration(results: Results, target: str) -> Iterator[str]:
    if rates_of(results, target).empty:
        return
    model, _ = _of_best(results, target)
    rows = results.table("metrics", target).query(
        "protocol == @results.headline and model == @model"
    )
    slope, intercept = (rows.set_index("metric").loc[name] for name in CALIBRATION)
    for own, ideal, below, above in (
        (slope, 1, "too extreme", "too timid"),
        (intercept, 0, "too high on the whole", "too low on the whole"),
    ):
        if pd.notna(own["value"]):
            fault = below if own["ci_high"] < ideal else above if own["ci_low"] > ideal else ""
            yield (
                f"The {METRICS[own.name].label} of {results.label(model)} is "
                f"{with_interval(own)}, where {ideal} is ideal"
                + f", so its probabilities are {fault}" * bool(fault)
                + "."
            )


def hints(results: Results, target: str) -> Iterator[str]:
    """For the report's reader, and not for a manuscript."""
    if rates_of(results, target).empty:
        return
    metric, rule = results.metric_of(target), _of_best(results, target)[1]["rule"].iloc[0]
    if rule == REQUIRED and metric.of_decisions and metric.name != "specificity":
        yield (
            f"Each model's {metric.label}, and so every test of it, depends on that threshold. To "
            "compare the models apart from it, set `tuning.metric: roc_auc`."
        )
    for name in results.kind(target).classes:
        if RESISTANT.fullmatch(name.casefold()) and not _is_resistance(results, target):
            yield (
                f"If {name} is the resistant class, add `targets.{target}.positive: {name}`. As it "
                "is, the very major and major errors in metrics.csv are the wrong way round."
            )


def _threshold(row: Any) -> str:
    return span([row["threshold_low"], row["threshold_high"]], "#.2g")


def two_class_tables(results: Results, target: str) -> Iterator[Printed]:
    if (every := rates_of(results, target)).empty:
        return
    positive, metrics = _positive(results, target), results.table("metrics", target)
    names = [*ERRORS, *DIAGNOSTIC[2:]] if _is_resistance(results, target) else DIAGNOSTIC
    ways = {
        DEFAULT: "each model's own threshold",
        YOUDEN: "the threshold with the greatest sum of sensitivity and specificity",
        REQUIRED: f"the threshold for {_required(results, every['required'].max())}",
    }
    for (protocol, used), rows in every.groupby(["protocol", "used"], sort=False):
        where, first = f"{results.title(target)}, {protocol}", rows.drop_duplicates("model")
        table = {"Model": [*map(results.label, first["model"])]}
        own = table | {"Threshold": [*map(_threshold, first.to_dict("records"))]}
        own |= {capitalised(METRICS[n].label): _cells(rows, n, percent=True) for n in names}
        note = (
            f"The positive class is {positive}. In brackets are {results.level} intervals. The "
            "threshold is a probability, with its range over folds. No test row had a say in it."
        )
        if few := [*map(results.label, first.loc[first["promised"].eq(False), "model"])]:
            note += f" There were too few positive rows to promise the rate for {joined(few)}."
        yield Printed(
            kind="rates" if used else "rates_at_youden",
            target=target,
            protocol=protocol,
            caption=f"Test rates at {ways[first['rule'].iloc[0]]}: {where}.",
            table=pd.DataFrame(own),
            note=note,
            source="thresholds",
        )
        if used:
            scores = first[["protocol", "model"]].merge(metrics)
            shown = [*CALIBRATION, "brier"]
            table |= {capitalised(METRICS[name].label): _cells(scores, name) for name in shown}
            yield Printed(
                kind="calibration",
                target=target,
                protocol=protocol,
                caption=f"Calibration of the probability of {positive} on test rows: {where}.",
                table=pd.DataFrame(table),
                note=f"In brackets are {results.level} intervals. The ideal slope is 1, and the "
                "ideal intercept 0.",
                source="metrics",
            )


def _cells(rows: pd.DataFrame, metric: str, percent: bool = False) -> list[str]:
    own = rows[rows["metric"] == metric].to_dict("records")
    return [with_interval(row, percent=percent) for row in own]


def two_class_methods(results: Results) -> Iterator[str]:
    targets = [target for target in results.targets if not rates_of(results, target).empty]
    if not targets:
        return
    classes = joined(f"{_positive(results, target)} for {target}" for target in targets)
    yield f"The positive class was {classes}."
    if any(_is_resistance(results, target) for target in targets):
        yield (
            "The very major error rate was the share of resistant rows predicted susceptible, and "
            "the major error rate that of susceptible rows predicted resistant."
        )
    if results.statistics.draws:
        yield (
            "Sensitivity, specificity and predictive values had Wilson intervals, for the "
            "effective number of rows that the jackknife's variance implied."
        )
    yield (
        "The calibration slope came from a logistic regression of the class on the logit of its "
        "test probability, and the intercept from the same with the slope fixed at 1. Decision "
        "curves showed the net benefit of Vickers and Elkin (2006)."
    )
