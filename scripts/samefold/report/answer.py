"""What a study found, in a few plain sentences per target."""

from collections.abc import Iterator

import pandas as pd

from samefold.analysis.comparisons import BETTER, EQUIVALENT, UNDECIDED, WORSE, relation
from samefold.analysis.finished import Results
from samefold.analysis.scorer import few_groups
from samefold.core.phrases import joined, significant
from samefold.report.accepted import accepted
from samefold.report.markup import between, shown, with_interval
from samefold.report.questions import answered, asked
from samefold.report.two_classes import hints, rates, rates_under

ELSEWHERE = {"temporal": "later rows", "external": "the external rows"}


def answer(results: Results, target: str) -> list[str]:
    """Whether anything was learned, which model to use, how it fares on new groups, what next."""
    results, questions = results.of(target), asked(results)
    best = _headline(results, "metrics", target).loc[results.best(target)]
    if pd.isna(best["value"]):
        metric = results.metric_of(target).label
        return [f"Under {results.headline}, {metric} has no value. {best['note']}"]
    sentences = list(accepted(results, target))
    sentences += answered(results, "chance", target) if "chance" in questions else []
    sentences += _best(results, target, best)
    sentences += [*rates(results, target, brief=True), *hints(results, target)]
    if len(results.models) > 1:
        sentences += _choice(results, target)
    sentences += [*_new_groups(results, target), *elsewhere(results, target)]
    if "learning_curve" in questions:
        sentences += answered(results, "learning_curve", target)
    elif "chance" in questions:
        sentences.append("To see whether more data would help, add `learning_curve: true`.")
    return list(dict.fromkeys(sentences))


def _headline(results: Results, table: str, target: str) -> pd.DataFrame:
    rows = results.scores(target) if table == "metrics" else results.table(table, target)
    return rows[rows["protocol"] == results.headline].set_index("model")


def _best(results: Results, target: str, best: pd.Series) -> Iterator[str]:
    metric, several = results.metric_of(target).label, len(results.models) > 1
    score = f"the best {metric}, " if several else f"a test {metric} of "
    ends = f" ({results.level} interval {between(best['ci_low'], best['ci_high'])})"
    chance = ""
    if "chance" in asked(results):
        shuffled = shown(_headline(results, "chance", target)["chance"][best.name])
        chance = f"; with its predictions shuffled, it would score {shuffled}"
    yield (
        f"Under {results.headline}, {results.label(best.name)} has {score}{shown(best['value'])}"
        f"{ends * pd.notna(best['ci_low'])}{chance}."
    )
    kind, own = results.kind(target), "protocol == @results.headline and model == @best.name"
    scores = results.table("metrics", target).query(own).set_index("metric")["value"]
    yield from kind.remarks(scores, results.table(kind.table, target).query(own))
    if pd.notna(best["ci_low"]) and (caveat := few_groups(best.get("groups", 0))):
        yield caveat
    if honest := without_luck(results, target):
        yield (
            "The best of several scores is partly luck: choosing the model without looking at the "
            f"test rows scores {honest}."
        )


def without_luck(results: Results, target: str) -> str:
    """The score of choosing each fold's model on validation rows, if that is the worse one."""
    own = results.table("selection", target).set_index("protocol").loc[results.headline]
    honest, best = own["selected_value"], own["best_value"]
    worse = results.metric_of(target).sign * (best - honest) > 0 and shown(honest) != shown(best)
    return shown(honest) if worse else ""


