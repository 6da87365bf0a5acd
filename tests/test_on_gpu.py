"""On a real GPU under `make gpu-check`, and on the stand-in in every run of the long tests."""

from functools import partial

import numpy as np
import pytest
import torch
from torch import nn

from samefold import MaldiCNNClassifier, SpectrumAugment, deep
from samefold.models.registry import networks
from samefold.training import loop, precision
from samefold.training.recipe import Recipe

pytestmark = [
    pytest.mark.gpu,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device"),
]

RNG = np.random.default_rng(0)
X, Y = RNG.random((48, 24), "float32"), np.arange(48) % 3
SMALL = {"n_layers": 2, "hidden_dim": 32, "depth": 1, "max_epochs": 1, "batch_size": 16}


def settings():
    backends = torch.backends
    return {
        "deterministic": torch.get_deterministic_debug_mode(),
        "benchmark": backends.cudnn.benchmark,
        "tf32": [
            part.fp32_precision == "tf32" for part in (backends.cudnn.conv, backends.cuda.matmul)
        ],
    }


def fitted(name, seed=0, **params):
    params = networks()[name].defaults | SMALL | params
    network, record = deep.train(name, params, X[:32], Y[:32], X[32:], Y[32:], 3, "cuda", seed=seed)
    return deep.predict_proba(network, X, "cuda"), record["precision"]


@pytest.fixture
def users_settings(monkeypatch):
    """Those of someone who wants speed. Yields the settings of each forward pass."""
    monkeypatch.setattr(torch.backends.cudnn, "benchmark", True)
    matmul = torch.backends.cuda.matmul
    was, matmul.fp32_precision = matmul.fp32_precision, "tf32"
    before, seen = settings(), []
    with nn.modules.module.register_module_forward_pre_hook(lambda *_: seen.append(settings())):
        yield seen
    after, matmul.fp32_precision = settings(), was
    assert after == before
    assert torch.utils.deterministic.fill_uninitialized_memory


@pytest.mark.parametrize("name", networks())
@pytest.mark.parametrize("bits", ["float32", "bfloat16"])
def test_a_seed_gives_the_same_numbers_whatever_torch_was_told(name, bits, users_settings):
    (first, used), (second, _) = (fitted(name, precision=bits) for _ in range(2))
    assert used == bits
    np.testing.assert_array_equal(first, second)
    wanted = {"deterministic": 2, "benchmark": False, "tf32": [False, False]}
    assert {str(seen) for seen in users_settings} == {str(wanted)}


def test_another_seed_gives_other_numbers():
    assert not np.array_equal(fitted("MLP")[0], fitted("MLP", seed=1)[0])


@pytest.mark.parametrize(
    "options",
    [
        {"mixup_alpha": 0.4, "cutmix_alpha": 1.0, "ema_decay": 0.9, "loss": "focal"},
        {"use_sam": True, "swa_start_epoch": 0, "label_smoothing": 0.1},
        {"use_amp": True, "augment": SpectrumAugment(0.1, 0.1, 0.1, 2, 2.0, 4, 1.0)},
    ],
)
def test_so_does_an_estimator_with_its_options_on_a_gpu_without_bfloat16(options, monkeypatch):
    monkeypatch.setattr(precision, "has_bfloat16", lambda device: False)
    make = partial(MaldiCNNClassifier, channels=(4,), epochs=2, device="cuda", random_state=0)
    first, second = (make(**options).fit(X, Y).predict_proba(X) for _ in range(2))
    np.testing.assert_array_equal(first, second)


def test_a_users_layer_without_a_deterministic_kernel_fails_until_torch_is_told_to_warn():
    def build():
        return nn.Sequential(nn.Linear(24, 8), nn.AdaptiveAvgPool1d(3))

    recipe, before = Recipe.from_params(networks()["MLP"].defaults | SMALL, patience=1), settings()
    train = partial(loop.train, build, recipe, (X, Y), (X, Y), n_classes=3, seed=0)
    with pytest.raises(RuntimeError, match="deterministic implementation"):
        train(device=torch.device("cuda"))
    assert settings() == before
    torch.set_deterministic_debug_mode("warn")
    try:
        assert train(device=torch.device("cuda")).best_epoch == 0
        assert torch.get_deterministic_debug_mode() == 1
    finally:
        torch.set_deterministic_debug_mode("default")
