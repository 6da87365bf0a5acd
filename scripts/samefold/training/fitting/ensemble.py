"""Making an ensemble of saved models, from their inner predictions. None of them is unpickled."""

import io
import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from samefold.core.settings import Deciding
from samefold.targets.evidence import blended
from samefold.targets.kinds import kind_of
from samefold.training.fitting import model_file
from samefold.training.fitting.ensemble_weights import select_weights
from samefold.training.fitting.fitter import inner_scores
from samefold.training.fitting.model_file import MEMBER, read_evidence, read_manifest
from samefold.training.fitting.record import runner_up


def build_ensemble(
    members: Mapping[str, Path],
    output: Path,
    deciding: Deciding,
    metric: str,
    seed: int,
    basis: str | None = None,
) -> dict[str, Any]:
    """Save the ensemble, with copies of the candidates that have weight, and return its record.

    The candidates are the models and their runners-up.
    """
    started, archives = time.perf_counter(), dict[str, Path | io.BytesIO]()
    for name, path in sorted(members.items()):
        archives[name] = path
        for trial, content in model_file.runners_up(path).items():
            archives[runner_up(name, trial)] = io.BytesIO(content)
    each = [read_evidence(archive) for archive in archives.values()]
    manifest = read_manifest(members[min(members)])
    kind = kind_of(manifest["target"], manifest)
    shares = select_weights(each, kind.as_outputs(each[0].y), seed)
    weights = dict(zip(archives, shares.tolist(), strict=True))
    evidence = blended(each, list(weights.values()))
    # The members have their temperatures; the weights were chosen for their mean as it is.
    deciding = replace(deciding, temperature=False)
    rule = kind.fit_rule(evidence, deciding, metric, seed)
    chosen = {"weights": weights, "rule": vars(rule)}
    seconds = round(time.perf_counter() - started, 3)
    copies = {MEMBER.format(n): model_file.alone(a) for n, a in archives.items() if weights[n]}
    manifest = {"target": kind.name, **kind.described(), "model": "ensemble", "basis": basis}
    model_file.write_model(output, model_file.packed(manifest | chosen, evidence, copies))
    return chosen | inner_scores(evidence, rule, metric, kind.positive) | {"seconds": seconds}
