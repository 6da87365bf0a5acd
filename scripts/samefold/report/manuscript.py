"""Tables ready for a manuscript."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import pandas as pd

from samefold.core.phrases import capitalised
from samefold.core.storage import write_text
from samefold.metrics.panel import METRICS
from samefold.report.markup import latex_table, markdown, markdown_table, p_shown
from samefold.report.questions import Question, asked, intervals
from samefold.report.spreadsheet import write_workbook
from samefold.results.comparisons import UNDECIDED, relation
from samefold.results.finished import Results
from samefold.results.leaderboard import ALSO_SHOWN


@dataclass(frozen=True)
class Printed:
    kind: str
    target: str
    protocol: str
    caption: str
    table: pd.DataFrame


def printed_tables(results: Results, target: str) -> list[Printed]:
    """Each kind of table for each protocol, the headline protocol first."""
    results, name, own_kind = (
        results.of(target),
        results.metric_of(target).label,
        results.kind(target),
    )
    coverage = results.config["deciding"]["coverage"]
    captions: dict[str, tuple[Callable[[Results, pd.DataFrame], pd.DataFrame], str]] = {
        "leaderboard": (_leaderboard, "Test scores, pooled over folds"),
        "comparisons": (
            _comparisons,
            f"Difference in {name} from {results.label(results.config['statistics']['reference'])}",
        ),
        "undecided": (_undecided, f"What it would take to show a difference in {name}"),
        "gaps": (
            _gaps,
            f"{capitalised(name)} on training, validation and test rows, and the budget",
        ),
        own_kind.table: (_as_it_is, own_kind.words.table),
        "ensemble_weights": (_weights, "The ensemble's weights over folds"),
        "coverage": (
            _coverage,
            f"Test coverage of {100 * coverage:g}% {own_kind.words.sets}",
        ),
    }
    for kind, question in asked(results).items():
        start = f"{capitalised(name)} " * question.of_scores
        captions[kind] = partial(_of_question, question), start + question.caption
    printed = []
    for kind, (make, caption) in captions.items():
        source = _source(results, kind, target)
        for protocol in sorted(results.protocols, key=lambda p: p != results.headline):
            if len(own := source[source["protocol"] == protocol]):
                table = make(
                    results, own.iloc[own["model"].map(results.models.index).argsort(kind="stable")]
                )
                table["Model"] = table["Model"].map(results.label)
                title = f"{caption}: {results.title(target)}, {protocol}."
                printed.append(Printed(kind, target, protocol, title, table))
    return printed


def write_tables(results: Results) -> None:
    every = [table for target in results.targets for table in printed_tables(results, target)]
    drafts = results.files.drafts
    write_text(
        drafts["md"],
        "\n".join(f"**{markdown(t.caption)}**\n\n{markdown_table(t.table)}" for t in every),
    )
    preamble = (
        "% Needs \\usepackage{booktabs}. For letters outside Latin-1, use xelatex or lualatex.\n"
    )
    write_text(drafts["tex"], preamble + "\n".join(latex_table(t.table, t.caption) for t in every))
    sheets: dict[str, list[pd.DataFrame]] = {}
    for printed in every:
        place = {"Target": results.title(printed.target), "Protocol": printed.protocol}
        sheets.setdefault(printed.kind, []).append(
            printed.table.assign(**place)[[*place, *printed.table]]
        )
    write_workbook(drafts["xlsx"], {kind: pd.concat(parts) for kind, parts in sheets.items()})


def _of_question(question: Question, results: Results, rows: pd.DataFrame) -> pd.DataFrame:
    return pd.DataFrame({"Model": rows["model"]} | question.table(results, rows))


def _leaderboard(results: Results, metrics: pd.DataFrame) -> pd.DataFrame:
    metric = results.metric_of(metrics["target"].iloc[0])
    rows = metrics[metrics["metric"] == metric.name]
    if not results.style.model_order:
        rows = rows.sort_values("value", ascending=metric.lower_is_better, kind="stable")
    values = metrics.pivot(index="model", columns="metric", values="value").loc[rows["model"]]
    table = {
        "Model": rows["model"].tolist(),
        capitalised(metric.label): rows["value"].tolist(),
        **intervals(results, rows),
    }
    others = [name for name in (*ALSO_SHOWN, "brier") if name != metric.name and name in values]
    return pd.DataFrame(table | {capitalised(METRICS[m].label): values[m].tolist() for m in others})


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
    if kind != "undecided":
        return results.table("metrics" if kind == "leaderboard" else kind, target)
    rows = results.table("comparisons", target)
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
    ranked = weights.sort_values("mean", ascending=False, kind="stable")
    return _headed(ranked.reset_index(names="model"))


def _coverage(results: Results, rows: pd.DataFrame) -> pd.DataFrame:
    names = {"coverage": "share_of_rows", "group_coverage": "mean_over_groups"}
    return _as_it_is(results, rows.dropna(axis=1, how="all").rename(columns=names))


def _headed(table: pd.DataFrame) -> pd.DataFrame:
    return table.rename(
        columns=lambda name: capitalised(name.replace("_", " ").replace("r2", "R²"))
    )
