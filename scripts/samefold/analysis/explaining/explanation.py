"""All the tables that explain one model, by their names, and what their jobs read and write."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from samefold.analysis.explaining import effects, peaks
from samefold.analysis.explaining.held_out import HeldOut, held_out
from samefold.analysis.explaining.inputs import ColumnInputs, SpectrumInputs
from samefold.analysis.explaining.levels import of_column, of_peak
from samefold.analysis.explaining.shapley import shapley_table
from samefold.analysis.explaining.simultaneous import simultaneous
from samefold.core.csv_files import write_csv
from samefold.core.settings import Explain
from samefold.core.storage import read_cache
from samefold.core.trust import Trust
from samefold.training.fitting.fitted import load_model


def opened(
    tested: Path, task: Path, splits: Path, models: Sequence[Path], seed: int, trust: Trust
) -> HeldOut:
    """`models` has one for each fold, in their order."""
    divided = read_cache(splits)
    paths = dict(zip((fold.number for fold in divided.folds), models, strict=True))
    return held_out(
        read_cache(tested), read_cache(task), divided, lambda n: load_model(paths[n], trust), seed
    )


def write_about(subject: Mapping[str, str], path: Path, table: pd.DataFrame) -> None:
    write_csv(path, table.assign(**subject)[[*subject, *table]])


def of_columns(
    held: HeldOut[ColumnInputs], importance: pd.DataFrame, settings: Explain, confidence: float
) -> dict[str, pd.DataFrame]:
    """The leading columns are those that move the predictions most, for better or for worse.

    That needs no labels, and on few rows it is far steadier than the loss of a score.
    """
    shifts = importance.groupby("feature", sort=False)["shift"].mean()
    names, sample = shifts.nlargest(settings.leading).index, held.at_most(effects.MOST_ROWS)
    features = [of_column(sample, name) for name in names]
    candidates = _candidates(importance, len(held.inputs.names), confidence)
    tables = effects.effect_tables(sample, features, confidence, candidates)
    if settings.has_shap and settings.shapley_rows:
        tables["shapley"] = shapley_table(sample, features, settings.shapley_rows)
    return tables


def of_spectra(
    held: HeldOut[SpectrumInputs], metric: str, settings: Explain, confidence: float
) -> dict[str, pd.DataFrame]:
    found, sample = peaks.peak_table(held, metric, settings.leading), held.at_most(peaks.MOST_ROWS)
    features = [
        of_peak(sample, peak.feature, np.arange(peak.first_bin, peak.last_bin + 1))
        for peak in found.itertuples()
    ]
    candidates = _candidates(found, found["family"].max(), confidence)
    return {"peaks": found} | effects.effect_tables(sample, features, confidence, candidates)


def _candidates(shuffled: pd.DataFrame, every: int, confidence: float) -> dict[str, int]:
    """For each feature, how many it was picked from.

    One whose shuffling was shown to do harm has passed a test among them all, which noise does not.
    It counts only among the others that did. Noise thus has two ways in, and each gets half of the
    false alarms: that test is of one side, and the rest count twice.
    """
    tests = simultaneous(shuffled.assign(target="", protocol="", model=""), confidence)
    passed = set(tests["feature"][tests["ci_low"] > 0])
    return {name: len(passed) if name in passed else 2 * every for name in tests["feature"]}
