"""A draft of the Methods. Each sentence is written from the record of what ran."""

from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

import pandas as pd

from samefold.analysis.finished import Results
from samefold.core.phrases import duration, joined, span
from samefold.core.settings import FILE_COLUMN, Block, Protocol
from samefold.report.accepted import accepted
from samefold.report.appendices import appendices
from samefold.report.markup import Heading, Part, as_markdown
from samefold.report.methods_models import clipping, decisions, training
from samefold.report.methods_rows import counts_once, exclusions
from samefold.report.methods_spectra import preparation
from samefold.report.methods_statistics import questions, statistics


def methods(results: Results) -> str:
    return as_markdown(methods_draft(results))


def methods_draft(results: Results) -> list[Part]:
    results = results.of_all()
    paragraphs = (_data, _splits, _features, training, decisions, statistics, questions, _software)
    return [
        Heading("Methods", 1),
        "A draft, written from the record of the run. Check it, and complete what is in brackets.",
        *filter(None, (" ".join(sentences(results)) for sentences in paragraphs)),
        *appendices(results),
    ]


def _data(results: Results) -> Iterator[str]:
    record, selection = results.provenance, results.config["selection"]
    first = next(iter(record["targets"].values()))
    source = "simulated rows" if record["simulated"] else f"rows of {record['source']}"
    yield f"We read {first['rows_read']:,} {source}."
    for name, own in record["targets"].items():
        grouped = (
            f" in {own['groups']:,} groups by {joined(results.group_columns)}"
            if own["groups"]
            else ""
        )
        yield (
            f"The target {name} (column {own['column']}) used {own['rows_used']:,} "
            f"rows{grouped}, with {results.kind(name).about(own)}."
        )
        if results.config["targets"][name].get("cut"):
            yield "They were cut from a number, and a value on a limit went to the class above it."
        about = [f for f in results.findings if f["target"] in (name, None)]
        about = [f for f in about if f["columns"] == [own["column"]]]
        merges = [f["message"] for f in about if f["code"] == "selection.classes_merged"]
        yield from merges
        if merges and counts_once(results):
            yield "That was before any spectrum was left out or averaged."
        if dropped := results.config["targets"][name]["drop_classes"]:
            sizes_out = [len(f["rows"]) for f in about if f["code"] == "selection.classes_left_out"]
            size = f" (n = {sizes_out[0]:,})" if sizes_out and not counts_once(results) else ""
            yield f"Its rows of class {joined(dropped)} were left out{size}."
    yield from exclusions(results)
    if selection["group"] and selection["group"]["merge"]:
        yield from (
            f"Groups matching {_plain(own)} were merged into one."
            for own in selection["group"]["merge"]
        )
    if not results.config["spectra"]:
        excluded = dict.fromkeys(
            [*selection["ignore"], *results.group_columns, *filter(None, [selection.get("id")])]
        )
        yield f"The features did not include {joined(excluded)}."
    yield from accepted(results)


