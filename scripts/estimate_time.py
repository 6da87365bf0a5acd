"""Say what ran where, and roughly how long the whole study will take."""

from pathlib import Path

from samefold.commands.status import JOB_SECONDS
from samefold.core.csv_files import read_csv
from samefold.core.phrases import aligned, duration
from samefold.core.storage import read_json, write_text
from samefold.workflow.job import log, run


def main(
    *,
    probes: list[Path],
    composition: Path,
    text: Path,
    fits: dict[str, int],
    runs: dict[str, list[tuple[str, str]]],
) -> None:
    each = (
        read_csv(composition)
        .drop_duplicates(["target", "protocol", "fold"])["protocol"]
        .value_counts()
    )
    lines, total, jobs = [["model", "ran with", "fits", "a fit", "in all"]], 0.0, 0
    for probe in map(read_json, probes):
        folds = sum(each[protocol] for _, protocol in runs[probe["model"]])
        count = folds * fits[probe["model"]]
        seconds = count * probe["seconds"] + 2 * folds * JOB_SECONDS
        times = map(duration, (probe["seconds"], seconds))
        lines.append([probe["model"], probe["where"], str(count), *times])
        total, jobs = total + seconds, jobs + 2 * folds
    said = (
        f"Every model ran.\n{aligned(lines)}\nThe study is {jobs} tuning and "
        f"training jobs, and roughly {duration(total)} if they ran one at a time.\n"
    )
    write_text(text, said)
    log.info("\n%s", said)


if __name__ == "__main__":
    run(main)
