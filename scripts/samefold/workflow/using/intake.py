"""How a study read its rows or spectra, so that new ones are read alike."""

from dataclasses import dataclass, field, replace
from pathlib import PurePath
from typing import Any, Self, get_args

from samefold.analysis.results import Results
from samefold.analysis.upgrade_for_predict import upgraded_sources
from samefold.core.findings import units_of
from samefold.core.names import matching_columns
from samefold.core.settings import Preparation, Reading, Spectra
from samefold.data.form import Form
from samefold.data.spectra.bin_columns import layout_of
from samefold.data.spectra.outcome import Profile
from samefold.folds.preprocessing.categorical import CategoricalColumn
from samefold.folds.preprocessing.matrices import Transformer
from samefold.folds.preprocessing.preprocessor import Preprocessor


@dataclass(frozen=True, kw_only=True)
class Intake:
    id: str | None = None
    kinds: dict[str, Any] = field(default_factory=dict)
    """Of the features, as far as they are known."""
    needed: list[str] = field(default_factory=list)
    reading: Reading = field(default_factory=Reading)
    forms: dict[str, Form] | None = None
    """How each feature was read. Earlier releases stored only `gaps_among_text`."""
    gaps_among_text: dict[str, list[Any]] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    keep: dict[str, Any] = field(default_factory=dict)

    spectra: Spectra | None = None
    preparation: Preparation = field(default_factory=Preparation)
    layout: list[str | None] = field(default_factory=list)
    stages: list[str] = field(default_factory=list)
    """How the study's spectra came: raw, preprocessed and so on."""
    profiles: Profile | None = None
    """What it took its profiles for, if all for one thing."""

    @classmethod
    def of(cls, results: Results, target: str) -> Self:
        study, sources = results.study, upgraded_sources(results, target)
        details = [finding.details for finding in study.findings]
        if study.spectra:
            return cls.of_spectra(results, study.spectra, details)
        kinds = study.targets[target].feature_columns
        held_out = results.held_out(target, study.headline)
        reading = sources.reading.for_other_files()
        return cls(
            id=study.selection.id,
            kinds=kinds,
            needed=[name for name in kinds if name not in held_out],
            reading=reading if sources.forms is None else Reading(transposed=reading.transposed),
            forms=sources.forms,
            gaps_among_text=sources.gaps_among_text,
            units={name: unit for name, unit in units_of(details).items() if name in kinds},
            keep=study.selection.keep,
        )

    @classmethod
    def of_spectra(cls, results: Results, spectra: Spectra, details: list[Any]) -> Self:
        layout, stages = [], []
        if results.has("spectrum_examples"):
            bins = results.table("spectrum_examples").query("protocol.isna()")
            layout = [*layout_of(details, bins.drop_duplicates("bin")["mz"])]
            used = results.table("spectrum_quality").query("protocol.isna() and used")
            stages = sorted(set(used["stage"]))
        profiles = [stage for stage in get_args(Profile) if stage in stages]
        judged_each = "crop" not in results.provenance["config"]["preparation"]  # earlier releases
        return cls(
            id=results.study.selection.id or spectra.replicates,
            spectra=replace(spectra, leave_out=[]),
            preparation=results.study.preparation,
            layout=layout if spectra.matrix else [],
            stages=stages,
            profiles=profiles[0] if len(profiles) == 1 and not judged_each else None,
        )

    @classmethod
    def of_model(cls, fitted: Transformer, columns: list[str]) -> Self:
        """The little that a model's own preprocessing tells, for a file without a card."""
        if not isinstance(fitted, Preprocessor):
            return cls(spectra=Spectra(column="file"), preparation=vars(fitted)["preparation"])
        words = (column.name for column in fitted.columns if isinstance(column, CategoricalColumn))
        return cls(kinds=dict.fromkeys(words, "text"), needed=columns)

    def to_hand_on(self, private: list[str]) -> Self:
        """Without the author's folders, and without what names a value of a `private` column."""

        def public(by_column: dict[str, Any]) -> dict[str, Any]:
            hidden = {n for n in by_column if matching_columns(n, private) and n not in self.needed}
            return {name: value for name, value in by_column.items() if name not in hidden}

        spectra = self.spectra and replace(
            self.spectra,
            root=PurePath(self.spectra.root).name or ".",
            matrix=self.spectra.matrix and "matrix",
        )
        forms = self.forms and public(self.forms)
        reading = replace(self.reading, replace=public(self.reading.replace))
        return replace(self, spectra=spectra, forms=forms, keep=public(self.keep), reading=reading)
