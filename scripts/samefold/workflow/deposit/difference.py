"""What differs between two studies. templates/difference.jinja words it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from samefold.workflow.config.schema import Node, schema
from samefold.workflow.deposit.facts import LOCATIONS, WITHHELD, Facts, Tables, digest, read_study

SAME, NUMBERS_DIFFER, VERDICTS_DIFFER = 0, 3, 4
"""Exit statuses. 1 and 2 are those of errors."""
ROUNDING = {"rtol": 1e-9, "atol": 1e-12}
_KEYS = ["target", "protocol", "model", "fold", "inner", "repeat", "row", "trial", "epoch", "role"]
_KEYS += ["metric", "class", "group", "member", "rule", "set", "feature", "column", "level"]
"""The columns that say what a row of a table is about."""
_SCORE, _NUMBERS = ["target", "protocol", "model", "metric"], ["value", "ci_low", "ci_high"]


def _side(low: str, high: str) -> Callable[[pd.DataFrame], pd.Series]:
    """Where an adjusted interval lies."""
    return lambda rows: (1 * (rows[low] > 0) - (rows[high] < 0)).where(rows[low].notna())


_VERDICTS: dict[str, tuple[str, str, Callable[[pd.DataFrame], pd.Series]]] = {
    "chance": ("chance", "model", lambda rows: rows["verdict"]),
    "comparison": ("comparisons", "model versus", lambda rows: rows["verdict"]),
    "could_be_best": ("best", "model", lambda rows: rows["could_be_best"]),
    "top_scorer": ("selection", "", lambda rows: rows["best_model"]),
    "gap": ("selection", "", _side("gap_low", "gap_high")),
    "ablation": ("ablations", "model set", lambda rows: rows["verdict"]),
    "share": ("learning_curve", "model share", _side("difference_low", "difference_high")),
    "subgroup": ("subgroups", "model column level", _side("difference_low", "difference_high")),
    "importance": ("importance", "model feature", lambda rows: rows["ci_low"] > 0),
    "peak": ("peaks", "model feature", lambda rows: rows["ci_low"] > 0),
    "direction": ("directions", "model feature class", _side("ci_low", "ci_high")),
}
"""For each kind: its table, its subject within a target and a protocol, and how to read it."""


@dataclass(frozen=True)
class Change:
    """None stands for what a study lacks."""

    about: Any
    old: Any
    new: Any


@dataclass(frozen=True)
class TableChange:
    name: str
    shared: int = 0
    """Rows that both have. All counts are 0 if one table is withheld."""
    changed: int = 0
    removed: int = 0
    added: int = 0


@dataclass(frozen=True, kw_only=True)
class Difference:
    old: Facts
    new: Facts
    files: list[Change]
    same_folds: bool | None
    """Of the targets and protocols that both have. None if there are none, or it is withheld."""
    settings: list[Change]
    identical: list[str]
    rounded: list[str]
    """The tables that differ only by rounding."""
    tables: list[TableChange]
    only_old: list[str]
    only_new: list[str]
    scores: list[Change]
    """Those that both have and that differ, as rows of metrics.csv."""
    unchanged_scores: int
    new_scores: list[pd.Series]
    """Of the models, protocols and targets that the old study lacks, by each target's metric."""
    verdicts: list[Change]
    unchanged_verdicts: int

    @property
    def status(self) -> int:
        if self.verdicts:
            return VERDICTS_DIFFER
        return NUMBERS_DIFFER if self.tables or self.only_old or self.only_new else SAME


