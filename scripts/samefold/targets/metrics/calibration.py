"""The calibration error, and the slope and intercept of two classes (Cox, 1958)."""

import numpy as np

from samefold.targets.metrics.predictions import Predictions

CALIBRATION_BINS = 10
LEAST = 1e-3
"""A forest can give a probability of 0 or 1, which has no logit. It is moved in by this much.
By less, a few such rows would decide the slope."""
TOLERANCE, MOST_STEPS = 1e-5, 200


def confidence_bins(p: Predictions) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each row's bin, its highest probability, and whether that was for its class."""
    confidence = p.proba.max(axis=1)
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    return bins, confidence, p.proba.argmax(axis=1) == p.y


def calibration_error(p: Predictions) -> np.ndarray:
    bins, confidence, right = confidence_bins(p)
    return np.abs(p.totals(bins, CALIBRATION_BINS, right - confidence)).sum(axis=1) / p.size


def _logit(proba: np.ndarray) -> np.ndarray:
    proba = proba.clip(LEAST, 1 - LEAST)
    return np.log(proba / (1 - proba))


def calibration_slope(p: Predictions) -> np.ndarray:
    """Of a logistic regression on the logit. It has none unless the classes' logits overlap."""
    y, proba, weights = p.y == p.positive, p.proba[:, p.positive], p.weights
    folds = np.zeros(len(proba)) if p.folds is None else p.folds
    # Models that each give one probability to all rows differ only by their training rows.
    if all(np.ptp(proba[folds == fold]) < 1e-9 for fold in np.unique(folds)):
        return np.full(len(weights), np.nan)
    x, defined = _logit(proba), np.ones(len(weights), dtype=bool)
    for above in (y, ~y):
        highest = np.where(weights[:, above] > 0, x[above], -np.inf).max(axis=1, initial=-np.inf)
        lowest = np.where(weights[:, ~above] > 0, x[~above], np.inf).min(axis=1, initial=np.inf)
        defined &= highest > lowest + 1e-9
    design = np.column_stack([np.ones(len(x)), x - x.mean()])
    return _last_coefficient(design, 0 * x, y, weights, defined)


def calibration_intercept(p: Predictions) -> np.ndarray:
    """With the slope held at 1, which is calibration in the large. It needs both classes."""
    y, proba, weights = p.y == p.positive, p.proba[:, p.positive], p.weights
    defined = (weights @ y > 0) & (weights @ ~y > 0)
    return _last_coefficient(np.ones((len(y), 1)), _logit(proba), y, weights, defined)


def _last_coefficient(
    design: np.ndarray, offset: np.ndarray, y: np.ndarray, weights: np.ndarray, defined: np.ndarray
) -> np.ndarray:
    """Draws resemble each other, so all start from the fit to their mean."""
    values, weights = np.full(len(weights), np.nan), weights[defined]
    if defined.any():
        start = np.zeros((1, design.shape[1]))
        start = _newton(design, offset, y, weights.mean(axis=0, keepdims=True), start)
        values[defined] = _newton(design, offset, y, weights, start)[:, -1]
    return values


def _newton(
    design: np.ndarray, offset: np.ndarray, y: np.ndarray, weights: np.ndarray, start: np.ndarray
) -> np.ndarray:
    """(draws, coefficients). A long step is shortened, so that none overshoots."""
    width, largest, fit = design.shape[1], np.abs(design).max(axis=0), start
    products = (design[:, :, None] * design[:, None, :]).reshape(len(y), -1)
    for _ in range(MOST_STEPS):
        proba = 0.5 + 0.5 * np.tanh((fit @ design.T + offset) / 2)
        curvature = ((weights * (proba * (1 - proba))) @ products).reshape(-1, width, width)
        gradient = (weights * (y - proba)) @ design
        step = np.linalg.solve(curvature + 1e-14 * np.eye(width), gradient[:, :, None])[:, :, 0]
        reach = (np.abs(step) @ largest)[:, None].clip(min=1e-300)
        fit = fit + step * np.log1p(reach) / reach
        if reach.max() < TOLERANCE:
            break
    return fit
