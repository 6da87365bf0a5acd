"""Figure S10, and what its caption claims."""

import re

import numpy as np
import pandas as pd
import pytest

from printed import faults, printed
from samefold.core.csv_files import write_csv
from samefold.core.storage import write_json
from samefold.figures.loss_curves import loss_curves
from samefold.results.finished import Results
from samefold.settings import Style

CLASSES = {"classes": ["a", "b"], "positive": None, "ordinal": False}
NUMBER = {"kind": "regression", "log": True}


def fit(train, validation, selected):
    losses = pd.DataFrame({"train_loss": train, "val_loss": validation})
    return losses.assign(epoch=losses.index, selected=losses.index == selected)


def noisy(number):
    rng = np.random.default_rng(number)
    epochs = np.arange(rng.integers(12, 90))
    train = np.exp(-epochs / 20)
    return fit(train, train + rng.random(len(epochs)) + epochs / 50, len(epochs) - 11)


def study(folder, fits, networks=1, protocols=2, params=(), target=CLASSES, diverged=False):
    """Every network has these fits under every protocol. `params` is for each network in turn."""
    models = [f"net{i}" for i in range(networks)]
    names = [f"protocol {i}" for i in range(protocols)]
    own = pd.concat(one.assign(fold=i // 5, inner=i % 5) for i, one in enumerate(fits))
    places = pd.DataFrame({"target": "t", "model": models})
    places = places.merge(pd.DataFrame({"protocol": names}), how="cross")
    results, settings = Results(folder), dict(zip(models, params, strict=False))
    write_csv(results.files.table("history"), places.merge(own, how="cross"))
    config = {
        "models": {model: {"model": {"family": "network"}} for model in models},
        "protocols": {name: {"name": name, "kind": "random"} for name in names},
        "targets": {"t": {"metric": "macro_f1" if target is CLASSES else "rmse"}},
        "tuning": {"stopping_metric": "log_loss", "patience": 10},
    }
    units = [
        place | {"params": settings.get(place["model"], {}), "diverged": diverged}
        for place in places.to_dict("records")
    ]
    record = {"config": config, "units": units, "targets": {"t": target}, "simulated": True}
    write_json(results.files.provenance, record)
    return results


@pytest.mark.parametrize(
    ("networks", "protocols", "fits", "grid"),
    [
        (6, 2, 25, (2, 3)),
        (1, 7, 5, (1, 1)),
        (2, 1, 1, (1, 2)),
        (8, 2, 2, (2, 4)),
        (12, 3, 5, (3, 4)),
    ],
)
def test_the_grid_is_fit_to_print(tmp_path, networks, protocols, fits, grid):
    results = study(tmp_path, [*map(noisy, range(fits))], networks, protocols)
    drawing, texts = printed(results, "figure_S10")
    assert drawing.figure.axes[0].get_gridspec().get_geometry() == grid
    assert list(faults(drawing, texts, results.style)) == []


@pytest.mark.parametrize(
    ("titles", "top"), [(False, "Simulated data"), (True, "t (simulated data)")]
)
def test_simulated_data_are_marked_with_a_title_or_without(tmp_path, titles, top):
    results = Results(study(tmp_path, [noisy(0)]).folder, Style(titles=titles))
    assert printed(results, "figure_S10")[0].figure.get_suptitle() == top


def test_a_protocol_has_a_colour_solid_training_dashed_validation_and_a_marker(tmp_path):
    results = study(tmp_path, [fit([3, 2, 1], [4, 3, 5], 1)])
    lines = loss_curves(results, "t").figure.axes[0].lines
    assert len({line.get_color() for line in lines}) == 2
    training, _, validation, marker = (o for o in lines if o.get_color() == lines[0].get_color())
    assert (training.get_linestyle(), [*training.get_ydata()]) == ("-", [3, 2, 1])
    assert (validation.get_linestyle(), [*validation.get_ydata()]) == ("--", [4, 3, 5])
    assert marker.get_xydata().tolist() == [[1, 3]]


def test_a_curve_does_not_improve_because_the_poor_fits_stop(tmp_path):
    """No fit ever changes, and the worse it is, the sooner it stops."""
    fits = [fit([9 - i] * (3 + i), [10 - i] * (3 + i), i) for i in range(7)]
    drawing = loss_curves(study(tmp_path, fits), "t")
    axes = drawing.figure.axes[0]
    assert [*axes.lines[2].get_ydata()] == [7] * 6  # four of the seven train for six epochs
    assert axes.lines[3].get_xydata().tolist() == [[3, 7]]
    assert [tick[0, 0] for tick in axes.collections[-1].get_segments()] == [*range(7)]
    assert len(drawing.data) == 2 * sum(map(len, fits))
    drawn = drawing.data.dropna(subset="val_loss_median")
    assert (set(drawn["val_loss_median"]), set(drawn["val_loss_q3"])) == ({7}, {8.5})


@pytest.mark.parametrize("others", [0, 1, 4])
def test_a_diverged_fit_does_not_flatten_the_rest(tmp_path, others):
    exploding = fit([1, 0.8, 40, 1e12], [1, 0.9, 300, 1e30], 1)
    results = study(tmp_path, [exploding, *map(noisy, range(others))], diverged=True)
    drawing = loss_curves(results, "t")
    assert drawing.figure.axes[0].get_ylim()[1] < 5
    assert "In 2 folds of net0, a fit diverged" in drawing.caption
    assert ("beyond the axis" in drawing.caption) == (others < 4)


CLAIMS = {
    "dropout on": {"dropout_high": 0.1},
    "label smoothing": {"label_smoothing": 0.1},
    "balance the classes": {"class_weight": "balanced"},
    "focal": {"loss": "focal"},
    "mixed rows": {"mixup_alpha": 0.4},
    "uphill": {"use_sam": True},
    "sub-network": {"members": 8},
    "averaged": {"swa_start_epoch": 0},
    "fixed number of epochs": {"schedule": "cycles"},
}


def test_the_caption_claims_only_what_held_and_says_of_which_network(tmp_path):
    plain = {"dropout": 0.0, "class_weight": None, "label_smoothing": 0.0, "mixup_alpha": 0.0}
    caption = loss_curves(study(tmp_path, [noisy(0)], params=[plain]), "t").caption
    assert not [claim for claim in [*CLAIMS, "median", "diverged"] if claim in caption]
    assert all(part in caption for part in ("ln 2 = 0.69", "validation log loss", "10 epochs"))

    results = study(tmp_path, [noisy(0)], len(CLAIMS), 1, CLAIMS.values())
    caption = loss_curves(results, "t").caption
    for number, claim in enumerate(CLAIMS):
        assert re.search(rf"{claim}[^(]*\(net{number}\)", caption)


def test_the_caption_of_a_number_names_its_loss_and_its_own_metric(tmp_path):
    results = study(tmp_path, [noisy(0)], params=[{"label_smoothing": 0.1}], target=NUMBER)
    caption = loss_curves(results, "t").caption
    assert "squared error of the logarithm of t" in caption
    assert "validation RMSE" in caption
    assert "smoothing" not in caption
