"""Making an ensemble of saved models, from their inner predictions. None of them is unpickled."""

import time
from collections.abc import Mapping
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from samefold.fitting.ensemble_weights import select_weights
from samefold.fitting.model_file import read_evidence, read_manifest, write_model
from samefold.settings import Deciding
from samefold.targets.decision import fit_rule, scores
from samefold.targets.evidence import blended


def build_ensemble(
    members: Mapping[str, Path],
    output: Path,
    deciding: Deciding,
    metric: str,
    seed: int,
    basis: str | None = None,
) -> dict[str, Any]:
    """Save the ensemble, with copies of the members that have weight, and return its record."""
    started, names = time.perf_counter(), sorted(members)
    each, manifest = [read_evidence(members[n]) for n in names], read_manifest(members[names[0]])
    weights = dict(zip(names, select_weights(each, seed).tolist(), strict=True))
    evidence = blended(each, list(weights.values()))
    # The members have their temperatures; the weights were chosen for their mean as it is.
    deciding = replace(deciding, temperature=False)
    rule = fit_rule(evidence, deciding, metric, manifest["positive"], seed)
    own = {"weights": weights, "rule": asdict(rule)}
    seconds = round(time.perf_counter() - started, 3)
    write_model(
        output,
        {key: manifest[key] for key in ("target", "classes", "positive")}
        | {"model": "ensemble", "basis": basis, **own},
        evidence,
        members={name: members[name] for name in names if weights[name]},
    )
    return own | scores(evidence, rule, metric, manifest["positive"]) | {"seconds": seconds}
