"""Which columns or peaks a model relies on: importance, Shapley values and peaks, in words."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from samefold.analysis.explaining import importance, peaks, shapley
from samefold.analysis.explanations import (
    OTHERS,
    agreement,
    by_fold,
    models_of,
    negligible,
    noise,
    notable_peaks,
    ranking,
    subjects,
    top_of,
    worsening,
)
from samefold.analysis.finished import Results
from samefold.core.phrases import NOISE, capitalised, joined, significant
from samefold.report.markup import Advice, shown

NAMED, LISTED = 3, 10
STABLE, UNSTABLE = 0.75, 0.5
"""Of the mean share of folds in which the leading columns lead."""


def importance_answer(results: Results, rows: pd.DataFrame) -> Iterator[str]:
    metric = results.metric_of(rows["target"].iloc[0]).label
    for model in subjects(results, rows):
        own, name = rows[rows["model"] == model], results.label(model)
        ranked = ranking(folds := by_fold(own))
        if folds.empty:
            yield f"No single fold has a test {metric}, so importance cannot be measured."
            continue
        if (useful := ranked[ranked["importance"] > NOISE * np.abs(folds.to_numpy()).max()]).empty:
            yield f"The test {metric} of {name} gets no worse, whatever is shuffled."
            continue
        losses = (f"{f} ({shown(loss)})" for f, loss in useful["importance"].head(NAMED).items())
        yield f"Shuffling worsens the test {metric} of {name} most for {joined(losses)}."
        yield from _stability(folds, useful)
        yield from noise(results, own)


def _stability(folds: pd.DataFrame, useful: pd.DataFrame) -> Iterator[str]:
    count, top = folds.shape[1], top_of(folds)
    if count == 1:
        yield "With one test set, it cannot be said how stable that ranking is."
    elif len(folds) > 1:
        leading = useful["leading"].head(min(NAMED, top))
        share = leading.mean() / count
        word = "stable" if share >= STABLE else "unstable" if share <= UNSTABLE else "partly stable"
        place = f"among the top {top} of {len(folds)}" if top > 1 else "first"
        (times, first), *others = leading.groupby(leading, sort=False)
        rest = "".join(f", and {joined(own.index)} in {n or 'none'}" for n, own in others)
        often = "every fold" if times == count else f"{times} of the {count} folds"
        ranks = f"{joined(first.index)} rank{'s' * (len(first) == 1)}"
        yield f"That lead is {word}: {ranks} {place} in {often}{rest}."
        if pd.notna(rho := agreement(folds)):
            yield (
                "The whole rankings of two folds have, on average, a Spearman correlation of "
                f"{rho:z.2f}.".replace("-", "−")
            )


def importance_table(results: Results, rows: pd.DataFrame) -> dict[str, object]:
    folds = {model: by_fold(rows[rows["model"] == model]) for model in models_of(results, rows)}
    ranked = pd.concat({model: ranking(own).head(LISTED) for model, own in folds.items()})
    first = next(iter(folds.values()))
    table = {
        "Model": ranked.index.get_level_values(0),
        "Shuffled": ranked.index.get_level_values(1),
        f"Mean {worsening(results, rows['target'].iloc[0])}": ranked["importance"].to_numpy(),
    }
    if first.shape[1] == 1:
        return table
    return table | {
        "Least in a fold": ranked["least"].to_numpy(),
        "Greatest in a fold": ranked["greatest"].to_numpy(),
        f"Folds in the top {top_of(first)}": ranked["leading"].to_numpy(),
    }


def importance_methods(results: Results) -> str:
    own, rows = results.config["importance"], results.table("importance")
    what = f"one of {rows['feature'].nunique()} regions of the spectrum"
    sentences = [
        f"Permutation importance, for {joined(map(results.label, models_of(results, rows)))} under "
        f"{joined(rows['protocol'].unique())}, was how much worse a fold's test score got when "
        f"{what if results.config['spectra'] else 'one column'} was shuffled among the test rows"
        f"{' of all folds' * ('shift' in rows)}, averaged over {own['repeats']} shuffles."
    ]
    if "together" in rows and rows["together"].notna().any():
        sentences.append(
            f"Columns with associations above {own['correlation']:g} (Spearman's correlation, or "
            "Tschuprow's T for categories; complete linkage) were shuffled together."
        )
    if "screened" in rows and rows["screened"].any():
        sentences.append(
            f"Only the {importance.KEPT_OF_WIDE} columns that moved the predictions most were "
            "measured, after a search that shuffled ever smaller runs of columns."
        )
    return " ".join(sentences)


def _sizes(rows: pd.DataFrame) -> pd.Series:
    """Mean absolute values by model and feature, of the class that moves most in each row."""
    keys = [rows["model"], rows["feature"].fillna(OTHERS)]
    largest = rows["shapley"].abs().groupby([*keys, rows["row"]], sort=False).max()
    means = largest.groupby(level=["model", "feature"], sort=False).mean()
    return means.sort_values(ascending=False, kind="stable")


def shapley_answer(results: Results, rows: pd.DataFrame) -> Iterator[str]:
    sizes, what = _sizes(rows), "probability" if rows["class"].notna().any() else "prediction"
    for model in models_of(results, rows):
        own = sizes[model].drop(OTHERS, errors="ignore").head(NAMED)
        if (own := own[own > negligible(results, rows["target"].iloc[0])]).empty:
            yield f"No column moves the predictions of {results.label(model)}."
            continue
        yield (
            f"For {results.label(model)}, the columns that add most to a row's {what}, or take "
            f"most from it, are {joined(f'{name} ({shown(size)})' for name, size in own.items())}, "
            "by their mean absolute Shapley values."
        )
    yield from noise(results, rows)


def shapley_table(results: Results, rows: pd.DataFrame) -> dict[str, object]:
    own = _sizes(rows).loc[models_of(results, rows)].reset_index()
    return {"Model": own["model"], "Column": own["feature"], "Mean absolute value": own["shapley"]}


def shapley_note(results: Results, rows: pd.DataFrame) -> str:
    many = rows["class"].nunique() > 2
    return "Each row counts with the class whose probability the column moves most." * many


def shapley_methods(results: Results) -> str:
    rows = results.table("shapley")
    count = rows.groupby(["target", "protocol"])["row"].nunique().max()
    rest = ", with all other columns as one more," * bool(rows["feature"].isna().any())
    return (
        f"Shapley values of those columns{rest} were estimated for {count:,} test rows "
        f"by Kernel SHAP (Lundberg and Lee, 2017; shap {rows['shap_version'].iloc[0]}), with "
        f"{shapley.COALITIONS_PER_PLAYER} coalitions for each column and a background of "
        f"{shapley.BACKGROUND} rows that were chosen to match the columns' distributions."
    )


def peaks_answer(results: Results, rows: pd.DataFrame) -> Iterator[str]:
    for model in models_of(results, rows):
        every, name = rows[rows["model"] == model], results.label(model)
        if not every["shift"].max() > 0:
            yield f"No peak moves the predictions of {name}."
            continue
        own, first = notable_peaks(every), every.iloc[0]
        places = own["feature"].str.removeprefix("m/z ")
        where = f"{joined(places)} Da" if own["mz"].notna().all() else joined(places)
        what = "probability" if results.kind(first["target"]).classes else "prediction"
        noun, order, it = ("peaks", ", in that order", "the first")
        if len(own) == 1:
            noun, order, it = "peak", "", "it"
        yield (
            f"The predictions of {name} move most with the {noun} at {where}{order}. Shuffling "
            f"{it} moves a spectrum's {what} by {significant(first['shift'])} on average."
        )
        if (folds := first["folds"]) > 1:
            yield f"It is among the top {peaks.TOP} in {first['folds_leading']} of {folds} folds."
        if len(own) == len(every) > 1:
            yield Advice("More peaks may matter; `explain.leading` sets how many are listed.")
    if rows["mz"].isna().any():
        yield "The matrix has no m/z axis, so peaks go by their bins, counted from 0."
    yield from noise(results, rows)


def peaks_table(results: Results, rows: pd.DataFrame) -> dict[str, object]:
    def text(values: pd.Series, style: str) -> np.ndarray:
        return np.array([format(value, style) for value in values], dtype=object)

    if rows["mz"].notna().all():
        window = text(rows["mz_low"], ".0f") + " to " + text(rows["mz_high"], ".0f")
        place = {"Peak (Da)": text(rows["mz"], ".1f"), "Shuffled (Da)": window}
    else:
        window = text(rows["first_bin"], "") + " to " + text(rows["last_bin"], "")
        place = {"Bin": rows["bin"], "Shuffled": window}
    return place | {
        "Prediction moves by": rows["shift"],
        capitalised(worsening(results, rows["target"].iloc[0])): rows["importance"],
        f"Folds in the top {peaks.TOP}": rows["folds_leading"],
    }


def peaks_methods(results: Results) -> str:
    return (
        "To find the peaks that drive a model, we cut the spectrum into windows of one peak each, "
        "at the valleys of the deviation between the class means. Runs of windows were shuffled "
        "among test spectra, and those that moved the predictions most were divided, down to "
        f"single peaks. These were ranked on up to {peaks.MOST_ROWS} test spectra, each predicted "
        "by the model of the fold that held it out. A peak's place is the centre of its upper half."
    )
