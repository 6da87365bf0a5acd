"""Members that train as a stack, against the same members trained alone."""

from dataclasses import replace
from functools import partial

import numpy as np
import pytest
import torch

from samefold.core.settings import Tuning, Unit
from samefold.folds.preprocessing.matrices import FoldData, Matrices
from samefold.models.registry import builder, networks
from samefold.targets.classification import Classes
from samefold.training import loop, replay, stack
from samefold.training.fitting.fitter import Fitter
from samefold.training.recipe import Recipe
from samefold.training.run import Start
from samefold.training.tuning.search import search

STACKABLE = [
    name for name, model in networks().items() if getattr(builder(model), "stackable", False)
]
# Adam would blow up the rounding errors of a gradient that is zero, as a bias's before batch norm.
PLAIN = {"optimizer": "SGD", "lr": 0.05, "activation": "SiLU", "dropout": 0.3, "max_epochs": 2}
PLAIN |= {"hidden_dim": 12, "n_layers": 2, "batch_size": 16, "weight_decay": 0.01}
SHAPES = [(64, 7), (70, 5), (41, 7), (70, 6)]
CPU = torch.device("cpu")


def starts(name, number=False, patience=9, **changes):
    params = networks()[name].defaults | PLAIN | changes
    kind = {"loss": "squared_error"} if number else {}
    recipe = Recipe.from_params(params | kind, patience=patience, stopping_metric="val_loss")
    made, outputs = [], 1 if number else 3
    for seed, (rows, features) in enumerate(SHAPES):
        X = np.random.default_rng(seed).normal(size=(rows + 20, features)).astype("float32")
        y = X[:, :1] if number else X[:, :3].argmax(axis=1)
        build = partial(builder(networks()[name]), features, outputs, params)
        made.append(Start(build, recipe, (X[20:], y[20:]), (X[:20], y[:20]), outputs, seed))
    return made


def alone(start, device=CPU):
    return next(loop.train_many([start], device))


def assert_alike(fit, other, tolerance=2e-4):
    assert fit.history == [pytest.approx(epoch, abs=tolerance) for epoch in other.history]
    assert fit.best_epoch == other.best_epoch
    states = (trained.network.state_dict() for trained in (fit, other))
    torch.testing.assert_close(*states, atol=tolerance, rtol=tolerance)


@pytest.fixture
def sizes(monkeypatch):
    """How many members took each joined step."""
    seen, call = [], stack.Joined.__call__
    monkeypatch.setattr(
        stack.Joined, "__call__", lambda joined, X, y: seen.append(len(X)) or call(joined, X, y)
    )
    return seen


@pytest.mark.parametrize("name", STACKABLE)
@pytest.mark.parametrize(
    "options",
    [
        {"class_weight": "balanced", "grad_clip_norm": 0.5},
        {"number": True, "scaling": "quantile", "lr": 0.01},
    ],
    ids=["classes", "number"],
)
def test_a_member_of_a_stack_equals_the_same_member_alone(name, options, sizes):
    each = starts(name, **options)
    for fit, start in zip(list(loop.train_many(each, CPU)), each, strict=True):
        assert_alike(fit, alone(start))
    assert set(sizes) == {2, 3, 4}


def test_each_member_has_its_own_adam_and_leaves_when_it_has_stopped(sizes):
    each = starts("RealMLP", patience=1, optimizer="AdamW", schedule="constant", max_epochs=30)
    fits = list(loop.train_many(each, CPU))
    lengths = [len(fit.history) for fit in fits]
    assert len(set(lengths)) > 1
    assert sizes.count(4) == 2 * min(lengths)
    for fit, start in zip(fits, each, strict=True):
        assert_alike(fit, alone(start), 1e-3)


@pytest.mark.parametrize("name", STACKABLE)
def test_a_member_that_diverges_spoils_no_other(name):
    first, *others = starts(name)
    X, y = first.training
    ruined = replace(first, training=(X * np.nan, y))
    lost, *fits = loop.train_many([ruined, *others], CPU)
    assert (lost.diverged, lost.best_epoch) == (True, None)
    for fit, start in zip(fits, others, strict=True):
        assert_alike(fit, alone(start))


@pytest.mark.parametrize("name", STACKABLE)
def test_a_stack_in_bfloat16_stays_near_its_members_alone(name):
    each = starts(name, precision="bfloat16", max_epochs=1, lr=0.01)
    assert_alike(next(loop.train_many(each, CPU)), alone(each[0]), 0.03)


@pytest.mark.parametrize("options", [{"mixup_alpha": 1.0}, {"use_sam": True}, {"ema_decay": 0.9}])
def test_what_a_stack_cannot_do_is_done_one_by_one(options, sizes):
    each = starts("MLP", **options)[:2]
    for fit, start in zip(loop.train_many(each, CPU), each, strict=True):
        assert_alike(fit, alone(start), 0)
    assert not sizes


@pytest.mark.parametrize("pruning", [True, False])
def test_fitting_a_trial_again_gives_the_bits_that_its_search_had(pruning, sizes):
    splits = [Matrices(*start.training, *start.validation) for start in starts("MLP")]
    data = FoldData(kind=Classes(name="t", classes=list("abc")), inner=splits, whole=splits[0])
    small = {"n_layers": 1, "hidden_dim": 8, "max_epochs": 2, "batch_size": 32}
    unit = Unit(target="t", protocol="p", fold=0, model="MLP", seed=0, search=small)
    fitter = Fitter(unit, Tuning(trials=3, pruning=pruning), data)
    result = search(fitter)
    assert 4 in sizes
    again = fitter.members(result["params"], result["best_trial"])
    assert [member.history for member in again] == [
        member.history for member in fitter.fitted[result["best_trial"]]
    ]


@pytest.mark.parametrize(
    "work",
    [lambda X: X * 2 if X.sum() > 0 else -X, lambda X: X[X > 0].sum(), lambda X: X * X[0].item()],
)
def test_a_step_that_depends_on_the_data_is_not_replayed(work):
    recorded = replay.Replay()
    for X in torch.tensor([[1.0, 2.0], [-3.0, 1.0], [4.0, -1.0]]):
        assert torch.equal(recorded(work, X), work(X))


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("name", STACKABLE)
def test_on_a_gpu_too_a_member_without_dropout_equals_itself_alone(name):
    each, gpu = starts(name, dropout=0.0), torch.device("cuda")
    for fit, start in zip(list(loop.train_many(each, gpu)), each, strict=True):
        assert_alike(fit, alone(start, gpu), 2e-3)
