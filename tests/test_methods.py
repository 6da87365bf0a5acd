"""The Methods' account of a search, against what Optuna's sampler really did."""

import optuna
import pandas as pd
import pytest

from samefold.analysis.procedure import search_of
from samefold.core.settings import Tuning, Unit
from samefold.folds.preprocessing.matrices import FoldData, Matrices
from samefold.targets.classification import Classes
from samefold.training.fitting.fitter import Fitter
from samefold.training.tuning.search import search


@pytest.mark.parametrize("from_defaults", [True, False])
@pytest.mark.parametrize("count", [1, 2, 5, 10, 11, 14])
def test_each_trial_is_credited_to_what_proposed_it(count, from_defaults, blobs, monkeypatch):
    modelled, random = set(), set()

    def spy(sampler, method, noted):
        original = getattr(sampler, method)

        def noting(self, study, trial, *more, **named):
            noted.add(trial.number)
            return original(self, study, trial, *more, **named)

        monkeypatch.setattr(sampler, method, noting)

    spy(optuna.samplers.TPESampler, "_sample", modelled)
    spy(optuna.samplers.RandomSampler, "sample_independent", random)
    split = Matrices(*blobs)
    data = FoldData(kind=Classes(name="t", classes=list("abc")), inner=[split], whole=split)
    unit = Unit(target="t", protocol="p", fold=0, model="svm", seed=0)
    fitter = Fitter(unit, Tuning(trials=count, start_from_defaults=from_defaults), data)
    trials = pd.DataFrame(search(fitter)["trials"]).assign(**unit.place)

    found = search_of(trials, from_defaults * (1 + len(fitter.model.starts)))
    assert (found is None) == (count == 1 and from_defaults)
    origins = found.origins if found else {}
    assert origins.get("tpe", (0, 0)) == (len(modelled),) * 2
    assert origins.get("random", (0, 0)) == (len(random - modelled),) * 2
    assert not found or found.trials == (count, count)
