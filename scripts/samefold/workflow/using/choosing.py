"""Choosing the next experiments: the rows that promise most, are not flagged, and differ."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
from sklearn.metrics import pairwise_distances_argmin_min
from sklearn.neighbors import NearestNeighbors

from samefold.core.errors import SamefoldError, listed
from samefold.data.drift import evenly
from samefold.folds.familiarity import Space
from samefold.workflow.using.goals import Goal
from samefold.workflow.using.limits import Limits
from samefold.workflow.using.prediction import InUse
from samefold.workflow.using.recipes import Recipes

SEEDS, LINES, CHILDREN, GENERATIONS = 1000, 100, 8, 12
"""Of so many real rows, the best are each improved apart, so that they end in different places."""
UNMET, ODDITY, UNFAMILIAR = 3.0, 0.15, 0.1
"""What a row's promise loses for a missed goal, for each oddity, and from an unfamiliarity of 50 to
one of 100. Promise is a logarithm, so 0.1 is about a tenth."""
BARRED = 1e6
HOPELESS = 100
"""Below minus this, promise falls only by its logarithm, so that it stays far above `-BARRED`."""
MANY_MATERIALS, MOST_ALIKE = 10, 2
"""Where there are so many materials, only so many suggestions use the same ones."""
SHARES = (1, 0.5, 0.1, 0.03, 0.01, 0)
"""The steps by which the rules of variety give way."""


@dataclass(frozen=True)
class Chooser:
    models: dict[str, InUse]
    goals: dict[str, Goal]
    """Both by target."""
    real: pd.DataFrame
    limits: Limits
    explore: bool = False

    def assessed(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Each row's predictions, `unfamiliarity`, `flag_reason`, `meets_goals` and `promise`."""
        judged = {target: model.judged(rows) for target, model in self.models.items()}
        promise, met = np.array([self.goals[t].weigh(judged[t]) for t in judged]).swapaxes(0, 1)
        unfamiliarity = np.max([each["unfamiliarity"] for each in judged.values()], axis=0)
        promise = promise.clip(min=-HOPELESS) - np.log1p((-HOPELESS - promise).clip(min=0))
        promise = (promise - UNMET * (1 - met)).sum(axis=0)
        if self.explore:
            doubts = [np.log(self.goals[t].doubt(judged[t]) + 1e-9) for t in judged]
            away = self.nearest(rows)[1] / self._spacing
            promise = promise / 2 + np.mean(doubts, axis=0) / 2 + np.log(away + 1e-3)
        else:
            promise -= UNFAMILIAR * (unfamiliarity / 50 - 1).clip(min=0) ** 2
        columns = {n: c for t in judged for n, c in self.goals[t].columns(t, judged[t]).items()}
        reasons = np.max([each["flag_reason"].to_numpy(object) for each in judged.values()], axis=0)
        more = {"unfamiliarity": unfamiliarity, "meets_goals": met.all(axis=0)}
        return pd.DataFrame(columns | more | {"flag_reason": reasons, "promise": promise})

    def nearest(self, rows: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
        """The place of each row's nearest real one, and how far that is."""
        return pairwise_distances_argmin_min(self._space(rows), self._points)

    def among(self, candidates: pd.DataFrame, reasons: list[str], count: int) -> list[int]:
        """The places of the best. `reasons` has any further reason to flag each."""
        obeys = self.limits.missed_by(candidates) == 0
        if not obeys.any():
            each = (
                f"{c.key} ({(c.missed_by(candidates) == 0).sum():,})" for c in self.limits.every
            )
            raise SamefoldError(
                f"No candidate meets all constraints. Of {len(candidates):,}, so many meet each: "
                f"{listed(each, 20)}."
            )
        found = self.assessed(candidates)
        flags = found["flag_reason"].where(found["flag_reason"] != "", reasons)
        if not (allowed := obeys & (flags == "").to_numpy()).any():
            raise self._all_flagged("candidate", flags[obeys])
        return self._best(candidates, found["promise"][allowed], count, self._spacing / 2)

    def invented(self, count: int, seed: int) -> pd.DataFrame:
        """Up to so many new rows, the best first."""
        self.limits.require_possible(self.real)
        recipes = Recipes(self.real, self.limits, np.random.default_rng(seed))
        rows, lines = recipes.seeds(SEEDS), max(LINES, 2 * count)
        worth = self._worth(rows, recipes)
        kept = np.resize(self._varied(rows, worth, lines, self._spacing, recipes), lines)
        rows, worth = rows.iloc[kept].reset_index(drop=True), worth[kept]
        best = np.arange(lines)  # of each line, among all the rows that were tried
        for _ in range(GENERATIONS):
            children = recipes.changed(rows.iloc[np.tile(best, CHILDREN)])
            rivals = np.append(best, len(rows) + np.arange(len(children))).reshape(-1, lines)
            rows = pd.concat([rows, children], ignore_index=True)
            worth = np.append(worth, self._worth(children, recipes))
            best = rivals[worth[rivals].argmax(axis=0), np.arange(lines)]
        if not (obeys := self.limits.missed_by(rows) == 0).any():
            keys = [limit.key for limit in self.limits.every]
            raise SamefoldError(f"No row was found that meets all of {listed(keys, 20)}.")
        if not (allowed := worth > -BARRED).any():
            nearest = self.assessed(rows.iloc[best[obeys[best]]])
            raise self._all_flagged("row that was tried", nearest["flag_reason"])
        places = best[allowed[best]]
        if len(rows.iloc[places].drop_duplicates()) < count:  # the lines ended in the same places
            places = np.flatnonzero(allowed)
        among = pd.Series(worth[places], places)
        return rows.iloc[self._best(rows, among, count, self._spacing, recipes)]

    def _worth(self, rows: pd.DataFrame, recipes: Recipes) -> np.ndarray:
        """A barred row is worth the more, the nearer it is to being allowed. One that repeats a
        real row, or that only just obeys a sum, loses as much as for a missed goal."""
        found = self.assessed(rows)
        avoided = (self.nearest(rows)[1] < 1e-6) | self.limits.on_the_edge(rows)
        worth = found["promise"].to_numpy() - ODDITY * recipes.oddities(rows) - UNMET * avoided
        if (flagged := (found["flag_reason"] != "").to_numpy()).any():
            known = [model.card.training for model in self.models.values()]
            excess = sum(
                k.familiarity.judge(rows[flagged])["excess"].to_numpy() for k in known if k
            )
            worth[flagged] = -BARRED - excess
        missed = self.limits.missed_by(rows)
        return np.where(missed > 0, -BARRED * (1 + missed), worth)

    def _best(
        self,
        rows: pd.DataFrame,
        worth: pd.Series,
        count: int,
        apart: float,
        recipes: Recipes | None = None,
    ) -> list[int]:
        """Of the places that `worth` has, without repeats. Those that meet the goals are first."""
        worth = worth[~rows.iloc[worth.index].duplicated().to_numpy()]
        met = self.assessed(rows := rows.iloc[worth.index])["meets_goals"].to_numpy()
        chosen = self._varied(rows, worth.to_numpy(), count, apart, recipes, met)
        return worth.index[sorted(chosen, key=lambda row: not met[row])].tolist()

    def _varied(
        self,
        rows: pd.DataFrame,
        worth: np.ndarray,
        count: int,
        apart: float,
        recipes: Recipes | None = None,
        first: np.ndarray | None = None,
    ) -> list[int]:
        """The best rows that lie so far apart; or less far, if there are too few of those.

        Other rows than the `first` are taken only in place of near copies."""
        points = self._space(rows)
        sets = recipes.materials_of(rows) if recipes else np.zeros((len(rows), 0))
        order = np.argsort(-worth, kind="stable")[: max(count, (worth > -BARRED).sum())]
        rounds = [] if first is None else [(order[first[order]], share) for share in SHARES[:-1]]
        nearest, chosen, alike = np.full(len(rows), np.inf), list[int](), Counter[bytes]()
        for among, share in rounds + [(order, share) for share in SHARES]:
            most = MOST_ALIKE / share if share and sets.shape[1] >= MANY_MATERIALS else np.inf
            for row in among:
                if len(chosen) == count:
                    break
                if nearest[row] >= share * apart and alike[sets[row].tobytes()] < most:
                    chosen.append(row)
                    alike[sets[row].tobytes()] += 1
                    nearest = np.minimum(nearest, np.linalg.norm(points - points[row], axis=1))
                    nearest[row] = -1
        return sorted(chosen, key=lambda row: -worth[row])

    def _all_flagged(self, what: str, reasons: pd.Series) -> SamefoldError:
        keys = listed((limit.key for limit in self.limits.every), 20)
        return SamefoldError(
            f"Every {what}{f' within {keys}' if keys else ''} is flagged, so the model cannot "
            f"vouch for any. Most often: {reasons.mode().iloc[0]}."
        )

    @cached_property
    def _space(self) -> Space:
        return Space.fit(self.real)

    @cached_property
    def _points(self) -> np.ndarray:
        return self._space(self.real)

    @cached_property
    def _spacing(self) -> float:
        """How far a real row usually lies from its fifth nearest. Nearer ones may be replicates."""
        points = evenly(np.unique(self._points, axis=0), SEEDS)
        if len(points) < 2:
            return 1.0
        neighbours = NearestNeighbors(n_neighbors=min(5, len(points) - 1)).fit(points)
        return float(np.median(neighbours.kneighbors()[0][:, -1])) or 1.0
