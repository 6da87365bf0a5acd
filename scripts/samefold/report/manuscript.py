"""Tables ready for a manuscript."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import pandas as pd

from samefold.analysis.comparisons import UNDECIDED, relation
from samefold.analysis.finished import Results
from samefold.analysis.leaderboard import ALSO_SHOWN
from samefold.core.phrases import capitalised, joined
from samefold.report.exhibits import Printed
from samefold.report.markup import p_shown, with_interval
from samefold.report.questions import Question, asked, intervals
from samefold.report.table_1 import table_1
from samefold.report.two_classes import two_class_tables
from samefold.targets.metrics.panel import METRICS

SPELLED_OUT = {
    "mcc": "MCC, Matthews correlation coefficient.",
    "roc_auc": "AUROC, area under the ROC curve.",
    "ccc": "Concordance, Lin's concordance correlation coefficient.",
    "rmse": "RMSE, root mean squared error.",
    "mae": "MAE, mean absolute error.",
}
SOURCES = {"leaderboard": "metrics", "scores": "metrics", "undecided": "comparisons"}
"""Other kinds of table have their tidy table's name."""


class _Kind(NamedTuple):
    make: Callable[[Results, pd.DataFrame], pd.DataFrame]
    caption: str
    note: str | Callable[[Results, pd.DataFrame], str] = ""


def printed_tables(results: Results, target: str) -> list[Printed]:
    """Each kind of table for each protocol, the headline protocol first."""
    results = results.of(target)
    printed = [*table_1(results, target), *two_class_tables(results, target)]
    for kind, (make, caption, note) in _kinds(results, target).items():
        source = _source(results, kind, target)
        for protocol, own in source.groupby("protocol", sort=False):
            order = own["model"].map(results.models.index).argsort(kind="stable")
            table = make(results, own.iloc[order])
            table["Model"] = table["Model"].map(results.label)
            printed.append(
                Printed(
                    kind=kind,
                    target=target,
                    protocol=protocol,
                    caption=f"{capitalised(caption)}: {results.title(target)}, {protocol}.",
                    table=table,
                    note=note(results, own) if callable(note) else note,
                    source=SOURCES.get(kind, kind),
                )
            )
    return sorted(printed, key=lambda own: own.protocol not in ("", results.headline))


def _kinds(results: Results, target: str) -> dict[str, _Kind]:
    name, kind = results.metric_of(target).label, results.kind(target)
    coverage, reference = results.config["deciding"]["coverage"], results.statistics.reference
    spelled = " ".join(SPELLED_OUT[own] for own in kind.also_shown if own in SPELLED_OUT)
    kinds = {
        "leaderboard": _Kind(_leaderboard, "test scores", partial(_scores_note, spelled)),
        "scores": _Kind(
            _scores,
            f"test scores with their {results.level} intervals",
            partial(_scores_note, spelled),
        ),
        "comparisons": _Kind(
            _comparisons,
            f"difference in {name} from {results.label(str(reference))}",
            _comparisons_note,
        ),
        "undecided": _Kind(
            _undecided,
            f"what it would take to show a difference in {name}",
            "“Could have been shown” is the difference that these data find four times in five.",
        ),
        "gaps": _Kind(
            _gaps,
            f"{name} on training, validation and test rows, and the budget",
            "Trials and seconds are summed over folds.",
        ),
        kind.table: _Kind(_as_it_is, kind.words.table),
        "ensemble_weights": _Kind(_weights, "the ensemble's weights over folds"),
        "coverage": _Kind(_coverage, f"test coverage of {100 * coverage:g}% {kind.words.sets}"),
    }
    for key, question in asked(results).items():
        caption = question.caption.format(metric=name)
        kinds[key] = _Kind(partial(_of_question, question), caption, question.note)
    return kinds


