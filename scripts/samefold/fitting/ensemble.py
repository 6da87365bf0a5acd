"""Making an ensemble of saved models, from their inner predictions. None of them is unpickled."""

import time
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from samefold.fitting.ensemble_weights import select_weights
from samefold.fitting.inner_scores import scores
from samefold.fitting.model_file import read_evidence, read_manifest, write_model
from samefold.settings import Deciding
from samefold.targets.evidence import blended
from samefold.targets.kinds import kind_of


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
    kind = kind_of(manifest["target"], manifest)
    weights = dict(
        zip(names, select_weights(each, kind.as_outputs(each[0].y), seed).tolist(), strict=True)
    )
    evidence = blended(each, list(weights.values()))
    # The members have their temperatures; the weights were chosen for their mean as it is.
    deciding = replace(deciding, temperature=False)
    rule = kind.fit_rule(evidence, deciding, metric, seed)
    own = {"weights": weights, "rule": vars(rule)}
    seconds = round(time.perf_counter() - started, 3)
    write_model(
        output,
        {"target": kind.name, **kind.described()} | {"model": "ensemble", "basis": basis, **own},
        evidence,
        members={name: members[name] for name in names if weights[name]},
    )
    return own | scores(evidence, rule, metric, kind.positive) | {"seconds": seconds}
