"""Averaging the spectra of each isolate."""

from dataclasses import replace

import numpy as np
import pandas as pd

from samefold.core.settings import Group
from samefold.data.binned import BinnedSpectra
from samefold.data.drift import Axis
from samefold.data.groups import read_groups
from samefold.data.table import Table

KEY = "spectra.replicates"


def averaged(spectra: BinnedSpectra, table: Table, column: str) -> BinnedSpectra:
    """Every row of an isolate gets the mean of its usable spectra. The matrix is overwritten.

    Under `align` they are first aligned to the isolate's own first one, or the mean would blur.
    """
    column = table.column(column, KEY)
    names, rows = read_groups(table, Group(column=column), KEY)[0], np.arange(len(table))
    codes = np.where(names == "", len(table) + rows, pd.factorize(names)[0])
    axis, usable = Axis(spectra.mz, spectra.matrix.shape[1]), rows[spectra.usable]
    for members in pd.Series(usable).groupby(codes[usable]).indices.values():
        if len(places := spectra.places_of(usable[members])) > 1:
            each = spectra.matrix[places]
            each = axis.aligned(each, each[0]) if spectra.preparation.align else each
            spectra.matrix[places] = each.mean(axis=0)
    return replace(spectra, isolates=codes, isolate_column=column)
