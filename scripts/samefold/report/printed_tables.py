"""Tables ready for a manuscript. templates/tables.jinja has their captions and notes."""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd
from markupsafe import Markup

from samefold.analysis.by_kind import ANALYSES
from samefold.analysis.evaluation import Evaluation, Performance
from samefold.analysis.record import TargetRecord
from samefold.analysis.results import Results
from samefold.analysis.verdicts import Score
from samefold.core.phrases import capitalised, span
from samefold.report.exhibits import Printed
from samefold.report.markup import PRINTED, Cell, Scale, as_percent, p_shown
from samefold.report.table_1 import table_1
from samefold.report.templating import plain
from samefold.report.voice import Voice
from samefold.targets.metrics.panel import METRICS

SOURCES = {
    **dict.fromkeys(["leaderboard", "scores", "calibration"], "metrics"),
    **dict.fromkeys(["rates", "rates_at_youden"], "thresholds"),
    "undecided": "comparisons",
}
"""Other kinds of table have their tidy table's name."""
SHARES = Scale(places=2, is_fixed=True)
Rows = list[dict[str, Any]]
"""Of a printed table. A column that is None in every row is left out."""


def printed_tables(results: Results, voice: Voice, name: str) -> list[Printed]:
    """Each kind of table for each protocol, the headline protocol first."""
    target = voice.record.targets[name]
    voice, printed = voice.about(target), []
    for evaluation in target.protocols.values():
        printed += [
            Printed(
                kind=kind,
                target=name,
                protocol=evaluation.name,
                caption=plain(voice.macros("tables").caption(caption, evaluation)),
                table=_frame(rows, voice),
                note=plain(note),
                source=SOURCES.get(kind, kind),
            )
            for kind, rows, caption, note in _tables(results, voice, target, evaluation)
            if rows
        ]
    breakdown = ANALYSES[target.kind].table
    order = ["leaderboard", "scores", "comparisons", "undecided", "gaps", breakdown]
    order += ["ensemble_weights", "coverage", *voice.record.questions]
    printed.sort(key=lambda table: order.index(table.kind) if table.kind in order else -1)
    printed = [*table_1(results, voice, target), *printed]
    return sorted(printed, key=lambda table: table.protocol not in ("", results.headline))


def _tables(
    results: Results, voice: Voice, target: TargetRecord, evaluation: Evaluation
) -> Iterator[tuple[str, Rows, str, str]]:
    """Each kind, with its rows, caption and note."""

    def tidy(name: str) -> pd.DataFrame:
        rows = results.table(name, target.name)
        return rows[rows["protocol"] == evaluation.name].drop(columns=["target", "protocol"])

    analysis, say = ANALYSES[target.kind], voice.macros("tables")
    weights = tidy("ensemble_weights").groupby("member")["weight"]
    weights = weights.agg(mean="mean", least="min", greatest="max").reset_index(names="model")
    models, shown = list(evaluation.models.values()), [target.metric, *analysis.also_shown]
    shown += _own_metrics(evaluation)
    tables = {
        "rates": _rates(evaluation, target, "rates"),
        "calibration": [
            {"Model": model.name}
            | _scores(voice, model.scores, ["calibration_slope", "calibration_intercept", "brier"])
            for model in models
            if model.rates
        ],
        "rates_at_youden": _rates(evaluation, target, "rates_at_youden"),
        "leaderboard": _leaderboard(evaluation, target, results.level, voice),
        "scores": [
            {"Model": model.name}
            | _scores(voice, model.scores, [*shown, "accuracy", "quadratic_kappa"])
            for model in models
        ],
        "comparisons": _comparisons(evaluation, results, voice),
        "undecided": [
            {
                "Model": r.model,
                "Difference seen": voice.scale(r.metric)
                .showing(r.ci_low, r.ci_high)
                .cell(r.difference),
                "Could have been shown": voice.scale(r.metric)
                .showing(r.ci_low, r.ci_high)
                .cell(r.detectable),
                "Groups needed": r.groups_needed and int(r.groups_needed),
            }
            for r in evaluation.rivals
            if r.verdict == "undecided" and r.detectable
        ],
        "gaps": _headed(_gaps(tidy("gaps").merge(tidy("compute"), on="model"), voice)),
        analysis.table: _headed(_breakdown(tidy(analysis.table), voice)),
        "ensemble_weights": _headed(_printed(weights, ["mean", "least", "greatest"], SHARES)),
        "coverage": _headed(_coverage(tidy("coverage"), results.level, voice)),
    }
    for kind, rows in tables.items():
        if rows:
            said = getattr(say, "breakdown" if kind == analysis.table else kind)(evaluation)
            caption, _, note = said.partition(Markup("<note>"))
            yield kind, rows, caption, note
    for name, answer in evaluation.answers.items():
        question, rows = voice.macros(f"questions/{name}"), []
        question.table(tidy(name).to_dict("records"), answer, rows.append)
        note = question.note(answer) if hasattr(question, "note") else ""
        yield name, rows, question.caption(), note


