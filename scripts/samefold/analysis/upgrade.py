"""The one upgrade of stored results. Nothing else knows what earlier releases lacked."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping
from typing import TYPE_CHECKING, Any

import msgspec

from samefold.analysis.registry import QUESTIONS
from samefold.analysis.stored import StoredSettings, StoredStudy
from samefold.folds.protocols import protocol_kind

if TYPE_CHECKING:  # planning a study does without pandas
    import pandas as pd

LATER_TABLES = {
    "best": "target protocol model value could_be_best behind_at_most metric tested_on",
    "chance": "target protocol model p_adjusted verdict",
    "flow": "target protocol source step code reason rows groups",
    "table_1": "target protocol subset rows groups column summary level",
    "thresholds": "target protocol model rule used metric value ci_low ci_high",
    "spectrum_quality": "used stage",
}
"""With the columns that are asked of them."""
_LATER_COLUMNS = {
    "metrics": ["groups"],
    "comparisons": ["detectable", "groups_needed"],
    "selection": [
        *("ci_low", "ci_high", "groups", "note"),
        *("gap", "gap_low", "gap_high", "gap_p_adjusted"),
    ],
    "coverage": ["ci_low", "ci_high", "every_class"],
    "per_class": ["coverage", "group_coverage"],
    "importance": ["together", "screened", "shift"],
    "table_1": ["unit"],
}
# Version 1 stored no codes. Its wording is fixed, and tells those that a report asks for.
_CODES = {
    "Left out for repeating an earlier row": "duplicates.left_out",
    "Left out for a blank": "missing.blank_left_out",
    "spectra cannot be used, and are left out": "missing.spectra_left_out",
    ", which is left out.": "reading.repeated_header",
    "A footer or totals on line": "reading.footer",
    "spectra are lists of peaks": "reading.peak_lists",
}


def upgraded_settings(config: Mapping[str, Any]) -> StoredSettings:
    """`config` is as provenance.json holds it."""
    version_1, statistics = "subgroups" not in config, dict(config["statistics"])
    kinds = {name: t.get("kind", "classification") for name, t in config["targets"].items()}
    changed = {
        "test": statistics.pop("test", "corrected_t" if version_1 else "jackknife"),
        "intervals": "bootstrap" if version_1 else "jackknife",
        "statistics": statistics,
        "preparation": {"stage": "raw", "scaling": "plain"} | config["preparation"],
        "clipped_to_training_range": all("bounds" not in t for t in config["targets"].values()),
        "kinds": kinds,
        "models": {name: _model(entry, kinds.values()) for name, entry in config["models"].items()},
    }
    if "chosen_model" not in config:  # as `predict` chose then
        ensemble = "ensemble" if "ensemble" in config["models"] else None
        changed |= {"chosen_model": ensemble, "checks_can_be_chosen": True}
    return msgspec.convert({**config, **changed}, StoredSettings)


def upgraded_study(
    provenance: dict[str, Any], audit: dict[str, Any], tables: Collection[str]
) -> StoredStudy:
    """`tables` are the names of those in its folder."""
    config, targets = provenance["config"], {}
    settings = upgraded_settings(config)
    for name, found in provenance["targets"].items():
        asked = config["targets"][name]
        metric = asked.get("metric") or settings.tuning.metric  # version 1 had one for all targets
        targets[name] = found | {"kind": settings.kinds[name], "settings": asked, "metric": metric}
    changed: dict[str, Any] = {
        "targets": targets,
        "findings": [*map(with_code, audit["findings"])],
        "tables_lacking": [name for name in {**LATER_TABLES, **QUESTIONS} if name not in tables],
    }
    if "best" not in tables:  # versions 1 and 2
        kinds = {name: protocol_kind(protocol) for name, protocol in settings.protocols.items()}
        first = max(kinds, key=lambda n: kinds[n].keeps_groups_apart or kinds[n].in_time_order)
        changed |= {"adjustment": "holm", "led_by": first}
    return msgspec.convert(provenance | vars(settings) | changed, StoredStudy)


def upgraded_table(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """With the columns that came later, empty."""
    later = [column for column in _LATER_COLUMNS.get(name, []) if column not in table]
    return table.reindex(columns=[*table, *later]) if later else table


def with_code(finding: dict[str, Any]) -> dict[str, Any]:
    codes = (code for words, code in _CODES.items() if words in finding["message"])
    return {"code": next(codes, None)} | finding


def _model(entry: dict[str, Any], kinds: Iterable[str]) -> dict[str, Any]:
    model, others = entry["model"], entry.get("other_forms", {})
    called = {kind: form["called"] for kind, form in model.get("forms", {}).items()}
    forms = {kind: others.get(kind, model) | {"called": called.get(kind, "")} for kind in kinds}
    return model | {"tuning": entry["tuning"], "forms": forms}
