"""Simulated studies whose truth is known, cross-validated with real learners.

One learner is fitted to each of four blocks of features. The first two blocks are equally
informative, so their models are equally good. The third has weaker effects, and the fourth none.
Rows of a group share an offset in their features, a bias in their labels, and effects of their own.
"""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import lightgbm
import numpy as np
from scipy.special import softmax
from sklearn.tree import DecisionTreeClassifier

from samefold.core.seeds import derive_seed
from samefold.core.settings import Deciding
from samefold.folds.allocation import held_out_sets
from samefold.targets.decision import fit_rule
from samefold.targets.evidence import Evidence
from samefold.targets.metrics.panel import METRICS, Predictions

MODELS = FIRST, EQUAL, WEAKER, BLIND = range(4)
STRENGTHS = np.array([1, 1, 0.5, 0])
NEW_ROWS = 6000
Predict = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Design:
    groups: int
    """0 for ungrouped rows."""
    rows: int
    learner: str
    classes: int = 2
    """1 for a number."""
    imbalance: float = 0
    """The commonest class's lead over the rarest, in log odds."""
    features: int = 5
    metric: str = "macro_f1"
    repeats: int = 1
    folds: int = 5
    kind: str = "grouped"
    signal: float = 1.0
    fitted: bool = False
    """Whether each fit sets its threshold on three inner folds, as the presets do."""

    @property
    def positive(self) -> int | None:
        return 1 if self.classes == 2 else None


@dataclass(frozen=True)
class Study:
    y: np.ndarray
    groups: np.ndarray
    folds: np.ndarray
    """(repeats, rows)."""
    proba: np.ndarray
    """(models, repeats, rows, classes), out of fold."""
    decided: np.ndarray
    """(models, repeats, rows): the predicted classes."""
    on_new_groups: float
    """What the first model's fits score on new groups, on average."""


def linear(X: np.ndarray, y: np.ndarray, classes: int, rng: np.random.Generator) -> Predict:
    """Linear discriminant analysis with a ridge, or ridge regression."""
    if classes == 1:
        centred = X - X.mean(axis=0)
        slopes = np.linalg.solve(centred.T @ centred + np.eye(X.shape[1]), centred.T @ y)
        return lambda new: (y.mean() + (new - X.mean(axis=0)) @ slopes)[:, None]
    members = np.eye(classes)[y]
    counts = members.sum(axis=0) + 0.5
    means = members.T @ X / counts[:, None]
    within = X - means[y]
    weights = np.linalg.solve(within.T @ within / len(X) + 0.1 * np.eye(X.shape[1]), means.T)
    bias = np.log(counts) - (means.T * weights).sum(axis=0) / 2
    return lambda new: softmax(new @ weights + bias, axis=1)


def noisy(X: np.ndarray, y: np.ndarray, classes: int, rng: np.random.Generator) -> Predict:
    """A network whose narrow hidden layer stays random, so that no two fits are alike."""
    hidden = rng.normal(size=(X.shape[1], X.shape[1] + 2)) / np.sqrt(X.shape[1])
    head = linear(np.tanh(X @ hidden), y, classes, rng)
    return lambda new: head(np.tanh(new @ hidden))


def tree(X: np.ndarray, y: np.ndarray, classes: int, rng: np.random.Generator) -> Predict:
    fitted = DecisionTreeClassifier(max_depth=5, min_samples_leaf=8, random_state=0)
    fitted.fit(X, y, check_input=False)
    columns = np.eye(classes)[fitted.classes_]
    return lambda new: fitted.predict_proba(new, check_input=False) @ columns


def forest(X: np.ndarray, y: np.ndarray, classes: int, rng: np.random.Generator) -> Predict:
    """Thirty deep trees, each on a sample of the rows and with half the features at each split."""
    settings = {"boosting": "rf", "bagging_freq": 1, "bagging_fraction": 0.63, "num_leaves": 40}
    settings |= {"feature_fraction_bynode": 0.5, "min_data_in_leaf": 3, "max_bin": 31}
    settings |= {"seed": int(rng.integers(2**31)), "num_threads": 1, "verbose": -1}
    columns = y[None] if classes == 1 else np.eye(classes)[y].T[int(classes == 2) :]
    fits = [lightgbm.train(settings, lightgbm.Dataset(X, column), 30) for column in columns]

    def predict(new: np.ndarray) -> np.ndarray:
        means = np.column_stack([fit.predict(new, num_threads=1) for fit in fits])
        if classes == 1:
            return means
        shares = (np.hstack([1 - means, means]) if classes == 2 else means).clip(1e-6)
        return shares / shares.sum(axis=1, keepdims=True)

    return predict


