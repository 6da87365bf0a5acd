"""A study's spectra as one matrix."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd

from samefold.core.errors import SamefoldError
from samefold.core.settings import Preparation
from samefold.data.inputs import InputKind, digests

BIN_TOLERANCE = 0.25
"""Of a bin's width: enough for masses that were rounded, too little for a shift to its edge."""
LEAST_SHARED = 0.5
"""Of each side's signal, this share must lie at masses where the other has signal too."""
ACQUISITION = ("date", "plate", "instrument", "site", "folder", "original_folder")
"""What a spectrum's own file and path may say of how it came about."""
ENDS = ("first_mz", "last_mz")
"""Between which a profile was recorded, within the bins. Without masses, they count bins."""
LEAST_MASS, LEAST_SMOOTHNESS = 500, 0.3
"""The second is the correlation of neighbouring columns, which in a profile share their peaks."""
CAME = {
    "raw": "raw",
    "matrix": "as a matrix",
    "preprocessed": "preprocessed",
    "binned": "preprocessed and binned",
    "peaks": "as lists of peaks",
}
"""A spectrum's stage, in words."""


@dataclass(frozen=True, kw_only=True)
class BinnedSpectra(InputKind):
    key = "spectra"
    has_columns = False
    simulated = "labels"
    tables = ("spectrum_quality", "spectrum_examples")

    matrix: np.ndarray
    """(spectra, bins), float32. `of` picks those of a table's rows."""
    mz: np.ndarray | None
    """The centre of each bin, if known."""
    usable: np.ndarray
    """False for a row whose spectrum was left out. Its bins are zero."""
    preparation: Preparation
    places: np.ndarray | None = None
    """Each row's place in the matrix. Those that `data.keep` left out share a last, empty one."""
    records: pd.DataFrame | None = None
    """By row: each spectrum's name, stage, quality, `ENDS` and `ACQUISITION`, and if it is used."""
    examples: dict[int, np.ndarray] | None = None
    """By row: a typical spectrum and the worst ones, before any was averaged or left out."""
    isolates: np.ndarray | None = None
    isolate_column: str | None = None

    def places_of(self, rows: np.ndarray) -> np.ndarray:
        return rows if self.places is None else self.places[rows]

    def of(self, rows: np.ndarray) -> np.ndarray:
        return self.matrix[self.places_of(rows)]

    def features(self, spare: list[str]) -> list[str]:
        return []

    def size(self, features: Sequence[str]) -> str:
        return f"{self.matrix.shape[1]} bins"

    def twins(self, features: Sequence[str]) -> np.ndarray:
        return pd.factorize(self._digests())[0]

    def twins_with(self, other: Self, features: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        return self._digests(), other._digests()

    def identifies_samples(self, rows: np.ndarray, features: Sequence[str]) -> bool:
        return True

    def _digests(self) -> np.ndarray:
        return digests(self.matrix)[self.places_of(np.arange(len(self.usable)))]

    @property
    def centre(self) -> np.ndarray:
        """The mean spectrum."""
        return self.matrix.sum(axis=0, dtype=float) / self.usable.sum()

    def require_like(self, trained: Any, source: str) -> None:
        self.require_masses(trained.mz, trained.centre, source)

    def require_masses(self, mz: np.ndarray | None, mean: np.ndarray, source: str) -> None:
        """Refuse these spectra for a model whose training spectra had this axis and this mean."""
        centre = self.centre
        first = "" if mz is None or self.mz is None else _first_difference(self.mz, mz)
        if first or len(centre) != len(mean):
            theirs, ours = _axis(self.mz, len(centre)), _axis(mz, len(mean))
            both = f"{theirs}, but the training spectra have {ours}"
            told = "other masses than the training spectra" if theirs == ours else both
            raise SamefoldError(
                f"{source} has {told}. {first}Bin both in the same way, or match the new peaks to "
                "the training masses."
            )
        if mz is None:
            return
        spans = [np.array([mz[s != 0].min(), mz[s != 0].max()]) for s in (centre, mean)]
        for signal, (low, high) in zip((np.abs(mean), np.abs(centre)), spans, strict=True):
            if signal[(low <= mz) & (mz <= high)].sum() < LEAST_SHARED * signal.sum():
                theirs, ours = (f"m/z {first:,.0f} to {last:,.0f}" for first, last in spans)
                raise SamefoldError(
                    f"The spectra of {source} cover {theirs}, but the training spectra cover "
                    f"{ours}. A model must be trained on the masses that it is applied to."
                )


def are_even(mz: np.ndarray | None) -> bool:
    """Whether these are the masses of consecutive bins. Those of matched peaks lie anywhere."""
    if mz is None or len(mz) < 3 or mz.max() <= LEAST_MASS:
        return False
    steps = np.diff(mz)
    return bool((np.abs(np.diff(steps)) <= 0.5 * np.abs(steps[1:])).mean() > 0.9)


def are_smooth(spectra: np.ndarray) -> bool:
    """Whether their values look like those of consecutive bins."""
    centred = spectra - spectra.mean(axis=1, keepdims=True)
    return bool((centred[:, 1:] * centred[:, :-1]).sum() > LEAST_SMOOTHNESS * (centred**2).sum())


def _first_difference(new: np.ndarray, trained: np.ndarray) -> str:
    shared, steps = min(len(new), len(trained)), np.diff(np.sort(trained))
    off = np.abs(new[:shared] - trained[:shared]) > BIN_TOLERANCE * steps.min(initial=9)
    if (place := int(off.argmax()) if off.any() else shared) == max(len(new), len(trained)):
        return ""
    there, here = (
        f"m/z {mz[place]:.10g}" if place < len(mz) else "absent" for mz in (new, trained)
    )
    return f"The first that differs is bin {place + 1:,}: {here} in training, and {there} there. "


def _axis(mz: np.ndarray | None, bins: int) -> str:
    if mz is None or bins < 3:
        return f"{bins:,} bins"
    return f"{bins:,} bins at m/z {mz[0]:g}, {mz[1]:g}, ... {mz[-1]:g}"
