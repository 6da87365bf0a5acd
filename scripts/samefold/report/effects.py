"""What drives it: the direction in which each leading column or peak acts, in words."""

from collections.abc import Iterator

import pandas as pd

from samefold.analysis.explaining import effects, levels, peaks
from samefold.analysis.explanations import NOTABLE, changes, models_of, negligible, noise, outcome
from samefold.analysis.finished import Results
from samefold.core.phrases import capitalised, joined, places_for, told_apart, typeset, written
from samefold.report.markup import Advice, between

SHAPES = {
    "rises": "rises",
    "falls": "falls",
    "peaks": "rises and then falls",
    "dips": "falls and then rises",
    "differs": "differs by category",
    "flat": "none",
    "gap": "where not reported",
}
LEVELS = ["from_level", "to_level", "steep_from", "steep_to"]


def answer(results: Results, rows: pd.DataFrame) -> Iterator[str]:
    if rows.empty:
        yield "No column varies among the test rows, so there are no effects to show."
        return
    every, settings = changes(results, rows), results.config["explain"]
    for model in models_of(results, rows):
        yield from _of_model(results, every[every["model"] == model], results.label(model))
    if not _has_folds(results, rows):
        yield "With one test set, the intervals leave out how much training varies."
    yield (
        f"These effects describe the model, and not causes: it may use a {_noun(results)} only "
        "because that goes with something else."
    )
    best = results.best(rows["target"].iloc[0])
    if best not in settings["models"] and results.learns(best):
        yield Advice(
            f"The best score is that of {results.label(best)}. To explain it too, set "
            f"`explain.models: [{', '.join([*settings['models'], best])}]`."
        )
    if settings["shapley_rows"] and not (settings["has_shap"] or results.config["spectra"]):
        yield Advice("For Shapley values too, run `pip install shap` and then the study again.")


def _of_model(results: Results, own: pd.DataFrame, name: str) -> Iterator[str]:
    for sentence in noise(results, own):
        yield from (sentence, Advice("Do not report it as a finding."))
    least = max(NOTABLE * own["size"].max(), negligible(results, own["target"].iloc[0]))
    told = own[own["clear"] & (own["size"] >= least)]
    for number, (_, lines) in enumerate(told.groupby(["feature", "gap"], sort=False)):
        sentence = _sentence(results, lines)
        yield capitalised(sentence) if number else f"For {name}, all else being equal, {sentence}"
    if rest := [f for f in own["feature"].sort_index().unique() if f not in set(told["feature"])]:
        noun, verb = ("effects", "are") if len(rest) > 1 else ("effect", "is")
        yield f"The {noun} of {joined(rest)} on {name} {verb} small or uncertain."


def _sentence(results: Results, lines: pd.DataFrame) -> str:
    """From one feature's clear changes, the greatest first."""
    row = lines.iloc[0]
    feature, shape, side = row["feature"], row["shape"], "higher" if row["change"] > 0 else "lower"
    what, *others = (f"the {outcome(results, row['target'], own)}" for own in lines["class"])
    start, end, steep_from, steep_to = _levels(row)
    low, high = (_amount(row, own) for own in sorted(row[["ci_low", "ci_high"]].abs()))
    size = f"{_amount(row, row['size'])} ({results.level} interval {low} to {high})"
    if shape == "gap":
        return f"where {feature} is not reported, {what} is {side} by {size}."
    if shape == "differs":
        return f"{what} is {size} higher where {feature} is “{end}” than where it is “{start}”."
    if results.config["spectra"]:  # a prepared intensity has no unit to quote
        by = "by" if shape in ("rises", "falls") else "over a range of"
        return f"as the peak at {feature} grows, {what} {SHAPES[shape]} {by} {size}."
    if shape in ("peaks", "dips"):
        turn = f"{what} is {'highest' if shape == 'peaks' else 'lowest'} where {feature} is {end}"
        return f"{turn}, and {size} {side} there than at {start}."
    sentence = f"as {feature} goes from {start} to {end}, {what} {shape} by {size}"
    if steep_from:
        sentence += f", mostly between {steep_from} and {steep_to}"
    for other, own in zip(others, lines["shape"][1:], strict=True):
        if {own, shape} == {"rises", "falls"}:
            return f"{sentence}, while {other} {own}."
    return f"{sentence}."


