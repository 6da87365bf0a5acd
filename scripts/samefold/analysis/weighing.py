"""The record's part on a later time or another site: whether it bears cross-validation out."""

from dataclasses import dataclass

from samefold.analysis.evaluation import Evaluation
from samefold.analysis.results import Results
from samefold.analysis.verdicts import Gap
from samefold.folds.protocols import protocol_kind


@dataclass(frozen=True, kw_only=True)
class Disagreement:
    """Of a temporal or external protocol with cross-validation: its score was shown to differ, or
    it rules out the leading model. Among many models, some other is often ruled out by chance."""

    protocol: str
    gap: Gap | None
    """Its score minus that of cross-validation, if they were shown to differ."""
    ruled_out: list[str]
    """Here, though they could be best in cross-validation."""
    learned: bool | None
    """Whether learning was shown here. None if cross-validation says the same."""


@dataclass(frozen=True, kw_only=True)
class Weighing:
    protocols: list[str]
    """The headline one, and then every temporal or external one that has a score."""
    cross_validation: str | None
    disagreements: list[Disagreement]
    could_be_best: list[str] | None
    """Under all of `protocols`, in the headline's order. None where that was not tested."""


def weighing_of(results: Results, evaluations: dict[str, Evaluation]) -> Weighing:
    kinds = {name: protocol_kind(protocol) for name, protocol in results.protocols.items()}
    leading = evaluations[results.headline]
    others = (evaluations[name] for name in sorted(evaluations) if name != leading.name)
    scored = [leading, *(under for under in others if under.has_scores)]
    away = {name for name, kind in kinds.items() if kind.is_external or kind.in_time_order}
    usual = next((under for under in scored if under.name not in away), None)
    weighed = [under for under in scored if under is leading or under.name in away]
    found = (_disagreement(u, usual, leading) for u in weighed if usual and u.name in away)
    return Weighing(
        protocols=[under.name for under in weighed],
        cross_validation=usual.name if usual else None,
        disagreements=[*filter(None, found)],
        could_be_best=leading.could_be_best
        and [m for m in leading.could_be_best if not any(m in u.ruled_out for u in weighed)],
    )


def _disagreement(there: Evaluation, usual: Evaluation, leading: Evaluation) -> Disagreement | None:
    gap = there.gap if usual is leading else None  # only gaps to the headline protocol are tested
    if there is leading and usual.gap:
        gap = -usual.gap
    gap = gap if gap and gap.verdict != "undecided" else None
    ruled_out = [model for model in usual.could_be_best or [] if model in there.ruled_out]
    learned = None if there.learned == usual.learned else there.learned
    if gap or any(model in ruled_out for model in (usual.could_be_best or [])[:1]):
        return Disagreement(protocol=there.name, gap=gap, ruled_out=ruled_out, learned=learned)
    return None