def _frame(rows: Rows, voice: Voice) -> pd.DataFrame:
    """In the order of the models, which get their labels."""
    order = voice.in_order(voice.record.models)
    rows, columns = sorted(rows, key=lambda row: order.index(row["Model"])), {}
    printed = {}
    for key in rows[0]:
        header, quantities = _text(key), [row[key] for row in rows if isinstance(row[key], Cell)]
        header += f" ({quantities[0].unit})" if quantities and quantities[0].unit else ""
        printed[header] = {cell.number: cell.text for cell in quantities}
        cells = [_text(row[key]) for row in rows]
        if kinds := {type(cell) for cell in cells if cell is not None}:
            columns[header] = pd.Series(cells, dtype="Int64" if kinds == {int} else None)
    table = pd.DataFrame(columns | {"Model": columns["Model"].map(voice.called.model_heading)})
    table.attrs[PRINTED] = printed
    return table


def _text(cell: Any) -> Any:
    """A number stays one, for a spreadsheet."""
    if isinstance(cell, Cell):
        return cell.text if cell.number is None else cell.number
    return plain(cell) if isinstance(cell, Markup) else cell


def _header(metric: str) -> str:
    return capitalised(METRICS[metric].label)


def _scale(voice: Voice, score: Score) -> Scale:
    return voice.scale(score.metric).showing(score.ci_low, score.ci_high, digits=1)


def _scores(voice: Voice, scores: dict[str, Score], metrics: list[str]) -> dict[str, Cell]:
    found = (scores[metric] for metric in metrics if metric in scores)
    return {_header(s.metric): _scale(voice, s).cell(s.value, s.ci_low, s.ci_high) for s in found}


def _rates(evaluation: Evaluation, target: TargetRecord, at: str) -> Rows:
    names = ["sensitivity", "specificity", "ppv", "npv"]
    if target.two_classes and target.two_classes.is_resistance:
        names[:2] = "very_major_error", "major_error"
    return [
        {"Model": name, "Threshold": span([rates.threshold_low, rates.threshold_high], "#.2g")}
        | {_header(m): as_percent(rates.scores[m]) for m in names if m in rates.scores}
        for name, model in evaluation.models.items()
        if (rates := getattr(model, at))
    ]


def _own_metrics(evaluation: Evaluation) -> list[str]:
    return [name for name in next(iter(evaluation.models.values())).scores if METRICS[name].is_own]


