"""What Snakemake would rerun after edits to the source. tests/test_retraining.py has each alone."""

import re

import pytest

from builders import MINIATURE, snakemake

pytestmark = pytest.mark.xdist_group("miniature")


def test_after_edits_to_all_that_reports_no_search_or_fit_is_due(copied):
    library = copied / "checkout/scripts/samefold"
    statistics = library.glob("analysis/**/*.py")
    for file in [*library.glob("report/**/*.py"), *statistics]:
        file.write_text(file.read_text() + "\nEDITED = True\n")
    for file in library.glob("report/templates/**/*.*"):
        file.write_text(file.read_text() + "Reworded.")
    panel, added = library / "targets/metrics/panel.py", 'Metric("size", "size", lambda p: p.size),'
    panel.write_text(panel.read_text().replace("_PANEL = (", f"_PANEL = ({added}"))

    output = snakemake(copied, MINIATURE, "-n", workflow=copied / "checkout")
    due = set(re.findall(r"^(?:local)?(?:rule|checkpoint) (\w+):", output, re.MULTILINE))
    assert due >= {"score_models", "draw_figure", "write_report"}
    assert not due & {"preprocess_fold", "tune_model", "train_model", "fit_final_model"}
