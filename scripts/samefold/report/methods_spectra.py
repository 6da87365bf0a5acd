"""What the Methods say of the spectra, up to their scaling."""

from collections.abc import Iterator

from samefold.analysis.finished import Results
from samefold.core.phrases import joined
from samefold.core.settings import Preparation
from samefold.data.binned import CAME

SAID = ("reading.not_bins", "reading.absent_peaks", "reading.patients")
"""The findings that the Methods repeat."""


def preparation(results: Results) -> Iterator[str]:
    config, how = results.config, results.preparation
    if "stage" in config["preparation"]:
        stages = results.table("spectrum_quality").query("used")["stage"].value_counts().to_dict()
    else:  # earlier releases kept no record of each spectrum
        stages = {"matrix" if config["spectra"]["matrix"] else "raw": 0}
        yield from (f["message"] for f in results.findings if f["code"] == "reading.peak_lists")
    yield from (f["message"] for f in results.findings if f["code"] in SAID)
    for stage, count in stages.items():
        done = joined(_steps(how, stage) or ["used as given"])
        if len(stages) > 1:
            yield f"The spectra that came {CAME[stage]} (n = {count:,}) were {done}."
        elif stage in ("raw", "matrix"):
            yield f"Spectra were {done}."
        else:
            yield f"The spectra came {CAME[stage]}, and were only {done}."
    if config["spectra"].get("replicates"):
        yield (
            "An isolate's prepared spectra were "
            f"{'aligned to its first and ' * how.align}averaged before any split, so models were "
            "trained and scored on one spectrum for each isolate."
        )
    if how.align:
        yield (
            "Each spectrum's masses were corrected by the linear function of m/z that best matched "
            "it to a reference, which was the aligned mean of that split's training spectra."
        )


def _steps(how: Preparation, stage: str) -> list[str]:
    counts = how.stage == "raw" or (how.stage == "auto" and stage in ("raw", "matrix", "peaks"))
    low, high = how.crop or (0, 0)
    steps = {
        f"cropped to m/z {low:g}–{high:g}": how.crop,
        f"{how.transform}-transformed": counts and how.transform != "none",
        f"smoothed (cubic Savitzky-Golay, {how.smoothing_da:g} Da)": stage == "raw"
        and how.smoothing_da,
        f"freed of their baseline (SNIP, {how.baseline_da:g} Da)": stage == "raw"
        and how.baseline_da,
        f"binned at {how.bin_width:g} Da over m/z {how.min_mz:g}–{how.max_mz:g}": stage
        not in ("matrix", "binned"),
        "scaled to a total of 1": how.normalise,
    }
    return [step for step, taken in steps.items() if taken]
