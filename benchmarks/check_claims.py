"""How often each kind of claim is made of a study that holds nothing to find, and of one that does.

python benchmarks/check_claims.py [--studies 240] [--only columns peaks]

Small real learners are cross-validated on grouped rows, and the library's own code goes from their
predictions to its tables and verdicts. A study counts once if it makes a false claim of a kind,
however many. Studies take turns among the `DESIGNS`.
"""

import argparse
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np
import pandas as pd
from simulated_studies import LEARNERS, Design, Predict
from sklearn.tree import DecisionTreeRegressor

from samefold import compare
from samefold.analysis.best import selection
from samefold.analysis.chance import chance
from samefold.analysis.comparisons import compare_models
from samefold.analysis.explaining.explanation import of_columns, of_spectra
from samefold.analysis.explaining.held_out import HeldOut
from samefold.analysis.explaining.importance import importance_table
from samefold.analysis.explaining.inputs import ColumnInputs, Inputs, SpectrumInputs
from samefold.analysis.explaining.simultaneous import simultaneous
from samefold.analysis.questions import effects, importance, learning_curve, peaks, subgroups
from samefold.analysis.scorer import Scorer
from samefold.analysis.verdicts import beat_chance, comparison_of
from samefold.core.seeds import derive_seed
from samefold.core.settings import Explain, Importance, LearningCurve, Statistics
from samefold.folds.allocation import held_out_sets
from samefold.targets.classification import Classes
from samefold.targets.decision import Rule
from samefold.targets.metrics.panel import METRICS
from samefold.targets.regression import IntervalRule, Numbers

DESIGNS = [
    Design(10, 300, "linear"),
    Design(40, 400, "linear", classes=1, metric="rmse"),
    Design(40, 400, "network", classes=3),
    Design(12, 300, "trees", classes=1, metric="rmse"),
    Design(60, 400, "linear", imbalance=1.5),
    Design(30, 300, "trees"),
    Design(10, 300, "network", classes=1, metric="rmse"),
    Design(100, 400, "linear", classes=3, imbalance=1),
]
PLANTED_EVERY = 3
"""Where power needs studies of its own, there is one for so many."""
STATISTICS = Statistics(reference="0")
PLACE = {"target": "t", "protocol": "grouped", "model": "0"}
Claims = Iterator[tuple[str, bool, bool]]
"""A kind of claim, whether there was something to find, and whether the claim was made."""


def trees(X: np.ndarray, y: np.ndarray, classes: int, rng: np.random.Generator) -> Predict:
    """A forest of five trees."""
    wanted, fits = y[:, None] if classes == 1 else np.eye(classes)[y], []
    for seed in rng.integers(2**31, size=5):
        rows = rng.integers(len(y), size=len(y))
        tree = DecisionTreeRegressor(min_samples_leaf=5, max_features=0.6, random_state=seed)
        fits.append(tree.fit(X[rows], wanted[rows]).tree_)
    return lambda new: (
        sum(t.predict(new.astype(np.float32)).reshape(len(new), -1) for t in fits) / 5
    )


