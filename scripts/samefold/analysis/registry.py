"""The questions that follow a comparison. Planning reads this, so it imports none of them.

A question called `name` is three files:

- analysis/questions/name.py. Its `table(predictions, scorer)` makes one target's rows of
  tables/name.csv, and `answer(rows, results, target)` makes a protocol's rows a part of the record.
- report/templates/questions/name.jinja, which words that answer.
- report/figures/name.py, with a function `name(results, target)`.

It needs an entry here only if some studies do not ask it, or if its `table` takes more.
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from samefold.analysis.stored import StoredSettings


@dataclass(frozen=True)
class Question:
    name: str
    is_asked: Callable[[StoredSettings], object] = lambda study: True
    settings: tuple[str, ...] = ()
    """Further arguments of its `table`: the study's, or `checks`, the models that do not learn."""
    takes_levels: bool = False
    """Whether `table` is also given each row's subgroups."""
    takes_variants: bool = False
    """Whether its predictions include those of the fits to fewer columns or groups."""
    from_predictions: bool = True
    """If not, it needs the fitted models, and a rule of explain.smk makes its table."""

    @property
    def module(self) -> str:
        return f"samefold.analysis.questions.{self.name}"


def _has_shapley_values(study: StoredSettings) -> object:
    explain = study.explain
    return explain and explain.shapley_rows and explain.has_shap and not study.spectra


_LISTED = [
    Question("chance", settings=("checks",)),
    Question("repeats", lambda study: any(p.repeats > 1 for p in study.protocols.values())),
    Question("ablations", lambda study: study.ablations, ("ablations",), takes_variants=True),
    Question(
        "learning_curve",
        lambda study: study.learning_curve,
        ("learning_curve",),
        takes_variants=True,
    ),
    Question("subgroups", lambda study: study.subgroups, takes_levels=True),
    Question("peaks", lambda study: study.explain and study.spectra, from_predictions=False),
    Question("effects", lambda study: study.explain, from_predictions=False),
    Question("shapley", _has_shapley_values, from_predictions=False),
    Question("importance", lambda study: study.importance, from_predictions=False),
]
QUESTIONS = {question.name: question for question in _LISTED}
"""In the order of the report."""
for _file in sorted(Path(__file__).with_name("questions").glob("[a-z]*.py")):
    QUESTIONS.setdefault(_file.stem, Question(_file.stem))


def asked(study: StoredSettings) -> list[str]:
    return [
        name
        for name, question in QUESTIONS.items()
        if question.is_asked(study) and name not in study.tables_lacking
    ]
