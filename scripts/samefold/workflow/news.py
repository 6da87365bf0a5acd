"""What a run says as it starts and ends."""

import sys
from pathlib import Path

from samefold.core.errors import listed
from samefold.core.folder import Folder
from samefold.workflow.digests.libraries import changes, of_models
from samefold.workflow.internals import Engine
from samefold.workflow.other_study import recorded
from samefold.workflow.ownership import kept_files, latest, left_alone, moved
from samefold.workflow.plan import Plan


class News:
    def __init__(self, plan: Plan, engine: Engine) -> None:
        self._plan, self._engine = plan, engine
        # In full, since Snakemake leaves a --directory before `samefold run` has had its say.
        self.folder = Folder(plan.folder.root.resolve())
        self._kept_before = kept_files(self.folder)
        # Of the last run that ended, and of the last that started.
        earlier = (
            recorded(file, "libraries") for file in (self.folder.provenance, self.folder.run)
        )
        self._upgrades = changes(of_models(plan), *filter(None, earlier))
        if self._upgrades and engine.is_dry_run:  # which never starts
            print(*self._upgrades, sep="\n", file=sys.stderr)

    @property
    def title(self) -> str:
        plan = self._plan
        data = "simulated data" if plan.simulated else listed(plan.data_files, 3)
        where = f"; networks train on {plan.device}" if plan.networks else ""
        return "\n".join([f"Study {plan.study.name}, on {data}{where}.", *self._upgrades])

    def size(self, jobs: int, units: list[str] | None) -> str:
        """`units` has the model of each that is due, unless only the data will tell the folds."""
        plan = self._plan
        hint = " The stage `check` estimates the time; `samefold status` follows the run."
        if units is None:
            return f"Each fold takes up to {sum(map(plan.fits, plan.trained))} fits.{hint}"
        fits = sum(plan.fits(model) for model in units if model in plan.trained)
        size = f"{jobs} jobs, with up to {fits} fits." if fits else f"{jobs} jobs."
        return size + hint if units else size

    def outcome(self) -> str:
        """The answer, or the leaderboard of a run that stops at the tables; and where to look."""
        folder, where = self.folder, f"Results are in {self.folder.root}"
        if self._engine.makes(self._plan.folder.report):
            report = latest(folder, folder.report)
            return f"\n{_text(folder.answer)}\n{where}; start with the report:\n{report}"
        if self._engine.makes(self._plan.folder.leaderboard):
            return f"\n{_text(folder.leaderboard)}\n{where}"
        return f"\n{where}"

    def of_users_files(self) -> list[str]:
        return [*left_alone(self.folder), *moved(self.folder, self._kept_before)]

    def tell_success(self) -> None:
        if self._engine.makes(self._plan.folder.answer):
            print(f"\n{_text(self.folder.leaderboard)}", end="")
        print(self.outcome())
        self.tell_of_users_files()

    def tell_of_users_files(self) -> None:
        for line in self.of_users_files():
            print(line)


def _text(file: Path) -> str:
    return file.read_text(encoding="utf-8")
