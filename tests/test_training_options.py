"""Each piece of the loop against its definition."""

import copy

import numpy as np
import pytest
import torch
from scipy.ndimage import gaussian_filter1d
from sklearn.preprocessing import RobustScaler, StandardScaler
from torch import nn
from torch.nn import functional as F

from samefold import SpectrumAugment
from samefold.training import loop, precision
from samefold.training.batches import Batches
from samefold.training.loss import Criterion
from samefold.training.recipe import Recipe
from samefold.training.scaling import InputScaling

CPU = torch.device("cpu")
X = torch.randn(12, 4, generator=torch.Generator().manual_seed(0))
Y = torch.tensor([0] * 7 + [1] * 3 + [2] * 2)
START = nn.Linear(4, 3)


def recipe(**options):
    plain = {"optimizer": "SGD", "lr": 0.5, "weight_decay": 0, "batch_size": 12, "max_epochs": 1}
    return Recipe(**plain | {"patience": 99} | options)


def flat(network):
    return nn.utils.parameters_to_vector(network.parameters()).detach().clone()


def fit(start=START, **options):
    """The final weights, and the live weights after each epoch, of steps on the whole batch."""
    live, rows = [], (X.numpy(), Y.numpy())
    result = loop.train(
        lambda: copy.deepcopy(start),
        recipe(**options),
        rows,
        rows,
        n_classes=3,
        device=CPU,
        seed=0,
        observe=lambda network, _: live.append(flat(network)),
    )
    return result, torch.stack(live)


def gradient(weights):
    network = copy.deepcopy(START)
    nn.utils.vector_to_parameters(weights.clone(), network.parameters())
    F.cross_entropy(network(X), Y).backward()
    return torch.cat([parameter.grad.flatten() for parameter in network.parameters()])


def test_warm_up_then_cosine_follows_torchs_own_schedule():
    ours = recipe(schedule="cosine", warmup_epochs=4, max_epochs=14)
    optimizer = torch.optim.SGD(START.parameters(), lr=0.5)
    cosine = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, 10, eta_min=1e-6)
    expected = [0.125, 0.25, 0.375, 0.5]
    for _ in range(10):
        expected += cosine.get_last_lr()
        optimizer.step()
        cosine.step()
    assert [ours.rate(epoch) for epoch in range(14)] == pytest.approx(expected)
    torch.testing.assert_close(
        fit(warmup_epochs=4)[1][0], flat(START) - 0.125 * gradient(flat(START))
    )


def test_clipping_caps_the_step():
    assert (fit(grad_clip_norm=0.01)[1][0] - flat(START)).norm() == pytest.approx(0.005, rel=1e-3)


def test_sam_steps_with_the_gradient_from_uphill():
    slope = gradient(flat(START))
    expected = flat(START) - 0.5 * gradient(flat(START) + 0.3 * slope / slope.norm())
    torch.testing.assert_close(fit(use_sam=True, sam_rho=0.3)[1][0], expected)


def test_mixed_precision_changes_the_last_digits_only(monkeypatch):
    monkeypatch.setattr(precision, "has_bfloat16", lambda device: True)
    exact, reduced = fit()[1], fit(use_amp=True)[1]
    assert 0 < (exact - reduced).abs().max() < 0.01
    assert torch.equal(fit(use_amp=True, precision="float32")[1], exact)


def test_swa_is_the_mean_of_late_epochs_and_says_if_it_never_started():
    result, live = fit(swa_start_epoch=2, max_epochs=6)
    assert result.weights_source == "swa"
    torch.testing.assert_close(flat(result.network), live[2:].mean(dim=0))
    with pytest.warns(UserWarning, match="SWA never started"):
        assert fit(swa_start_epoch=9)[0].weights_source == "best_val"


def test_ema_is_free_of_bias_and_wins_over_swa():
    result, live = fit(ema_decay=0.9, swa_start_epoch=0, max_epochs=6)
    shares = 0.9 ** torch.arange(5, -1, -1)
    assert result.weights_source == "ema"
    torch.testing.assert_close(flat(result.network), shares @ live / shares.sum())


def test_batch_norm_is_measured_again_after_averaging():
    start = nn.Sequential(nn.Linear(4, 3), nn.BatchNorm1d(3))
    linear, norm = fit(start, swa_start_epoch=0, max_epochs=4)[0].network
    torch.testing.assert_close(norm.running_mean, linear(X).mean(dim=0))


