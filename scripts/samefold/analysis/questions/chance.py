"""Is it better than chance?"""

from dataclasses import dataclass

import pandas as pd

from samefold.analysis.chance import chance
from samefold.analysis.results import Results
from samefold.analysis.scorer import Scorer
from samefold.analysis.verdicts import beat_chance, of_row
from samefold.folds.protocols import protocol_kind


@dataclass(frozen=True, kw_only=True)
class AgainstChance:
    chance: float
    """What the model's predictions score when they are shuffled."""
    p_adjusted: float


@dataclass(frozen=True, kw_only=True)
class Answer:
    models: dict[str, AgainstChance]
    learned: list[str]
    """The models that were shown to beat chance."""
    not_learned: list[str]
    """The others, without those that cannot learn."""
    groups_seen: bool
    """Whether models were tested on groups that they had trained on."""
    on_new_groups: bool
    notes: list[str]


def table(predictions: pd.DataFrame, scorer: Scorer, checks: list[str]) -> pd.DataFrame:
    return chance(predictions, scorer, checks)


def answer(rows: pd.DataFrame, results: Results, target: str) -> Answer:
    learners, seen = rows[rows["model"].map(results.learns)], bool(rows["seen"].any())
    protocol = protocol_kind(results.protocols[rows["protocol"].iloc[0]])
    return Answer(
        models={row["model"]: of_row(AgainstChance, row) for row in rows.to_dict("records")},
        learned=learners["model"][beat_chance(learners)].tolist(),
        not_learned=learners["model"][~beat_chance(learners)].tolist(),
        groups_seen=seen,
        on_new_groups=protocol.keeps_groups_apart and not seen,
        notes=list(learners["note"].dropna().unique()),
    )
