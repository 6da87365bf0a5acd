"""Running a study with a shipped profile, edited as a user would edit it."""

import re
import subprocess
import sys
import time

import yaml

from builders import ROOT, TINY

CHEAP = TINY | {"models": ["majority", "knn"], "search": {}}
CHEAP["protocols"] = {"p": {"kind": "grouped", "folds": 2}}
PREDICTIONS = "results/tiny/tables/predictions_t.csv"


def write_profile(folder, kind, site=(), **settings):
    profile = yaml.safe_load((ROOT / f"profiles/{kind}/config.yaml").read_text())
    profile["default-resources"] |= dict(site)
    profile |= {name.replace("_", "-"): value for name, value in settings.items()}
    (folder / "site").mkdir(parents=True, exist_ok=True)
    (folder / "site/config.yaml").write_text(yaml.safe_dump(profile))


class Run:
    """`samefold run` with the profile in `folder`. `inside` goes before the command."""

    def __init__(self, folder, config, *options, inside=(), env=None):
        (folder / "study.yaml").write_text(yaml.safe_dump(config, sort_keys=False))
        command = [*inside, sys.executable, "-m", "samefold", "run", "study.yaml", *options]
        self.folder = folder
        with (folder / "output").open("w") as output:
            self.process = subprocess.Popen(
                [*command, "--profile", "site"], cwd=folder, stdout=output, stderr=output, env=env
            )

    @property
    def said(self):
        return (self.folder / "output").read_text()

    @property
    def logged(self):
        return (self.folder / "results/tiny/logs/cluster.log").read_text()

    def wait_for(self, name, text=""):
        """A file with this name, and with this pattern in it."""
        deadline = time.monotonic() + 300
        while not (found := [f for f in self.folder.rglob(name) if re.search(text, f.read_text())]):
            if self.process.poll() is not None or time.monotonic() > deadline:
                self.process.kill()
                raise AssertionError(f"no {name} with {text!r}:\n{self.said}")
            time.sleep(0.2)
        return found[0]

    def ends_with(self, status):
        try:
            assert self.process.wait(300) == status, self.said
        finally:
            self.process.kill()
        assert "Traceback" not in self.said
        return self.said
