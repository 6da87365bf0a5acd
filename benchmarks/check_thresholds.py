"""Does a required sensitivity hold on new rows, and do the intervals of rates cover?

The probabilities are simulated, and no model is trained. It takes under a minute.
"""

import numpy as np
import pandas as pd
from scipy.stats import norm

from samefold.analysis.jackknife import FOR_SCORES, Jackknife
from samefold.targets.thresholds import positives_needed, reaches, required_threshold

STUDIES = 2000
DESIGNS = {  # groups of positive rows, their mean size, and the groups' share of the variance
    "20 independent rows": (20, 1, 0.0),
    "200 independent rows": (200, 1, 0.0),
    "100 patients of 2 rows, alike": (100, 2, 0.8),
    "40 studies of 10 rows": (40, 10, 0.4),
    "12 studies of 20 rows": (12, 20, 0.2),
    "3 sites of 100 rows": (3, 100, 0.1),
}


def study(
    rng: np.random.Generator, count: int, size: int, shared: float
) -> tuple[np.ndarray, np.ndarray]:
    """Groups of uneven sizes, and probabilities that are uniform over new rows."""
    groups = np.arange(count).repeat(rng.geometric(1 / size, count))
    row_noise = rng.normal(size=len(groups))
    return groups, norm.cdf(
        shared**0.5 * rng.normal(size=count)[groups] + (1 - shared) ** 0.5 * row_noise
    )


def intervals(found: np.ndarray, groups: np.ndarray) -> list[tuple[float, float]]:
    sizes, hits = np.bincount(groups), np.bincount(groups, found)
    values = np.r_[found.mean(), (hits.sum() - hits) / (sizes.sum() - sizes)]
    estimate = Jackknife(values[None], sizes).estimate(FOR_SCORES)
    return [estimate.share_interval(sizes, 0.95), estimate.interval(0.95)]


def main() -> None:
    rng, records = np.random.default_rng(1), []
    for name, design in DESIGNS.items():
        for _ in range(STUDIES):
            groups, proba = study(rng, *design)
            threshold, worth = required_threshold(proba, groups, 0.95)
            ours, plain = intervals(reaches(proba, 0.05), groups)
            records.append(
                {
                    "design": name,
                    "promised": worth >= positives_needed(0.95),
                    "sensitivity": 1 - threshold,
                    "by a plain quantile": 1 - np.quantile(proba, 0.05),
                    "95% or more": threshold <= 0.05,
                    "interval covers": ours[0] <= 0.95 <= ours[1],
                    "a t interval covers": plain[0] <= 0.95 <= plain[1],
                }
            )
    print((100 * pd.DataFrame(records).groupby("design", sort=False).mean()).round(1).to_string())


if __name__ == "__main__":
    main()
