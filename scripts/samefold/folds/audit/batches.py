"""Whether the date, plate, instrument or site at which spectra were measured predicts the target.

Such things mark a spectrum, so a model can learn them in place of the organism.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from samefold.core.findings import Finding
from samefold.core.names import folded
from samefold.core.settings import FILE_COLUMN
from samefold.data.table import Table
from samefold.folds.audit.association import codes_of, counts_of, one_of_each_group
from samefold.folds.audit.class_sizes import BATCH_NAME
from samefold.targets.task import Task

LEAST_EXPLAINED = 0.03
"""Of the target's variation, beyond what chance explains."""
FALSE_ALARMS, SHUFFLES = 0.01, 2000
"""The first is shared among all that is tried against one target."""
PERIODS = 4
_ALSO_BATCH = re.compile(
    r"(?:^|[\W_])(?:date|day|month|year|machine|device|workstation)(?:$|[\W_\d])"
)
_IN_FILES = {
    "date": "The date of acquisition in the spectra's files",
    "plate": "The plate named in the spectra's files",
    "instrument": "The instrument named by the spectra's files",
    "site": "The site named in the spectra's files",
    "folder": "The folder that holds a spectrum",
    "original_folder": "The folder of acquisition named in the spectra's files",
    "stage": "How far a spectrum came prepared",
}


@dataclass(frozen=True)
class _Batches:
    """One way to sort the task's rows into batches. A date has several, and so has a path."""

    about: str
    columns: list[str]
    levels: np.ndarray


def batch_findings(table: Table, task: Task, seed: int) -> Iterator[Finding]:
    """One row stands for each group, since a patient's spectra share their day and their label."""
    bands = task.kind.bands(task.y[task.rows], task.y[task.rows])
    y, rng = np.argmax(list(bands.values()), axis=0), np.random.default_rng(seed)
    chosen = one_of_each_group(task.group_codes()[task.rows], rng)
    tried = [b for b in _candidates(table, task) if 1 < len(set(b.levels[chosen])) < len(chosen)]
    found: dict[str, tuple[float, _Batches]] = {}
    for way in tried:
        share = explained(codes_of(way.levels[chosen]), y[chosen], FALSE_ALARMS / len(tried), rng)
        if share > found.get(way.about, (0,))[0]:
            found[way.about] = share, way
    # A plate is often also a day and a folder. Once is enough, with the other names.
    alike = defaultdict(list)
    for share, way in sorted(found.values(), key=lambda pair: -pair[0]):
        alike[codes_of(way.levels).tobytes()].append((share, way))
    for (share, batches), *others in alike.values():
        same = [other for _, other in others]
        level, band = _most_telling(batches.levels, y)
        inside, has = batches.levels == level, y == band
        message = (
            f"{batches.about} predicts {task.column!r}, and explains {share:.0%} of its variation. "
            f"Of the {inside.sum():,} rows with {level!r}, {has[inside].mean():.0%} are in "
            f"{task.kind.band} {list(bands)[band]!r}, against {has[~inside].mean():.0%} "
            "of the rest. "
            + "".join(f"{other.about} does the same. " for other in same)
            + "A model may learn the batch in place of the sample, so trust only a protocol "
            "that tests on other batches."
        )
        columns = [task.column, *(name for each in (batches, *same) for name in each.columns)]
        yield Finding("confounded.batch", columns, message, details={"explained": round(share, 3)})