def test_focal_loss_with_weights_and_smoothing_follows_its_formula():
    logits, weight = START(X).detach(), torch.tensor([1.0, 2.0, 5.0])
    p, target = logits.softmax(dim=1), F.one_hot(Y) * 0.9 + 0.1 / 3
    per_row = -(target * (1 - p) ** 1.5 * p.log()).sum(dim=1)

    def loss(target, **options):
        return Criterion(recipe(class_weight=(1, 2, 5), **options), Y.numpy(), 3, CPU)(
            logits, target
        )

    focal = loss(Y, loss="focal", focal_gamma=1.5, label_smoothing=0.1)
    torch.testing.assert_close(focal, (per_row * weight[Y]).sum() / weight[Y].sum())
    smoothed = F.cross_entropy(logits, Y, weight, label_smoothing=0.1)
    torch.testing.assert_close(loss(Y, label_smoothing=0.1), smoothed)
    torch.testing.assert_close(loss(F.one_hot(Y).float(), label_smoothing=0.1), smoothed)
    torch.testing.assert_close(loss(Y, loss="focal", focal_gamma=0), loss(Y))


@pytest.mark.parametrize("mixer", ["mixup_alpha", "cutmix_alpha"])
def test_mixing_blends_the_targets_as_it_blends_the_rows(mixer):
    rows = Y[:, None].float().repeat(1, 50)  # every bin holds the row's class
    batches = Batches(recipe(**{mixer: 2.0}), rows, Y, 3, lambda X: X, seed=0)
    for _ in range(5):
        ((mixed, target),) = batches
        torch.testing.assert_close(mixed.mean(dim=1), target @ torch.arange(3.0))
        assert (mixed == mixed.round()).all() == (mixer == "cutmix_alpha")
    assert (target.max(dim=1).values < 1).any()
    assert torch.equal(batches.X, Y[:, None].float().repeat(1, 50))


def test_augmenting_comes_before_scaling():
    ((batch, _),) = Batches(recipe(augment=torch.zeros_like), X, Y, 3, lambda X: X - 1, seed=0)
    assert (batch == -1).all()


@pytest.mark.parametrize(
    ("name", "scaler"),
    [
        ("standardize", StandardScaler()),
        ("robust", RobustScaler()),
        ("log1p+standardize", StandardScaler()),
    ],
)
def test_input_transforms_equal_scikit_learns_even_in_an_empty_bin(name, scaler):
    rows = X.numpy().copy()
    rows[:8, 0] = 0
    logged = np.log1p(rows.clip(min=0)) if "log" in name else rows
    ours = InputScaling.fit(name, rows[:8])(torch.tensor(rows))
    np.testing.assert_allclose(ours, scaler.fit(logged[:8]).transform(logged), atol=1e-5)


def test_the_stock_augmenter():
    torch.manual_seed(0)
    ones, ramp = torch.ones(200, 60), torch.arange(1.0, 61).repeat(200, 1)
    assert torch.equal(SpectrumAugment()(ramp), ramp)
    assert SpectrumAugment(noise_std=0.2)(ones).std() == pytest.approx(0.2, rel=0.05)
    factors = SpectrumAugment(intensity_jitter=0.1)(ones)
    assert (factors.std(dim=1) < 1e-6).all()
    assert 0.09 < (factors - 1).abs().max() <= 0.1
    dropped = SpectrumAugment(peak_dropout_rate=0.3)(ones)
    assert (dropped.max(), dropped.mean()) == (1, pytest.approx(0.7, abs=0.02))

    shifted = SpectrumAugment(mz_shift_max_bins=2)(ramp)
    assert set((shifted[:, 30] - 31).tolist()) == {-2, -1, 0, 1, 2}
    assert shifted[:, 0].unique().tolist() == [0, 1, 2, 3]  # zeros come in; nothing wraps round
    offsets = SpectrumAugment(mz_warp_max_bins=2)(ramp) - ramp
    assert offsets[:, [0, -1]].abs().max() < 1e-4
    assert 1.5 < offsets.abs().max() < 3.5
    expected = gaussian_filter1d(ramp[0], 1.0, mode="constant", truncate=3)
    np.testing.assert_allclose(SpectrumAugment(blur_sigma=1.0)(ramp)[0], expected, rtol=1e-5)


def test_an_augmenter_with_a_seed_repeats_its_stream_and_leaves_torchs_alone():
    rows, state = torch.arange(60.0).repeat(9, 1), torch.get_rng_state()
    one, twin, other = (SpectrumAugment(0.1, 0.1, 0.1, 2, 2, random_state=s) for s in (0, 0, 1))
    first, second = one(rows), one(rows)
    assert torch.equal(twin(rows), first)
    assert torch.equal(twin(rows), second)
    assert not torch.equal(first, second)
    assert not torch.equal(first, other(rows))
    assert torch.equal(torch.get_rng_state(), state)


@pytest.mark.parametrize("knots", [0, 1, 4])
def test_a_warp_has_as_many_degrees_of_freedom_as_knots(knots):
    ramp = torch.arange(200.0, dtype=torch.float64).repeat(30, 1)
    offsets = SpectrumAugment(mz_warp_max_bins=1, mz_warp_n_knots=knots)(ramp) - ramp
    assert torch.linalg.matrix_rank(offsets, atol=1e-6) == knots
