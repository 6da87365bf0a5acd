"""A recorded range that tells the target stops a study, and the crop leaves no trace of it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st

from builders import table_of, task_of
from samefold import prepare_spectrum
from samefold.core.settings import Preparation, Spectra, Validation
from samefold.data.spectra.collection import with_spectra
from samefold.folds.audit.audit import audit
from samefold.folds.audit.mass_range import range_findings

ROWS = 20
MZ = np.linspace(1950**0.5, 3650**0.5, 700) ** 2
SHAPE = (
    300 * np.exp(-MZ / 900) + 20 + sum(500 * np.exp(-((MZ - m) ** 2) / 60) for m in (2500, 3000))
)
RESISTANT = np.arange(ROWS) % 2 == 0
CLASSES = np.where(RESISTANT, "R", "S")


def counts(seed):
    return np.random.default_rng(seed).poisson(SHAPE)


@pytest.fixture
def study(tmp_path):
    def study(low, high, y=CLASSES, form="files", crop=None, max_mz=3600):
        low, high = (np.broadcast_to(end, ROWS)[:, None] for end in (low, high))
        inside, every = (low <= MZ) & (high >= MZ), np.array(list(map(counts, range(ROWS))))
        source = Spectra(root=tmp_path, column="file")
        if form == "matrix":
            source = Spectra(matrix=tmp_path / "m.csv")
            pd.DataFrame(np.where(inside, every, np.nan), columns=MZ).to_csv(
                source.matrix, index=False
            )
        for n, (kept, values) in enumerate(zip(inside, every * inside, strict=True)):
            pairs = np.column_stack([MZ, values])[kept | (form == "padded")]
            np.savetxt(tmp_path / f"{n}.txt", pairs, "%.2f")
        labels = table_of({"file": range(ROWS), "y": y})
        return with_spectra(labels, source, Preparation(max_mz=max_mz, crop=crop))

    return study


def stops(table, accept={}, **target):  # noqa: B006
    found = audit(table, [task_of(table, **target)], [], Validation(), 0, {}, accept)
    return [finding for finding in found if finding.stops]


@pytest.mark.parametrize("form", ["files", "padded", "matrix"])
def test_the_offered_crop_gives_the_bins_that_one_range_for_all_would(study, form):
    ends = np.where(RESISTANT, 1950, 2150), np.where(RESISTANT, 3300, 3650)
    (finding,) = stops(table := study(*ends, form=form))
    key, crop = finding.setting
    assert (finding.code, key) == ("leak.mass_range", "spectra.crop")
    assert crop == pytest.approx([2150, 3300], abs=4)
    assert finding.ways_out[-1] == 'accept.leak: ["mass_range"]'
    assert not stops(table, {"leak": ["mass_range"]})
    cropped = study(*ends, form=form, crop=crop)
    assert not stops(cropped)
    whole = study(0, 9000, form=form, crop=crop)
    np.testing.assert_array_equal(cropped.spectra.matrix, whole.spectra.matrix)


@settings(max_examples=15)
@given(st.integers(1950, 2200), st.integers(3200, 3650), st.integers(0, 99))
def test_nothing_beyond_a_crop_reaches_a_bin(low, high, seed):
    values, kept = counts(seed), (low <= MZ) & (high >= MZ)
    spoiled = np.where((MZ < 2200) | (MZ > 3200), 1e6, values)
    np.testing.assert_array_equal(
        prepare_spectrum(MZ[kept], spoiled[kept], crop=[2200, 3200]),
        prepare_spectrum(MZ, values, crop=[2200, 3200]),
    )


def test_a_start_and_a_number_count_too_but_not_a_little_more_beyond_the_bins(study):
    (finding,) = stops(study(np.where(RESISTANT, 2100, 1950), 3650))
    assert "start at m/z 2,002 in class 'S' and at m/z 2,10" in finding.message
    y = np.linspace(0.5, 9, ROWS)
    assert stops(study(1950, 3200 + 40 * y, y), kind="regression")
    assert not stops(study(np.where(RESISTANT, 1950, 1990), np.where(RESISTANT, 3610, 3650)))


def test_bins_that_end_earlier_are_no_crop(study):
    """Time-of-flight points thin out with mass, so the range sets their median spacing."""
    ends = 1950, np.where(RESISTANT, 3100, 3650)
    (finding,) = stops(study(*ends, max_mz=3000))
    assert "only beyond the bins" in finding.message
    assert not stops(study(*ends, max_mz=3000, crop=finding.setting[1]))


def test_ranges_that_differ_at_random_or_by_patient_stop_nothing(study):
    table, rng = study(1950, 3650), np.random.default_rng(0)
    patients = replace(task_of(table), groups=(np.arange(ROWS) % 4).astype(str))

    def fires(last, task):
        spectra = replace(table.spectra, records=table.spectra.records.assign(last_mz=last))
        return any(range_findings(spectra, task, 0))

    draws = [rng.choice([3300, 3600], ROWS) for _ in range(20)] + [
        *rng.uniform(3000, 3600, (20, ROWS))
    ]
    assert not any(fires(last, task_of(table)) for last in draws)
    by_patient = np.array([3200, 3400, 3300, 3500])[np.arange(ROWS) % 4]
    assert (fires(by_patient, patients), fires(by_patient, task_of(table))) == (False, True)
    assert not fires(3590 + 2.0 * RESISTANT, task_of(table))  # a calibration
