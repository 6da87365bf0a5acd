"""An estimator's per-epoch log: on the screen, and as a CSV with a JSON summary beside it."""

import csv
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import torch
from torch import nn

from samefold.core.storage import write_json
from samefold.estimators.calibration import auroc, cross_entropy
from samefold.training.batches import Scale
from samefold.training.inference import logits_of
from samefold.training.loop import Rows

COLUMNS = ("epoch", "train_loss", "val_loss", "lr", "mean_grad_norm", "n_grad_updates")


class MetricsLog:
    """The log of one attempt. It draws no random number, so it cannot change the fit."""

    def __init__(
        self, path: str | Path | None, verbose: bool, tracked: Mapping[str, Rows], scale: Scale
    ) -> None:
        self.path = None if path is None else Path(path)
        self.verbose, self.tracked, self.scale = verbose, tracked, scale
        self.rows: list[list[object]] = [[*COLUMNS, *(f"{name}_auroc" for name in tracked)]]
        self._write(self.rows, "w")

    def observe(self, network: nn.Module, epoch: dict[str, float]) -> None:
        if self.verbose:
            mark = " *" if epoch["best_epoch"] == epoch["epoch"] else ""
            losses = f"train_loss={epoch['train_loss']:.4f} val_loss={epoch['val_loss']:.4f}"
            print(f"epoch {epoch['epoch'] + 1}: {losses}{mark}")
        if self.path is not None:
            aurocs = [self._auroc(network, *rows) for rows in self.tracked.values()]
            self.rows.append([*(epoch[name] for name in COLUMNS), *aurocs])
            self._write(self.rows[-1:], "a")

    def finish(self, logits: np.ndarray, y: np.ndarray, weights_source: str) -> None:
        """Make this attempt's log the one on disk, and describe its final weights."""
        if self.path is None:
            return
        self._write(self.rows, "w")
        ranking = auroc(logits, y)
        summary = {
            "val_loss": cross_entropy(logits, y),
            "val_auroc": None if np.isnan(ranking) else ranking,
            "weights_source": weights_source,
            "n_classes": logits.shape[1],
        }
        write_json(self.path.with_name(f"{self.path.name}.post_fit.json"), summary)

    def _auroc(self, network: nn.Module, X: np.ndarray, y: np.ndarray) -> float:
        logits = logits_of(network, self.scale(torch.tensor(X))).cpu().double().numpy()
        return auroc(logits, y) if logits.shape[1] == 2 else np.nan

    def _write(self, rows: list[list[object]], mode: str) -> None:
        if self.path is not None:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            with self.path.open(mode, newline="", encoding="utf-8") as file:
                csv.writer(file, lineterminator="\n").writerows(rows)
