"""The `samefold` command."""

import argparse
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import samefold
from samefold.errors import SamefoldError
from samefold.workflow.location import WORKFLOW


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="samefold", description=samefold.__doc__.splitlines()[0])
    parser.add_argument("--version", action="version", version=samefold.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser("run", help="run a study; results go to results/<name>/")
    run.add_argument("config", type=Path, help="the study's YAML file")
    run.add_argument(
        "options",
        nargs=argparse.REMAINDER,
        help="passed on to Snakemake, such as --cores 4, --dry-run, or a stage to stop at",
    )
    run.set_defaults(command=_run)

    arguments = vars(parser.parse_args(argv))
    try:
        arguments.pop("command")(**arguments)
    except SamefoldError as error:
        sys.exit(f"Error: {error}")


def _run(config: Path, options: list[str]) -> NoReturn:
    if not config.is_file():
        raise SamefoldError(f"there is no config file {config} in {Path.cwd()}.")
    # --snakefile comes between, or --configfile would take a stage's name for a second file.
    command = ["--configfile", str(config.resolve()), "--snakefile", str(WORKFLOW / "Snakefile")]
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *command, *options])
