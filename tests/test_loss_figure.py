"""Figure S10, and what its caption claims."""

import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings, strategies as st
from matplotlib.lines import Line2D

from printed import faults, printed
from samefold.analysis.results import Results
from samefold.core.csv_files import write_csv
from samefold.core.settings import Style
from samefold.core.storage import RESULTS_FORMAT, write_json
from samefold.report.figures.loss_curves import loss_curves

CLASSES = {"kind": "classification", "classes": ["a", "b"], "metric": "macro_f1"}
NUMBER = {"kind": "regression", "log": True, "metric": "rmse"}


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
    names = [f"protocol_{i}" for i in range(protocols)]
    history = pd.concat(one.assign(fold=i // 5, inner=i % 5) for i, one in enumerate(fits))
    places = pd.DataFrame({"target": "t", "model": models})
    places = places.merge(pd.DataFrame({"protocol": names}), how="cross")
    results, settings = Results(folder), dict(zip(models, params, strict=False))
    write_csv(results.files.table("history"), places.merge(history, how="cross"))
    network = {"family": "network", "learns": True, "defaults": {}, "space": {}, "starts": []}
    config = {
        **{key: {} for key in ("statistics", "deciding", "preparation", "selection", "validation")},
        **{"name": "s", "seed": 0, "spectra": None, "preprocess": []},
        "models": {model: {"model": network, "tuning": {}} for model in models},
        "protocols": {name: {"name": name, "kind": "random"} for name in names},
        "targets": {"t": {"name": "t", "column": "y"} | {k: target[k] for k in ("kind", "metric")}},
        "tuning": {"stopping_metric": "log_loss", "patience": 10},
    }
    unit = {"fold": 0, "device_name": "", "fitted_on": "", "rule": {}, "diverged": diverged}
    units = [p | unit | {"params": settings.get(p["model"], {})} for p in places.to_dict("records")]
    rows = {"column": "y", "rows_read": 9, "rows_used": 9, "groups": None, "feature_columns": {}}
    record = {"config": config, "units": units, "targets": {"t": target | rows}, "simulated": True}
    record |= {"format_version": RESULTS_FORMAT, "source": "", "versions": {}, "checksums": {}}
    write_json(results.files.provenance, record)
    write_json(results.files.audit, {"findings": []})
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
    ("titles", "top"), [(False, "Simulated data"), (True, "y (simulated data)")]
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


LOSSES = {"train_loss": "-", "val_loss": "--"}


@settings(max_examples=12)
@given(st.lists(st.integers(1, 30), min_size=1, max_size=9), st.integers(0, 999))
def test_every_drawn_point_was_measured_or_sums_up_all_fits(tmp_path, lengths, seed):
    rng = np.random.default_rng(seed)
    fits = [fit(*rng.lognormal(0, 1.5, (2, n)), rng.integers(n)) for n in lengths]
    drawing = loss_curves(study(tmp_path, fits, protocols=1), "t")
    axes, data, shared = drawing.figure.axes[0], drawing.data, min(lengths)

    def points(xy):
        return [(x, float(f"{y:.9g}")) for x, y in np.asarray(xy)]

    def measured(rows, loss):
        return points(rows[["epoch", loss]])

    chosen = pd.concat(one[one["selected"]] for one in fits)
    away = sum((chosen[key].rank() - (len(fits) + 1) / 2) ** 2 for key in ("epoch", "val_loss"))
    typical = fits[away.argmin()]
    assert data.loc[data["typical"], "val_loss"].tolist() == pytest.approx([*typical["val_loss"]])
    bands = iter(axes.collections)
    for loss, style in LOSSES.items():
        lines = [line for line in axes.lines if line.get_linestyle() == style]
        assert sorted(points(line.get_xydata()) for line in lines) == sorted(
            measured(one, loss) for one in fits
        )
        assert points(max(lines, key=Line2D.get_linewidth).get_xydata()) == measured(typical, loss)
        assert measured(data, loss) == measured(pd.concat(fits), loss)
        quartiles = np.quantile([one[loss][:shared] for one in fits], [0.25, 0.5, 0.75], axis=0)
        for name, expected in zip(("q1", "median", "q3"), quartiles, strict=True):
            expected = np.r_[expected, np.full(max(lengths), np.nan)][data["epoch"]]
            np.testing.assert_allclose(data[f"{loss}_{name}"], expected)
        if len(fits) >= 5:
            corners = {p for edge in quartiles[::2] for p in points([*enumerate(edge)])}
            assert set(points(next(bands).get_paths()[0].vertices)) == corners
    assert ("Bands" in drawing.caption) == (len(fits) >= 5)

    marks = [p for o in axes.lines if o.get_linestyle() == "None" for p in points(o.get_xydata())]
    of_training = measured(typical[typical["selected"]], "train_loss")
    assert sorted(marks) == sorted(measured(chosen, "val_loss") + of_training)

    assert axes.get_xlim()[1] >= max(lengths) - 1
    above = [one[loss] > axes.get_ylim()[1] for one in fits for loss in LOSSES]
    leaves = {
        epoch for curve in above for epoch in np.flatnonzero(np.diff(1 * curve, prepend=0) > 0)
    }
    assert {x for arrows in bands for x, _ in arrows.get_offsets()} == leaves
    assert ("beyond the axis" in drawing.caption) == bool(leaves)


@pytest.mark.parametrize("count", [1, 5])
@pytest.mark.parametrize("spike", [[400], [0.9, 30, 8], [90, 60, 30, 15, 8, 5]])
@pytest.mark.parametrize("losses", [["val_loss"], [*LOSSES]])
def test_a_spike_in_the_first_epochs_does_not_flatten_the_rest(tmp_path, count, spike, losses):
    calm = fit(np.linspace(1, 0.4, 40), np.linspace(1, 0.7, 40), 1)
    calm.loc[: len(spike) - 1, losses] = np.array([spike] * len(losses), float).T
    drawing = loss_curves(study(tmp_path, [calm] * count, protocols=1), "t")
    assert calm["val_loss"][len(spike)] < drawing.figure.axes[0].get_ylim()[1] < 1.1
    assert re.search(rf"the highest loss is {max(spike)}(\.0)? \(net0\)", drawing.caption)


def test_quick_learning_is_no_spike(tmp_path):
    falling = 0.7 * np.exp(-np.arange(60) / 3)
    drawing = loss_curves(study(tmp_path, [fit(falling, falling, 59)]), "t")
    assert drawing.figure.axes[0].get_ylim()[1] > 0.7


@pytest.mark.parametrize("others", [0, 1, 4])
def test_a_diverged_fit_does_not_flatten_the_rest(tmp_path, others):
    exploding = fit([1, 0.8, 40, 1e12], [1, 0.9, 300, 1e30], 1)
    results = study(tmp_path, [exploding, *map(noisy, range(others))], diverged=True)
    drawing = loss_curves(results, "t")
    assert drawing.figure.axes[0].get_ylim()[1] < 5
    assert "In 2 folds of net0, a fit diverged" in drawing.caption
    assert "beyond the axis; the highest loss is 1.00×10³⁰" in drawing.caption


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
    assert not re.search("|".join([*CLAIMS, "typical", "Bands", "beyond", "diverged"]), caption)
    assert all(part in caption for part in ("ln 2 = 0.69", "validation log loss", "10 epochs"))

    results = study(tmp_path, [noisy(0)], len(CLAIMS), 1, CLAIMS.values())
    caption = loss_curves(results, "t").caption
    for number, claim in enumerate(CLAIMS):
        assert re.search(rf"{claim}[^(]*\(net{number}\)", caption)


def test_the_caption_of_a_number_names_its_loss_and_its_own_metric(tmp_path):
    results = study(tmp_path, [noisy(0)], params=[{"label_smoothing": 0.1}], target=NUMBER)
    caption = loss_curves(results, "t").caption
    assert "squared error of the logarithm of y" in caption
    assert "validation RMSE" in caption
    assert "smoothing" not in caption
