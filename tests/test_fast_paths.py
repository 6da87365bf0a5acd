"""Each shortcut of the training step against the plain way."""

import copy
import subprocess
import sys

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional as F

from samefold import deep
from samefold.models.networks.dropout import Dropout
from samefold.models.registry import networks
from samefold.training import precision, replay
from samefold.training.batches import Batches
from samefold.training.device import flushing_denormals
from samefold.training.loss import Criterion
from samefold.training.optimizer import FlatOptimizer
from samefold.training.recipe import OPTIMIZERS, Recipe
from samefold.training.step import Step

PARAMS = {"n_layers": 2, "hidden_dim": 32, "dropout": 0.2, "optimizer": "AdamW", "lr": 0.01}
PARAMS |= {"weight_decay": 0.01, "batch_size": 32, "max_epochs": 3}


@pytest.mark.parametrize("name", OPTIMIZERS)
def test_the_flat_optimisers_take_torchs_steps(name):
    torch.manual_seed(0)
    ours = nn.Sequential(nn.Linear(4, 5), nn.Tanh(), nn.Linear(5, 3))
    theirs = copy.deepcopy(ours)
    flat = FlatOptimizer(ours, Recipe.from_params(PARAMS, optimizer=name, patience=1))
    stock = getattr(torch.optim, name)(theirs.parameters(), lr=0.01, weight_decay=0.01)
    for X, y in zip(torch.randn(20, 8, 4), torch.randint(3, (20, 8)), strict=True):
        flat.differentiate(F.cross_entropy(ours(X), y))
        flat.step()
        stock.zero_grad()
        F.cross_entropy(theirs(X), y).backward()
        stock.step()
    flat.release()
    torch.testing.assert_close(ours.state_dict(), theirs.state_dict())
    assert all(p.untyped_storage().nbytes() == 4 * p.numel() for p in ours.parameters())


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("rate", [0.001, 0.2, 0.377])
def test_dropout_has_its_rate_and_scale_and_follows_torchs_seed(rate, dtype):
    layer, ones = Dropout(rate), torch.ones(1001, dtype=dtype)
    torch.manual_seed(0)
    masks = torch.stack([layer(ones) for _ in range(2000)]).float()
    assert masks.unique().tolist() == [0, torch.tensor(1 / (1 - rate), dtype=dtype).item()]
    assert (masks == 0).float().mean() == pytest.approx(rate, abs=4 * (rate / 2e6) ** 0.5 + 1e-4)
    for first, second in ((masks[1:], masks[:-1]), (masks[:, 1:], masks[:, :-1])):
        assert abs(np.corrcoef(first.flatten(), second.flatten())[0, 1]) < 0.01
    torch.manual_seed(0)
    assert torch.equal(layer(ones), masks[0].to(dtype))
    assert torch.equal(layer.eval()(ones), ones)


@pytest.mark.parametrize("name", ["MLP", "ResNet", "TabNet_Lite", "NODE_Lite"])
@pytest.mark.parametrize(
    "options",
    [
        {"activation": "GELU", "class_weight": "balanced", "label_smoothing": 0.1},
        {"activation": "SiLU", "precision": "bfloat16", "optimizer": "RMSprop"},
        {"activation": "SELU", "loss": "focal", "use_sam": True, "grad_clip_norm": 0.1},
        {"activation": "relu", "mixup_alpha": 1.0, "cutmix_alpha": 1.0, "ema_decay": 0.9},
    ],
    ids=lambda options: options["activation"],
)
def test_replayed_steps_give_the_same_bits(name, options, blobs, monkeypatch):
    run, replayed = replay._Call.run, []
    monkeypatch.setattr(replay._Call, "run", lambda call: replayed.append(1) or run(call))
    fast, fast_record = deep.train(name, PARAMS | options, *blobs, 3, "cpu")
    calls = len(replayed)
    monkeypatch.setattr(replay.Replay, "__call__", lambda _, work, *inputs: work(*inputs))
    plain, plain_record = deep.train(name, PARAMS | options, *blobs, 3, "cpu")
    assert len(replayed) == calls > 0
    assert fast_record == plain_record
    torch.testing.assert_close(fast.state_dict(), plain.state_dict(), atol=0, rtol=0)