@dataclass
class Study:
    design: Design
    rng: np.random.Generator

    def __post_init__(self) -> None:
        design, k = self.design, self.design.classes
        shares = self.rng.lognormal(sigma=0.6, size=design.groups)
        sizes = 1 + self.rng.multinomial(design.rows - design.groups, shares / shares.sum())
        self.groups = np.arange(design.groups).repeat(sizes)
        classes = Classes(
            name="t", classes=list("abc"[:k]), ordinal=False, positive=design.positive
        )
        self.kind = classes if k > 1 else Numbers(name="t")
        self.scorer = Scorer(self.kind, METRICS[design.metric], STATISTICS, 0)

    def noise(self, columns: int, shared: float = 0.6) -> np.ndarray:
        """Of variance 1. The rows of a group have a part of it in common."""
        of_groups = self.rng.normal(size=(self.design.groups, columns))[self.groups]
        return shared * of_groups + (1 - shared**2) ** 0.5 * self.rng.normal(size=of_groups.shape)

    def outcome(self, signal: Any = 0, of_groups: float = 0.5) -> np.ndarray:
        """`signal` raises a number, or the log odds of the last class."""
        k = self.design.classes
        scores = of_groups * self.noise(k, 1) - np.linspace(0, self.design.imbalance, k)
        scores[:, -1] += signal
        scores += self.rng.gumbel(size=scores.shape)
        return scores[:, 0] if k == 1 else scores.argmax(axis=1)

    def folds(self, y: np.ndarray, grouped: bool = True) -> list[np.ndarray]:
        strata = y if self.kind.classes else (y > np.median(y)).astype(int)
        groups, seed = self.groups if grouped else None, int(self.rng.integers(2**31))
        return [*held_out_sets(strata, groups, folds=5, fraction=None, seed=seed, again=False)]

    def fit(self, X: np.ndarray, y: np.ndarray) -> Predict:
        learner = (LEARNERS | {"trees": trees})[self.design.learner]
        return learner(X, y, self.design.classes, self.rng)

    def outputs(
        self, X: np.ndarray, y: np.ndarray, folds: list[np.ndarray], share: float = 1
    ) -> np.ndarray:
        """Out of fold, from a random share of the training groups."""
        found = np.zeros((len(y), self.design.classes))
        for test in folds:
            groups = self.rng.permutation(np.unique(self.groups[~test]))
            train = ~test & np.isin(self.groups, groups[: int(np.ceil(share * len(groups)))])
            found[test] = self.fit(X[train], y[train])(X[test])
        return found

    def rows(
        self, y: np.ndarray, outputs: np.ndarray, folds: list[np.ndarray], **place: Any
    ) -> pd.DataFrame:
        """Of a predictions table."""
        columns = {"y_true": y, "y_pred": outputs[:, 0]}
        if classes := self.kind.classes:
            columns = {
                "y_true": self.kind.spelled(y),
                "y_pred": self.kind.spelled(outputs.argmax(1)),
            }
            columns |= {f"p_{label}": outputs[:, c] for c, label in enumerate(classes)}
        columns |= {
            "row": np.arange(len(y)),
            "group": self.groups,
            "fold": np.argmax(folds, axis=0),
        }
        alike = {"repeat": 0, "seen": False, "training_groups": 0, "training_rows": 0}
        return pd.DataFrame(PLACE | alike | columns | place)

    def held_out(self, inputs: Inputs, given: Any, y: np.ndarray, encode: Callable) -> HeldOut:
        folds, X = self.folds(y), encode(given)
        fits = [self.fit(X[~test], y[~test]) for test in folds]
        rule = Rule() if self.kind.classes else IntervalRule()
        return HeldOut(
            kind=self.kind,
            inputs=inputs,
            y=y,
            groups=self.groups,
            in_table=np.arange(len(y)),
            folds=dict(enumerate(map(np.flatnonzero, folds))),
            model_of=lambda n: SimpleNamespace(rule=rule, outputs=lambda r: fits[n](encode(r))),
            training_per_test=len(folds) - 1,
            seed=0,
        )

    def answer(self, question: Any, rows: pd.DataFrame, **tables: pd.DataFrame) -> Any:
        """The question's part of the record. Its tables are in memory, and not in a folder."""
        tables["chance"] = pd.DataFrame([PLACE | {"verdict": "better than chance"}])
        target = SimpleNamespace(classes=self.kind.classes, feature_columns={})
        results = SimpleNamespace(
            study=SimpleNamespace(spectra=None, explain=None, targets={"t": target}),
            models=["0"],
            table=lambda name, _=None: tables[name],
            kind=lambda _: self.kind,
            best=lambda _: "0",
            chosen=lambda _: "0",
            metric_of=lambda _: self.scorer.metric,
            scores=lambda _: pd.DataFrame([PLACE | {"value": 0.0}]),
        )
        return question.answer(rows.assign(target="t"), results, "t")


def gathered(table: pd.DataFrame) -> pd.DataFrame:
    return simultaneous(table.assign(**PLACE), STATISTICS.confidence)


def learning(study: Study, planted: bool) -> Claims:
    """Three models of features that come in groups, as the outcome does."""
    X = study.noise(9)
    folds = study.folds(y := study.outcome(planted * 1.5 * X[:, 0]))
    rows = [
        study.rows(y, study.outputs(X[:, m::3], y, folds), folds, model=str(m)) for m in range(3)
    ]
    learned = beat_chance(chance(pd.concat(rows), study.scorer, []))
    yield "learning", planted, learned[0] if planted else learned.any()


