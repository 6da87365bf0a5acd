"""The `samefold` command."""

import argparse
import os
import shlex
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import samefold
from samefold.errors import SamefoldError
from samefold.workflow.config_file import check_config_file
from samefold.workflow.location import WORKFLOW

DESCRIPTION = "Compare neural networks and conventional models on the same folds."


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="samefold", description=DESCRIPTION)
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

    init = commands.add_parser("init", help="read and audit a table, and write a config for it")
    init.add_argument("data", type=Path, help="a CSV, TSV, xlsx, xls, ods or Parquet file")
    init.add_argument(
        "--target", action="append", required=True, metavar="COLUMN", help="to predict; repeatable"
    )
    init.add_argument("--group", metavar="COLUMN", help="the study, patient or strain of a row")
    init.add_argument("--sheet", help="of a workbook with several tables")
    init.add_argument("--output", type=Path, default="study.yaml", help="default: %(default)s")
    init.set_defaults(command=_init)

    arguments = vars(parser.parse_args(argv))
    try:
        arguments.pop("command")(**arguments)
    except SamefoldError as error:
        sys.exit(f"Error: {error}")


def _run(config: Path, options: list[str]) -> NoReturn:
    check_config_file(config)
    # --snakefile comes between, or --configfile would take a stage's name for a second file.
    command = ["--configfile", str(config.resolve()), "--snakefile", str(WORKFLOW / "Snakefile")]
    os.execv(sys.executable, [sys.executable, "-m", "snakemake", *command, *options])


def _init(
    data: Path, target: list[str], group: str | None, sheet: str | None, output: Path
) -> None:
    from samefold.starter import initialise

    print(initialise(data, target, group, sheet, output))
    print(f"Wrote {output}. Read it, then: samefold run {shlex.quote(str(output))}")