def network(X: np.ndarray, y: np.ndarray, classes: int, rng: np.random.Generator) -> Predict:
    """One hidden layer of 16 rectified units, trained by 50 steps of Adam from a random start."""
    wanted = y[:, None] if classes == 1 else np.eye(classes)[y]
    layers = [rng.normal(0, 0.3, shape) for shape in ((X.shape[1], 16), 16, (16, classes), classes)]
    moments = [[np.zeros_like(layer), np.zeros_like(layer)] for layer in layers]

    def forward(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        hidden = np.maximum(rows @ layers[0] + layers[1], 0)
        raw = hidden @ layers[2] + layers[3]
        return hidden, raw if classes == 1 else softmax(raw, axis=1)

    for step in range(1, 51):
        hidden, outputs = forward(X)
        errors = (outputs - wanted) / len(X)
        back = errors @ layers[2].T * (hidden > 0)
        gradients = X.T @ back, back.sum(axis=0), hidden.T @ errors, errors.sum(axis=0)
        for layer, gradient, (mean, square) in zip(layers, gradients, moments, strict=True):
            mean += 0.1 * (gradient - mean)
            square += 0.01 * (gradient**2 - square)
            layer -= 0.02 * mean / (1 - 0.9**step) / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
    return lambda new: forward(new)[1]


LEARNERS = {learner.__name__: learner for learner in (linear, noisy, tree, forest, network)}


def deciding(
    design: Design, X: np.ndarray, y: np.ndarray, groups: np.ndarray, rng: np.random.Generator
) -> Callable[[np.ndarray], np.ndarray]:
    """From probabilities to classes, by the workflow's own rule if the design fits one."""
    if not design.fitted:
        return lambda proba: proba.argmax(axis=1)
    inner, proba = rng.permutation(groups.max() + 1)[groups] % 3, np.zeros((len(y), design.classes))
    for held in (inner == number for number in np.unique(inner)):
        proba[held] = LEARNERS[design.learner](X[~held], y[~held], design.classes, rng)(X[held])
    rows = {"rows": np.arange(len(y)), "inner": inner, "groups": groups}
    evidence = Evidence(**rows, y=y, proba=proba, training_y=y, training_proba=proba)
    return fit_rule(
        evidence, Deciding(prior_correction=True), design.metric, design.positive, 0
    ).decide


def draw_rows(
    design: Design, groups: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, ...]:
    """Features as (models, rows, features), and labels."""
    n, count, p, k = len(groups), groups.max() + 1, design.features, design.classes
    X = 0.8 * rng.normal(size=(4, n, p)) + 0.6 * rng.normal(size=(4, count, p))[:, groups]
    effects = np.random.default_rng(0).normal(size=(p, k)) / np.arange(1, p + 1)[:, None] ** 0.5
    effects -= effects.mean(axis=1, keepdims=True) if k > 1 else 0
    effects *= design.signal * np.sqrt(k / (effects**2).sum())
    of_group = 1 + 0.4 * rng.normal(size=(4, count, 1))[:, groups]
    logits = (STRENGTHS[:, None, None] * of_group * (X @ effects)).sum(axis=0)
    logits += 0.7 * rng.normal(size=(count, k))[groups] - np.linspace(0, design.imbalance, k)
    noisy_logits = logits + rng.gumbel(size=(n, k))
    return X.astype(np.float32), noisy_logits[:, 0] if k == 1 else noisy_logits.argmax(axis=1)


def simulate(design: Design, number: int, new: tuple[np.ndarray, ...]) -> Study:
    rng, groups = np.random.default_rng(derive_seed(number, repr(design))), np.arange(design.rows)
    if design.groups:
        shares = rng.lognormal(sigma=0.8, size=design.groups)
        sizes = 1 + rng.multinomial(design.rows - design.groups, shares / shares.sum())
        groups = np.arange(design.groups).repeat(sizes)
    X, y = draw_rows(design, groups, rng)
    apart = groups if design.groups and design.kind == "grouped" else None
    folds = np.zeros((design.repeats, design.rows), dtype=int)
    proba, truths = np.zeros((len(MODELS), *folds.shape, design.classes), dtype=np.float32), []
    decided = np.zeros(proba.shape[:3], dtype=np.int8)
    strata = (y > np.median(y)).astype(int) if design.classes == 1 else y
    for repeat in range(design.repeats):
        seed = int(rng.integers(2**31))
        held = held_out_sets(
            strata, apart, folds=design.folds, fraction=None, seed=seed, again=repeat > 0
        )
        for fold, test in enumerate(held):
            folds[repeat, test] = fold
            for model in MODELS:
                predict = LEARNERS[design.learner](X[model, ~test], y[~test], design.classes, rng)
                proba[model, repeat, test] = predict(X[model, test])
                decide = deciding(design, X[model, ~test], y[~test], groups[~test], rng)
                decided[model, repeat, test] = decide(proba[model, repeat, test])
                if model == FIRST:
                    # Each fit meets its own share of the new rows.
                    part = slice(fold, None, design.folds)
                    outputs = predict(new[0][FIRST, part])
                    truths.append((new[1][part], outputs, decide(outputs)))
    truth, outputs, called = zip(*truths, strict=True)
    scored = Predictions(
        y=np.concatenate(truth),
        proba=np.concatenate(outputs),
        decided=np.concatenate(called),
        folds=np.arange(len(truth)).repeat(list(map(len, truth))),
        weights=np.ones((1, design.repeats * NEW_ROWS)),
        positive=design.positive,
    )
    return Study(y, groups, folds, proba, decided, float(METRICS[design.metric](scored)[0]))


def studies_of(design: Design, count: int, store: Path) -> list[Study]:
    """Fitted once and kept in `store`, so that trying another test costs no fit."""
    path = store / f"{derive_seed(count, repr(design))}.pickle"
    if not path.is_file():
        new = draw_rows(design, np.arange(NEW_ROWS), np.random.default_rng(1))
        store.mkdir(parents=True, exist_ok=True)
        path.write_bytes(pickle.dumps([simulate(design, n, new) for n in range(count)]))
    return pickle.loads(path.read_bytes())


CHOOSING = [
    Design(8, 300, "linear", classes=3),
    Design(8, 300, "tree", imbalance=2),
    Design(12, 400, "linear", imbalance=2),
    Design(12, 400, "noisy", classes=4, imbalance=2),
    Design(12, 400, "linear", repeats=3),
    Design(12, 300, "linear", signal=2.5, metric="roc_auc"),
    Design(40, 500, "linear", features=20),
    Design(40, 500, "noisy"),
    Design(40, 500, "tree", classes=3, imbalance=2),
    Design(40, 400, "noisy", classes=3, repeats=3),
    Design(40, 400, "linear", imbalance=3, metric="roc_auc"),
    Design(40, 400, "linear", classes=3, kind="random"),
    Design(100, 600, "linear", classes=4),
    Design(100, 600, "noisy", imbalance=2, metric="balanced_accuracy"),
    Design(0, 200, "linear", repeats=3),
    Design(0, 400, "noisy", classes=3),
    Design(0, 300, "tree"),
    Design(10, 300, "network", classes=1, metric="rmse"),
    Design(40, 300, "forest", imbalance=1),
    Design(100, 400, "linear", imbalance=0.7),
    Design(100, 400, "network", imbalance=1.3),
    Design(100, 400, "network", classes=3, imbalance=4),
]
"""These chose the test and its constant."""

REPORTING = [
    Design(8, 240, "noisy"),
    Design(8, 400, "linear", classes=4, imbalance=1),
    Design(10, 480, "linear"),
    Design(10, 480, "tree", classes=3),
    Design(10, 300, "noisy", classes=3, imbalance=2, metric="balanced_accuracy"),
    Design(10, 300, "linear", classes=3, repeats=4),
    Design(10, 300, "linear", imbalance=1, folds=10),
    Design(20, 400, "tree", imbalance=1, metric="roc_auc"),
    Design(20, 400, "linear", classes=5, features=12, metric="mcc"),
    Design(20, 300, "noisy", repeats=2, kind="random"),
    Design(40, 480, "linear"),
    Design(40, 480, "tree"),
    Design(40, 600, "noisy", classes=4, imbalance=1),
    Design(40, 400, "linear", classes=3, imbalance=3, features=10),
    Design(40, 300, "linear", imbalance=2, repeats=4),
    Design(80, 500, "tree", classes=4, imbalance=2),
    Design(80, 500, "noisy", features=10, metric="roc_auc"),
    Design(80, 400, "linear", classes=3, metric="log_loss"),
    Design(200, 600, "linear", imbalance=3),
    Design(200, 600, "noisy", classes=3),
    Design(0, 150, "linear", classes=3, imbalance=1),
    Design(0, 400, "tree", classes=3, metric="accuracy"),
    Design(0, 250, "noisy", imbalance=2, repeats=3),
    Design(12, 300, "forest"),
    Design(15, 300, "forest", classes=1, metric="rmse"),
    Design(50, 300, "forest", imbalance=3),
    Design(60, 200, "forest", metric="roc_auc"),
    Design(8, 300, "network", classes=3, imbalance=1),
    Design(15, 400, "network", imbalance=2.5),
    Design(50, 400, "network"),
    Design(60, 300, "network", classes=1, metric="rmse"),
    Design(12, 300, "linear", classes=1, metric="mae"),
    Design(50, 300, "linear", imbalance=3, fitted=True),
]
"""These chose nothing."""
