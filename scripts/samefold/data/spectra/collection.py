"""Preparing all of a study's spectra, and accounting for those that cannot be used."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError, listed, quoted, suggestion
from samefold.core.findings import Code, Finding
from samefold.core.names import matching_columns
from samefold.core.settings import Preparation, Spectra
from samefold.data.binned import ACQUISITION, ENDS, BinnedSpectra
from samefold.data.drift import evenly
from samefold.data.spectra.bin_columns import Layout
from samefold.data.spectra.driams import patient_findings
from samefold.data.spectra.locator import Locator
from samefold.data.spectra.matrix import read_matrix
from samefold.data.spectra.outcome import Outcome, Profile, from_files, from_row, holds_profiles
from samefold.data.spectra.prepare import (
    bin_masses,
)
from samefold.data.spectra.quality import (
    flags_of,
    quality_findings,
    similarities,
)
from samefold.data.spectra.replicates import averaged
from samefold.data.table import Table

EXAMPLES = 2
MOST_FAULTS, MOST_JUDGED = 8, 200
REMARKS: dict[Code, str] = {
    "reading.peak_lists": "are lists of peaks, so were not smoothed or freed of a baseline",
    "reading.preprocessed": "came preprocessed, so were not transformed, smoothed or freed of a "
    "baseline again",
    "reading.ready_bins": "came binned, and their bins were taken as they are",
    "reading.several_spectra": "are the first of several in their file",
    "reading.cut_short": "have fewer points than their acqu announces, and end early",
    "reading.short_range": "cover under three quarters of spectra.min_mz to spectra.max_mz",
}


def with_spectra(
    table: Table,
    source: Spectra,
    how: Preparation,
    workers: int = 1,
    strict: bool = True,
    layout: Layout = (),
    profiles: Profile | None = None,
) -> Table:
    """The labels table with a prepared spectrum for each row. Only the bins are kept in memory.

    Unless `strict`, as for another site's table, the column of replicates may be absent.
    New spectra are read as the study's were: by its matrix's `layout`, or as its `profiles` came.
    """
    outcomes: Iterator[Outcome]
    wanted = np.flatnonzero(table.taking_part)
    replicates, findings = _replicates(table, source.replicates, strict)
    findings += patient_findings(table) if strict else []
    if source.matrix is not None:
        file = Path(source.matrix).expanduser()
        columns, every = [], pd.Series([f"row {row} of {file.name}" for row in range(len(table))])
        names = _names(every, table, source, strict)
        given, mz, about_matrix = read_matrix(file, table, source.not_bins, layout, how.crop)
        for finding in (f for f in about_matrix if f.stops and not strict):
            raise SamefoldError(finding.message.partition(" As they are")[0])
        findings += about_matrix
        width, is_profile = given.shape[1], holds_profiles(given[evenly(wanted, MOST_JUDGED)], mz)
        axis = (np.arange(width) if mz is None else mz) if is_profile else None
        # A limit must hold for a spectrum whatever the other rows look like.
        outcomes = (
            from_row(given[row], how, axis, is_profile or bool(source.min_snr)) for row in wanted
        )
    else:
        columns = [table.column(source.column, "spectra.column")]
        names = _names(table.text[columns[0]], table, source, strict)
        mz = np.extract(*bin_masses(how)[::-1])
        origins = [table.source] * len(names) if table.origins is None else table.origins[wanted]
        locator = Locator(Path(source.root).expanduser())
        outcomes, width = from_files(names, origins, locator, how, profiles, workers), len(mz)

    matrix = np.zeros((len(wanted) + (table.kept is not None), width), dtype=np.float32)
    lines, remarked = [], dict[Code, list[int]]()
    for place, outcome in enumerate(outcomes):
        matrix[place] = 0 if outcome.bins is None else outcome.bins
        lines.append(outcome.record)
        for remark in outcome.remarks:
            remarked.setdefault(remark, []).append(place)
    read = sum("note" not in line for line in lines)
    for remark, places in remarked.items():
        which = f": {listed((names[n] for n in places), 5)}" if len(places) < read else ""
        message = f"{len(places):,} of {read:,} spectra {REMARKS[remark]}{which}."
        findings.append(Finding(remark, columns, message, wanted[places].tolist()))

    records = _judged(pd.DataFrame(lines, index=wanted).assign(spectrum=names), matrix, source)
    findings += _left_out(records, table, source, columns)
    findings += quality_findings(records, table.source)
    examples_of = {row: matrix[wanted.searchsorted(row)].copy() for row in _examples(records)}
    matrix[np.flatnonzero(~records["used"])] = 0
    spectra = BinnedSpectra(
        matrix=matrix,
        mz=mz,
        usable=np.isin(np.arange(len(table)), wanted[records["used"]]),
        preparation=how,
        places=None if table.kept is None else np.where(table.kept, table.kept.cumsum() - 1, -1),
        records=records,
        examples=examples_of,
    )
    spectra = averaged(spectra, table, replicates) if replicates else spectra
    return replace(table, spectra=spectra, findings=[*table.findings, *findings])


def _names(every: pd.Series, table: Table, source: Spectra, strict: bool) -> list[str]:
    """Of the spectra to prepare. `leave_out` may name any, also in rows that are not kept."""
    if unknown := sorted(set(map(str, source.leave_out)) - set(every)):
        key = "spectra.leave_out" if strict else "An external protocol's leave_out"
        elsewhere = (
            " Those of another site go under its protocol's own leave_out." if strict else ""
        )
        raise SamefoldError(
            f"{key}: {table.source} has no spectrum {quoted(unknown)}. "
            f"{suggestion(unknown[0], every)}{elsewhere}"
        )
    return every[table.taking_part].tolist()


def _replicates(table: Table, column: str | None, strict: bool) -> tuple[str | None, list[Finding]]:
    if column and (strict or matching_columns(column, table.values)):
        return table.column(column, "spectra.replicates"), []
    message = f"The spectra of {table.source} come without {column!r}, so each stands alone."
    return None, [Finding("missing.column", [], message)] if column else []


def _judged(records: pd.DataFrame, matrix: np.ndarray, source: Spectra) -> pd.DataFrame:
    """Whether a spectrum is used depends on it and on the config, never on the other spectra."""
    words = ["spectrum", "stage", "flag", "note", *ACQUISITION]
    records = (
        records.reindex(columns=words)
        .astype(object)
        .fillna("")
        .join(records.reindex(columns=["snr", *ENDS, "widening"]))
    )
    read = (records["note"] == "").to_numpy()
    records["similarity"] = np.nan
    records.loc[read, "similarity"] = similarities(matrix, np.flatnonzero(read))
    records.loc[read, "flag"] = flags_of(records["snr"], records["similarity"])[read]
    named = records["spectrum"].isin(list(map(str, source.leave_out)))
    records.loc[named, "note"] = "It is listed in leave_out."
    faint = ~named & (records["snr"] < (source.min_snr or 0))
    records.loc[faint, "note"] = "Its signal-to-noise ratio is under spectra.min_snr."
    return records.assign(used=read & ~named & ~faint, faulty=~read & ~named, faint=faint)


def _left_out(
    records: pd.DataFrame, table: Table, source: Spectra, columns: list[str]
) -> Iterator[Finding]:
    faulty, faint = records.pop("faulty"), records.pop("faint")
    if len(lost := records[faulty]):
        which = [
            f"{name} ({table.locate([row])})".strip() if table.lines[row] else name
            for row, name in zip(lost.index, lost["spectrum"], strict=True)
        ]
        counted = f"{len(lost):,} of {len(records):,} spectra cannot be used"
        alike = pd.Series(which, lost.index).groupby(lost["note"], sort=False)
        faults = [f"{listed(names, 2)}: {note}" for note, names in islice(alike, 3)]
        if faulty.all():
            raise SamefoldError("\n  ".join([f"{counted}:", *faults]))
        if source.unusable == "refuse":
            faults = [f"{listed(names, 3)}: {note}" for note, names in islice(alike, MOST_FAULTS)]
            if others := int((alike.ngroup() >= MOST_FAULTS).sum()):
                faults.append(f"{others:,} more have other faults.")
            remedy = "Mend them, or leave them out with `spectra.unusable: drop`."
            if len(lost) > len(faults):
                remedy += " The audit then lists all in spectrum_quality.csv."
            raise SamefoldError("\n  ".join([f"{counted}:", *faults]) + f"\n{remedy}")
        more = f" The table spectrum_quality.csv has all {len(lost):,}." if len(lost) > 2 else ""
        verb = "is" if len(lost) == 1 else "are"
        message = f"{counted}, and {verb} left out. {' '.join(faults)}{more}"
        yield Finding("missing.spectra_left_out", columns, message, lost.index.tolist())
    reasons = {
        f"for a signal-to-noise ratio under {source.min_snr or 0:g}": faint,
        "by name": ~records["used"] & ~faulty & ~faint,
    }
    for reason, applies in reasons.items():
        if len(lost := records[applies]):
            message = (
                f"Of the {len(records):,} spectra of {table.source}, {len(lost):,} "
                f"{'was' if len(lost) == 1 else 'were'} left out {reason}."
            )
            yield Finding("quality.left_out", columns, message, lost.index.tolist())
    if not records["used"].any():
        raise SamefoldError(f"spectra.min_snr and leave_out leave no spectrum of {table.source}.")


def _examples(records: pd.DataFrame) -> list[int]:
    """The rows of a typical spectrum, and of the noisiest and the most outlying."""
    sound, noisy, outlying = (records[records["flag"] == f] for f in ("", "noisy", "outlying"))
    typical = sound[sound["used"]].sort_values(["snr", "similarity"])
    return [
        *typical.index[len(typical) // 2 :][:1],
        *noisy.nsmallest(EXAMPLES, "snr").index,
        *outlying.nsmallest(EXAMPLES, "similarity").index,
    ]
