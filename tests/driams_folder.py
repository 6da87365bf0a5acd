"""A SIMULATED folder with the layout and the file formats of DRIAMS. Nothing in it was measured."""

import numpy as np
import pandas as pd

COLI = "Escherichia coli"
MASSES = np.random.default_rng(0).uniform(2200, 9000, 40)
MARKER = 4411.0
"""The peak that resistant isolates have."""
EDGES = np.arange(2000, 20001, 3)
STAGES = ("raw", "preprocessed", "binned_6000")


def peaks(mz, resistant, rng, drift=0.0, strain=None):
    """`drift` is a share of the mass."""
    masses = np.append(MASSES, MARKER) * (1 + drift)
    heights = np.append(np.linspace(200, 2000, 40), 3000 * resistant) * rng.lognormal(0, 0.2, 41)
    heights *= 1 if strain is None else strain
    return np.exp(-0.5 * ((mz[:, None] - masses) * 900 / masses) ** 2) @ heights


def write_stage(path, stage, resistant, rng, drift=0.0):
    mz = np.linspace(1960**0.5, 20100**0.5, 6000) ** 2
    baseline = 30 + 900 * np.exp(-mz / 3000)
    values = rng.poisson(peaks(mz, resistant, rng, drift) + baseline)
    origin = f"#  /simulated/{path.parent.name}/{path.stem}/0_A1/1/1SLin/fid\n#  {path.stem}\n"
    header = f'{origin}"mass.myspec..1..." "intensity.myspec..1..."'
    if stage != "raw":
        values = (np.sqrt(values) - np.sqrt(baseline)).clip(min=0)
        values, header = (
            values / np.trapezoid(values, mz),
            f'{origin}"mass.spectra." "intensity.spectra."',
        )
    if stage == "binned_6000":
        values = np.histogram(mz, EDGES, weights=values)[0]
        mz, header = np.arange(6000), "bin_index binned_intensity"
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = map("{:.7g} {:.5g}".format, mz.tolist(), values.tolist())
    path.write_text("\n".join([header, *lines, ""]))


def write_site(folder, years, rows=24, stages=STAGES, patients=True, drift=0.0):
    """Every year has `rows` spectra with a plain result, two for each patient, and four others.

    As at site A, `patients` are named in a second file alone, by a number that holds the year.
    """
    rng = np.random.default_rng(list(folder.name.encode()))
    for year in years:
        results = [*np.repeat(np.resize(["R", "S", "I", "S"], rows // 2), 2), "-", "R(1), S(1)"]
        labels = pd.DataFrame(
            {
                "code": [f"simulated-{folder.name}-{year}-{n}" for n in range(rows + 4)],
                "species": [COLI] * (rows + 2) + ["Simulated other"] * 2,
                "Ceftriaxone": [*results, "R", "S"],
                "Amikacin": "-",
            }
        )
        (folder / f"id/{year}").mkdir(parents=True)
        labels.to_csv(folder / f"id/{year}/{year}_clean.csv", index=False)
        if patients:
            numbers = [f"{n // 2 + 1}_{year}_{name}" for n, name in enumerate(labels["species"])]
            labels.assign(patient_no=numbers).to_csv(
                folder / f"id/{year}/{year}_strat.csv", index=False
            )
        for stage in stages:
            for code, result in zip(labels["code"], labels["Ceftriaxone"], strict=True):
                path = folder / f"{stage}/{year}/{code}.txt"
                write_stage(path, stage, result != "S", rng, drift)
