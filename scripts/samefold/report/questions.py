"""The questions that follow a comparison: each one's answer, its table and its Methods."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pandas as pd

from samefold.analysis.comparisons import BETTER, EQUIVALENT, WORSE, relation
from samefold.analysis.finished import Results
from samefold.analysis.subgroups import SMALL_GROUPS, SMALL_ROWS
from samefold.core.phrases import capitalised, counted, joined
from samefold.report import drivers, effects
from samefold.report.figures.catalogue import figures_of
from samefold.report.markup import between, p_shown, shown


@dataclass(frozen=True)
class Question:
    title: str
    caption: str
    """Of its table, where {metric} stands for the primary one."""
    answer: Callable[[Results, pd.DataFrame], Iterator[str]]
    """Like `table`, from the rows of one target and protocol."""
    table: Callable[[Results, pd.DataFrame], dict[str, object]]
    methods: Callable[[Results], str]
    note: Callable[[Results, pd.DataFrame], str] = lambda results, rows: ""
    """Under its table."""


def asked(results: Results) -> dict[str, Question]:
    """By the name that a question shares with its table and its figure."""
    figures = figures_of(results.config, results.style).values()
    return {name: question for name, question in QUESTIONS.items() if name in figures}


def answered(results: Results, name: str, target: str) -> list[str]:
    return list(QUESTIONS[name].answer(results, results.leading(name, target)))


def _chance(results: Results, rows: pd.DataFrame) -> Iterator[str]:
    target, protocol = rows.iloc[0][["target", "protocol"]]
    rows = rows[rows["model"].map(results.learns)]
    better = rows.loc[rows["p_adjusted"] < 1 - results.statistics.confidence, "model"]
    if better.empty:
        yield f"Under {protocol}, no model was shown to predict {target} better than chance."
    else:
        every, who = len(better) == len(rows) > 2, joined(map(results.label, better))
        if every:
            others = [results.label(m) for m in results.models if not results.learns(m)]
            who = f"every model but {joined(others)}" if others else "every model"
        verb = "predicts" if every or len(better) == 1 else "predict"
        unseen = results.protocols[protocol].keeps_groups_apart and not rows["seen"].any()
        where = "even in groups not seen in training" if unseen else f"under {protocol}"
        yield f"Something was learned: {who} {verb} {target} better than chance, {where}."
    yield from rows["note"].dropna().unique()


def _chance_table(results: Results, rows: pd.DataFrame) -> dict[str, object]:
    return {
        "Score": rows["value"],
        "Chance": rows["chance"],
        "p (Holm)": rows["p_adjusted"].map(p_shown),
        "Verdict": rows["verdict"],
    }


def _chance_methods(results: Results) -> str:
    seen = results.table("chance")["seen"].any()
    return (
        "Chance was the mean score of a model's test predictions when shuffled among the rows"
        f"{' (within their group, where the model had trained on that group)' * bool(seen)}. "
        "The lead over chance had a one-sided jackknife test with doubled variance, and Holm's "
        "adjustment over the models."
    )


def _repeats(results: Results, rows: pd.DataFrame) -> Iterator[str]:
    first, scores = rows.iloc[0], rows.groupby("model", sort=False)
    leader = scores["rank"].mean().fillna(len(rows)).idxmin()
    own, metric = scores.get_group(leader), results.metric_of(first["target"]).label
    yield (
        f"Over {len(own)} repeats of {first['protocol']}, the {metric} of {results.label(leader)} "
        f"ran from {between(own['value'].min(), own['value'].max())}."
    )
    if len(scores) > 1:
        wins = int((own["rank"] == 1).sum())
        yield f"It came first in {'all' if wins == len(own) else wins} of them."


def _repeats_table(results: Results, rows: pd.DataFrame) -> dict[str, object]:
    return {"Repeat": rows["repeat"], "Score": rows["value"], "Rank": rows["rank"].astype("Int64")}


def _repeats_methods(results: Results) -> str:
    repeated = (f"{n} {p.repeats} times" for n, p in results.protocols.items() if p.repeats > 1)
    return (
        f"We ran {joined(repeated)}, each time with other folds, and averaged the repeats' scores. "
        "Repeats reuse the same rows, and were not counted as more data."
    )


def _ablations(results: Results, rows: pd.DataFrame) -> Iterator[str]:
    for row in rows.to_dict("records"):
        found = {BETTER: "better", WORSE: "worse", EQUIVALENT: "as well"}.get(
            relation(row, results.statistics), "neither clearly better nor clearly worse"
        )
        yield (
            f"With the set {row['set']} in place of all columns, {results.label(row['model'])} "
            f"does {found} (difference {shown(row['difference'])}, {results.level} interval "
            f"{between(row['ci_low'], row['ci_high'])})."
        )


def _ablations_table(results: Results, rows: pd.DataFrame) -> dict[str, object]:
    return {
        "Set": rows["set"],
        "Score": rows["value"],
        "Difference": rows["difference"],
        **intervals(results, rows),
        "p (Holm)": rows["p_adjusted"].map(p_shown),
        "Verdict": rows["verdict"],
    }


def _ablations_methods(results: Results) -> str:
    own = results.config["ablations"]
    sets = (f"{name} ({_columns(columns)})" for name, columns in own["sets"].items())
    return (
        f"Under {joined(own['protocols'])}, we fitted {joined(map(results.label, own['models']))} "
        f"again, on the same folds and with the same budget, to these sets of columns: "
        f"{joined(sets)}. Each was compared with all columns as the models were, with Holm's "
        "adjustment over the sets."
    )


def _columns(selector: object) -> str:
    match selector:
        case {"from": first, "to": last}:
            return f"{first} to {last}"
        case {"pattern": pattern}:
            return f"those matching {pattern}"
        case dict():
            return ", ".join(f"{key} {_columns(own)}" for key, own in selector.items() if own)
        case list():
            return joined(map(_columns, selector))
    return str(selector)


def _learning_curve(results: Results, rows: pd.DataFrame) -> Iterator[str]:
    """From the subset nearest to half of the groups: the last step alone is too short to show."""
    units = "groups" if results.config["selection"]["group"] else "rows"
    for model, own in rows.groupby("model", sort=False):
        whole, part = own.iloc[-1], own.loc[(own["share"][:-1] - 0.5).abs().idxmin()]
        metric = results.metric_of(whole["target"])
        low, high = -part["difference_high"], -part["difference_low"]
        verdict = "It is not clear that more data would help"
        if min(metric.sign * low, metric.sign * high) > 0:
            verdict = "More data would probably help"
        elif (margin := results.statistics.margin) and -margin < low and high < margin:
            verdict = "More data of this kind would probably not help"
        yield (
            f"{verdict} {results.label(model)}: from {part['groups']:,.0f} to "
            f"{whole['groups']:,.0f} training {units}, its {metric.label} went from "
            f"{between(part['value'], whole['value'])} ({results.level} interval of the change "
            f"{between(low, high)})."
        )


def _learning_curve_table(results: Results, rows: pd.DataFrame) -> dict[str, object]:
    sizes = {capitalised(name): rows[name].round().astype(int) for name in ("groups", "rows")}
    if not results.config["selection"]["group"]:
        del sizes["Groups"]
    return {**sizes, "Score": rows["value"], **intervals(results, rows)}


def _learning_curve_methods(results: Results) -> str:
    own = results.config["learning_curve"]
    shares = joined(f"{100 * share:g}%" for share in sorted(own["shares"]))
    return (
        f"For a learning curve under {joined(own['protocols'])}, we fitted "
        f"{joined(map(results.label, own['models']))} again with the same budget to nested random "
        f"subsets of {shares} of each fold's training "
        f"{'groups' if results.config['selection']['group'] else 'rows'} (or as many as training "
        "and validation needed), and tested on the same rows."
    )


def _subgroups(results: Results, rows: pd.DataFrame) -> Iterator[str]:
    model, metric = results.best(target := rows["target"].iloc[0]), results.metric_of(target)
    for column, own in rows[rows["model"] == model].groupby("column", sort=False):
        large = own[~own["small"]].dropna(subset="value").sort_values("value")
        if len(large) > 1:
            low, high = large.iloc[0], large.iloc[-1]
            apart = low["ci_high"] < high["ci_low"]
            yield (
                f"By {column}, the {metric.label} of {results.label(model)} ranges from "
                f"{shown(low['value'])} for “{low['level']}” to {shown(high['value'])} "
                f"for “{high['level']}”{'' if apart else ', which may be noise'}."
            )
        if small := int(own["small"].sum()):
            verb = "is" if small == 1 else "are"
            yield f"Of {counted(len(own), 'level')} of {column}, {small} {verb} too small to judge."


def _subgroups_table(results: Results, rows: pd.DataFrame) -> dict[str, object]:
    return {
        **{capitalised(name): rows[name] for name in ("column", "level", "rows", "groups")},
        "Score": rows["value"],
        **intervals(results, rows),
    } | ({"Small": rows["small"].map({True: "small", False: ""})} if rows["small"].any() else {})


def _subgroups_methods(results: Results) -> str:
    return (
        f"Test scores were also computed for each level of {joined(results.config['subgroups'])}, "
        f"without refitting. Levels of under {SMALL_ROWS} rows or {SMALL_GROUPS} groups were "
        "marked as small."
    )


def intervals(results: Results, rows: pd.DataFrame) -> dict[str, list[str | None]]:
    ends = zip(rows["ci_low"], rows["ci_high"], strict=True)
    return {f"{results.level} interval": [None if pd.isna(a) else between(a, b) for a, b in ends]}


QUESTIONS = {
    "chance": Question(
        "Is it better than chance?",
        "{metric} against chance (each model's own predictions, shuffled)",
        _chance,
        _chance_table,
        _chance_methods,
        lambda results, rows: " ".join(rows["note"].dropna().unique()),
    ),
    "repeats": Question(
        "Is it stable?", "{metric} in each repeat", _repeats, _repeats_table, _repeats_methods
    ),
    "ablations": Question(
        "Which inputs matter?",
        "{metric} with sets of the columns",
        _ablations,
        _ablations_table,
        _ablations_methods,
    ),
    "learning_curve": Question(
        "Would more data help?",
        "{metric} by the size of the training set",
        _learning_curve,
        _learning_curve_table,
        _learning_curve_methods,
    ),
    "subgroups": Question(
        "For whom does it work?",
        "{metric} by subgroup",
        _subgroups,
        _subgroups_table,
        _subgroups_methods,
    ),
    "peaks": Question(
        "Which peaks?",
        "The peaks that move the test predictions most",
        drivers.peaks_answer,
        drivers.peaks_table,
        drivers.peaks_methods,
    ),
    "effects": Question(
        "What drives it?",
        "Changes in the prediction between two levels",
        effects.answer,
        effects.table,
        effects.methods,
        effects.note,
    ),
    "shapley": Question(
        "What does each prediction owe to each column?",
        "Shapley values of test rows",
        drivers.shapley_answer,
        drivers.shapley_table,
        drivers.shapley_methods,
        drivers.shapley_note,
    ),
    "importance": Question(
        "What does the score rest on?",
        "Permutation importance, by {metric}",
        drivers.importance_answer,
        drivers.importance_table,
        drivers.importance_methods,
    ),
}