def _protocol(results: Results, protocol: Protocol, splits: pd.DataFrame) -> str:
    tested = (splits["role"] == "test").groupby(splits["target"]).mean()
    folds = span(splits.groupby("target")["fold"].nunique() // protocol.repeats)
    size = (
        f"one holdout of {span(tested, '.0%')} of the rows{' used' * (protocol.kind == 'temporal')}"
        if protocol.test_fraction or protocol.test_from is not None
        else f"{folds} folds"
    )
    strata = f"stratified by {protocol.stratify or 'the target'}"
    grouped = bool(results.config["selection"]["group"])
    time = "the year of their file" if protocol.column == FILE_COLUMN else protocol.column
    return {
        "random": f"{size}, drawn at random from rows and {strata}",
        "grouped": f"{size}, of whole groups, {strata} as far as the groups allowed",
        "leave_one_out": f"{size}, each testing on one value of {protocol.column}"
        + " and training without the groups that had it" * grouped,
        "temporal": f"{size}, with test rows later in {time} than all training rows"
        + f", from {protocol.test_from} on" * (protocol.test_from is not None),
        "given": f"the {'split' if folds == '1' else size} given in {protocol.path}",
        "external": f"training on these rows and testing on {protocol.path}",
    }[protocol.kind]


def _splits(results: Results) -> Iterator[str]:
    splits, protocols = results.table("splits"), results.protocols
    described = (
        f"{name} ({_protocol(results, protocols[name], own)})"
        for name, own in splits.groupby("protocol", sort=False)
    )
    same = "All models were evaluated on the same" if len(results.models) > 1 else "We used these"
    yield f"{same} splits: {joined(described)}."
    training = splits[splits["role"] != "test"]
    folds = [training[key] for key in ("target", "protocol", "fold")]
    inner = f"divided into {span(training['inner'].groupby(folds).nunique())} inner folds"
    if results.config["validation"]["inner_folds"] == 1:
        shares = (training["role"] == "validation").groupby(folds).mean()
        inner = f"divided again, with {span(shares, '.0%')} of its rows set aside for validation"
    by_rows = [f for f in results.findings if f["code"] == "split.validated_on_rows"]
    roles = training.groupby(["protocol", "target", "fold", "inner", "group"])["role"].nunique()
    mixed = set(roles[roles > 1].index.get_level_values("protocol"))
    mixed |= {finding["details"]["protocol"] for finding in by_rows}
    apart = [
        name
        for name, protocol in protocols.items()
        if (protocol.keeps_groups_apart or protocol.grouped is None) and name not in mixed
    ]
    what = "groups" if results.config["selection"]["group"] else "those values"
    kept = f", keeping {what} apart under {joined(apart)}" if apart else ""
    yield f"Each training set was {inner}{kept}."
    for name in dict.fromkeys(finding["details"]["protocol"] for finding in by_rows):
        yield (
            f"Under {name}, validation rows were drawn at random where too few values of "
            f"{protocols[name].column} were left to hold out another."
        )
    if temporal := [name for name, protocol in protocols.items() if protocol.kind == "temporal"]:
        exceptions = [f["message"] for f in results.findings if f["code"] == "split.one_time"]
        yield (
            f"Under {joined(temporal)}, validation rows were later than the rows that were trained "
            f"on{' wherever the training rows allowed that' * bool(exceptions)}."
        )
        yield from exceptions
        yield from (f["message"] for f in results.findings if f["code"] == "split.left_out")
    shared = ("duplicates.external_groups", "duplicates.same_names", "duplicates.unchecked")
    yield from (f["message"] for f in results.findings if f["code"] in shared)
    for name in protocols:
        if held := {
            column for target in results.targets for column in results.held_out(target, name)
        }:
            yield f"Under {name}, {joined(sorted(held))} was no feature."
    yield "Test rows had no part in preprocessing or in choosing or fitting any model's settings."


def _features(results: Results) -> Iterator[str]:
    config = results.config
    if config["spectra"]:
        yield from preparation(results)
        yield (
            "Intensities were then compressed (inverse hyperbolic sine) and blurred with a "
            "Gaussian as wide as the scatter of the peaks. Each bin was centred and weighted by "
            "the share of its variance that went with the target. These three steps were fitted "
            "on each split's training rows."
            if config["preparation"].get("scaling") == "weighted"
            else "The training rows' mean spectrum was subtracted, and all bins were divided by "
            "their common standard deviation."
        )
    else:
        yield "Preprocessing was fitted on each split's training rows."
        yield (
            f"{'Except as stated next, gaps' if config['preprocess'] else 'Gaps'} in numbers took "
            f"the median and were flagged, {clipping(results)} and "
            "standardised, and categories were one-hot encoded."
        )
        for number, rule in enumerate(config["preprocess"]):
            changed = {
                k: v
                for k, v in rule.items()
                if k not in ("columns", "select") and v != asdict(Block())[k]
            }
            columns = (
                _plain(rule["columns"])
                if rule["columns"]
                else f"all {'other ' * bool(number)}columns"
            )
            if changed or not rule.get("select"):
                yield f"For {columns}, the settings were {_plain(changed) or 'those defaults'}."
            if rule.get("select"):
                yield (
                    f"Of {columns}, each split kept at most {rule['select']:,}: those with the "
                    "largest univariate F statistic for the target in its own training rows."
                )
    widths = [width for unit in results.provenance["units"] for width in unit["features"]]
    yield f"This gave {span(widths)} feature{'s' * (max(widths) > 1)}."


def _plain(value: Any) -> str:
    if isinstance(value, dict):
        return ", ".join(f"{key} {_plain(item)}" for key, item in value.items())
    return ", ".join(map(_plain, value)) if isinstance(value, list) else str(value)


def _software(results: Results) -> Iterator[str]:
    record = results.provenance
    others = ", besides the fits to fewer columns or groups"
    varied = any(results.config.get(key) for key in ("ablations", "learning_curve"))
    versions = joined(f"{name} {v}" for name, v in record["versions"].items() if name != "platform")
    seconds = results.table("compute")[["tuning_seconds", "fit_seconds"]].sum(axis=None)
    devices = joined(dict.fromkeys(unit["device_name"] for unit in record["units"]))
    yield (
        f"The study ran with seed {record['seed']} on {versions}, and took {duration(seconds)} "
        f"of fitting on {devices}{others * varied}."
    )
