import importlib.util
import os
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).resolve().parents[1]
collect_ignore = ["stand_in_gpu"]  # importing it would replace torch's device

# Tests run side by side, so each takes one thread.
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every job compiles the library again

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder with real data and the published code, neither of which we may redistribute."""
    folder = Path(os.environ.get("SAMEFOLD_SHARED", ROOT.parent / "shared")).resolve()
    if not (folder / "data").is_dir():
        pytest.skip("needs the real data and the published code: set SAMEFOLD_SHARED")
    return folder


@pytest.fixture(scope="session")
def reference(shared):
    """The published implementation of the six networks."""
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(shared / "reference")
        patch.setattr(sys, "dont_write_bytecode", True)
        path = shared / "reference" / "tabular_networks.py"
        spec = importlib.util.spec_from_file_location("published_networks", path)
        module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
    return module


@pytest.fixture
def blobs():
    """Three separable classes of unequal size: training rows and labels, then validation's."""
    rng = np.random.default_rng(0)
    y = rng.choice(3, 200, p=[0.55, 0.3, 0.15])
    X = (rng.normal(0, 0.6, (200, 6)) + 1.5 * (y[:, None] - 1)).astype("float32")
    return X[:140], y[:140], X[140:], y[140:]


@pytest.fixture(scope="session")
def tabicl_weights(tmp_path_factory):
    """A small checkpoint of random weights, in the layout of the published one."""
    import torch
    from tabicl._model.tabicl import TabICL

    config = {"embed_dim": 16, "col_num_inds": 8, "row_num_cls": 2}
    for part in ("col", "row", "icl"):
        config |= {f"{part}_num_blocks": 1, f"{part}_nhead": 2}
    torch.manual_seed(0)
    state = {k: v + 0.1 * torch.randn_like(v) for k, v in TabICL(**config).state_dict().items()}
    path = tmp_path_factory.mktemp("weights") / "random.ckpt"
    torch.save({"config": config, "state_dict": state}, path)
    return path