def difference(old_path: Path, new_path: Path) -> Difference:
    (old, before), (new, after) = read_study(old_path), read_study(new_path)
    was, now = {*before, *old.withheld}, {*after, *new.withheld}
    identical: list[str] = []
    rounded: list[str] = []
    tables = []
    for name in sorted(was & now):
        if name in before and name in after:
            change, is_exact = _compared(name, before[name], after[name])
            is_same = not (change.changed or change.removed or change.added)
        else:
            digests = {
                f.withheld.get(name) or digest(t[name]) for f, t in [(old, before), (new, after)]
            }
            change, is_exact, is_same = TableChange(name), True, len(digests) == 1
        if is_same and name in before and before[name].empty:
            continue
        if is_same:
            (identical if is_exact else rounded).append(name)
        else:
            tables.append(change)
    scored = _scored(before, new), _scored(after, new)
    scores, verdicts = list(_scores(*scored)), list(_verdicts(before, after))
    known = scored[1].set_index(_SCORE[:3]).index.isin(scored[0].set_index(_SCORE[:3]).index)
    return Difference(
        old=old,
        new=new,
        files=_files(old, new),
        same_folds="splits" in identical or _same_folds(before, after),
        settings=list(_settings(_typed(old, new), _typed(new, old), schema())),
        identical=identical,
        rounded=rounded,
        tables=tables,
        only_old=sorted(was - now),
        only_new=sorted(now - was),
        scores=[score for score in scores if score],
        unchanged_scores=scores.count(None),
        new_scores=[row for _, row in scored[1][scored[1]["leads"] & ~known].iterrows()],
        verdicts=[verdict for verdict in verdicts if verdict.old != verdict.new],
        unchanged_verdicts=sum(verdict.old == verdict.new for verdict in verdicts),
    )


def _files(old: Facts, new: Facts) -> list[Change]:
    """A file that was only moved or renamed is the same file."""
    was, now = (
        {
            name: checksum
            for name, checksum in one.files
            if checksum not in {c for _, c in other.files}
        }
        for one, other in ((old, new), (new, old))
    )
    if (was or now) and (old.withheld or new.withheld):  # and so are the files' names
        return [Change("the data" if was and now else "a file of data", was, now)]
    return [Change(name, was.get(name), now.get(name)) for name in was | now]


def _same_folds(before: Tables, after: Tables) -> bool | None:
    if "splits" not in before.keys() & after.keys():
        return None
    old, new = (
        tables["splits"]
        .reindex(columns=["target", "protocol", "fold", "row", "role"])
        .query("role == 'test'")
        .groupby(["target", "protocol"])[["fold", "row"]]
        for tables in (before, after)
    )
    shared = {key for key, _ in old} & {key for key, _ in new}
    same = [
        {*map(tuple, old.get_group(k).values)} == {*map(tuple, new.get_group(k).values)}
        for k in shared
    ]
    return all(same) if same else None


def _typed(facts: Facts, other: Facts) -> dict[str, Any]:
    """A target's column is stored among the ignored ones, whether or not the config lists it."""
    columns = {t["column"] for study in (facts, other) for t in study.settings["targets"].values()}
    ignored = [name for name in facts.settings["data"]["ignore"] if name not in columns]
    return facts.settings | {"data": facts.settings["data"] | {"ignore": ignored}}


def _settings(old: Any, new: Any, node: Node, key: str = "") -> Iterator[Change]:
    """A key that one release lacked is taken to have had its default."""
    unset = [side is None or side is False or side in ([], {}) for side in (old, new)]
    if all(unset) or (WITHHELD in (old, new) and not any(unset)):
        return
    if key == "preprocess":
        for number, (was, now) in enumerate(zip_longest(old, new), 1):
            yield from _settings(was, now, node["items"], f"{key} (rule {number})")
        return
    if not (isinstance(old, dict) and isinstance(new, dict)):
        yield from [Change(key, old, new)] * (old != new)
        return
    known, other = node.get("properties", {}), node.get("additionalProperties", {})
    for name in old | new:
        inner = known.get(name, other)
        is_location = name in LOCATIONS and (name in known or key.startswith("search."))
        is_of_new_model = key == "search" and not (name in old and name in new)
        if inner is not False and not is_location and not is_of_new_model:
            was, now = (side.get(name, inner.get("default")) for side in (old, new))
            yield from _settings(was, now, inner, f"{key}.{name}".lstrip("."))


