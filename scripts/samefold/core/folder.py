"""The one map of a results folder. docs/results.md says what the files hold.

A name that is left out stays in braces, which makes the path a pattern for a rule.
"""

from dataclasses import dataclass
from pathlib import Path

from samefold.core.errors import SamefoldError

TARGET, PROTOCOL, MODEL, FOLD = "{target}", "{protocol}", "{model}", "{fold}"


@dataclass(frozen=True)
class _At:
    """A property of a folder: the path of a file that it has just one of."""

    name: str

    def __get__(self, folder: "Folder", owner: type) -> Path:
        return folder.root / self.name


@dataclass(frozen=True)
class Folder:
    root: Path

    provenance = _At("provenance.json")
    audit = _At("audit.json")
    audit_text = _At("audit.txt")
    estimate = _At("work/estimate.txt")
    leaderboard = _At("leaderboard.txt")
    answer = _At("answer.txt")
    study_record = _At("record.json")
    """All that the answer, the report and the drafts say."""
    report = _At("report.html")
    style = _At("figures/style.json")
    authored = _At("records/manuscript.json")
    """The author's text as it was last rendered, and its faults."""
    kept = _At("kept")
    """The user's files that were where a result had to go."""
    run = _At("records/run.json")
    """What the last run set out to do."""
    config_record = _At("records/config.json")
    """Which config the folder belongs to."""
    inputs = _At("records/inputs.json")
    """What the last run was given. It exists only if that run reached its end."""
    answered = _At("records/answered.json")
    """It exists once no finding stops the study."""

    @property
    def drafts(self) -> dict[str, Path]:
        """What an author gets: the generated drafts, the tables by format, and the paper."""
        manuscript = self.root / "manuscript"
        tables = {end: manuscript / f"tables.{end}" for end in ("docx", "xlsx", "tex", "md")}
        texts = {"results": manuscript / "results.md", "draft": manuscript / "draft.docx"}
        names = [f"{n}.{end}" for n in ("paper", "supplement") for end in ("md", "docx", "tex")]
        texts |= {name: manuscript / name for name in names}
        texts |= {"values": manuscript / "values.html", "references": manuscript / "references.bib"}
        return {"methods": self.root / "methods.md", **texts, **tables}

    def inside(self, name: str) -> Path:
        """A name may have come from the records of someone else's folder."""
        if name.startswith("/") or "/../" in f"/{name}/":
            raise SamefoldError(f"{self.root} names {name!r}, which lies outside it.")
        return self.root / name

    def table(self, name: str) -> Path:
        return self.inside(f"tables/{name}.csv")

    def picture(self, stem: str, suffix: str) -> Path:
        return self.inside(f"figures/{stem}.{suffix}")

    def figure_data(self, stem: str) -> Path:
        return self.inside(f"figures/data/{stem}.csv")

    def caption(self, stem: str) -> Path:
        return self.inside(f"figures/captions/{stem}.txt")

    def preview(self, stem: str) -> Path:
        """The picture that the report embeds."""
        return self.record(f"previews/{stem}.png")

    def legend(self, stem: str) -> Path:
        """The caption that the report prints, whatever has become of the user's."""
        return self.record(f"previews/{stem}.txt")

    def model(
        self,
        target: str = TARGET,
        protocol: str = PROTOCOL,
        model: str = MODEL,
        fold: object = FOLD,
    ) -> Path:
        return self.inside(f"models/{target}/{protocol}/{model}/fold_{fold}.zip")

    def unit(
        self,
        target: str = TARGET,
        protocol: str = PROTOCOL,
        model: str = MODEL,
        fold: object = FOLD,
    ) -> Path:
        """That model's trials, epochs and test predictions."""
        return self.record(f"units/{target}/{protocol}/{model}/fold_{fold}.json")

    def final(self, target: str = TARGET, model: str = MODEL) -> Path:
        return self.inside(f"final/{target}/{model}.zip")

    def fitted(self, target: str = TARGET, model: str = MODEL) -> Path:
        """What that is packed from. It has the inner predictions, which an ensemble needs."""
        return self.record(f"final/{target}/{model}.zip")

    def searches(self, target: str, protocol: str, model: str, fold: object) -> Path:
        return self.inside(f"searches/{target}/{protocol}/{model}/fold_{fold}")

    def data(self, name: str) -> Path:
        """Downloaded or simulated."""
        return self.inside(f"data/{name}")

    def log(self, name: str) -> Path:
        return self.inside(f"logs/{name}.log")

    def stamp(self, file: Path) -> Path:
        """Where the identity of one of this folder's files is kept."""
        return self.root / "identities" / f"{file.relative_to(self.root)}.txt"

    def output_stamp(self, checksum: str) -> Path:
        """It exists if `predict` has written a file with this content, wherever that lies."""
        return self.root / "identities" / "predict" / checksum

    def record(self, name: str) -> Path:
        """What the tables and the report are made from, and what later runs need to know."""
        return self.inside(f"records/{name}")

    def work(self, name: str) -> Path:
        """What jobs hand to each other. All of it can be made again without a fit."""
        return self.inside(f"work/{name}")

    def rows(self, spectra: bool) -> Path:
        """The study's table as it was read, or with its spectra."""
        return self.work("spectra.pickle" if spectra else "table.pickle")

    def task(self, target: str = TARGET) -> Path:
        return self.work(f"targets/{target}/task.pickle")

    def of_protocol(self, name: str, target: str = TARGET, protocol: str = PROTOCOL) -> Path:
        return self.work(f"targets/{target}/protocols/{protocol}/{name}")

    def of_unit(
        self,
        name: str,
        target: str = TARGET,
        protocol: str = PROTOCOL,
        model: str = MODEL,
        fold: object = FOLD,
    ) -> Path:
        return self.of_protocol(f"fold_{fold}/models/{model}/{name}", target, protocol)

    def is_stamped(self, file: Path) -> bool:
        """Whether a file in this place gets a stamp. Logs and trials are too many."""
        others = (self.root / name for name in ("identities", "logs", "searches"))
        return file.is_relative_to(self.root) and not any(map(file.is_relative_to, others))

    def is_for_readers(self, file: Path) -> bool:
        """Whether samefold makes nothing from this file, so that an edit can change no result."""
        pictured = file.is_relative_to(self.style.parent) and file != self.style
        return pictured or file in (self.report, *self.drafts.values())

    def writes(self, file: Path) -> bool:
        """Whether a run puts a result in this place."""
        if not file.is_relative_to(self.root) or file.is_relative_to(self.data("")):
            return False
        # Version 1 stamped nothing.
        tables = ("*predictions_*", "mean_spectra_*", "importance")
        return (
            self.stamp(file).is_file()
            or any(file.match(f"tables/{name}.csv") for name in tables)
            or file.match("models/*/*/*/fold_*.zip")
        )
