"""All the tables that explain one model, by their names."""

import numpy as np
import pandas as pd

from samefold.analysis.explaining import effects, peaks
from samefold.analysis.explaining.held_out import HeldOut
from samefold.analysis.explaining.inputs import ColumnInputs, SpectrumInputs
from samefold.analysis.explaining.levels import of_column, of_peak
from samefold.analysis.explaining.shapley import shapley_table
from samefold.core.settings import Explain


def of_columns(
    held: HeldOut[ColumnInputs], importance: pd.DataFrame, settings: Explain, confidence: float
) -> dict[str, pd.DataFrame]:
    """The leading columns are those that move the predictions most, for better or for worse.

    That needs no labels, and on few rows it is far steadier than the loss of a score.
    """
    shifts = importance.groupby("feature", sort=False)["shift"].mean()
    names, sample = shifts.nlargest(settings.leading).index, held.at_most(effects.MOST_ROWS)
    features = [of_column(sample, name) for name in names]
    tables = effects.effect_tables(sample, features, confidence)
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
    return {"peaks": found} | effects.effect_tables(sample, features, confidence)
