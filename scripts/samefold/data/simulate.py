"""A simulated table of bioprinted scaffolds, for trying the workflow offline.

It has the awkward features of a real one: studies of very different sizes, each with its own
materials, habits and bias in scoring; settings that whole studies leave unreported; and rare
classes. No value in it was measured.
"""

import numpy as np
import pandas as pd

MATERIALS = ["Alginate", "Gelatin", "GelMA", "Collagen", "Chitosan", "Agarose", "PEGDA", "Gellan"]
CELL_LINES = ["none", "fibroblast", "chondrocyte", "MSC", "HUVEC", "myoblast"]
TISSUES = ["bone", "cartilage", "skin", "muscle"]
STIFFNESS = np.array([0.9, 0.35, 0.5, 0.2, 0.6, 0.8, 0.3, 0.7])
ADHESION = np.array([-0.2, 0.4, 0.5, 0.8, 0.0, -0.4, -0.5, -0.1])


def simulate_scaffolds(
    rows: int = 480, groups: int = 40, seed: int = 0, measured: bool = False
) -> pd.DataFrame:
    """With `measured`, two numeric outcomes follow the graded ones."""
    rng = np.random.default_rng(seed)
    studies = min(groups, rows)
    sizes = 1 + rng.multinomial(rows - studies, rng.dirichlet(np.full(studies, 2.0)))
    study = np.repeat(np.arange(studies), sizes)

    def setting(typical: float, between: float, within: float) -> np.ndarray:
        """A positive value whose log varies between studies and within them."""
        return typical * np.exp(
            rng.normal(0, between, studies)[study] + rng.normal(0, within, rows)
        )

    def reported(values: np.ndarray, share: float) -> np.ndarray:
        return np.where((rng.random(studies) < share)[study], values.round(1), np.nan)

    uses = rng.random((studies, len(MATERIALS))).argsort(axis=1).argsort(axis=1) < 3
    amounts = uses[study] * np.column_stack([setting(2.5, 0.3, 0.45) for _ in MATERIALS])
    cell_line = rng.choice(CELL_LINES, studies, p=[0.2, 0.25, 0.2, 0.2, 0.1, 0.05])[study]
    density = np.where(cell_line == "none", 0, setting(2, 0.8, 0.2))
    crosslinker, pressure = setting(80, 0.4, 0.5), setting(90, 0.3, 0.35)
    nozzle, speed = setting(400, 0.3, 0.1), setting(10, 0.5, 0.2)

    # Stiff, well crosslinked inks hold their shape, if the pressure suits them.
    stiffness = np.log(amounts @ STIFFNESS / 4)
    mismatch = np.log(pressure / 90) - 0.5 * stiffness
    printability = 1.6 * stiffness + 0.8 * np.log(crosslinker / 80) - 1.5 * mismatch**2
    # Cells like adhesive materials, and suffer from shear in the nozzle.
    viability = 0.5 * amounts @ ADHESION - np.log(pressure / nozzle)

    def graded(latent: np.ndarray, shares: list[float]) -> np.ndarray:
        scored = latent + rng.normal(0, 0.6, studies)[study] + rng.normal(0, 0.2, rows)
        return np.digitize(scored, np.quantile(scored, np.cumsum(shares)))

    table = pd.DataFrame(
        {
            "Study": [f"simulated study {number + 1:02}" for number in study],
            "Tissue": rng.choice(TISSUES, studies)[study],
            **{f"{name} (%w/v)": amounts[:, i].round(1) for i, name in enumerate(MATERIALS)},
            "CaCl2 (mM)": crosslinker.round(),
            "Cell Line": cell_line,
            "Cell Density (million/mL)": reported(density, 0.9),
            "Pressure (kPa)": reported(pressure, 0.75),
            "Speed (mm/s)": reported(speed, 0.65),
            "Nozzle (µm)": reported(nozzle, 0.95),
            "Printability": graded(printability, [0.1, 0.12, 0.26]),
            "Cell Response": np.where(
                cell_line == "none", 1, 2 + graded(viability, [0.2, 0.4, 0.12])
            ),
        }
    )
    if measured:
        modulus = setting(20, 0.3, 0.15) * np.exp(1.5 * stiffness) * (crosslinker / 80) ** 0.6
        alive = 100 / (1 + setting(2, 0.4, 0.3) * np.exp(-viability))
        table["Modulus (kPa)"] = modulus.round(2)
        table["Viability (%)"] = np.where(cell_line == "none", np.nan, alive.round(1))
    return table
