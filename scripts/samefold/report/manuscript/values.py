"""The references to a study's numbers, names, verdicts, tables and figures.

One is `target.protocol.model.what`. Without the protocol it follows the one that leads the report,
and `best`, `chosen` and `reference` follow whichever model is that.
"""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import pandas as pd

from samefold.analysis.evaluation import Evaluation, Performance
from samefold.analysis.record import TargetRecord
from samefold.core.printing import duration
from samefold.report.exhibits import Exhibit, Exhibits
from samefold.report.manuscript.language import Number, printed
from samefold.report.markup import Scale, p_shown
from samefold.report.templating import joined, plain
from samefold.report.voice import Voice
from samefold.targets.metrics.panel import METRICS

Tree = dict[str, Any]
"""The key "" holds the value of a branch itself, and None is a value that the study lacks."""
ENDINGS = ("with_interval", "interval", "low", "high", "here")
"""The page of values explains these once, and lists only those that the text uses."""
_VERDICTS = {"undecided": "not shown to differ"}
ROLES = ("best", "chosen", "reference")
MOST_RANKED = 5


def values_of(voice: Voice) -> dict[str, object]:
    record = voice.record
    study = {
        "name": record.name,
        "rows": _count(next(iter(record.targets.values())).rows_read),
        "seed": Number(record.seed, str(record.seed)),
        "level": Number(record.statistics.confidence, _level(voice)),
        "models": {"": _count(len(record.models)), "names": plain(voice.labels(record.models))},
        "time": duration(record.procedure.seconds),
    }
    values = dict(_flat(study, "study"))
    for name, target in record.targets.items():
        values |= _flat(_target(voice.about(target), target), name)
    return values


def cited_as(exhibits: Exhibits) -> dict[str, object]:
    """Without a protocol, a table is the one that `manuscript.main` would mean."""
    values: dict[str, object] = {}
    for exhibit in exhibits:
        what = f"{exhibit.series}.{exhibit.kind}"
        places = [exhibit.target] * (exhibit in exhibits.called(what))
        for place in places + [f"{exhibit.target}.{exhibit.protocol}"] * bool(exhibit.protocol):
            values |= {f"{place}.{what}": exhibit.name, f"{place}.{what}.here": [exhibit]}
    return values


def listing(
    values: Mapping[str, Any], used: Collection[str], voice: Voice
) -> dict[str, list[tuple[str, str, str]]]:
    """For the page: each reference, its value, and its interval or caption; under headings."""
    record, sections = voice.record, dict[str, list[tuple[str, str, str]]]()
    places = [*record.targets, *(f"{t}.{p}" for t in record.targets for p in record.protocols)]
    headings = [f"{place}.{model}" for place in places for model in (*ROLES, *record.models)]
    headings = sorted([*headings, *places], key=len, reverse=True)
    for name, value in values.items():
        stem, _, ending = name.rpartition(".")
        if ending in ENDINGS and stem in values and name not in used:
            continue
        heading = next((h for h in headings if name.startswith(f"{h}.")), name.split(".")[0])
        beside = values.get(f"{name}.interval") or values.get(f"{name}.here", "")
        sections.setdefault(heading, []).append((name, _said(value), _said(beside)))
    return dict(sorted(sections.items(), key=lambda section: "." in section[0]))


def _said(value: object) -> str:
    if isinstance(value, list):
        return " ".join(map(_said, value))
    if isinstance(value, pd.DataFrame):
        return f"A table of {', '.join(value.columns)}."
    return value.caption if isinstance(value, Exhibit) else printed(value)


def _flat(tree: Tree, prefix: str) -> Iterator[tuple[str, object]]:
    """A class or level that is no word gets `_` for its other signs, unless two would be alike."""
    words = {key: re.sub(r"[^\w.+-]+|\.(?!\w)|^\.", "_", key) for key in tree}
    times = Counter(words.values())
    for key, value in tree.items():
        if value is not None and (words[key] == key or times[words[key]] == 1):
            name = f"{prefix}.{words[key]}" if key else prefix
            yield from _flat(value, name) if isinstance(value, dict) else [(name, value)]


def _level(voice: Voice) -> str:
    return f"{100 * voice.record.statistics.confidence:g}%"


def _count(number: float | None) -> Number | None:
    return None if pd.isna(number) else Number(number or 0, f"{number:,.0f}")


def _estimate(voice: Voice, found: Any, value: str = "value", scale: Any = None) -> Tree:
    """Of anything with an interval. A score has its metric's scale."""
    number, low, high = (float(getattr(found, name)) for name in (value, "ci_low", "ci_high"))
    scale = (scale or voice.scale(found.metric)).showing(low, high, 1 if value == "value" else 2)
    return {
        "": Number(number, scale(number)),
        "with_interval": scale.estimate(number, low, high, _level(voice)),
        "interval": scale.interval(low, high, _level(voice)),
        "low": Number(low, scale(low)),
        "high": Number(high, scale(high)),
    }