def _levels(row: pd.Series) -> list[str | None]:
    """Numbers have three digits, or as many as show the steps between them."""
    given = row[LEVELS].dropna()
    if row["kind"] == "number":
        given = pd.Series(map(typeset, told_apart([*given.astype(float)])), given.index)
    return [given.get(key) for key in LEVELS]


def _amount(row: pd.Series, value: float) -> str:
    """A number in any unit, or a probability, with the decimals of the change itself."""
    if pd.isna(row["class"]):
        return typeset(written(value, places_for(row["size"])))
    return f"{min(value, 1):.{2 if row['size'] >= 0.1 else 3}f}"


def _noun(results: Results) -> str:
    return "peak" if results.config["spectra"] else "column"


def _has_folds(results: Results, rows: pd.DataFrame) -> bool:
    places = rows[["target", "protocol"]].drop_duplicates().itertuples(index=False)
    return any(results.has_folds(*place) for place in places)


def table(results: Results, rows: pd.DataFrame) -> dict[str, object]:
    """For each model and feature, the class with the clearest change."""
    own = changes(results, rows).drop_duplicates(["model", "feature", "gap"])
    place = own.index.to_series().groupby([own["model"], own["feature"]]).transform("min")
    own = own.assign(place=place).sort_values(["place", "gap"])
    starts, ends, *_ = zip(*(_levels(row) for _, row in own.iterrows()), strict=True)
    return {
        "Model": own["model"],
        capitalised(_noun(results)): own["feature"],
        **({"Class": own["class"]} if own["class"].notna().any() else {}),
        "Effect": own["shape"].map(SHAPES),
        "From": starts,
        "To": ends,
        "Change": own["change"],
        f"{results.level} interval": list(map(between, own["ci_low"], own["ci_high"])),
    }


def note(results: Results, rows: pd.DataFrame) -> str:
    shapes = set(changes(results, rows)["shape"]) if len(rows) else set()
    notes = {
        "A rise or a fall is measured between the ends of a curve, without the outermost levels "
        "if they hold few rows.": {"rises", "falls"},
        "A curve that turns is measured from its other extreme to the turn.": {"peaks", "dips"},
        "Categories are compared from the lowest to the highest.": {"differs"},
    }
    said = [words for words, own in notes.items() if own & shapes]
    return " ".join([*said, "Where the interval holds 0, the direction is uncertain."])


def methods(results: Results) -> str:
    own, rows, noun = results.config["explain"], results.table("effects"), _noun(results)
    most = peaks.MOST_ROWS if results.config["spectra"] else effects.MOST_ROWS
    curves = rows.groupby(["target", "protocol", "model", "feature", "class"], dropna=False)
    sampled = f", of at most {most:,} drawn at random," * bool(curves["rows"].sum().max() >= most)
    ordered = (
        f" Categories, at most the {levels.MOST_CATEGORIES} commonest, were put in order by the "
        "likeness of their rows."
    ) * bool(rows["kind"].eq("category").any())
    units = " or ".join(dict.fromkeys(map(results.units, own["protocols"])))
    training = "and treat the fitted model as fixed"
    if _has_folds(results, rows):
        training = "with the variation between the folds' models added"
    return (
        f"For {joined(map(results.label, own['models']))} under {joined(own['protocols'])}, we "
        f"computed the accumulated local effects (Apley and Zhu, 2020) of up to {own['leading']} "
        f"{noun}s whose shuffling moved the predictions most. Each test row{sampled} was moved "
        f"between the two quantiles around its own value, and predicted by the model of the fold "
        f"that held it out.{ordered} Pointwise {results.level} intervals come from a jackknife "
        f"over the test {units}, {training}. The effects describe the models and are not causal."
    )
