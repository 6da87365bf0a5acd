"""The tables under the Methods: the search spaces, and the evidence for reporting guidelines."""

from collections import Counter
from collections.abc import Iterator
from itertools import product
from typing import Any

import pandas as pd

from samefold.analysis.finished import Results
from samefold.core.phrases import joined
from samefold.report.markup import Heading, Part

BLANK = "[for the author to supply]"


def appendices(results: Results) -> list[Part]:
    spaces = pd.DataFrame(_spaces(results), columns=["Model", "Trials", "Searched", "Fixed"])
    evidence = pd.DataFrame(_evidence(results), columns=["TRIPOD+AI topic", "DOME", "Evidence"])
    return [
        Heading("Search spaces"),
        spaces,
        Heading("Evidence for reporting guidelines"),
        "Where this run gives evidence on the topics of TRIPOD+AI and DOME. It is a starting "
        "point for their checklists, and no claim to meet them.",
        evidence,
    ]


def _dimension(own: dict[str, Any]) -> str:
    if "values" in own:
        return " or ".join(map(str, own["values"]))
    if "cases" in own:
        cases = (f"{_dimension(span)} with {case}" for case, span in own["cases"].items())
        return f"{_dimension(own['otherwise'])}, or {', '.join(cases)}"
    return f"{own['low']:g} to {own['high']:g}{' (log)' if own['log'] else ''}"


def _spaces(results: Results) -> Iterator[tuple[str, int, str, str]]:
    """A model has a row for each kind of target."""
    one_of_each = {results.kind(target).key: target for target in results.targets}
    models = [name for name in results.models if name != "ensemble"]
    for (kind, target), name in product(one_of_each.items(), models):
        tuning, form = results.config["models"][name]["tuning"], results.form(name, target)
        budget = tuning["trials"] * bool(form.space)
        if budget and tuning.get("budget_rows"):
            budget = int(results.table("trials").query("model == @name")["trial"].max()) + 1
        searches = budget > tuning["start_from_defaults"]  # the first takes the defaults
        space = form.space if searches else {}
        fixed = (f"{k} {v}" for k, v in form.defaults.items() if k not in space)
        searched = (f"{key} {_dimension(own)}" for key, own in space.items())
        yield (
            results.label(name) + f" ({kind})" * (len(one_of_each) > 1),
            budget,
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
            "The first paragraph above; "
            + "the flow diagram; Table 1; " * results.has("flow")
            + "audit.json",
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
            joined(map(results.label, baselines)) if baselines else "None was run",
        ),
        (
            "Performance, with uncertainty and calibration",
            "Evaluation",
            "tables/metrics.csv; tables/comparisons.csv; tables/coverage.csv; the figures",
        ),
        (
            "Heterogeneity across classes and clusters",
            "Evaluation",
            "".join(f"tables/{kind.table}.csv; " for kind in results.kinds)
            + "tables/per_group.csv"
            + "; tables/subgroups.csv" * bool(results.config.get("subgroups")),
        ),
        ("External evaluation", "Evaluation", joined(external) if external else "None was run"),
        ("Fairness across groups of people", "Evaluation", BLANK),
        ("The model, versions, seeds and hardware", "Model", "models/; provenance.json"),
        ("Availability of data and code", "Model", BLANK),
        ("Ethics, funding, conflicts of interest, registration", "", BLANK),
    ]
