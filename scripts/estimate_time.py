"""Say what ran where, and roughly how long the whole study will take."""

from pathlib import Path

from samefold.commands.status import JOB_SECONDS
from samefold.core.csv_files import read_csv
from samefold.core.phrases import aligned, duration
from samefold.core.storage import read_json, write_text
from samefold.workflow.job import log, run


def main(*, probes: list[Path], composition: Path, text: Path, fits: dict[str, int]) -> None:
    folds = read_csv(composition).groupby(["target", "protocol", "fold"]).ngroups
    lines, total = [["model", "ran with", "fits", "a fit", "in all"]], 0.0
    for probe in map(read_json, probes):
        count = folds * fits[probe["model"]]
        seconds = count * probe["seconds"] + 2 * folds * JOB_SECONDS
        times = map(duration, (probe["seconds"], seconds))
        lines.append([probe["model"], probe["where"], str(count), *times])
        total += seconds
    said = (
        f"Every model ran.\n{aligned(lines)}\nThe study is {2 * folds * len(probes)} tuning and "
        f"training jobs, and roughly {duration(total)} if they ran one at a time.\n"
    )
    write_text(text, said)
    log.info("\n%s", said)


if __name__ == "__main__":
    run(main)
