"""A draft of the Results. Each number in it is one of the tables', and cites that table."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import pandas as pd

from samefold.analysis.comparisons import BETTER, EQUIVALENT, UNDECIDED, WORSE, relation
from samefold.analysis.finished import Results
from samefold.analysis.flow import LEFT_OUT, MERGED
from samefold.analysis.scorer import few_groups
from samefold.core.findings import GRAVE
from samefold.core.phrases import capitalised, counted, joined
from samefold.report import two_classes
from samefold.report.accepted import accepted
from samefold.report.answer import without_luck
from samefold.report.exhibits import Exhibits
from samefold.report.markup import Advice, Heading, Part, between, p_shown, shown, with_interval
from samefold.report.questions import answered, asked
from samefold.targets.metrics.panel import METRICS

MOST_FINDINGS = 3


def results_draft(results: Results, exhibits: Exhibits) -> list[Part]:
    """This numbers the exhibits."""
    each = [_Target(results.of(target), target, exhibits) for target in results.targets]
    parts: list[Part] = [Heading("Results", 1), Heading("Data")]
    parts += [" ".join(own.data()) for own in each]
    parts += filter(None, [" ".join(accepted(results))])
    grave = [f["message"] for f in results.findings if f["kind"] in GRAVE and not f.get("accepted")]
    parts += [f"[Settle this, or report it: {message}]" for message in grave[:MOST_FINDINGS]]
    if more := len(grave[MOST_FINDINGS:]):
        parts.append(f"[The audit has {more:,} more of the kind.]")
    for own in each:
        parts.append(Heading(f"Predicting {results.title(own.target)}"))
        parts += filter(None, map(" ".join, own.paragraphs()))
    exhibits.finish()
    return parts


def _cited(sentences: list[str], *names: list[str]) -> list[str]:
    """With the citation before the last full stop, in any brackets that end there."""
    if not sentences or not (names_ := ", ".join(name for own in names for name in own)):
        return sentences
    last = sentences[-1].removesuffix(".")
    last = f"{last[:-1]}; {names_})." if last.endswith(")") else f"{last} ({names_})."
    return [*sentences[:-1], last]


def _p(value: float) -> str:
    return f"adjusted p {'< 0.001' if value < 0.001 else f'= {p_shown(value)}'}"


@dataclass(frozen=True)
class _Target:
    results: Results
    target: str
    exhibits: Exhibits

    @property
    def best(self) -> str:
        return self.results.best(self.target)

    def rows(self, table: str, protocol: str = "") -> pd.DataFrame:
        rows = self.results.table(table, self.target)
        return rows[rows["protocol"] == (protocol or self.results.headline)].set_index("model")

    def score(self, model: str, metric: str = "", protocol: str = "") -> pd.Series:
        rows = self.rows("metrics", protocol).loc[[model]].set_index("metric")
        return rows.loc[metric or self.results.metric_of(self.target).name]

    def table(self, kind: str, protocol: str = "", main: bool = False) -> list[str]:
        return self.exhibits.table(kind, self.target, protocol or self.results.headline, main)

    def figure(self, kind: str, main: bool = False) -> list[str]:
        return self.exhibits.figure(kind, self.target, main)

    def where(self, protocol: str) -> str:
        own, group = self.results.protocols[protocol], self.results.group_columns
        rows = {
            "random": "randomly held-out rows",
            "grouped": f"held-out groups of {group and joined(group)}",
            "leave_one_out": f"held-out values of {own.column}",
            "temporal": f"rows later in {own.column} than the training rows",
            "given": "the given test rows",
            "external": "the external set",
        }
        return f"on {rows[own.kind]} ({protocol})"

    def paragraphs(self) -> Iterator[Iterable[str]]:
        """Each is made only when it is read, so that exhibits are numbered in their order."""
        yield self.scores()
        if pd.isna(self.score(self.best)["value"]):
            return
        yield from (self.rivals(), self.other_protocols())
        yield from self.errors()
        yield from self.questions()
        yield self.training()

    def data(self) -> Iterator[str]:
        results, target = self.results, self.target
        record = results.provenance["targets"][target]
        rows = f"{record['rows_read']:,} {'simulated ' * results.provenance['simulated']}rows"
        groups = f" in {counted(record['groups'], 'group')}" if record["groups"] else ""
        used = f"Of {rows}, {record['rows_used']:,}{groups} were used for {target}"
        if record["rows_used"] == record["rows_read"]:
            used = f"All {rows}{groups} were used for {target}"
        yield from _cited([f"{used}."], self.figure("flow", main=True))
        if results.has("flow"):
            steps = results.table("flow", target).query("protocol.isna()")
            if len(out := steps[steps["step"] == LEFT_OUT]):
                reasons = (f"{counted(own.rows, 'row')} ({own.reason})" for own in out.itertuples())
                yield f"We left out {joined(reasons)}."
            for own in steps[steps["step"] == MERGED].itertuples():
                yield f"Another {own.rows:,} were {own.reason}."
        about = [f"The rows used had {results.kind(target).about(record)}."]
        yield from _cited(about, self.exhibits.table("table_1", target, main=True))
        if splits := [n for p in results.protocols for n in self.table("table_1_by_split", p)]:
            yield f"The splits are described in {joined(splits)}."

    def scores(self) -> Iterator[str]:
        results, own = self.results, self.score(self.best)
        metric, where = results.metric_of(self.target), capitalised(self.where(results.headline))
        if pd.isna(own["value"]):
            yield f"{where}, {metric.label} has no value. {own['note']}"
            return
        several = len(results.models) > 1
        has = f"the best {metric.label}, " if several else f"a test {metric.label} of "
        yield from _cited(
            [f"{where}, {results.label(self.best)} has {has}{with_interval(own, results.level)}."],
            self.table("leaderboard", main=True),
            self.figure("leaderboard", main=True),
        )
        if pd.notna(own["ci_low"]) and (caveat := few_groups(own.get("groups", 0))):
            yield caveat
        names = [name for name in results.kind(self.target).also_shown if name != metric.name]
        others = [
            f"its {METRICS[name].label} {'is ' * (not place)}{with_interval(score)}"
            for place, name in enumerate(names)
            if pd.notna((score := self.score(self.best, name))["value"])
        ]
        if others:
            yield from _cited([f"{capitalised(joined(others))}."], self.table("scores"))
        if "chance" in asked(results):
            yield from _cited(self._chance(), self.table("chance"), self.figure("chance"))
        if honest := without_luck(results, self.target):
            yield (
                "The best of several test scores is optimistic; choosing the model in each fold by "
                f"its validation score gives {honest}."
            )

    def _chance(self) -> list[str]:
        results, rows = self.results, self.rows("chance")
        rows, own = rows[rows.index.map(results.learns)], rows.loc[self.best]
        better = rows.index[rows["p_adjusted"] < 1 - results.statistics.confidence]
        is_it = "is better than" if self.best in better else "cannot be told from"
        p = f" ({_p(own['p_adjusted'])})" if pd.notna(own["p_adjusted"]) else ""
        sentences = [
            f"With its predictions shuffled it would score {shown(own['chance'])}, and it {is_it} "
            f"that chance level{p}.",
            *rows["note"].dropna().unique(),
        ]
        if len(rows) > 1:
            some = {0: "none", len(rows): "all" if len(rows) > 2 else "both"}.get(len(better))
            some = some or f"only {joined(map(results.label, better))}"
            verb = "are" if len(better) > 1 else "is"
            sentences.append(
                f"Of the {len(rows)} models that learn, {some} {verb} shown to beat chance."
            )
        return sentences

    def rivals(self) -> Iterator[str]:
        results, rows = self.results, self.rows("comparisons")
        if (rows := rows.dropna(subset="difference")).empty:
            return
        reference, sign = rows["versus"].iloc[0], results.metric_of(self.target).sign
        rows = rows.iloc[(-sign * rows["difference"]).argsort(kind="stable")]
        found = rows.apply(relation, axis=1, args=(results.statistics,))
        score = f", which scores {with_interval(self.score(reference))}" * (reference != self.best)
        yield from _cited(
            [f"The models were compared with {results.label(reference)}{score}."],
            self.table("comparisons", main=True),
        )
        within = f"the same, to within {results.statistics.margin or 0:g},"
        for word, how in ((BETTER, "better"), (EQUIVALENT, within), (WORSE, "worse")):
            if len(own := rows[found == word]):
                each = (f"{results.label(m)} ({self._difference(r)})" for m, r in own.iterrows())
                yield f"The score is {how} for {joined(each)}."
        if len(own := rows[found == UNDECIDED]):
            first = f"{results.label(own.index[0])} ({self._difference(own.iloc[0])})"
            other = "other " * (len(own) < len(rows))
            yield (
                f"No difference is shown for the {other}{len(own)} models, led by {first}."
                if len(own) > 1
                else f"No difference is shown for {first}."
            )
            yield from _cited(["That is no evidence of equality."], self.table("undecided"))
        networks = [model for model in rows.index if model in results.networks]
        if networks and reference not in results.networks and networks[0] != self.best:
            yield (
                f"The {'best ' * (len(networks) > 1)}network, {results.label(networks[0])}, scores "
                f"{with_interval(self.score(networks[0]))}."
            )
        yield from rows.reindex(columns=["note"])["note"].dropna().unique()
        if "ensemble" in results.models:
            weights = self.rows("ensemble_weights").groupby("member")["weight"].mean()
            most = f"{results.label(weights.idxmax())}, {weights.max():.0%} on average"
            yield from _cited(
                [f"The ensemble gives most weight to {most}."], self.table("ensemble_weights")
            )

    def _difference(self, row: Any) -> str:
        ends = f"{self.results.level} interval {between(row['ci_low'], row['ci_high'])}"
        parts = [f"difference {shown(row['difference'])}", *[ends] * pd.notna(row["ci_low"])]
        parts += [_p(row["p_adjusted"])] if pd.notna(row["p_adjusted"]) else []
        return ", ".join(parts)

    def other_protocols(self) -> Iterator[str]:
        results = self.results
        leaders = results.table("selection", self.target).set_index("protocol")["best_model"]
        for protocol in (name for name in results.protocols if name != results.headline):
            own, leader = self.score(self.best, protocol=protocol), leaders[protocol]
            if pd.isna(own["value"]):
                continue
            sentence = (
                f"{capitalised(self.where(protocol))}, {results.label(self.best)} scores "
                f"{with_interval(own)}"
            )
            if rates := two_classes.rates_under(results, self.target, protocol, self.best):
                sentence += f", with {rates}"
            if leader != self.best:
                score = with_interval(self.score(leader, protocol=protocol))
                sentence += f", and the best model is {results.label(leader)}, with {score}"
            yield from _cited([f"{sentence}."], self.table("leaderboard", protocol))
        gaps = self.rows("gaps")["below_random"].dropna()
        if len(gaps := gaps[gaps.index.isin(filter(results.learns, results.models))]) > 1:
            sign = 1 if gaps.median() >= 0 else -1
            sentence = (
                f"The models score {'better' if sign > 0 else 'worse'} on random rows than under "
                f"{results.headline}, by a median of {shown(sign * gaps.median())} "
                f"(range {between(*sorted([sign * gaps.min(), sign * gaps.max()]))})."
            )
            yield from _cited([sentence], self.figure("random_vs_grouped", main=True))

    def errors(self) -> Iterator[list[str]]:
        """Three paragraphs, of which the first two are for two classes."""
        results, target, kind = self.results, self.target, self.results.kind(self.target)
        if rates := [*two_classes.rates(results, target)]:
            yield _cited(rates, self.table("rates", main=True), self.figure("roc", main=True))
            fit = [*two_classes.calibration(results, target)]
            fit = _cited(fit, self.table("calibration"), self.figure("calibration", main=True))
            curve = self.figure("decision_curve", main=True)
            yield [
                *fit,
                *(
                    f"{name} shows the net benefit of acting on the probabilities."
                    for name in curve
                ),
            ]
        label, sentences = results.label(self.best), []
        scores = self.rows("metrics").loc[self.best].set_index("metric")["value"]
        breakdown = self.rows(kind.table).query("model == @self.best")
        if not rates:
            sentences = [*kind.account(label, scores, breakdown)]
            sentences = _cited(
                sentences, self.table(kind.table), self.figure(kind.figures[0], True)
            )
        covered, aim = self.rows("coverage").loc[self.best], results.config["deciding"]["coverage"]
        coverage = (
            f"The {100 * aim:g}% {kind.words.sets} of {label} hold the truth for "
            f"{covered['coverage']:.1%} of the test rows."
        )
        yield [*sentences, *_cited([coverage], self.table("coverage"))]

    def questions(self) -> Iterator[list[str]]:
        for name in asked(self.results):
            said = answered(self.results, name, self.target) if name != "chance" else []
            if sentences := [own for own in said if not isinstance(own, Advice)]:
                protocol = next(iter(self.results.leading(name, self.target)["protocol"]), "")
                cited = self.table(name, protocol), self.figure(name, main=True)
                yield [*_cited(sentences[:1], *cited), *sentences[1:]]

    def training(self) -> Iterator[str]:
        own, metric = self.rows("gaps").loc[self.best], self.results.metric_of(self.target)
        scores = (
            f"The {metric.label} of {self.results.label(self.best)} is {shown(own['training'])} on "
            f"its training rows and {shown(own['validation'])} on validation rows."
        )
        yield from _cited([scores], self.table("gaps"))
        for name in self.figure("figure_S10"):
            yield f"{name} shows each network's loss on both, epoch by epoch."