def _choice(results: Results, target: str) -> Iterator[str]:
    rows, sign = _headline(results, "comparisons", target), results.metric_of(target).sign
    reference = results.label(rows["versus"].iloc[0])
    if rows["p_value"].isna().all():
        why = rows["note" if results.statistics.test == "jackknife" else "verdict"].iloc[0]
        yield f"No model is claimed to differ from {reference} ({why.rstrip('.')})."
        return
    rows = rows.assign(
        found=rows.apply(relation, axis=1, args=(results.statistics,)),
        lead=sign * rows["difference"],
    ).sort_values("lead", ascending=False, kind="stable")
    for word in (BETTER, EQUIVALENT, WORSE):
        if models := [*map(results.label, rows.index[rows["found"] == word])]:
            margin = f", within {results.statistics.margin or 0:g}" * (word == EQUIVALENT)
            verb = "is" if len(models) == 1 else "are"
            yield f"{joined(models)} {verb} {word} {reference}{margin}."
    yield from _advice(results, target, rows)
    if len(undecided := rows[rows["found"] == UNDECIDED]):
        yield (
            f"{joined(map(results.label, undecided.index))} cannot be told from {reference}, "
            "which does not show that they are equal."
        )
        yield from _what_it_would_take(results, undecided.iloc[0])
    yield from rows["note"].dropna().unique()


def _advice(results: Results, target: str, rivals: pd.DataFrame) -> Iterator[str]:
    """The reference, unless a model beats it, or only others are better than chance."""
    if "chance" not in asked(results):
        return
    chance, sign = _headline(results, "chance", target), results.metric_of(target).sign
    learned = chance[chance["p_adjusted"] < 1 - results.statistics.confidence]
    reference = rivals["versus"].iloc[0]
    if len(better := rivals[(rivals["found"] == BETTER) & rivals.index.isin(learned.index)]):
        own = better.iloc[0]
        lead = between(*sorted([abs(own["ci_low"]), abs(own["ci_high"])]))
        yield (
            f"Use {results.label(own.name)}, whose lead over {results.label(reference)} is "
            f"{shown(own['lead'])} ({results.level} interval {lead})."
        )
    elif reference in learned.index:
        yield f"No model was shown to beat {results.label(reference)}, so it is a sound choice."
    elif len(learned):
        best = results.label((sign * learned["value"]).idxmax())
        yield f"Use {best}, which unlike {results.label(reference)} was shown to beat chance."


def _what_it_would_take(results: Results, row: pd.Series) -> Iterator[str]:
    if not row.get("detectable", 0) > 0:
        return
    units = results.units(results.headline)
    needed = f"about {row['groups_needed']:,.0f} {units}"
    if pd.isna(row["groups_needed"]):
        needed = f"over a hundred times as many {units}"
    yield (
        f"For {results.label(row.name)}, these data could have shown a difference of about "
        f"{significant(row['detectable'], digits=2)}; showing the "
        f"{significant(abs(row['difference']), digits=2)} that was seen would take {needed}."
    )


def _new_groups(results: Results, target: str) -> Iterator[str]:
    model, metric = results.best(target), results.metric_of(target)
    own = _headline(results, "gaps", target).loc[model]
    if pd.isna(gap := own["below_random"]):
        return
    unseen = results.protocols[results.headline].keeps_groups_apart
    where = "on groups that it has not seen" if unseen else f"under {results.headline}"
    on_random = shown(own["test"] + metric.sign * gap)
    if gap > 0 and on_random != shown(own["test"]):
        yield (
            f"{results.label(model)} does {shown(gap)} worse {where} than on random folds, where "
            f"it scores {on_random}."
        )
    else:
        yield f"{results.label(model)} does no worse {where} than on random folds ({on_random})."


def elsewhere(results: Results, target: str) -> Iterator[str]:
    """How the best model fares at a later time or another site, if that is not the headline."""
    model, scores = results.best(target), results.scores(target).set_index(["protocol", "model"])
    for name, protocol in results.protocols.items():
        if name != results.headline and protocol.kind in ELSEWHERE:
            if pd.isna((own := scores.loc[name, model])["value"]):
                continue
            more = rates_under(results, target, name, model)
            yield (
                f"On {ELSEWHERE[protocol.kind]} ({name}), the {results.metric_of(target).label} of "
                f"{results.label(model)} is {with_interval(own)}{f', with {more}' * bool(more)}."
            )