def _candidates(table: Table, task: Task) -> Iterator[_Batches]:
    for name in table.values:
        is_date = table.kind(name) == "date"
        words = folded(re.sub("(?<=[a-z])(?=[A-Z])", " ", name))
        is_batch = BATCH_NAME.search(words) or _ALSO_BATCH.search(words) or name == FILE_COLUMN
        if (is_date or is_batch) and name != task.column:
            cells = (table.values if is_date else table.text)[name].iloc[task.rows]
            for levels in _by_time(cells) if is_date else [cells.to_numpy(dtype=object)]:
                yield _Batches(f"The column {name!r}", [name], levels)
    if (records := table.input_kind.records) is None:
        return
    for key, about in _IN_FILES.items():
        cells = records.loc[task.rows, key]
        if key.endswith("folder"):
            ways = [names for names in _by_depth(cells) if not _names_classes(names, task)]
        elif key == "date" and (dates := _dates(cells)).notna().any():
            ways = _by_time(dates)
        else:
            ways = [cells.to_numpy(dtype=object)]
        yield from (_Batches(about, [], levels) for levels in ways)


def _dates(cells: pd.Series) -> pd.Series:
    """In local time, which is the one that the laboratory's days follow."""
    return pd.to_datetime(cells.str[:19], errors="coerce", format="ISO8601")


def _by_time(dates: pd.Series) -> list[np.ndarray]:
    """Days, months, and a few periods with equally many rows, which show a slow trend."""
    days, months = (dates.dt.strftime(style).fillna("") for style in ("%Y-%m-%d", "%Y-%m"))
    periods = dates.groupby(np.ceil(PERIODS * dates.rank(pct=True)))
    style = "%Y-%m-%d" if days.nunique() > PERIODS else "%Y-%m-%d %H:%M"
    first, last = (periods.transform(end).dt.strftime(style) for end in ("min", "max"))
    spans = (first + " to " + last).fillna("")
    return [levels.to_numpy(dtype=object) for levels in (days, months, spans)]


def _by_depth(folders: pd.Series) -> list[np.ndarray]:
    """The name at each level of the paths."""
    parts = [folder.split("/") for folder in folders]
    depths = range(max(map(len, parts)))
    return [np.array(["".join(path[d : d + 1]) for path in parts], dtype=object) for d in depths]


def _names_classes(folders: np.ndarray, task: Task) -> bool:
    """Files that were sorted by their label, as into `R` or `resistant`, were not measured so."""

    def plain(text: str) -> str:
        return re.sub(r"[\W_]", "", folded(text))

    def names(folder: str, label: str) -> bool:
        words = re.split(r"[\W_]+", folded(folder))
        if label in ("r", "s"):
            return label in words or any(
                w.startswith(("resist", "suscept", "sensit")) for w in words
            )
        return label in words or (len(label) > 2 and label in plain(folder))

    labels = [plain(label) for label in task.classes]
    naming = {folder: any(names(folder, label) for label in labels) for folder in set(folders)}
    return bool(np.mean([naming[folder] for folder in folders]) > 0.5)


def explained(levels: np.ndarray, y: np.ndarray, alpha: float, rng: np.random.Generator) -> float:
    """Goodman and Kruskal's tau, less what chance gives; 0 unless shuffling confirms it."""
    sizes, rows = np.bincount(levels), len(y)
    always = (np.bincount(y) ** 2).sum() / rows

    def agreement(labels: np.ndarray) -> float:
        return float(((counts_of(levels, labels) ** 2).sum(axis=1) / sizes).sum())

    if always == rows:
        return 0.0
    observed, chance = agreement(y), (len(sizes) - 1) / (rows - 1)
    share = ((observed - always) / (rows - always) - chance) / (1 - chance)
    if share < LEAST_EXPLAINED:
        return 0.0
    as_high = 0
    for _ in range(SHUFFLES):
        as_high += agreement(rng.permutation(y)) >= observed - 1e-9
        if as_high > alpha * SHUFFLES:
            return 0.0
    return share


def _most_telling(levels: np.ndarray, y: np.ndarray) -> tuple[str, int]:
    """The batch and the class whose rows most exceed what independence would give."""
    codes, names = pd.factorize(levels)
    counts = counts_of(codes, y)
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / len(y)
    excess = (counts - expected) / np.sqrt(expected + 1)
    level, band = np.unravel_index(excess.argmax(), excess.shape)
    return str(names[level]), int(band)
