"""A small seeded run of benchmarks/check_claims.py, with nothing to find and with much."""

from importlib import import_module
from pathlib import Path

import pytest

STUDIES = 8


@pytest.mark.parametrize(
    "trial", ["learning", "models", "columns", "spectra", "subgroup", "more_data", "protocols"]
)
def test_a_claim_is_seldom_made_of_nothing_and_is_made_of_what_was_planted(trial, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[1] / "benchmarks")
    found = import_module("check_claims").claims_of([trial], STUDIES)
    for claim, studies in found.groupby("claim"):
        made = studies.groupby("is_true")["made"].sum()
        assert made[False] <= 1, claim
        assert made[True] >= 1, claim
