"""What the Methods say of the rows that were left out: the study's own, then each other site's."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from samefold.analysis.finished import Results
from samefold.analysis.flow import LEFT_OUT, MERGED, READ, TESTED
from samefold.core.findings import LEAVES_ROWS_OUT
from samefold.core.phrases import counted, joined

KEPT, AVERAGED = "selection.rows_left_out", "selection.replicates_averaged"


def counts_once(results: Results) -> bool:
    """A spectrum's row often has several reasons to be left out, so the audit's counts overlap."""
    return bool(results.config["spectra"]) and results.has("flow")


def exclusions(results: Results) -> Iterator[str]:
    found = [f for f in results.findings if f["code"] in LEAVES_ROWS_OUT]
    if not results.has("flow"):
        yield from (f["message"] for f in found)
        return
    found = [f for f in found if "protocol" not in f["details"]]
    flow = results.table("flow")
    if counts_once(results):
        yield from (f["message"] for f in found if f["code"] == KEPT or f["kind"] == "reading")
        own = flow[flow["protocol"].isna() & (flow["step"] == LEFT_OUT) & (flow["code"] != KEPT)]
        for target, steps in own.groupby("target", sort=False):
            yield f"For {target} we left out {_reasons(steps)}."
        yield from (f["message"] for f in found if f["code"] == AVERAGED)
    else:
        yield from map(_without_lines, found)
    sites = [name for name, protocol in results.protocols.items() if protocol.kind == "external"]
    for site in sites:
        yield from _at_site(site, flow[flow["protocol"] == site])
    if (flow["code"] == "quality.left_out").any():
        yield _poor_quality(results)


def _without_lines(finding: dict[str, Any]) -> str:
    """A paper has no use for the lines of the file that were blank."""
    if finding["code"] != "missing.blank_left_out":
        return finding["message"]
    rows = counted(len(finding["rows"]), "row")
    return f"We left out {rows} with no value of {joined(finding['columns'])}."


def _at_site(site: str, flow: pd.DataFrame) -> Iterator[str]:
    yield f"The test table of {site} had {counted(_rows(flow, READ), 'row')}."
    for target, steps in flow.groupby("target", sort=False):
        out, merged = steps[steps["step"] == LEFT_OUT], _rows(steps, MERGED)
        done = [f"left out {_reasons(out)}"] if len(out) else []
        done += [f"averaged {merged:,} with another spectrum of their isolate"] * bool(merged)
        first = f"we {', and '.join(done)}; " * bool(done)
        yield f"For {target}, {first}{_rows(steps, TESTED):,} of them were tested."


def _rows(steps: pd.DataFrame, step: str) -> int:
    return int(max(steps.loc[steps["step"] == step, "rows"], default=0))


def _reasons(steps: pd.DataFrame) -> str:
    pairs = zip(steps["rows"], steps["reason"], strict=True)
    return joined(f"{counted(rows, 'row')} ({reason})" for rows, reason in pairs)


def _poor_quality(results: Results) -> str:
    spectra = results.config["spectra"]
    named = spectra["leave_out"] or any(own.leave_out for own in results.protocols.values())
    ways = (
        [f"had a signal-to-noise ratio under {spectra['min_snr']:g}"] if spectra["min_snr"] else []
    )
    ways += ["were picked by hand [say why]"] * bool(named)
    return f"Spectra of poor quality {' or '.join(ways)}."
