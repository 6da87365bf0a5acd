"""The `samefold` command."""

import argparse
import gc
import io
import logging
import shlex
import shutil
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NoReturn

import samefold
from samefold.core.errors import SamefoldError
from samefold.core.location import WORKFLOW
from samefold.workflow.commands.cli_using import add_using_commands

DESCRIPTION = "Compare neural networks and conventional models on the same folds."


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="samefold", description=DESCRIPTION)
    parser.add_argument("--version", action="version", version=samefold.__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    run = commands.add_parser("run", help="run a study; results go to results/<name>/")
    run.add_argument("--verbose", action="store_true", help="show Snakemake's log too")
    run.add_argument("config", type=Path, help="the study's YAML file")
    run.add_argument(
        "options",
        nargs=argparse.REMAINDER,
        help="passed on to Snakemake, such as --cores 4, --dry-run, or a stage to stop at",
    )
    run.set_defaults(command=_run)

    init = commands.add_parser("init", help="read and audit a table, and write a config for it")
    init.add_argument(
        "data",
        type=Path,
        help="a CSV, TSV, spreadsheet, Parquet, SPSS, Stata or SAS file, which may list spectra "
        "that lie beside it; or a site's folder of DRIAMS",
    )
    init.add_argument(
        "--target", action="append", required=True, metavar="COLUMN", help="to predict; repeatable"
    )
    init.add_argument(
        "--group",
        action="append",
        metavar="COLUMN",
        help="the study, patient or strain of a row; repeat it for a combination of columns",
    )
    init.add_argument("--sheet", help="of a workbook with several tables")
    init.add_argument("--transposed", action="store_const", const=True, help="samples are columns")
    init.add_argument(
        "--header-line",
        type=int,
        nargs="+",
        metavar="N",
        help="0 if there is none; several are joined",
    )
    init.add_argument("--first-line", type=int, metavar="N", help="the first line of data")
    init.add_argument("--last-line", type=int, metavar="N", help="the last line of data")
    init.add_argument("--separator", help="one character, tab or space")
    init.add_argument("--encoding", help="such as cp1250")
    init.add_argument("--output", type=Path, default="study.yaml", help="default: %(default)s")
    init.set_defaults(command=_init)

    status = commands.add_parser("status", help="show how far a study has got")
    status.add_argument("results", type=Path, nargs="*", help="default: every study in results/")
    status.set_defaults(command=_status)

    figures = commands.add_parser("figures", help="redraw figures and report from the tables alone")
    figures.add_argument("results", type=Path, help="a study's results folder")
    figures.add_argument("--config", type=Path, help="take the style and manuscript from this file")
    figures.set_defaults(command=_figures)

    draft = commands.add_parser("draft", help="write the Results and Methods as a text to edit")
    draft.add_argument("results", type=Path, help="a study's results folder")
    draft.add_argument("--output", type=Path, default="paper.md", help="default: %(default)s")
    draft.set_defaults(command=_draft)

    add_using_commands(commands)

    archive = commands.add_parser("archive", help="pack a study into one zip, to deposit")
    archive.add_argument("results", type=Path, help="a study's results folder")
    archive.add_argument("--output", type=Path, help="default: <name>.zip")
    archive.add_argument(
        "--without-data", action="store_true", help="leave out all that holds a row, id or group"
    )
    archive.add_argument("--trust", action="store_true", help="let it fit a user's own class")
    archive.set_defaults(command=_archive)

    reproduce = commands.add_parser("reproduce", help="run an archive's code again, and compare")
    reproduce.add_argument("archive", type=Path, help="a zip from `samefold archive`")
    reproduce.add_argument("--output", type=Path, help="a new folder; default: <zip>-reproduced")
    reproduce.add_argument("--cores", default="all", help="default: %(default)s")
    reproduce.add_argument(
        "--current-environment", action="store_true", help="install nothing; use today's packages"
    )
    reproduce.set_defaults(command=_reproduce)

    diff = commands.add_parser("diff", help="say what changed between two studies")
    diff.add_argument("old", type=Path, help="a results folder or an archive")
    diff.add_argument("new", type=Path, help="another")
    diff.set_defaults(command=_diff)

    profile = commands.add_parser("profile", help="copy a cluster's profile, to edit it")
    profile.add_argument(
        "folder",
        type=Path,
        nargs="?",
        default="profiles/slurm",
        help="default: %(default)s. One named generic gets the profile for PBS, SGE and LSF",
    )
    profile.set_defaults(command=_profile)

    arguments = vars(parser.parse_args(argv))
    if isinstance(sys.stdout, io.TextIOWrapper):  # a column's name may not fit its encoding
        sys.stdout.reconfigure(errors="backslashreplace")
    logging.basicConfig(format="%(message)s")
    logging.getLogger("samefold").setLevel(logging.INFO)
    try:
        arguments.pop("command")(**arguments)
    except (SamefoldError, OSError) as error:
        sys.exit(f"Error: {error}")
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
        sys.exit(128 + signal.SIGINT)


def _run(config: Path, options: list[str], verbose: bool) -> NoReturn:
    from samefold.workflow.settled import Witness

    witness = Witness([str(config), str(verbose), *options])
    if said := witness.recall():
        for stream, text in said:
            print(text, file=sys.stdout if stream == 1 else sys.stderr, flush=True)
        sys.exit(0)
    with _importing():
        from samefold.workflow.commands.run import run
    with witness.watching():
        sys.exit(run(config, options, verbose, witness))


@contextmanager
def _importing() -> Iterator[None]:
    """What is imported stays. Searching it for garbage would take a quarter of the time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


def _init(
    data: Path,
    target: list[str],
    group: list[str] | None,
    sheet: str | None,
    output: Path,
    **layout: Any,
) -> None:
    from samefold.workflow.commands.init import initialise

    if len(layout["header_line"] or ()) == 1:
        (layout["header_line"],) = layout["header_line"]
    print(initialise(data, target, group, sheet, output, **layout))
    print(f"Wrote {output}. Read it, then: samefold run {shlex.quote(str(output))}")


def _status(results: list[Path]) -> None:
    from samefold.workflow.commands.status import status, studies

    folders = results or studies()
    if not folders:
        raise SamefoldError(f"no study has run in {Path.cwd()}. Name its results folder.")
    print("\n\n".join(map(status, folders)))


def _archive(results: Path, output: Path | None, without_data: bool, trust: bool) -> None:
    from samefold.workflow.deposit.archive import archive

    written = archive(results, output, without_data, trust)
    also = " Its README.md lists what was left out." * without_data
    print(f"Wrote {written} ({written.stat().st_size / 1e6:.1f} MB).{also}")


def _reproduce(**options: Any) -> NoReturn:
    from samefold.workflow.deposit.reproduce import reproduce

    _diff(*reproduce(**options))


def _diff(old: Path, new: Path) -> NoReturn:
    from samefold.workflow.deposit.difference import difference
    from samefold.workflow.deposit.wording import for_a_terminal, rendered

    found = difference(old, new)
    print(for_a_terminal(rendered("difference.jinja", found=found)))
    sys.exit(found.status)


def _profile(folder: Path) -> None:
    kind = "generic" if folder.name == "generic" else "slurm"
    if (copy := folder / "config.yaml").exists():
        raise SamefoldError(f"{copy} exists, and is left as it is.")
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(WORKFLOW / f"profiles/{kind}/config.yaml", copy)
    print(f"Put your account and partitions in {copy}, then add: --profile {folder}")


def _figures(results: Path, config: Path | None) -> None:
    with _importing():
        from samefold.workflow.commands.redraw import redraw

    redraw(results, config)
    print(f"Redrew the figures, tables and report in {results}")


def _draft(results: Path, output: Path) -> None:
    from samefold.core.config_lines import config_line
    from samefold.workflow.commands.redraw import write_draft

    write_draft(results, output)
    line = config_line("manuscript.text", str(output))
    print(f"Wrote {output}. Edit it, and run again with this line in the config:\n{line}")
