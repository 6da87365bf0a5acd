"""The one map of a results folder. docs/results.md says what the files hold.

A name that is left out stays in braces, which makes the path a pattern for a rule.
"""

from dataclasses import dataclass
from pathlib import Path

TARGET, PROTOCOL, MODEL, FOLD = "{target}", "{protocol}", "{model}", "{fold}"


@dataclass(frozen=True)
class Folder:
    root: Path

    @property
    def provenance(self) -> Path:
        return self.root / "provenance.json"

    @property
    def audit(self) -> Path:
        return self.root / "audit.json"

    @property
    def audit_text(self) -> Path:
        return self.root / "audit.txt"

    @property
    def estimate(self) -> Path:
        return self.work("estimate.txt")

    @property
    def leaderboard(self) -> Path:
        return self.root / "leaderboard.txt"

    @property
    def answer(self) -> Path:
        return self.root / "answer.txt"

    @property
    def report(self) -> Path:
        return self.root / "report.html"

    @property
    def style(self) -> Path:
        return self.root / "figures" / "style.json"

    @property
    def drafts(self) -> dict[str, Path]:
        """What an author goes on to edit: the Methods, the Results and the tables, by format."""
        own = self.root / "manuscript"
        tables = {end: own / f"tables.{end}" for end in ("docx", "xlsx", "tex", "md")}
        texts = {"results": own / "results.md", "draft": own / "draft.docx"}
        return {"methods": self.root / "methods.md", **texts, **tables}

    def table(self, name: str) -> Path:
        return self.root / "tables" / f"{name}.csv"

    def picture(self, stem: str, suffix: str) -> Path:
        return self.root / "figures" / f"{stem}.{suffix}"

    def figure_data(self, stem: str) -> Path:
        return self.root / "figures" / "data" / f"{stem}.csv"

    def caption(self, stem: str) -> Path:
        return self.root / "figures" / "captions" / f"{stem}.txt"

    def preview(self, stem: str) -> Path:
        """The picture that the report embeds."""
        return self.work(f"previews/{stem}.png")

    def model(
        self,
        target: str = TARGET,
        protocol: str = PROTOCOL,
        model: str = MODEL,
        fold: object = FOLD,
    ) -> Path:
        return self.root / f"models/{target}/{protocol}/{model}/fold_{fold}.zip"

    def final(self, target: str = TARGET, model: str = MODEL) -> Path:
        return self.root / f"final/{target}/{model}.zip"

    def searches(self, target: str, protocol: str, model: str, fold: object) -> Path:
        return self.root / f"searches/{target}/{protocol}/{model}/fold_{fold}"

    def data(self, name: str) -> Path:
        """Downloaded or simulated."""
        return self.root / "data" / name

    def log(self, name: str) -> Path:
        return self.root / "logs" / f"{name}.log"

    def stamp(self, file: Path) -> Path:
        """Where the identity of one of this folder's files is kept."""
        return self.root / "identities" / f"{file.relative_to(self.root)}.txt"

    def work(self, name: str) -> Path:
        """What jobs hand to each other."""
        return self.root / "work" / name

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

    @property
    def run(self) -> Path:
        """What the last run set out to do."""
        return self.work("run.json")

    def writes(self, file: Path) -> bool:
        """Whether a file is a result of a run, and not one that a user put here."""
        if not file.is_relative_to(self.root) or file.is_relative_to(self.data("")):
            return False
        # Version 1 stamped nothing. These are its files that a change of config can leave behind.
        tables = ("*predictions_*", "mean_spectra_*", "importance")
        return (
            self.stamp(file).is_file()
            or any(file.match(f"tables/{name}.csv") for name in tables)
            or file.match("models/*/*/*/fold_*.zip")
            or self.caption(file.stem).is_file()
        )
