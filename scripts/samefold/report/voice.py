"""Rendering templates over the record, with the names and the digits that the style asks for."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import pandas as pd
from markupsafe import Markup

from samefold.analysis.by_kind import ANALYSES
from samefold.analysis.naming import Names
from samefold.analysis.record import Record, TargetRecord
from samefold.analysis.registry import QUESTIONS
from samefold.core.settings import Style
from samefold.report.markup import Heading, Part, Scale
from samefold.report.templating import ENVIRONMENT, joined, macros, plain
from samefold.targets.metrics.panel import METRICS

BLOCK = re.compile(r"<(h\d|p|table)>(.*?)</\1>", re.DOTALL)


@dataclass(frozen=True)
class Voice:
    """A template sees the record's fields, and the names in `_names`."""

    record: Record
    style: Style
    target: TargetRecord | None = None
    more: dict[str, Any] = field(default_factory=dict)

    def about(self, target: TargetRecord) -> Self:
        return replace(self, target=target)

    def given(self, **more: Any) -> Self:
        return replace(self, more=self.more | more)

    def render(self, template: str) -> str:
        return ENVIRONMENT.get_template(template).render(self._names)

    def macros(self, template: str) -> Any:
        return macros(f"{template}.jinja", **self._names)

    def parts(self, template: str) -> list[Part]:
        return parts_in(self.render(template))

    def label(self, model: str) -> str:
        return self.called.model(model)

    @cached_property
    def called(self) -> Names:
        return Names(self.record, self.style, self.target.name if self.target else None)

    def scale(self, metric: str | None = None, target: TargetRecord | None = None) -> Scale:
        """A metric has the decimals that suit the chosen model's interval, wherever it is printed.

        `outcome` stands for what is predicted: a number in its unit, or a probability.
        """
        target = target or self.target
        assert target, "only a target's numbers have a scale"
        if metric == "outcome":
            metric = "" if target.classes else "mae"
        metric = target.metric if metric is None else metric
        in_units = metric in METRICS and METRICS[metric].in_units
        scale = Scale(unit=self.called.unit(target.name)) if in_units else Scale(least=2)
        if (decimals := self.style.decimals) is not None:
            least = 0 if metric == target.metric else scale.least
            return replace(scale, places=max(decimals, least), is_fixed=True)
        score = (
            target.protocols[self.record.headline].models[target.chosen_model].scores.get(metric)
        )
        return scale.showing(score.ci_low, score.ci_high) if score else scale

    def in_order(self, models: Iterable[str]) -> list[str]:
        """That of the style, and then the study's."""
        return sorted(models, key=[*self.style.model_order, *self.record.models].index)

    def labels(self, models: Iterable[str]) -> Markup:
        return joined(map(self.label, self.in_order(models)))

    def named(self, models: Sequence[str]) -> Markup:
        """Most of many models are named by those that they are not."""
        others = [model for model in self.record.models if model not in models]
        if len(models) < max(6, 3 * len(others)):
            return self.labels(models)
        count = Markup(f"the {len(models)} models")
        return count + " other than " + self.labels(others) if others else count

    @cached_property
    def _names(self) -> dict[str, Any]:
        record, target = self.record, self.target
        names = vars(record) | {
            "headline": record.headline,
            "group_columns": record.group_columns,
            "checks": [name for name, model in record.models.items() if not model.learns],
            "level": f"{100 * record.statistics.confidence:g}%",
            "own_metrics": record.metrics,
            "metrics": METRICS,
            "analyses": ANALYSES,
            "every_question": list(QUESTIONS),
            "for_manuscript": False,
            **{name: getattr(self, name) for name in ("label", "labels", "named", "in_order")},
            "called": self.called,
            "scale": self.scale,
            # Another template's macros, for a target: `use("kinds/" ~ target.kind, target)`.
            "use": lambda name, about=target: replace(self, target=about).macros(name),
        }
        if target:
            leading = target.protocols[record.headline]
            names |= {"target": target, "metric": METRICS[target.metric].label}
            names |= {"leading": leading, "best": leading.best}
            names |= {"chosen": leading.models[target.chosen_model]}
        return names | self.more


def parts_in(rendered: str) -> list[Part]:
    """A document: its headings, paragraphs that are not empty, and tables."""
    return [_part(tag, content) for tag, content in BLOCK.findall(rendered) if plain(content)]


def _part(tag: str, content: str) -> Part:
    if tag == "p":
        return plain(content)
    if tag != "table":
        return Heading(plain(content), int(tag[1]))
    header, *rows = (re.split(r"<t[dh]", row)[1:] for row in content.split("<tr>")[1:])
    columns = {}
    for first, *cells in zip(header, *rows, strict=True):
        read = int if first.startswith(" number") else str
        columns[plain(first.partition(">")[2])] = [read(plain(cell[1:])) for cell in cells]
    return pd.DataFrame(columns)
