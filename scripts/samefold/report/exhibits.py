"""A manuscript's tables and figures, numbered in the order in which its text cites them."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count

import pandas as pd

from samefold.analysis.results import Results
from samefold.report.figures.catalogue import figures_in


@dataclass(kw_only=True, eq=False)
class Exhibit:
    kind: str
    """Its key among the tables, or in the catalogue of figures."""
    target: str
    caption: str
    protocol: str = ""
    number: str = ""
    """As in 2, or S2 in the supplement."""

    @property
    def name(self) -> str:
        return f"{'Table' if isinstance(self, Printed) else 'Figure'} {self.number}"


@dataclass(kw_only=True, eq=False)
class Printed(Exhibit):
    table: pd.DataFrame
    note: str = ""
    source: str
    """The tidy table that holds its numbers in full."""


@dataclass(kw_only=True, eq=False)
class Pictured(Exhibit):
    stem: str


@dataclass
class Exhibits:
    tables: list[Printed]
    figures: list[Pictured]

    def table(self, kind: str, target: str, protocol: str = "", main: bool = False) -> list[str]:
        """Its name, if the study has it. The first citation says whether it is in the main text."""
        place = kind, target, protocol
        return [self._cite(t, main) for t in self.tables if (t.kind, t.target, t.protocol) == place]

    def figure(self, kind: str, target: str, main: bool = False) -> list[str]:
        return [self._cite(f, main) for f in self.figures if (f.kind, f.target) == (kind, target)]

    def tables_of(self, target: str, headline: str) -> Callable[..., list[str]]:
        return lambda kind, protocol=headline, main=False: self.table(kind, target, protocol, main)

    def figures_of(self, target: str) -> Callable[..., list[str]]:
        return lambda kind, main=False: self.figure(kind, target, main)

    def finish(self) -> None:
        """What was not cited ends the supplement. Both lists are then in the order of numbers."""
        for series in (self.tables, self.figures):
            for exhibit in series:
                self._cite(exhibit, main=False)
            series.sort(
                key=lambda e: (e.number[0] == "S", [*map(int, re.findall(r"\d+", e.number))])
            )

    def _cite(self, exhibit: Exhibit, main: bool) -> str:
        if not exhibit.number:
            alike = self.tables if isinstance(exhibit, Printed) else self.figures
            taken = {other.number.partition(".")[0] for other in alike}
            numbers = (f"{'' if main else 'S'}{n}" for n in count(1))
            exhibit.number = next(number for number in numbers if number not in taken)
        return exhibit.name


def pictured(results: Results) -> list[Pictured]:
    """A figure whose file is called figure_S10, or figure_2, keeps that number."""
    figures = []
    for place, target in enumerate(results.targets, start=1):
        for name, kind in figures_in(results.study, results.style, target).items():
            stem, named = f"{name}_{target}", re.fullmatch(r"figure_(S?\d+)", name)
            number = named[1] if named else ""
            if number and len(results.targets) > 1:
                number += f".{place}"
            caption = results.files.legend(stem).read_text(encoding="utf-8").strip()
            figures.append(
                Pictured(kind=kind, target=target, caption=caption, number=number, stem=stem)
            )
    return figures
