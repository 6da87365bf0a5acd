"""Making new rows out of real ones, within the limits and in the character of the real ones."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from samefold.workflow.using.limits import Limit, Limits

FEW_VALUES = 8
"""A column of numbers with no more different values keeps to them, unless it is given a range."""
LEAST_ZEROS = 0.1
"""A column that is 0 in this share of the rows, and never negative, is a material: used or not."""
USUAL = 0.95
"""A recipe may use as many materials as this share of the real ones stay within."""
MOST_PLACES = 20
STEP, CHANGES, REPAIRS = 0.2, 3, 30
"""A step's usual size, as a share of the column's ladder; and how many columns it moves."""


@dataclass(frozen=True)
class Recipes:
    real: pd.DataFrame
    limits: Limits
    rng: np.random.Generator

    def seeds(self, most: int) -> pd.DataFrame:
        """Real rows, with their gaps filled. A column that is mostly blank may stay so."""
        rows = self.real.drop_duplicates().sample(frac=1, random_state=self.rng)[:most]
        limited = {name for limit in self.limits.every for name in limit.columns}
        for name, cells in self.real.items():
            if (known := cells.dropna()).size and (name in limited or len(known) > len(cells) / 2):
                rows[name] = rows[name].where(rows[name].notna(), self._drawn(known, len(rows)))
        return self._within_limits(rows.reset_index(drop=True))

    def changed(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Each with a few amounts moved, or with a few values taken from a real row."""
        rng, rows = self.rng, rows.reset_index(drop=True)
        donors = self.real.iloc[rng.integers(len(self.real), size=len(rows))].set_axis(rows.index)
        differs = ((rows != donors) & rows.notna() & donors.notna()).to_numpy()
        kind = rng.random((len(rows), 1))
        taken = self._few(differs) & (kind < 0.35)
        is_material = rows.columns.isin(self._materials)
        taken |= differs & is_material & (kind > 0.9) & (donors != 0).to_numpy()  # a blend of two
        rows = rows.mask(taken, donors)
        numbers = rows[self._numbers].to_numpy(float, copy=True)
        unused = np.isin(self._numbers, self._materials) & (numbers == 0)
        moved = self._few(~unused & (np.ptp(self._ends, axis=0) > 0)) & (kind >= 0.35)
        steps = rng.normal(0, STEP, numbers.shape) * np.exp(rng.uniform(-2, 1, (len(rows), 1)))
        for place, ladder in enumerate(self._ladders):
            ranks, these = np.linspace(0, 1, len(ladder)), moved[:, place]
            reached = np.interp(numbers[these, place], ladder, ranks) + steps[these, place]
            numbers[these, place] = np.interp(reached, ranks, ladder)
        rows[self._numbers] = numbers
        return self._within_limits(rows)

    def materials_of(self, rows: pd.DataFrame) -> np.ndarray:
        return rows[self._materials].to_numpy(float) > 0

    def oddities(self, rows: pd.DataFrame) -> np.ndarray:
        """How many of a row's materials lack the company that they had in any real recipe, as a
        resin without its initiator; with those beyond the usual number counted many times."""
        used, real = self.materials_of(rows), self._real_sets
        contained = (~used).astype(np.float32) @ real.T == 0
        alone = used & (contained @ real == 0)
        most = np.quantile(self.materials_of(self.real).sum(axis=1), USUAL, method="higher")
        return alone.sum(axis=1) + 10 * (used.sum(axis=1) - most).clip(min=0)

    def _few(self, among: np.ndarray) -> np.ndarray:
        chance = CHANGES / among.sum(axis=1, keepdims=True).clip(min=2 * CHANGES)
        return among & (self.rng.random(among.shape) < chance)

    def _drawn(self, values: pd.Series, count: int) -> np.ndarray:
        return self.rng.choice(values.to_numpy(), count)

    def _within_limits(self, rows: pd.DataFrame) -> pd.DataFrame:
        for name, limit in self.limits.of_column.items():
            if limit.choices and name not in self._numbers:
                drawn = self._drawn(pd.Series(limit.choices), len(rows))
                rows[name] = rows[name].where(limit.missed_by(rows) == 0, drawn)
        numbers = self._tidied(rows[self._numbers].to_numpy(float))
        for repair in range(REPAIRS * bool(self.limits.sums)):
            for limit in self.limits.sums:
                numbers = self._summing(numbers, limit, exactly=repair % 5 == 4)
        rows[self._numbers] = numbers
        return rows

    def _tidied(self, numbers: np.ndarray) -> np.ndarray:
        """With the digits that each column had, within its ends, and on its choices."""
        sizes = np.minimum(np.abs(numbers), np.ptp(self._ends, axis=0) / 2).clip(min=1e-300)
        scale = 10.0 ** np.minimum(self._places, 2 - np.floor(np.log10(sizes)))  # three digits
        rounded = np.where(
            scale < 1,
            np.round(numbers * scale) * np.round(1 / scale),
            np.round(numbers * scale) / scale,
        )
        numbers = np.where(numbers == 0, 0, np.maximum(rounded, self._least_used)).clip(*self._ends)
        for place, choices in self._choices.items():
            nearest = choices[np.abs(numbers[:, [place]] - choices).argmin(axis=1)]
            numbers[:, place] = np.where(np.isnan(numbers[:, place]), np.nan, nearest)
        return numbers

    def _summing(self, numbers: np.ndarray, limit: Limit, exactly: bool) -> np.ndarray:
        """The amounts in use share what is missing; `exactly`, the one with most room takes it."""
        part, (low, high) = np.isin(self._numbers, limit.columns), self._ends
        total = numbers[:, part].sum(axis=1, keepdims=True)
        inset = np.nan_to_num(0.01 * (limit.high - limit.low), posinf=0)
        wanted = total.clip(limit.low + inset, limit.high - inset)
        missing = np.where(
            np.abs(total.clip(limit.low, limit.high) - total) > 1e-10, wanted - total, 0
        )
        is_material = np.isin(self._numbers, self._materials)
        unused = is_material & (numbers == 0)
        room = np.where(missing > 0, high - numbers, numbers - np.maximum(low, self._least_used))
        free = part & ~unused & ~np.isin(range(len(part)), [*self._choices])
        room = np.where(free, room.clip(min=0), 0)
        if exactly:
            room *= np.arange(len(part)) == room.argmax(axis=1, keepdims=True)
        share = (missing / room.sum(axis=1, keepdims=True).clip(min=1e-300)).clip(-1, 1) * room
        if exactly:
            return np.where(share != 0, (numbers + share).round(10), numbers)
        # Where they cannot, one more material is used, or one fewer, or a choice is made anew.
        stuck = np.abs(missing) > room.sum(axis=1, keepdims=True)
        draw = self.rng.random(numbers.shape) * (part & (high > low))
        picked = stuck & (draw > 0) & (draw == draw.max(axis=1, keepdims=True))
        anew = np.where(missing > 0, self.rng.uniform(low, high, numbers.shape), low)
        moved = self._tidied(np.where(picked, anew, numbers + share))
        return np.where(picked | (share != 0), moved, numbers)

    @cached_property
    def _numbers(self) -> list[str]:
        return [
            str(name) for name, c in self.real.items() if c.dtype.kind in "iuf" and c.notna().any()
        ]

    @cached_property
    def _materials(self) -> list[str]:
        real = self.real[self._numbers]
        return [*real.columns[((real == 0).mean() >= LEAST_ZEROS) & (real.min() == 0)]]

    @cached_property
    def _real_sets(self) -> np.ndarray:
        return np.unique(self.materials_of(self.real), axis=0).astype(np.float32)

    @cached_property
    def _ends(self) -> np.ndarray:
        """A column of whole numbers keeps to them, if its range holds two."""
        ends = np.reshape([self.limits.ends(self.real[name]) for name in self._numbers], (-1, 2)).T
        inner = np.array([np.ceil(ends[0]), np.floor(ends[1])])
        return np.where(self._whole & (inner[0] < inner[1]), inner, ends)

    @cached_property
    def _whole(self) -> np.ndarray:
        return (self.real[self._numbers].fillna(0) % 1 == 0).all().to_numpy()

    @cached_property
    def _least_used(self) -> np.ndarray:
        """The least amount that each material had in use, unless a limit allows only less."""
        real = self.real[self._numbers]
        least = np.fmin(real.where(real > 0).min().to_numpy(), self._ends[1])
        for limit in self.limits.sums:
            least = np.where(real.columns.isin(limit.columns), least.clip(max=limit.high), least)
        return np.where(real.columns.isin(self._materials), least, -np.inf)

    @cached_property
    def _ladders(self) -> list[np.ndarray]:
        """The values that each column had in use, and its ends. Steps along them suit any scale."""
        each = zip(self._numbers, *np.maximum(self._ends, self._least_used), strict=True)
        return [
            np.unique([*self.real[n].dropna().clip(low, high), low, high]) for n, low, high in each
        ]

    @cached_property
    def _places(self) -> np.ndarray:
        """The decimals that most values have, or as many as make a few steps within the ends."""
        real, places = self.real[self._numbers], np.full(len(self._numbers), MOST_PLACES)
        extent, used = np.ptp(self._ends, axis=0), (real != 0).sum()
        for fewer in range(MOST_PLACES, -1, -1):
            inexact = ((real - real.round(fewer)).abs() > 1e-9 * real.abs()).sum() / used
            fits = (inexact.to_numpy() < 0.1) & (extent * 10.0**fewer >= 4)
            places = np.where(fits, fewer, places)
        return np.where(self._whole & (extent >= 1), 0, places)

    @cached_property
    def _choices(self) -> dict[int, np.ndarray]:
        summed = {name for limit in self.limits.sums for name in limit.columns}
        found: dict[int, np.ndarray] = {}
        for place, name in enumerate(self._numbers):
            if limit := self.limits.of_column.get(name):
                found |= {place: np.array(limit.choices)} if limit.choices else {}
            elif name not in summed and self.real[name].nunique() <= FEW_VALUES:
                found[place] = self.real[name].dropna().unique()
        return found
