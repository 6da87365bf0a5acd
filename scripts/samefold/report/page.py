"""The report: one HTML file that needs no other."""

import base64
import re
from collections.abc import Collection
from functools import partial
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from markupsafe import Markup, escape

from samefold.analysis.finished import Results
from samefold.core.findings import GRAVE
from samefold.report.exhibits import Exhibits
from samefold.report.markup import Part, cells
from samefold.report.methods_statistics import about_intervals, about_scores, about_tests
from samefold.report.questions import answered, asked
from samefold.report.two_classes import calibration, rates


def page(results: Results, answers: dict[str, str], draft: list[Part], exhibits: Exhibits) -> str:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    names = {own.name for own in (*exhibits.tables, *exhibits.figures)}
    environment.filters |= {
        "cells": cells,
        "prose": partial(_prose, names),
        "png": lambda stem: base64.b64encode(results.files.preview(stem).read_bytes()).decode(),
    }
    template = environment.from_string(
        Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    )
    targets = [
        {
            "name": target,
            "answer": answers[target],
            "two_classes": [*rates(own, target), *calibration(own, target)],
            "answers": {name: answered(own, name, target) for name in asked(results)},
        }
        for target, own in zip(results.targets, map(results.of, results.targets), strict=True)
    ]
    return template.render(
        record=results.provenance,
        targets=targets,
        draft=draft[1:],
        exhibits=exhibits,
        formats=results.style.formats,
        questions=asked(results),
        kinds=results.kinds,
        about_scores=about_scores(results),
        about_intervals=about_intervals(results),
        about_tests=about_tests(results.of_all()),
        findings=results.findings,
        grave=[finding for finding in results.findings if finding["kind"] in GRAVE],
        checks=_split_checks(results),
        devices=sorted({unit["device_name"] for unit in results.provenance["units"]}),
    )


def _prose(exhibits: Collection[str], text: str) -> Markup:
    """Escaped, with links to the tables and figures that it cites, and config keys set as code."""

    def link(found: re.Match[str]) -> str:
        anchor = found[0].replace(" ", "-")
        return f'<a href="#{anchor}">{found[0]}</a>' if found[0] in exhibits else found[0]

    html = re.sub(
        r"`([a-z_]+[.:][^`]+|preprocess|pip install shap)`", r"<code>\1</code>", str(escape(text))
    )
    return Markup(re.sub(r"(Table|Figure) S?\d+(\.\d+)?", link, html))


def _split_checks(results: Results) -> pd.DataFrame:
    """Counted afresh from splits.csv, so that the page shows evidence and not a promise."""
    records: list[dict[str, Any]] = []
    for (target, protocol), rows in results.table("splits").groupby(
        ["target", "protocol"], sort=False
    ):
        folds = rows["fold"].nunique()
        if results.protocols[protocol].kind == "external":  # its test rows are another table's
            rows = rows[rows["role"] != "test"]
        shared = {
            unit: int((rows.groupby(["fold", "inner", unit])["role"].nunique() > 1).sum())
            for unit in ("row", "group")
        }
        apart = results.protocols[protocol].keeps_groups_apart
        groups = str(shared["group"]) + ("" if apart else " (allowed)")
        records.append(
            {
                "Target": target,
                "Protocol": protocol,
                "Folds": folds,
                "Rows in two roles": shared["row"],
            }
            | {"Groups in two roles": groups if rows["group"].notna().any() else "no groups"}
        )
    return pd.DataFrame(records)