def _leaderboard(evaluation: Evaluation, target: TargetRecord, level: str, voice: Voice) -> Rows:
    models, others = evaluation.models, [*ANALYSES[target.kind].also_shown, "brier"]
    others += _own_metrics(evaluation)
    values = pd.Series({name: model.score.value for name, model in models.items()})
    ranks = values.rank(ascending=METRICS[target.metric].lower_is_better, method="min").dropna()

    def standing(model: Performance) -> dict[str, Any]:
        stays = "no" if model.name in evaluation.ruled_out else "yes"
        behind = voice.scale(evaluation.tested_on).cell(model.behind_at_most)
        return {"Could be best": stays, "Behind by at most": behind}

    def value(score: Score) -> Cell:
        return _scale(voice, score).cell(score.value)

    return [
        {
            "Model": name,
            _header(target.metric): value(model.score),
            f"{level} interval": _scale(voice, model.score).cell(
                model.score.ci_low, model.score.ci_high
            ),
            **(standing(model) if evaluation.could_be_best and len(models) > 1 else {}),
            **{_header(m): value(model.scores[m]) for m in others if m in model.scores},
            "Rank": int(ranks[name]) if name in ranks and len(models) > 1 else None,
        }
        for name, model in models.items()
    ]


def _comparisons(evaluation: Evaluation, results: Results, voice: Voice) -> Rows:
    """An interval stands beside the p-value that it agrees with."""
    level, is_holm = results.level, results.study.adjustment == "holm"
    verdict = voice.macros("tables").verdict
    return [
        {
            "Model": rival.model,
            "Difference": scale.cell(rival.difference),
            f"{level} interval": None
            if pd.isna(rival.ci_low)
            else scale.cell(rival.ci_low, rival.ci_high),
            "p": p_shown(rival.p_value) if rival.p_value >= 0 and is_holm else None,
            "p (Holm)" if is_holm else "Adjusted p": None
            if pd.isna(rival.p_value)
            else p_shown(rival.p_adjusted),
            "Verdict": verdict(rival),
        }
        for rival in evaluation.rivals
        for scale in [voice.scale(rival.metric).showing(rival.ci_low, rival.ci_high)]
    ]


def _printed(rows: pd.DataFrame, columns: Iterable[str], scale: Scale) -> pd.DataFrame:
    """Without the columns that are empty."""
    rows = rows.dropna(axis=1, how="all")
    return rows.assign(**{name: rows[name].map(scale.cell) for name in columns if name in rows})


def _breakdown(rows: pd.DataFrame, voice: Voice) -> pd.DataFrame:
    if "class" in rows:
        rows["class"] = rows["class"].map(voice.called.of_class)
    return _printed(rows, rows.select_dtypes(float), SHARES)


def _gaps(rows: pd.DataFrame, voice: Voice) -> pd.DataFrame:
    rows["seconds"] = rows.filter(like="_seconds").sum(axis=1).round().astype(int)
    scores = ["training", "validation", "test", "below_random"]
    rows = _printed(rows[["model", *scores, "trials", "seconds"]], scores, voice.scale())
    names = {"below_random": "worse_than_on_random_folds"}
    return rows.rename(columns=names)


def _coverage(rows: pd.DataFrame, level: str, voice: Voice) -> pd.DataFrame:
    shares = Scale(places=3, is_fixed=True)
    if rows["ci_low"].count():
        ends = [*map(shares.between, rows["ci_low"], rows["ci_high"])]
        rows.insert(rows.columns.get_loc("group_coverage") + 1, f"{level} interval", ends)
    names = {"coverage": "share_of_rows", "group_coverage": "mean_over_groups"}
    names |= {"every_class": "sets_with_every_class"}
    rows = _printed(rows.drop(columns=["ci_low", "ci_high"]), names, shares)
    widths = [column for column in rows if "width" in column]
    rows = _printed(_printed(rows, widths, voice.scale("outcome")), ["set_size"], SHARES)
    return rows.rename(columns=names)


def _headed(table: pd.DataFrame) -> Rows:
    headers = {name: capitalised(name.replace("_", " ").replace("r2", "R²")) for name in table}
    return table.rename(columns=headers).to_dict("records")
