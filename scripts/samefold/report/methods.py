"""A draft of the Methods, from what ran; and the evidence that reporting guidelines ask for."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from typing import Any

import pandas as pd

from samefold.core.findings import LEAVES_ROWS_OUT
from samefold.core.phrases import duration
from samefold.metrics.panel import METRICS
from samefold.report.markup import markdown, markdown_table
from samefold.results.finished import Results
from samefold.settings import Block, Protocol

BLANK = "[for the author to supply]"


def methods(results: Results) -> str:
    paragraphs = [
        _data(results),
        _splits(results),
        _features(results),
        _models(results),
        _decisions(results),
        _statistics(results),
    ]
    return "\n".join(
        [
            "# Methods\n",
            "A draft, written from the record of the run. Check it, and complete what is in "
            "brackets.\n",
            *(markdown(" ".join(sentences)) + "\n" for sentences in paragraphs),
            "## Search spaces\n",
            markdown_table(
                pd.DataFrame(_spaces(results), columns=["Model", "Trials", "Searched", "Fixed"])
            ),
            "## Evidence for reporting guidelines\n",
            "Where this run gives evidence on the topics of TRIPOD+AI and DOME. It is a starting "
            "point for their checklists, and no claim to meet them.\n",
            markdown_table(
                pd.DataFrame(_evidence(results), columns=["TRIPOD+AI topic", "DOME", "Evidence"])
            ),
        ]
    )


def _joined(items: Iterable[Any]) -> str:
    *most, last = map(str, items)
    return f"{', '.join(most)} and {last}" if most else last


def _data(results: Results) -> Iterator[str]:
    record, selection = results.provenance, results.config["selection"]
    first = next(iter(record["targets"].values()))
    source = "simulated rows" if record["simulated"] else f"rows of {record['source']}"
    yield f"We read {first['rows_read']:,} {source}."
    for name, own in record["targets"].items():
        grouped = (
            f" in {own['groups']:,} groups by {selection['group']['column']}"
            if own["groups"]
            else ""
        )
        sizes = _joined(
            f"{label} (n = {n:,})"
            for label, n in zip(own["classes"], own["class_rows"], strict=True)
        )
        yield (
            f"The target {name} (column {own['column']}) used {own['rows_used']:,} "
            f"rows{grouped}, with the classes {sizes}."
        )
        if dropped := results.config["targets"][name]["drop_classes"]:
            yield f"Its rows of class {_joined(dropped)} were left out."
    yield from (f["message"] for f in results.findings if f["code"] in LEAVES_ROWS_OUT)
    if selection["group"] and selection["group"]["merge"]:
        yield f"Groups matching {_joined(selection['group']['merge'])} were merged."
    targets = {own["column"] for own in results.config["targets"].values()}
    if ignored := [name for name in selection["ignore"] if name not in targets]:
        yield f"The features did not include {_joined(ignored)}."


def _protocol(protocol: Protocol) -> str:
    size = (
        f"one holdout of {protocol.test_fraction:.0%}"
        if protocol.test_fraction
        else f"{protocol.folds} folds"
    )
    return {
        "random": f"{size}, drawn at random from rows and stratified",
        "grouped": f"{size}, of whole groups, stratified as far as the groups allowed",
        "leave_one_out": f"leaving out each {protocol.column} and the groups that touched it",
        "given": f"the folds given in {protocol.path}",
        "external": f"training on all rows and testing on {protocol.path}",
    }[protocol.kind]


def _splits(results: Results) -> Iterator[str]:
    own, protocols = results.config["validation"], results.protocols
    yield (
        "All models were evaluated on the same splits: "
        f"{_joined(f'{n} ({_protocol(p)})' for n, p in protocols.items())}."
    )
    made = results.table("splits").groupby(["target", "protocol", "fold"])["inner"].nunique()
    inner = f"divided into {' to '.join(map(str, sorted({made.min(), made.max()})))} inner folds"
    if own["inner_folds"] == 1:
        inner = (
            f"divided again, with about {own['validation_fraction']:.0%} set aside for validation"
        )
    apart = [name for name, protocol in protocols.items() if protocol.keeps_groups_apart]
    yield (
        "Each training set was "
        f"{inner}{f', keeping groups apart under {_joined(apart)}' if apart else ''}."
    )
    yield "Test rows had no part in preprocessing, tuning, stopping, calibration or weighting."


def _features(results: Results) -> Iterator[str]:
    config = results.config
    if spectra := config["spectra"]:
        how, raw = config["preparation"], not spectra["matrix"]
        steps = {
            f"{how['transform']}-transformed": how["transform"] != "none",
            f"smoothed (cubic Savitzky-Golay, {how['smoothing_da']:g} Da)": raw
            and how["smoothing_da"],
            f"freed of their baseline (SNIP, {how['baseline_da']:g} Da)": raw
            and how["baseline_da"],
            f"binned at {how['bin_width']:g} Da over m/z {how['min_mz']:g}–{how['max_mz']:g}": raw,
            "scaled to a total of 1": how["normalise"],
        }
        yield (
            "Spectra were "
            f"{_joined([step for step, used in steps.items() if used] or ['used as given'])}."
        )
        yield from (f["message"] for f in results.findings if f["code"] == "reading.peak_lists")
        yield (
            "The training rows' mean spectrum was subtracted, and all bins were divided by "
            "their common standard deviation."
        )
    else:
        yield (
            "Preprocessing was fitted on each split's training rows. By default, gaps in "
            "numbers took the "
            "median and were flagged, values were limited to the training range and "
            "standardised, and "
            "categories were one-hot encoded."
        )
        for rule in config["preprocess"]:
            changed = {k: v for k, v in rule.items() if k != "columns" and v != asdict(Block())[k]}
            columns = _plain(rule["columns"]) if rule["columns"] else "all other columns"
            yield f"For {columns}, the settings were {_plain(changed) or 'those defaults'}."
    widths = [width for unit in results.provenance["units"] for width in unit["features"]]
    yield f"This gave {' to '.join(f'{n:,}' for n in sorted({min(widths), max(widths)}))} features."


def _plain(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_plain(item)}" for key, item in value.items())
    return ", ".join(map(_plain, value)) if isinstance(value, list) else str(value)


def _models(results: Results) -> Iterator[str]:
    tuning, units, trials = (
        results.config["tuning"],
        results.provenance["units"],
        results.table("trials"),
    )
    yield f"We compared {_joined(map(results.label, results.models))}."
    if len(trials):
        states, budgets = (
            Counter(trials["state"]),
            sorted(set(trials.groupby("model")["trial"].max() + 1)),
        )
        ways = {"median": "median pruning", "halving": "successive halving"}
        used = sorted({ways[unit["pruning"]] for unit in units if unit.get("pruning")})
        pruning = f" with {' or '.join(used)}" if used else ""
        yield (
            f"On each fold, a model's settings were tuned for validation {results.metric_label} in "
            f"{' to '.join(map(str, sorted({budgets[0], budgets[-1]})))} trials of Optuna's TPE "
            f"sampler{pruning} "
            f"({len(trials):,} trials in all, of which {states['PRUNED']:,} were pruned and "
            f"{states['FAIL']:,} failed)."
        )
        if tuning["time_limit"]:
            yield f"A search ended early once it had taken {duration(tuning['time_limit'])}."
        averaged = ", averaged over inner folds" * (results.config["validation"]["inner_folds"] > 1)
        yield f"We tested the best trial, as fitted on its inner training rows{averaged}."
    if whole := dict.fromkeys(u["model"] for u in units if u["fitted_on"] == "all training rows"):
        yield f"Not tuned, and fitted on all training rows: {_joined(map(results.label, whole))}."
    if results.networks:
        stopping = METRICS[tuning["stopping_metric"] or tuning["metric"]].label
        yield (
            f"Networks stopped after {tuning['patience']} epochs without a better validation "
            f"{stopping}, "
            "and kept their best epoch, or their averaged weights where the settings below say so."
        )
        if any(unit.get("params", {}).get("schedule") == "cycles" for unit in units):
            yield "Those with the schedule cycles ran all their epochs before the best was chosen."
    if reduced := dict.fromkeys(u["model"] for u in units if "16" in (u.get("precision") or "")):
        yield f"Mixed precision was used for {_joined(map(results.label, reduced))}."
    if diverged := sum(unit["diverged"] for unit in units):
        yield f"{diverged} final fits diverged and kept an earlier epoch."


def _decisions(results: Results) -> Iterator[str]:
    deciding = results.config["deciding"]
    if deciding["temperature"]:
        yield "Probabilities were scaled by a temperature fitted on each model's inner predictions."
    if "ensemble" in results.models:
        yield (
            "The ensemble was a weighted mean of the other models' probabilities. In each fold its "
            "weights came from greedy selection (Caruana et al., 2004) on the Brier score of "
            "inner predictions, averaged over resamples of the groups or rows and of the models."
        )
    if deciding["prior_correction"] and METRICS[results.metric].of_decisions:
        yield (
            "The predicted class had the highest probability after division by a power of its "
            f"share in training; the power, between 0 and 1, was fitted for "
            f"{results.metric_label} on inner predictions."
        )
    else:
        yield "The predicted class was the most probable one."


def _statistics(results: Results) -> Iterator[str]:
    record, own = results.provenance, results.config["statistics"]
    yield f"Scores were pooled over test rows; the primary one was {results.metric_label}."
    if own["draws"]:
        yield (
            f"Intervals ({results.level}) are percentiles of {own['draws']:,} resamples of "
            f"{'whole groups' if results.config['selection']['group'] else 'rows'}, and treat "
            "the fitted models as fixed."
        )
    comparisons = results.table("comparisons")
    if comparisons["p_value"].notna().any():
        yield (
            f"Each model was compared with {results.label(own['reference'])} by the corrected "
            "resampled "
            "t-test of Nadeau and Bengio on paired folds, with Holm's adjustment within each "
            "target and protocol."
        )
    if comparisons["ci_low"].notna().any():
        yield "On a single holdout, differences have a paired interval and no test."
    versions = _joined(
        f"{name} {v}" for name, v in record["versions"].items() if name != "platform"
    )
    seconds = results.table("compute")[["tuning_seconds", "fit_seconds"]].sum(axis=None)
    devices = _joined(dict.fromkeys(unit["device_name"] for unit in record["units"]))
    yield (
        f"The study ran with seed {record['seed']} on {versions}, and took {duration(seconds)} "
        f"of fitting on {devices}."
    )


def _dimension(own: dict[str, Any]) -> str:
    if "values" in own:
        return " or ".join(map(str, own["values"]))
    if "cases" in own:
        cases = (f"{_dimension(span)} with {case}" for case, span in own["cases"].items())
        return f"{_dimension(own['otherwise'])}, or {', '.join(cases)}"
    return f"{own['low']:g} to {own['high']:g}{' (log)' if own['log'] else ''}"


def _spaces(results: Results) -> Iterator[tuple[str, int, str, str]]:
    for name in (name for name in results.models if name != "ensemble"):
        entry = results.config["models"][name]
        space = entry["model"]["space"] if entry["tuning"]["trials"] else {}
        fixed = (f"{k} {v}" for k, v in entry["model"]["defaults"].items() if k not in space)
        searched = (f"{key} {_dimension(own)}" for key, own in space.items())
        yield (
            results.label(name),
            entry["tuning"]["trials"] * bool(space),
            "; ".join(searched),
            "; ".join(fixed),
        )


def _evidence(results: Results) -> list[tuple[str, str, str]]:
    kinds = Counter(finding["kind"] for finding in results.findings)
    external = [name for name, protocol in results.protocols.items() if protocol.kind == "external"]
    baselines = [model for model in ("majority", "logistic_regression") if model in results.models]
    return [
        ("Intended use and population", "Data", BLANK),
        ("Source of data, eligibility, representativeness", "Data", BLANK),
        ("Rationale for the sample size", "Data", BLANK),
        (
            "Rows read, left out and used; missing data",
            "Data",
            "The first paragraph above; audit.json",
        ),
        (
            "Outcome and predictors assessed blind; predictors known before the outcome",
            "Data",
            BLANK,
        ),
        (
            "Checks for leakage",
            "Data",
            f"audit.json: {kinds['leak']} leak, {kinds['identifier']} identifier and "
            f"{kinds['duplicates']} duplicates findings",
        ),
        (
            "Rows, groups and events in each split",
            "Data",
            "tables/fold_composition.csv; tables/splits.csv",
        ),
        (
            "Preprocessing",
            "Optimization",
            "Fitted on training rows only; the third paragraph above",
        ),
        (
            "Model building and tuning",
            "Optimization",
            "The search spaces above; tables/trials.csv; tables/units.csv",
        ),
        (
            "Class imbalance, thresholds, recalibration",
            "Optimization",
            "Class weights where listed above; the fifth paragraph above; tables/units.csv",
        ),
        (
            "Baselines on the same folds",
            "Evaluation",
            _joined(baselines) if baselines else "None was run",
        ),
        (
            "Performance, with uncertainty and calibration",
            "Evaluation",
            "tables/metrics.csv; tables/comparisons.csv; the calibration figure",
        ),
        (
            "Heterogeneity across classes and clusters",
            "Evaluation",
            "tables/per_class.csv; tables/per_group.csv",
        ),
        ("External evaluation", "Evaluation", _joined(external) if external else "None was run"),
        ("Fairness across groups of people", "Evaluation", BLANK),
        ("The model, versions, seeds and hardware", "Model", "models/; provenance.json"),
        ("Availability of data and code", "Model", BLANK),
        ("Ethics, funding, conflicts of interest, registration", "", BLANK),
    ]