def models(study: Study, planted: bool) -> Claims:
    """Eight models, each of its own view of one signal. The planted one's is much clearer."""
    signal = study.noise(1)
    folds, found = study.folds(y := study.outcome(2 * signal[:, 0])), {}
    for model in range(8):
        X = study.noise(3)
        X[:, :1] = signal + (0.2 if planted and model == 7 else 1.2) * X[:, :1]
        found[str(model)] = study.outputs(X, y, folds)
    rows = pd.concat(study.rows(y, outputs, folds, model=m) for m, outputs in found.items())
    tests = compare_models(rows, study.scorer, []).to_dict("records")
    verdicts = [comparison_of(row, STATISTICS).verdict for row in tests]
    differ = verdicts[-1] == "better" if planted else set(verdicts) != {"undecided"}
    yield "a better or worse model", planted, differ
    # Of equal models, any one is a true best. The first is asked after in both kinds of study.
    standing = compare(y, found, study.groups, np.argmax(folds, axis=0), study.design.metric)
    yield "a model cannot be best", planted, not standing["could_be_best"][0]


def columns(study: Study, acts: bool) -> Claims:
    """Six numbers and two categories of noise, some of them alike throughout a group. They stand
    beside a number and a category that act, or, in every third study, alone."""
    rng, n = study.rng, study.design.rows
    numbers = np.hstack([study.noise(5), study.noise(2, 1)])
    frame = pd.DataFrame(numbers, columns=["dose", *(f"noise {i}" for i in range(6))])
    of_group = rng.permutation(study.design.groups)[study.groups] % 3
    codes = {"gel": rng.integers(3, size=n), "lot": rng.integers(10, size=n), "site": of_group}
    frame = frame.assign(**{name: np.array(list("ABCDEFGHIJ"))[c] for name, c in codes.items()})
    y = study.outcome(acts * 1.5 * (frame["dose"].to_numpy() + codes["gel"] - 1))

    def encode(rows: pd.DataFrame) -> np.ndarray:
        marks = [np.eye(10)[rows[c].to_numpy("U1").view(np.int32) - 65] for c in codes]
        return np.hstack([rows.iloc[:, :7], marks[0][:, :3], marks[1], marks[2][:, :3]])

    inputs = ColumnInputs(frame.shape[1], frame, list(frame), frozenset(codes))
    held = study.held_out(inputs, frame, y, encode)
    shuffled = importance_table(held, study.design.metric, Importance(repeats=2))
    tables = of_columns(held, shuffled, Explain(leading=6), STATISTICS.confidence)
    ranking = study.answer(importance, gathered(shuffled)).models["0"]
    directions = gathered(tables["directions"])
    told = study.answer(effects, tables["effects"].assign(**PLACE), directions=directions)
    clear = {effect.feature for effect in told.models["0"].clear}
    for claim, named, true in (
        ("an important column", {c.name for c in ranking.named}, {"dose", "gel"}),
        ("a direction", clear - set(codes), {"dose"}),
        ("a category", clear & set(codes), {"gel"}),
    ):
        # A set of correlated columns matters if one of them does.
        false = [name for name in named if not (acts and true & set(name.split(" + ")))]
        yield claim, False, bool(false)
        if acts:
            yield claim, True, len(named) > len(false)


def spectra(study: Study, acts: bool) -> Claims:
    """Twenty picked peaks. The first acts, except in every third study."""
    heights, mz = study.noise(20), 3000 + 100.0 * np.arange(20)
    y, matrix = study.outcome(acts * 1.5 * heights[:, 0]), np.exp(heights / 4)
    inputs = SpectrumInputs(len(mz), matrix, mz)
    held = study.held_out(inputs, matrix, y, lambda rows: 4 * (rows - 1))
    tables = of_spectra(held, study.design.metric, Explain(leading=4), STATISTICS.confidence)
    named = {p.name for p in study.answer(peaks, gathered(tables["peaks"])).models["0"].named}
    yield "an important peak", False, bool(named - {"3000"} if acts else named)
    if acts:
        yield "an important peak", True, "3000" in named