def _paired(old: pd.DataFrame, new: pd.DataFrame, keys: list[str]) -> list[pd.DataFrame]:
    """The rows that both have, in the same order, and with the columns that both have."""
    columns, indexed = [name for name in old if name in new], []
    for table in (old, new):
        about = table[keys].astype(str).fillna("").assign(all="")
        about["nth"] = about.groupby(list(about)).cumcount()
        indexed.append(table[columns].set_axis(pd.MultiIndex.from_frame(about)))
    shared = indexed[0].index[indexed[0].index.isin(indexed[1].index)]
    return [table.loc[shared].reset_index(drop=True) for table in indexed]


def _differing(
    old: pd.DataFrame, new: pd.DataFrame, rtol: float = 0, atol: float = 0
) -> np.ndarray:
    differs = np.zeros(len(old), bool)
    for name in old:
        a, b = old[name], new[name]
        if {a.dtype.kind, b.dtype.kind} <= set("fi"):
            size = np.abs(a[np.isfinite(a)].to_numpy()).max(initial=0)  # a unit may make all tiny
            differs |= ~np.isclose(a, b, rtol, atol * min(1, size), equal_nan=True)
        else:
            differs |= ((a.astype(object) != b.astype(object)) & (a.notna() | b.notna())).to_numpy()
    return differs


def _compared(name: str, old: pd.DataFrame, new: pd.DataFrame) -> tuple[TableChange, bool]:
    """And whether the rows that both have are exactly equal."""
    if old.equals(new):
        return TableChange(name, len(old)), True
    pair = _paired(old, new, [key for key in _KEYS if key in old and key in new])
    shared, changed = len(pair[0]), int(_differing(*pair, **ROUNDING).sum())
    change = TableChange(name, shared, changed, len(old) - shared, len(new) - shared)
    return change, not _differing(*pair).any()


def _scored(tables: Tables, new: Facts) -> pd.DataFrame:
    """The scores to quote, under no model's name, and each model's."""
    quoted = tables.get("selection", pd.DataFrame()).rename(columns={"selected_value": "value"})
    parts = [quoted.assign(model=""), tables["metrics"]]
    rows = pd.concat((part.reindex(columns=_SCORE + _NUMBERS) for part in parts), ignore_index=True)
    metrics = {name: target["metric"] for name, target in new.settings["targets"].items()}
    return rows.assign(leads=rows["metric"] == rows["target"].map(metrics))


def _scores(before: pd.DataFrame, after: pd.DataFrame) -> Iterator[Change | None]:
    """Each by the target's metric, or else by one that differs."""
    was, now = _paired(before, after, _SCORE)
    now["value"] = now["value"].where(_differing(was[["value"]], now, **ROUNDING), was["value"])
    rows = was.assign(differs=_differing(was[_NUMBERS], now[_NUMBERS], **ROUNDING))
    for _, of_model in rows.groupby(_SCORE[:3], sort=False):
        changed = of_model[of_model["differs"]].sort_values("leads", ascending=False, kind="stable")
        yield next(
            (Change(was.loc[n, _SCORE], was.loc[n], now.loc[n]) for n in changed.index), None
        )


def _verdicts(before: Tables, after: Tables) -> Iterator[Change]:
    """Those that both studies give, changed or not."""
    for kind, (name, subject, read) in _VERDICTS.items():
        keys = ["target", "protocol", *subject.split()]
        try:
            sides = [t[name][keys].assign(verdict=read(t[name])) for t in (before, after)]
        except KeyError:  # one study did not ask, or its release could not tell
            continue
        old, new = (side.dropna(subset="verdict").drop_duplicates(keys) for side in sides)
        was, now = _paired(old, new, keys)
        for row, verdict in zip(was.to_dict("records"), now["verdict"], strict=True):
            yield Change(row | {"kind": kind}, row["verdict"], verdict)
