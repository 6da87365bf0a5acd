"""What an archive without data may hold. All that is not listed here is left out, so that a new
table, figure or key is private until someone has decided otherwise."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from samefold.analysis.results import Results
from samefold.report.figures.catalogue import figures_in
from samefold.workflow.deposit.facts import WITHHELD, Tables
from samefold.workflow.ownership import is_ours

TABLES = """metrics best comparisons selection chance per_class coverage thresholds gaps repeats
    within_between ablations learning_curve importance peaks ensemble_weights history trials
    compute"""
FIGURES = """figure_S10 leaderboard random_vs_grouped chance repeats ablations learning_curve
    confusion roc precision_recall search_progress score_vs_compute importance"""
_SECTIONS = {
    "": """name seed device precision threads preload memory_mb jobs_per_gpu preset models
        add_models final_models chosen_model custom_models metrics tuning decision search statistics
        importance explain ablations learning_curve subgroups accept figures""",
    "data": """ignore id drop_duplicates file_is_feature simulate sha256 encoding separator
        transposed header_line first_line last_line decimal day_first types stray_text""",
    "data.group": "column blank",
    "spectra": """column unusable min_snr replicates align stage crop transform smoothing_da
        baseline_da min_mz max_mz bin_width normalise scaling""",
    "targets.*": """column kind unit metric transform bounds cut ordinal merge drop_classes mixed
        positive""",
    "protocols.*": "kind folds test_fraction repeats stratify column min_test_rows grouped shared",
    "preprocess": """columns impute flag_missing transform clip scale encode max_categories bits
        select""",
    "manuscript": "decimals main",
}
"""The keys of a config that hold no cell, but for the name of a column or of a class."""


def public_config(value: Any, section: str = "") -> Any:
    """With `WITHHELD` for every other value that is set."""
    if isinstance(value, list):
        return [public_config(item, section) for item in value]
    if not isinstance(value, dict):
        return value
    if f"{section}.*" in _SECTIONS:
        return {name: public_config(item, f"{section}.*") for name, item in value.items()}
    public = {}
    for key, item in value.items():
        inner = f"{section}.{key}".lstrip(".")
        if key in _SECTIONS[section].split() or item in (None, [], {}):
            public[key] = item
        else:
            is_section = inner in _SECTIONS or f"{inner}.*" in _SECTIONS
            public[key] = public_config(item, inner) if is_section else WITHHELD
    return public


def public_files(results: Results) -> Iterator[Path]:
    """As samefold wrote them: what an author added to a caption is not known."""
    folder, style = results.files, results.style
    files = [folder.leaderboard, *map(folder.table, TABLES.split())]
    protocols = (protocol for protocol in results.protocols.values() if protocol.path)
    names_a_file = any(Path(str(p.path)).name in results.names.protocol(p.name) for p in protocols)
    for target in [] if names_a_file else results.targets:  # which may be named after a site
        for name, key in figures_in(results.study, style, target).items():
            if key in FIGURES.split():
                files += [folder.picture(f"{name}_{target}", end) for end in style.formats]
                files += [
                    folder.figure_data(f"{name}_{target}"),
                    folder.caption(f"{name}_{target}"),
                ]
    return (file for file in files if is_ours(folder, file))


def names_someone(code: Path, tables: Tables) -> bool:
    """Whether a file of the author's has an id or a group's name. Any code has small numbers."""
    columns = (table.filter(["id", "group", "held_out", "spectrum"]) for table in tables.values())
    names = {str(name) for found in columns for name in found.stack().dropna().unique()}
    text = code.read_text(encoding="utf-8", errors="replace").casefold()
    return any(
        name in text and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text)
        for name in map(str.casefold, names)
        if not re.fullmatch(r"\d{,3}", name)
    )
