"""The one upgrade of stored results. Nothing else knows what earlier releases lacked."""

from typing import Any

import msgspec
import pandas as pd

from samefold.analysis.stored import StoredStudy

LATER_TABLES = {
    "chance": "target protocol model p_value p_adjusted verdict metric value chance seen note",
    "flow": "target protocol source step code reason rows groups",
    "table_1": "target protocol subset rows groups column summary level",
    "thresholds": "target protocol model rule used metric value ci_low ci_high",
    "spectrum_quality": "used stage",
}
"""With the columns that are asked of them."""
_LATER_COLUMNS = {
    "metrics": ["groups"],
    "comparisons": ["detectable", "groups_needed"],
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


def upgraded_study(provenance: dict[str, Any], audit: dict[str, Any]) -> StoredStudy:
    config = provenance["config"]
    version_1, statistics = "subgroups" not in config, dict(config["statistics"])
    targets = {name: _target(config, name, ran) for name, ran in provenance["targets"].items()}
    kinds = {target["kind"] for target in targets.values()}
    made = {
        "chance": not version_1,
        **dict.fromkeys(["flow", "table_1", "thresholds"], "youden" in config["deciding"]),
        "spectrum_quality": "stage" in config["preparation"],
    }
    changed = {
        "test": statistics.pop("test", "corrected_t" if version_1 else "jackknife"),
        "intervals": "bootstrap" if version_1 else "jackknife",
        "statistics": statistics,
        "preparation": {"stage": "raw", "scaling": "plain"} | config["preparation"],
        "clipped_to_training_range": all("bounds" not in t for t in config["targets"].values()),
        "tables_lacking": [name for name in LATER_TABLES if not made[name]],
        "targets": targets,
        "models": {name: _model(entry, kinds) for name, entry in config["models"].items()},
        "findings": [*map(with_code, audit["findings"])],
    }
    return msgspec.convert(config | provenance | changed, StoredStudy)


def upgraded_table(name: str, table: pd.DataFrame) -> pd.DataFrame:
    """With the columns that came later, empty."""
    later = [column for column in _LATER_COLUMNS.get(name, []) if column not in table]
    return table.reindex(columns=[*table, *later]) if later else table


def with_code(finding: dict[str, Any]) -> dict[str, Any]:
    codes = (code for words, code in _CODES.items() if words in finding["message"])
    return {"code": next(codes, None)} | finding


def _target(config: dict[str, Any], name: str, ran: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had only classes, and one metric for all targets."""
    settings = config["targets"][name]
    metric = settings.get("metric") or config["tuning"]["metric"]
    return {"kind": "classification", **ran, "settings": settings, "metric": metric}


def _model(entry: dict[str, Any], kinds: set[str]) -> dict[str, Any]:
    model, others = entry["model"], entry.get("other_forms", {})
    called = {kind: form["called"] for kind, form in model.get("forms", {}).items()}
    forms = {kind: others.get(kind, model) | {"called": called.get(kind, "")} for kind in kinds}
    return model | {"tuning": entry["tuning"], "forms": forms}
