"""Simulated MALDI-TOF spectra, for trying the workflow offline. No value in them was measured.

Species share some peaks and differ in others. A strain loses a few of its species' peaks and has
some of its own, so its replicates resemble each other more than they resemble other strains.
"""

from collections.abc import Iterator

import numpy as np

SPECIES = 4
RESOLUTION = 600
"""Mass over a peak's standard deviation."""


def simulate_spectra(
    rows: int = 120, groups: int = 40, seed: int = 0, points: int = 5000
) -> Iterator[tuple[dict[str, str], np.ndarray, np.ndarray]]:
    """Each spectrum's labels, m/z and counts."""
    rng = np.random.default_rng(seed)

    def peaks(count: int) -> np.ndarray:
        """(count, 2): mass and height."""
        return np.column_stack([rng.uniform(2200, 12000, count), rng.lognormal(5.5, 0.6, count)])

    common, of_species = peaks(25), [peaks(8) for _ in range(SPECIES)]
    of_strain = [
        np.vstack([common, of_species[strain % SPECIES][rng.random(8) < 0.6], peaks(12)])
        for strain in range(groups)
    ]
    mz = np.linspace(1950**0.5, 20100**0.5, points) ** 2  # even in flight time
    for row in range(rows):
        strain = row * groups // rows
        masses, heights = of_strain[strain].T
        masses = masses * (1 + rng.normal(0, 2e-4))
        heights = heights * rng.lognormal(0, 0.4, len(heights))
        shapes = np.exp(-0.5 * ((mz[:, None] - masses) * RESOLUTION / masses) ** 2)
        counts = rng.poisson(
            rng.lognormal(0, 0.3) * (shapes @ heights + 30 + 900 * np.exp(-mz / 3000))
        )
        labels = {
            "file": f"simulated_{row:05}",
            "Species": f"simulated species {'ABCD'[strain % SPECIES]}",
            "Strain": f"simulated strain {strain + 1}",
        }
        yield labels, mz, counts