def subgroup(study: Study, planted: bool) -> Claims:
    """A column of groups and one of rows. The share of a class, or the spread of a number, differs
    by both. What is planted is that the features say nothing of the outcome in one level."""
    rng, k = study.rng, study.design.classes
    site = rng.permutation(study.design.groups)[study.groups] % 2
    age = rng.integers(3, size=len(site))
    blind, X = planted & (age == 0), study.noise(3, 0.4)
    if k == 1:
        X[:, 0] *= 1 + site + age / 2
        y = study.outcome(X[:, 0])
        X[blind, 0] = rng.permutation(X[blind, 0])
    else:
        y = study.outcome(1.5 * (site - 0.5) + 0.7 * (age - 1))
        X[:, :k] += 2 * np.eye(k)[np.where(blind, rng.permutation(y), y)]
    folds, levels = study.folds(y), pd.DataFrame({"site": site, "age": age}).astype("category")
    rows = study.rows(y, study.outputs(X, y, folds), folds)
    found = study.answer(subgroups, subgroups.table(rows, study.scorer, {"grouped": levels}))
    yield "a subgroup", planted, any(column.differing for column in found.columns.values())


def more_data(study: Study, planted: bool) -> Claims:
    """Where nothing is planted, the learner can use only half of the groups, so it gains nothing
    from being given all. Otherwise it has sixty weak features to learn."""
    X = study.noise(60 if planted else 5, 0.3)
    folds = study.folds(y := study.outcome(3 * X.sum(axis=1) / X.shape[1] ** 0.5))
    asked = LearningCurve(models=["0"], protocols=["grouped"], shares=[0.5])
    shares = {"grouped": 1 if planted else 0.5, asked.variants()[0].key: 0.5}
    rows = [
        study.rows(y, study.outputs(X, y, folds, s), folds, protocol=p) for p, s in shares.items()
    ]
    table = learning_curve.table(pd.concat(rows), study.scorer, asked)
    verdict = study.answer(learning_curve, table).models["0"].verdict
    yield (
        "a gain from more data",
        planted,
        verdict == "better" if planted else verdict != "undecided",
    )


def protocols(study: Study, planted: bool) -> Claims:
    """Random against grouped folds. Groups have nothing in common, unless it is planted that
    their features tell them apart and their outcomes differ."""
    X = study.noise(20, 0.95) if planted else study.noise(5, 0)
    y, rows = study.outcome(X[:, 0] * (not planted), 2 * planted), []
    for protocol in ("grouped", "random"):
        folds = study.folds(y, protocol == "grouped")
        rows.append(study.rows(y, study.outputs(X, y, folds), folds, protocol=protocol))
    predictions = pd.concat(rows)
    units = predictions[[*PLACE, "fold"]].drop_duplicates(ignore_index=True)
    table = selection(predictions, study.scorer, units.assign(validation_score=0), "grouped", [])
    yield "a gap between protocols", planted, (table["gap_p_adjusted"] < 0.05).any()


TRIALS = {
    trial.__name__: trial
    for trial in (learning, models, columns, spectra, subgroup, more_data, protocols)
}


def claims_of(trials: Iterable[str], studies: int) -> pd.DataFrame:
    records = []
    for name in trials:
        for number in range(studies):
            design, third = DESIGNS[number % len(DESIGNS)], number % PLANTED_EVERY == 0
            # Columns and peaks that act stand beside the noise, so one study measures both rates.
            beside = name in ("columns", "spectra")
            for planted in [not third] if beside else [False, True][: 1 + third]:
                study = Study(design, np.random.default_rng(derive_seed(number, name, planted)))
                about = f"{design.groups} {design.learner} {design.classes}"
                records += [(*claim, about) for claim in TRIALS[name](study, planted)]
    return pd.DataFrame(records, columns=["claim", "is_true", "made", "design"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--studies", type=int, default=240)
    parser.add_argument("--only", nargs="+", choices=list(TRIALS), default=list(TRIALS))
    options = parser.parse_args()
    print("Claims made, of studies. A design is its groups, learner and classes (1: a number).")
    for name in options.only:
        found = claims_of([name], options.studies)
        found = pd.concat([found.assign(design="all"), found])
        found["is_true"] = found["is_true"].map({False: "false alarms", True: "power"})
        cells = found.groupby(["claim", "is_true", "design"], sort=False)["made"]
        table = cells.agg(lambda made: f"{made.sum()}/{len(made)}").unstack(sort=False)
        print(table.sort_index().rename_axis(index=[None, None]).to_string(), flush=True)


if __name__ == "__main__":
    main()
