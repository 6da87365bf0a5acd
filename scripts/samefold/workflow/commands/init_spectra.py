"""For `samefold init`: telling that a table holds the labels of spectra, and how to study them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from samefold.core.errors import SamefoldError
from samefold.core.findings import config_line
from samefold.core.names import folded, matching_columns
from samefold.core.settings import Preparation
from samefold.data.drift import evenly
from samefold.data.spectra.driams import LABEL_FILE, is_driams
from samefold.data.spectra.locator import SUFFIXES, Locator, home_of
from samefold.data.spectra.prepare import stage_of
from samefold.data.spectra.raw import RawSpectrum
from samefold.data.spectra.spectrum_file import load_spectrum
from samefold.data.table import Table
from samefold.targets.mixed import mixed_results
from samefold.workflow.data_files import several_files

MOST_FOLDERS = 200
"""Looked into under each neighbour of the table, which may be a whole home folder."""
MOST_COLUMNS, SAMPLE = 200, 20
LEAST_POINTS, LEAST_MASS = 20, 500
_PATIENT = re.compile(r"patient[\W_]?(?:no|id|number)?", re.I)


def label_files(data: Path) -> str | list[str]:
    """The path for the config. A site's folder in DRIAMS stands for its yearly label files.

    A year's `_strat.csv` takes the place of its `_clean.csv`, since only it names the patients.
    """
    yearly = "id/*/*_clean.csv"
    path = data / yearly if data.is_dir() and any(data.glob(yearly)) else data
    files = list((several_files(str(path)) or {"": path}).values())
    better = [
        strat if LABEL_FILE.fullmatch(file.name) and (strat := _strat(file)).is_file() else file
        for file in files
    ]
    if better == files:
        return str(path)
    same_pattern = path.name.endswith("_clean.csv") and better == list(map(_strat, files))
    return str(_strat(path)) if same_pattern else list(map(str, dict.fromkeys(better)))


def _strat(file: Path) -> Path:
    return file.with_name(file.name.replace("_clean.csv", "_strat.csv"))


def find_spectra(table: Table, file: Path) -> dict[str, Any] | None:
    """The config's `spectra`, if a column of the table in `file` names spectra that lie near it."""
    home = home_of(file)
    naming = {
        name: cells
        for name, text in table.text.iloc[:, :MOST_COLUMNS].items()
        if len(cells := text[text != ""].unique()) > max(1, len(table) / 2)
    }
    beside = {at: set(_names_under(at)) for at in sorted(home.iterdir()) if at.name[0] != "."}
    best: tuple[int, str, Path, list[Path]] | None = None
    for column, cells in naming.items():
        ends = {folded(re.split(r"[/\\]", cell.rstrip("/\\"))[-1]) for cell in cells}
        near = [path for path, names in beside.items() if not ends.isdisjoint(names)]
        tried = evenly(cells, 1000)
        roots = [path for path in near if path.is_dir()]
        # The files may be spread over several folders.
        for root in [*roots[:SAMPLE], home] if near else []:
            files = list(Locator(root).located(tried, file.name))
            if len(files) > (best[0] if best else 0):
                best = len(files), str(column), root, files
            if len(files) == len(tried):
                break
    if best is None or not (sample := list(_spectra(evenly(np.array(best[3]), SAMPLE)))):
        return None
    return {"root": str(best[2]), "column": best[1]} | _bins(sample)


def _names_under(path: Path) -> Iterator[str]:
    walked = islice(os.walk(path, followlinks=True), MOST_FOLDERS)
    for name in [path.name, *(name for _, folders, files in walked for name in folders + files)]:
        yield (name := folded(name))
        while name.endswith(SUFFIXES):
            yield (name := name.rpartition(".")[0])


def _spectra(files: np.ndarray) -> Iterator[RawSpectrum]:
    """Those files that hold one. Other pairs of numbers, such as growth curves, do not count."""
    for file in files:
        with suppress(SamefoldError):
            spectrum = load_spectrum(file)
            if len(spectrum.mz) >= LEAST_POINTS and spectrum.mz[-1] > LEAST_MASS:
                yield spectrum


def _bins(sample: list[RawSpectrum]) -> dict[str, float]:
    """The keys that must differ from the defaults, for bins that the spectra can fill."""
    usual, keys = Preparation(), dict[str, float]()
    axes = [one.mz for one in sample if stage_of(one, usual) in ("raw", "preprocessed")]
    if not axes:
        return keys
    low, high, step = np.median([(mz[0], mz[-1], np.median(np.diff(mz))) for mz in axes], axis=0)
    if min(high, usual.max_mz) - max(low, usual.min_mz) < 0.9 * (usual.max_mz - usual.min_mz):
        low = max(low, usual.min_mz) if high > 2 * usual.min_mz else low
        keys = {"min_mz": int(round(low, -1)), "max_mz": int(round(min(high, usual.max_mz), -1))}
    return keys | ({"bin_width": int(np.ceil(step))} if step > usual.bin_width else {})


def for_resistance(table: Table, config: dict[str, Any]) -> Iterator[str]:
    """Add what a study of resistance usually has to `config`, and say why each line is there."""
    data, targets, rows = config["data"], config["targets"], table.text
    tested = (
        rows[[target["column"] for target in targets.values()]].isin(["R", "I", "S"]).any(axis=1)
    )
    for column in matching_columns("species", table.values)[:1]:
        if rows[column][tested].nunique() > 1:
            commonest = rows[column][tested].mode()[0]
            data["keep"], rows = {column: [commonest]}, rows[rows[column] == commonest]
            yield f"Only the commonest species, {commonest}, is kept: species differ in resistance."
    for name, target in targets.items():
        results = set(cells := rows[target["column"]].to_numpy()) - {"", *mixed_results(cells)}
        if not {"R", "S"} <= results <= {"R", "I", "S", "-"}:
            continue
        if "I" in results and is_driams(table):
            target["merge"] = {"R": ["R", "I"]}
            yield f"In {target['column']!r}, I counts as R, as in the study that published DRIAMS."
        target |= {"drop_classes": ["-"]} if "-" in results else {}
        if "I" not in results or "merge" in target:
            target["positive"] = "R"
            continue
        yield (
            f"In {target['column']!r}, I is a class of its own. Under EUCAST since 2019 it means "
            "susceptible at a higher dose; before, and under CLSI, it is intermediate. To count it "
            "as S, or else as R, add one of these lines:"
        )
        yield from (config_line(f"targets.{name}.merge", {to: [to, "I"]}) for to in "SR")
    if "_strat.csv" in str(data["path"]) and is_driams(table):
        yield "The labels are read from <year>_strat.csv, since <year>_clean.csv names no patients."
    patient = next(filter(_PATIENT.fullmatch, table.values), None)
    if "group" not in data and patient and (rows[patient] != "").any():
        blank = bool((rows[patient] == "").any())
        data["group"] = {"column": patient, "blank": "alone"} if blank else patient
        alone = ", and one without it stands alone" if blank else ""
        yield f"Rows are grouped by {patient!r}{alone}."
