"""What a study was told to go on in spite of."""

from collections.abc import Iterator

from samefold.analysis.finished import Results
from samefold.core.phrases import joined

_DOUBTS = {
    "date_order": "the order of day and month",
    "swapped_dates": "the order of day and month",
    "decimal_mark": "the decimal mark",
    "units": "the unit",
    "spellings": "which spellings mean the same",
    "recoded": "whether the files code it alike",
}
"""By the second part of a finding's code."""


def accepted(results: Results, target: str | None = None) -> Iterator[str]:
    """A sentence for each finding that would have stopped the run, for one target or for all."""
    for finding in results.findings:
        if not finding.get("accepted") or (target and finding["target"] not in (None, target)):
            continue
        columns, several = joined(finding["columns"] or [""]), len(finding["columns"]) > 1
        outcome = finding["target"] or target or joined(results.targets)
        match finding["code"].split("."):
            case "leak", "column":
                yield (
                    f"{columns} {'give' if several else 'gives'} {outcome} away and "
                    f"{'were' if several else 'was'} used all the same, so the scores may show "
                    "nothing more than that."
                )
            case "leak", "mass_range":
                yield (
                    f"The recorded mass range of a spectrum gives {outcome} away, and the spectra "
                    "were used all the same, so the scores may show nothing more than that."
                )
            case "unreadable", doubt:
                yield (
                    f"The {'columns' if several else 'column'} {columns} "
                    f"{'were' if several else 'was'} accepted in spite of a doubt about "
                    f"{_DOUBTS.get(doubt, 'what some cells mean')}."
                )
            case _:
                yield finding["message"]
