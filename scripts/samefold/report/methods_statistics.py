"""How the intervals and tests were made, for the Methods and the report."""

from collections.abc import Iterable, Iterator, Mapping

from samefold.analysis.finished import Results
from samefold.analysis.scorer import LEAST_BLOCKS
from samefold.core.phrases import joined
from samefold.report.questions import asked
from samefold.report.two_classes import two_class_methods
from samefold.targets.metrics.jackknife import FOR_DIFFERENCES, FOR_SCORES


def statistics(results: Results) -> Iterator[str]:
    yield f"Scores were pooled over test rows; the primary one was {primary_metrics(results)}."
    yield from filter(None, (about_scores(results), about_intervals(results), about_tests(results)))
    yield from two_class_methods(results)


def questions(results: Results) -> Iterator[str]:
    yield from (question.methods(results) for question in asked(results).values())


def primary_metrics(results: Results, targets: Iterable[str] = ()) -> str:
    return for_each_target({t: results.metric_of(t).label for t in targets or results.targets})


def for_each_target(phrases: Mapping[str, str]) -> str:
    """Once, if it is the same for all."""
    distinct = set(phrases.values())
    return joined(
        distinct
        if len(distinct) == 1
        else (f"{own} for {target}" for target, own in phrases.items())
    )


def about_scores(results: Results) -> str:
    return "" if results.bootstrapped else " ".join(kind.words.scores for kind in results.kinds)


def about_intervals(results: Results) -> str:
    own, units = results.statistics, _units(results)
    if not own.draws:
        return ""
    if results.bootstrapped:
        return (
            f"Intervals ({results.level}) are percentiles of {own.draws:,} resamples of "
            f"{'whole groups' if results.config['selection']['group'] else 'rows'}. They treat the "
            "fitted models as fixed, and are too narrow where groups are few."
        )
    most = max(own.draws, LEAST_BLOCKS)
    blocks = f" (in {most:,} random blocks)" * bool(results.table("metrics")["groups"].max() > most)
    return (
        f"A score's {results.level} interval came from a jackknife that left out the test {units} "
        f"in turn{blocks}, with {FOR_SCORES.variance:.0%} added to its variance to allow "
        "for the variation of training."
    )


def about_tests(results: Results) -> str:
    own, rows = results.statistics, results.table("comparisons")
    if rows.empty:
        return ""
    test = (
        f"a paired jackknife of the pooled difference over the test {_units(results)}, with "
        f"{FOR_DIFFERENCES.variance:.0%} added to its variance and a t distribution with half of "
        "the effective degrees of freedom"
    )
    if own.test == "corrected_t":
        test = "the corrected resampled t-test of Nadeau and Bengio on paired folds"
    checks = [model for model in rows["model"].unique() if not results.learns(model)]
    sentences = []
    if rows["p_value"].notna().any():
        sentences.append(
            f"Each model was compared with {results.label(str(own.reference))} by {test}. Holm's "
            "adjustment ran over the models of each target and protocol"
            + (
                f", without {joined(map(results.label, checks))}."
                if checks and not results.bootstrapped
                else "."
            )
        )
        if own.margin:
            sentences.append(
                f"Two models counted as equivalent if the {results.level} interval of their "
                f"difference lay within ±{own.margin:g}."
            )
    if (rows["p_value"].isna() & rows["ci_low"].notna()).any():
        sentences.append(
            "A difference on a single holdout, or with a fold that has no score, has a paired "
            "interval and no test."
        )
    return " ".join(sentences)


def _units(results: Results) -> str:
    return " or ".join(dict.fromkeys(map(results.units, results.protocols)))
