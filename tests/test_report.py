import os
import re
import shutil
import subprocess
import sys

import openpyxl
import pytest

from made_up import made_up_results, questions
from samefold.report.markup import latex, markdown

pytestmark = pytest.mark.xdist_group("report")

LABELS = ["<b>", "=1+1", r"$\mu$m", "50%", "a/b|c"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Redrawn by `samefold figures` from a copy with only the tables, and with no torch."""
    style = {"formats": ["png"], "dpi": 60, "model_names": {"MLP": "<script>x</script>"}}
    made = made_up_results(
        tmp_path_factory.mktemp("made"), 3, LABELS, "<img src=x>", **questions("<img src=x>")
    )
    laptop = tmp_path_factory.mktemp("laptop")
    shutil.copytree(made.folder, laptop / "copy", ignore=shutil.ignore_patterns("work"))
    (laptop / "torch.py").write_text("raise SystemExit('torch was imported')")
    (laptop / "s.yaml").write_text(
        str(
            {
                "name": "s",
                "data": {"path": "gone"},
                "targets": {"t": {"column": "y"}},
                "figures": style,
            }
        )
    )
    subprocess.run(
        [sys.executable, "-m", "samefold", "figures", "copy", "--config", "s.yaml"],
        cwd=laptop,
        check=True,
    )
    return laptop / "copy"


def test_the_page_leads_with_the_answer_and_needs_no_other_file(folder):
    page = (folder / "report.html").read_text()
    order = [
        "has the best macro F1",
        'id="audit"',
        'id="leaderboard"',
        'id="comparisons"',
        "<figure>",
        'id="splits"',
        'id="provenance"',
    ]
    assert sorted(order, key=page.index) == order
    assert "The data are simulated" in page
    assert not re.search(r'(src|href)="(?!data:|#)', page)
    assert page.count("<figure>") == len(list(folder.glob("figures/*.png"))) == 16


@pytest.mark.parametrize("width", [1200, 375])
def test_in_a_browser_users_text_is_text_and_the_page_fits(folder, tmp_path, width):
    if not (browser := shutil.which("chromium") or shutil.which("google-chrome")):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Chromium")
    probe = """<iframe src="report.html" width=%d onload="const d = this.contentDocument;
    document.title = JSON.stringify([d.documentElement.scrollWidth <= d.documentElement.clientWidth,
    [...d.images].every(i => i.naturalWidth > 0), d.querySelectorAll('b, script').length,
    ['<b>', '=1+1', '50%%', '<script>x</script>', '<img src=x>']
    .every(t => d.body.textContent.includes(t))])"></iframe>"""
    (folder / "probe.html").write_text(probe % width)
    flags = (
        "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    )
    flags += "--disable-component-update --disable-sync --allow-file-access-from-files --dump-dom"
    flags += " --no-sandbox" * (os.geteuid() == 0)
    command = [
        browser,
        *flags.split(),
        f"--user-data-dir={tmp_path}",
        (folder / "probe.html").as_uri(),
    ]
    dom = subprocess.run(command, capture_output=True, text=True, timeout=120).stdout
    assert "<title>[true,true,0,true]</title>" in dom


def test_the_workbook_holds_labels_as_text_and_scores_as_numbers(folder):
    book = openpyxl.load_workbook(folder / "manuscript/tables.xlsx")
    assert {(cell.value, cell.data_type) for cell in book["per_class"]["D"][1:]} == {
        (x, "s") for x in LABELS
    }
    assert book["leaderboard"]["D2"].data_type == "n"


def test_latex_and_markdown_escape_what_they_would_interpret(folder):
    assert latex(r"50% $\mu$m <b> a_b [1] --") == (
        r"50\% \$\textbackslash{}mu\$m \textless{}b\textgreater{} a\_b {[}1{]} -{}-"
    )
    assert markdown("<b> *a* _x_ random_forest a|b") == r"\<b\> \*a\* \_x\_ random_forest a\|b"
    assert r"& 50\% &" in (folder / "manuscript/tables.tex").read_text()
    assert r"| a/b\|c |" in (folder / "manuscript/tables.md").read_text()


def test_the_methods_tell_what_ran_and_leave_the_rest_blank(folder):
    text = (folder / "methods.md").read_text()
    for fact in (
        "240 simulated rows",
        "30 groups by g",
        "6 trials",
        "paired jackknife",
        "grouped 2 times",
        "fewer (without \\<img src=x\\>)",
        "25%, 50% and 75%",
        "seed 42",
    ):
        assert fact in text
    assert r"| Rationale for the sample size | Data | \[for the author to supply\] |" in text
    assert "complian" not in text.lower()
