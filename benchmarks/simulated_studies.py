"""Simulated studies whose truth is known, cross-validated with real learners.

One learner is fitted to each of four blocks of features. The first two blocks are equally
informative, so their models are equally good. The third has weaker effects, and the fourth none.
Rows of a group share an offset in their features, a bias in their labels, and effects of their own.
"""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.special import softmax
from sklearn.tree import DecisionTreeClassifier

from samefold.core.seeds import derive_seed
from samefold.folds.allocation import held_out_sets
from samefold.targets.metrics.panel import METRICS, Predictions

MODELS = FIRST, EQUAL, WEAKER, BLIND = range(4)
STRENGTHS = np.array([1, 1, 0.5, 0])
NEW_ROWS = 10_000
Predict = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Design:
    groups: int
    """0 for ungrouped rows."""
    rows: int
    learner: str
    classes: int = 2
    imbalance: float = 0
    """The commonest class's lead over the rarest, in log odds."""
    features: int = 5
    metric: str = "macro_f1"
    repeats: int = 1
    folds: int = 5
    kind: str = "grouped"
    signal: float = 1.0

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
    on_new_groups: float
    """What the first model's fits score on new groups, on average."""


def linear(X: np.ndarray, y: np.ndarray, classes: int, rng: np.random.Generator) -> Predict:
    """Linear discriminant analysis with a ridge."""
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


LEARNERS = {"linear": linear, "noisy": noisy, "tree": tree}


def draw_rows(
    design: Design, groups: np.ndarray, rng: np.random.Generator
) -> tuple[np.ndarray, ...]:
    """Features as (models, rows, features), and labels."""
    n, count, p, k = len(groups), groups.max() + 1, design.features, design.classes
    X = 0.8 * rng.normal(size=(4, n, p)) + 0.6 * rng.normal(size=(4, count, p))[:, groups]
    effects = np.random.default_rng(0).normal(size=(p, k)) / np.arange(1, p + 1)[:, None] ** 0.5
    effects -= effects.mean(axis=1, keepdims=True)
    effects *= design.signal * np.sqrt(k / (effects**2).sum())
    own = 1 + 0.4 * rng.normal(size=(4, count, 1))[:, groups]
    logits = (STRENGTHS[:, None, None] * own * (X @ effects)).sum(axis=0)
    logits += 0.7 * rng.normal(size=(count, k))[groups] - np.linspace(0, design.imbalance, k)
    return X.astype(np.float32), (logits + rng.gumbel(size=(n, k))).argmax(axis=1)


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
    for repeat in range(design.repeats):
        seed = int(rng.integers(2**31))
        held = held_out_sets(
            y, apart, folds=design.folds, fraction=None, seed=seed, again=repeat > 0
        )
        for fold, test in enumerate(held):
            folds[repeat, test] = fold
            for model in MODELS:
                predict = LEARNERS[design.learner](X[model, ~test], y[~test], design.classes, rng)
                proba[model, repeat, test] = predict(X[model, test])
                if model == FIRST:
                    # Each fit meets its own share of the new rows.
                    part = slice(fold, None, design.folds)
                    truths.append((predict(new[0][FIRST, part]), new[1][part]))
    scored = Predictions(
        y=np.concatenate([y for _, y in truths]),
        proba=np.concatenate([proba for proba, _ in truths]),
        folds=np.arange(len(truths)).repeat([len(y) for _, y in truths]),
        weights=np.ones((1, design.repeats * NEW_ROWS)),
        positive=design.positive,
    )
    return Study(y, groups, folds, proba, float(METRICS[design.metric](scored)[0]))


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
]
"""These chose nothing."""