def _rate(voice: Voice, found: Any) -> Tree:
    percent = Scale(places=1, unit="%", is_fixed=True)
    ends = {name: 100 * getattr(found, name) for name in ("value", "ci_low", "ci_high")}
    tree = _estimate(voice, pd.Series(ends), scale=percent)
    return tree | {end: Number(tree[end] / 100, tree[end].text) for end in ("", "low", "high")}


def _p(p: float) -> Number | None:
    return None if pd.isna(p) else Number(p, p_shown(p))


def _tested(voice: Voice, found: Any, metric: str | None, value: str = "difference") -> Tree:
    return _estimate(voice, found, value, voice.scale(metric)) | {
        "metric": METRICS[metric].label if metric else None,
        "p": _p(getattr(found, "p_adjusted", float("nan"))),
        "verdict": _VERDICTS.get(found.verdict, found.verdict),
    }


def _target(voice: Voice, target: TargetRecord) -> Tree:
    called, outcome = voice.called, voice.scale("outcome")
    ends = zip(("least", "median", "greatest"), target.quantiles, strict=False)
    protocols = {name: _protocol(voice, target, under) for name, under in target.protocols.items()}
    return {
        "name": called.target(),
        "unit": called.unit() or None,
        "metric": METRICS[target.metric].label,
        "rows": _count(target.rows_used),
        "rows_read": _count(target.rows_read),
        "groups": _count(target.groups),
        "predictors": _count(len(target.feature_columns) or None),
        **{name: Number(value, outcome(value)) for name, value in ends},
        "class": {
            name: {"": called.of_class(name), "rows": _count(rows)}
            for name, rows in zip(target.classes, target.class_rows, strict=True)
        },
        **protocols[voice.record.headline],
        **protocols,
    }


def _protocol(voice: Voice, target: TargetRecord, under: Evaluation) -> Tree:
    def named(models: list[str] | None) -> Tree | None:
        names = plain(joined(map(voice.label, voice.in_order(models or [])))) or "no model"
        return None if models is None else {"": names, "count": _count(len(models))}

    models = {name: _model(voice, target, under, model) for name, model in under.models.items()}
    chance, subgroups = under.answers.get("chance"), under.answers.get("subgroups")
    return {
        "protocol": voice.called.protocol(under.name),
        "folds": _count(under.folds),
        "test_rows": _count(under.rows.tested or None),
        "expected": _estimate(voice, under.chosen, scale=voice.scale()),
        "gap": under.gap and _tested(voice, under.gap, target.metric),
        "learned": under.learned,
        "beat_chance": named(chance and chance.learned),
        "could_be_best": named(under.could_be_best),
        "ruled_out": named(under.could_be_best and under.ruled_out),
        "subgroups": {
            column: {level: Number(s, voice.scale()(s)) for level, s in levels.scores.items()}
            for column, levels in (subgroups.columns.items() if subgroups else [])
        },
        "best": models[under.best_model],
        "chosen": models[target.chosen_model],
        "reference": models.get(str(voice.record.statistics.reference)),
        **models,
    }


def _model(voice: Voice, target: TargetRecord, under: Evaluation, model: Performance) -> Tree:
    def score(value: float, metric: str | None = None) -> Number | None:
        return None if pd.isna(value) else Number(value, voice.scale(metric)(value))

    def answer(question: str) -> Any:
        return under.answers[question].models.get(model.name) if question in under.answers else None

    sign, rival = METRICS[target.metric].sign, [r for r in under.rivals if r.model == model.name]
    ahead = sum(sign * (m.score.value - model.score.value) > 0 for m in under.models.values())
    tree = {
        "name": voice.label(model.name),
        "score": _estimate(voice, model.score),
        "rank": None if pd.isna(model.score.value) else _count(ahead + 1),
        "training": Number(model.training, voice.scale()(model.training)),
        "validation": Number(model.validation, voice.scale()(model.validation)),
        "could_be_best": under.could_be_best and model.name in under.could_be_best,
        "behind_at_most": score(model.behind_at_most, under.tested_on),
        "difference": _tested(voice, rival[0], rival[0].metric) if rival else None,
        "coverage": _rate(voice, model.coverage),
        **{name: _estimate(voice, found) for name, found in model.scores.items()},
    }
    if rates := model.rates:
        counts = (f"{t}_{side}" for t in ("true", "false") for side in ("positives", "negatives"))
        tree |= {name: _rate(voice, found) for name, found in rates.scores.items()}
        tree |= {name: _count(getattr(rates, name)) for name in counts}
    if chance := answer("chance"):
        tree["chance"] = {"": score(chance.chance), "p": _p(chance.p_adjusted)}
        tree["beats_chance"] = model.name in under.answers["chance"].learned
    if sets := answer("ablations"):
        tree["ablations"] = {name: _tested(voice, c, c.metric) for name, c in sets.items()}
    if gain := answer("learning_curve"):
        tree["learning_curve"] = _tested(voice, gain, gain.tested_on, "change")
    for question in ("importance", "peaks"):
        if ranking := answer(question):
            scale = voice.scale(under.answers[question].tested_on)
            tree[question] = {
                str(place): _estimate(voice, one, "change", scale)
                | {"name": voice.called.column(one.name)}
                for place, one in enumerate(ranking.named[:MOST_RANKED], start=1)
            }
    return tree