def test_training_does_not_import_torchs_compiler():
    fit = f"deep.train('MLP', {PARAMS}, *[[[0.0], [1.0]], [0, 1]] * 2, 2, 'cpu')"
    check = (
        f"import sys; from samefold import deep; {fit}; sys.exit('torch._dynamo' in sys.modules)"
    )
    subprocess.run([sys.executable, "-c", check], check=True)


@pytest.mark.parametrize(
    ("hardware", "asked", "width", "expected"),
    [
        (True, None, 512, "bfloat16"),
        (True, None, 32, "float32"),
        (True, "float32", 512, "float32"),
        (False, None, 512, "float32"),
        (False, "bfloat16", 32, "bfloat16"),
    ],
)
def test_auto_takes_bfloat16_where_it_gains(hardware, asked, width, expected, blobs, monkeypatch):
    monkeypatch.setattr(precision, "has_bfloat16", lambda device: hardware)
    params = PARAMS | {"hidden_dim": width, "max_epochs": 1}
    network, record = deep.train("MLP", params, *blobs, 3, "cpu", precision=asked)
    exact = deep.train("MLP", params, *blobs, 3, "cpu", precision="float32")[1]
    assert record["precision"] == expected
    assert (record["history"] == exact["history"]) == (expected == "float32")
    assert {parameter.dtype for parameter in network.parameters()} == {torch.float32}


@pytest.mark.parametrize("name", networks())
def test_gradients_in_bfloat16_point_the_same_way(name, blobs):
    params = networks()[name].defaults | {"hidden_dim": 32, "dropout": 0.0}
    X, y, gradients = torch.tensor(blobs[0]), torch.tensor(blobs[1]), []
    for kind in ("float32", "bfloat16"):
        torch.manual_seed(0)
        recipe = Recipe.from_params(params, patience=1, precision=kind)
        criterion = Criterion(recipe, blobs[1], 3, X.device)
        step = Step(deep.build(name, 6, 3, params), criterion, recipe, measure=False)
        step(X, y)
        gradients.append(step.optimizer.gradient)
    assert not torch.equal(*gradients)
    assert F.cosine_similarity(*gradients, dim=0) > 0.99


def test_a_fit_leaves_the_arithmetic_of_tiny_numbers_as_it_was():
    with flushing_denormals():
        pass
    assert np.float32(1e-30) * np.float32(1e-10) > 0


@pytest.mark.parametrize("name", networks())
@pytest.mark.parametrize("device", ["meta", pytest.param("cuda", marks=pytest.mark.gpu)])
def test_off_the_cpu_no_step_reads_a_value_back(name, device, blobs):
    """A tensor on `meta` has no values, so reading one raises; it takes the GPU's branches."""
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")
    params = networks()[name].defaults | {"hidden_dim": 32, "drop_path_rate": 0.1, "depth": 2}
    recipe = Recipe.from_params(params, patience=1, grad_clip_norm=1.0)
    X, y = (torch.tensor(part, device=device) for part in blobs[:2])
    network = deep.build(name, 6, 3, params).to(device)
    step = Step(network, Criterion(recipe, blobs[1], 3, X.device), recipe, measure=False)
    if device == "cuda":
        torch.cuda.set_sync_debug_mode("error")
    try:
        losses = [step(*batch) for batch in Batches(recipe, X, y, 3, lambda X: X, 0)]
    finally:
        if device == "cuda":
            torch.cuda.set_sync_debug_mode("default")
    assert {loss.device.type for loss in losses} == {device}


def test_the_transformers_attention_for_a_gpu_equals_that_for_a_cpu(monkeypatch):
    network, X = deep.build("FT_Transformer", 7, 3, PARAMS | {"n_layers": 3}), torch.randn(5, 7)
    on_cpu = network.eval()(X)
    monkeypatch.setattr(torch.Tensor, "is_cpu", False, raising=False)
    torch.testing.assert_close(network(X), on_cpu)
