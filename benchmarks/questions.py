"""How many questions does a table get between `samefold init` and its report?

    python benchmarks/questions.py

It gives `init` only the target and the group of each table of the suite. A question is a finding
that stops the study. See docs/data.md.
"""

import json
import os
import tempfile
from pathlib import Path

from samefold.workflow.commands.init import initialise

SUITE = Path(os.environ.get("SAMEFOLD_SHARED", "../shared")).resolve() / "data/suite"


def main() -> None:
    for table in json.loads((SUITE / "suite.json").read_text(encoding="utf-8")):
        with tempfile.TemporaryDirectory() as folder:
            config = Path(folder, "study.yaml")
            said = initialise(
                SUITE / table["file"], [table["target"]], table.get("group"), None, config
            )
        asked, _, applied = said.partition("These lines are already in the config")
        print(f"{table['name']:24}{asked.count('> accept.')} questions")
        print(
            *(f"  {line.strip()}\n" for line in applied.splitlines() if "> " in line),
            sep="",
            end="",
        )


if __name__ == "__main__":
    main()
