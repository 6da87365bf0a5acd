"""A manuscript's tables and figures: which are the main ones, and what each is numbered."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import count, product

import pandas as pd

from samefold.analysis.by_kind import ANALYSES
from samefold.analysis.registry import asked
from samefold.analysis.results import Results
from samefold.analysis.stored import StoredSettings
from samefold.core.errors import SamefoldError, suggestion
from samefold.core.settings import Style
from samefold.report.columns import Piece, pieces
from samefold.report.figures.catalogue import figures_in

TABLES = [
    *("table_1", "table_1_by_split", "leaderboard", "scores", "comparisons", "undecided", "gaps"),
    *("rates", "rates_at_youden", "calibration", "ensemble_weights", "coverage"),
]
"""Besides that of the target's kind, and one for each question."""
USUAL = 3
_USUALLY_MAIN = {
    "table": ["table_1", "leaderboard", "rates", "comparisons", "scores"],
    "figure": [
        *("leaderboard", "roc", "confusion", "predicted_vs_observed", "peaks", "effects"),
        *("random_vs_grouped", "calibration", "flow"),
    ],
}
_MARK = re.compile("\ufde0\\d+\ufde1")
_MARKS = map("\ufde0{}\ufde1".format, count())


@dataclass(kw_only=True, eq=False)
class Exhibit:
    kind: str
    """Its key among the tables, or in the catalogue of figures."""
    target: str
    caption: str
    protocol: str = ""
    number: str = ""
    """As in 2, or S2 in the supplement."""
    mark: str = field(default_factory=_MARKS.__next__)
    """It stands for the name until there is a number, and so shows where a text cites it."""

    @property
    def series(self) -> str:
        return "table" if isinstance(self, Printed) else "figure"

    @property
    def name(self) -> str:
        return f"{self.series.title()} {self.number}" if self.number else self.mark

    @property
    def is_main(self) -> bool:
        return not self.number.startswith("S")


@dataclass(kw_only=True, eq=False)
class Printed(Exhibit):
    table: pd.DataFrame
    note: str = ""
    source: str
    """The tidy table that holds its numbers in full."""

    @cached_property
    def pieces(self) -> list[Piece]:
        return pieces(self.table)


@dataclass(kw_only=True, eq=False)
class Pictured(Exhibit):
    file: str
    """What its files are called, before the target."""

    @property
    def stem(self) -> str:
        return f"{self.file}_{self.target}"

    @property
    def wanted(self) -> str:
        """The number that a name such as figure_S10 or figure_2 asks for."""
        return named[1] if (named := re.fullmatch(r"figure_(S?[1-9]\d*)", self.file)) else ""

    def picture(self, results: Results, *formats: str) -> str:
        """From the manuscript's folder, in the first of these that was drawn."""
        files, drawn = results.files, [f for f in formats if f in results.style.formats]
        file = files.picture(self.stem, drawn[0]) if drawn else files.preview(self.stem)
        return f"../{file.relative_to(files.root).as_posix()}"