def _of_question(question: Question, results: Results, rows: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({"Model": rows["model"]} | question.table(results, rows))


def _leaderboard(results: Results, metrics: pd.DataFrame) -> pd.DataFrame:
    metric = results.metric_of(metrics["target"].iloc[0])
    rows = metrics[metrics["metric"] == metric.name]
    values = metrics.pivot(index="model", columns="metric", values="value").loc[rows["model"]]
    table = {
        "Model": rows["model"].tolist(),
        capitalised(metric.label): rows["value"].tolist(),
        **intervals(results, rows),
    }
    others = [name for name in (*ALSO_SHOWN, "brier") if name != metric.name and name in values]
    table |= {capitalised(METRICS[m].label): values[m].tolist() for m in others}
    if len(rows) > 1:
        ranks = rows["value"].rank(ascending=metric.lower_is_better, method="min")
        table["Rank"] = ranks.astype("Int64").array
    return pd.DataFrame(table)


def _scores_note(spelled: str, results: Results, rows: pd.DataFrame) -> str:
    if not results.has_folds(*rows.iloc[0][["target", "protocol"]]):
        return spelled
    but = ", but AUROC is the mean of the folds'" * bool(rows["metric"].eq("roc_auc").any())
    return f"Scores are pooled over the test rows of all folds{but}. {spelled}"


def _scores(results: Results, metrics: pd.DataFrame) -> pd.DataFrame:
    primary = results.metric_of(metrics["target"].iloc[0]).name
    table = {"Model": list(metrics["model"].unique())}
    for name in dict.fromkeys([primary, *ALSO_SHOWN, "accuracy", "quadratic_kappa"]):
        if rows := metrics[metrics["metric"] == name].to_dict("records"):
            table[capitalised(METRICS[name].label)] = [*map(with_interval, rows)]
    return pd.DataFrame(table)


def _comparisons(results: Results, rows: pd.DataFrame) -> pd.DataFrame:
    reference = results.label(rows["versus"].iloc[0])
    table = {"Model": rows["model"], "Difference": rows["difference"]}
    if rows["ci_low"].notna().any():
        table |= intervals(results, rows)
    if rows["p_value"].notna().any():
        table |= {"p": rows["p_value"].map(p_shown), "p (Holm)": rows["p_adjusted"].map(p_shown)}
    table["Verdict"] = [
        row["verdict"]
        if pd.isna(row["p_value"])
        else f"{relation(row, results.statistics)} {reference}"
        for row in rows.to_dict("records")
    ]
    return pd.DataFrame(table)


def _comparisons_note(results: Results, rows: pd.DataFrame) -> str:
    checks = [results.label(model) for model in rows["model"] if not results.learns(model)]
    without = f", without {joined(checks)}" if checks and not results.bootstrapped else ""
    found = [relation(row, results.statistics) for row in rows.to_dict("records")]
    notes = {
        f"Holm's adjustment is over the models{without}.": rows["p_value"].notna().any(),
        "“Not distinguishable” does not mean equal.": UNDECIDED in found,
    }
    return " ".join(words for words, applies in notes.items() if applies)


def _undecided(results: Results, rows: pd.DataFrame) -> pd.DataFrame:
    table = {
        "Model": rows["model"],
        "Difference seen": rows["difference"],
        "Could have been shown": rows["detectable"],
        f"{capitalised(results.units(rows['protocol'].iloc[0]))} needed for the one seen": rows[
            "groups_needed"
        ].astype("Int64"),
    }
    return pd.DataFrame(table)


def _source(results: Results, kind: str, target: str) -> pd.DataFrame:
    rows = results.table(SOURCES.get(kind, kind), target)
    if kind != "undecided":
        return rows
    found = [relation(row, results.statistics) for row in rows.to_dict("records")]
    known = rows.reindex(columns=["detectable"])["detectable"] > 0  # not in version 1
    return rows[known & (pd.Series(found, rows.index) == UNDECIDED)]


def _gaps(results: Results, rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.merge(results.table("compute"), on=["target", "protocol", "model"])
    rows["seconds"] = rows.filter(like="_seconds").sum(axis=1).round().astype(int)
    columns = ["model", "training", "validation", "test", "below_random", "trials", "seconds"]
    return _headed(
        rows[columns]
        .dropna(axis=1, how="all")
        .rename(columns={"below_random": "worse_than_on_random_folds"})
    )


def _as_it_is(results: Results, rows: pd.DataFrame) -> pd.DataFrame:
    return _headed(rows.drop(columns=["target", "protocol"]))


def _weights(results: Results, rows: pd.DataFrame) -> pd.DataFrame:
    weights = rows.groupby("member")["weight"].agg(mean="mean", least="min", greatest="max")
    members = [model for model in results.models if model in weights.index]
    return _headed(weights.loc[members].reset_index(names="model"))


def _coverage(results: Results, rows: pd.DataFrame) -> pd.DataFrame:
    names = {"coverage": "share_of_rows", "group_coverage": "mean_over_groups"}
    return _as_it_is(results, rows.dropna(axis=1, how="all").rename(columns=names))


def _headed(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(
        columns=lambda name: capitalised(name.replace("_", " ").replace("r2", "R²"))
    )
