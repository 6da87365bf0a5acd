import re
import subprocess
import sys

import pytest
import yaml

from builders import ROOT
from samefold.workflow.config.study import load_study
from samefold.workflow.using.goals import read_goals

PAGES = [
    ROOT / "README.md",
    ROOT / "CHANGELOG.md",
    ROOT / "config/README.md",
    ROOT / "benchmarks/README.md",
    *sorted(ROOT.glob("docs/*.md")),
]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere_and_configs_are_valid(page, tmp_path):
    for path, anchor in re.findall(
        r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text(encoding="utf-8")
    ):
        linked = page.parent / path if path else page
        assert linked.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings}
    least = {"name": "s", "data": {"path": "d.csv"}, "targets": {"t": {"column": "y"}}}
    for text in blocks(page, "yaml"):
        if "goals" in (config := yaml.safe_load(text)):
            (tmp_path / "goals.yaml").write_text(text, encoding="utf-8")
            assert read_goals(tmp_path / "goals.yaml")
        else:
            assert "default-resources" in config or load_study(least | config)


def test_the_python_example_runs(tmp_path):
    (example,) = blocks(ROOT / "docs/predicting.md", "python")
    subprocess.run([sys.executable, "-c", example], cwd=tmp_path, check=True)
    assert (tmp_path / "model.npz").is_file()