@dataclass
class Exhibits:
    tables: list[Printed]
    """A target's under the headline protocol come before its others."""
    figures: list[Pictured]

    def __post_init__(self) -> None:
        self._as_given = [*self]  # or numbering them would change what a name means

    def __iter__(self) -> Iterator[Exhibit]:
        return iter([*self.tables, *self.figures])

    def table(self, kind: str, target: str, protocol: str = "") -> list[str]:
        """Its name, if the study has it."""
        place = kind, target, protocol
        return [t.name for t in self.tables if (t.kind, t.target, t.protocol) == place]

    def figure(self, kind: str, target: str) -> list[str]:
        return [f.name for f in self.figures if (f.kind, f.target) == (kind, target)]

    def tables_of(self, target: str, headline: str) -> Callable[..., list[str]]:
        return lambda kind, protocol=headline: self.table(kind, target, protocol)

    def figures_of(self, target: str) -> Callable[..., list[str]]:
        return lambda kind: self.figure(kind, target)

    def called(self, name: str) -> list[Exhibit]:
        """Without a protocol in the name, a table is that under the first protocol to have one."""
        found: dict[tuple[str, ...], Exhibit] = {}
        for e in self._as_given:
            if name in _names(e.series, e.kind, getattr(e, "file", ""), e.target, e.protocol):
                found.setdefault((e.series, e.kind, e.target), e)
        return [*found.values()]

    def usual(self, two_classed: Iterable[str]) -> list[Exhibit]:
        """Three of each, or one more if that completes a kind."""
        main: list[Exhibit] = [f for f in self.figures if f.wanted.isdigit()]
        for series, kinds in _USUALLY_MAIN.items():
            for kind in kinds:
                room = USUAL - sum(exhibit.series == series for exhibit in main)
                found = [e for e in self.called(f"{series}.{kind}") if e not in main]
                if kind in ("roc", "confusion", "calibration"):
                    found = [e for e in found if (e.target in two_classed) != (kind == "confusion")]
                if kind == "table_1" and found[2:]:
                    del found[1:]
                main += found[: room + (len(found) == room + 1)] if room > 0 else []
        return main

    def number(self, texts: Iterable[str], main: Sequence[Exhibit], keep_order: bool) -> None:
        """In the order in which the texts cite them, and then the rest; or the main ones in their
        own order. Both lists are then in the order of the numbers."""
        marks = [mark for text in texts for mark in _MARK.findall(text)]
        marks = [e.mark for e in main if keep_order] + marks + [e.mark for e in self]
        for series in (self.tables, self.figures):
            cited = sorted(series, key=lambda exhibit: marks.index(exhibit.mark))
            _number([e for e in cited if e in main], "", by_files=not keep_order)
            _number([e for e in cited if e not in main], "S", by_files=True)
            series.sort(key=lambda e: (not e.is_main, int(e.number.lstrip("S"))))


def _number(exhibits: list[Exhibit], prefix: str, by_files: bool) -> None:
    """A figure gets the number in its file's name, if that leaves no gap."""
    free = [f"{prefix}{n}" for n in range(1, len(exhibits) + 1)]
    for figure in (e for e in exhibits if by_files and isinstance(e, Pictured)):
        if figure.wanted.startswith("S") == bool(prefix) and figure.wanted:
            least = int(figure.wanted.lstrip("S"))  # another target's follows the first's
            if number := next((n for n in free if int(n.lstrip("S")) >= least), ""):
                figure.number = free.pop(free.index(number))
    for exhibit, number in zip([e for e in exhibits if not e.number], free, strict=True):
        exhibit.number = number


def _names(series: str, kind: str, file: str, target: str, protocol: str) -> set[str]:
    """All that `manuscript.main` may call it: `target.protocol.table.kind`, with any but the last
    left out; or its file's name."""
    parts = product((target, ""), (protocol, ""), (series, ""), (kind, file or kind))
    return {".".join(filter(None, name)) for name in parts} | {f"{file or kind}_{target}"}


def require_known(main: Iterable[str], study: StoredSettings, style: Style) -> None:
    """As far as the settings can tell. Some tables depend on what the study finds."""
    known: set[str] = set()
    for target, of_target in study.kinds.items():
        for file, kind in figures_in(study, style, target).items():
            known |= _names("figure", kind, file, target, "")
        for kind in (*TABLES, ANALYSES[of_target].table, *asked(study)):
            for protocol in study.protocols if kind != "table_1" else [""]:
                known |= _names("table", kind, "", target, protocol)
    for name in (name for name in main if name not in known):
        alike = sorted(other for other in known if other.count(".") == name.count("."))
        hint = suggestion(
            name, sorted(alike or known, key=lambda other: other.endswith(tuple(study.kinds)))
        )
        raise SamefoldError(f"manuscript.main: the study has no table or figure {name!r}. {hint}")


def pictured(results: Results) -> list[Pictured]:
    """One that is not drawn yet has no caption."""
    figures = [
        Pictured(kind=kind, target=target, file=file, caption="")
        for target in results.targets
        for file, kind in figures_in(results.study, results.style, target).items()
    ]
    for figure in figures:
        if (legend := results.files.legend(figure.stem)).is_file():
            figure.caption = legend.read_text(encoding="utf-8").strip()
    return figures
