"""A paper goes through a round of review: no word of the author's is lost, and no number stale."""

import re

import docx
import pandas as pd
import pytest

from builders import snakemake
from samefold.data.simulate import simulate_scaffolds
from samefold.workflow.commands.cli import main

MINE = "Our reading, in 5 µm steps: {name} wins with {score} of {rows} rows."
REFERENCES = {
    "name": "{{ t.best.name }}",
    "score": "{{ t.by_study.best.macro_f1 | round(4) }}",
    "rows": "{{ t.rows }}",
}
SUBMITTED = {
    "name": "s",
    "data": {"path": "ours.csv", "group": "Study", "ignore": ["Cell Response"]},
    "targets": {"t": {"column": "Printability"}},
    "protocols": {"by_study": {"kind": "grouped", "folds": 2}},
    "models": ["majority"],
    "tuning": {"trials": 0},
    "statistics": {"draws": 50},
    "figures": {"formats": ["png"], "dpi": 50},
}


@pytest.mark.long
def test_a_revision(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = simulate_scaffolds(240, 16)
    theirs = rows["Study"] > "simulated study 12"
    rows[~theirs].to_csv("ours.csv", index=False)
    rows[theirs].to_csv("theirs.csv", index=False)
    paper, results = tmp_path / "paper.md", tmp_path / "results/s"
    rendered = results / "manuscript/paper.md"

    snakemake(tmp_path, SUBMITTED, "tables")
    main(["draft", "results/s", "--output", "paper.md"])
    mine = f"{MINE.format(**REFERENCES)}\n\n{paper.read_text(encoding='utf-8')}"
    paper.write_text(mine, encoding="utf-8", newline="\r\n")
    with pytest.raises(SystemExit, match=r"paper\.md exists, and is left as it is"):
        main(["draft", "results/s", "--output", "paper.md"])

    revised = SUBMITTED | {
        "models": ["majority", "logistic_regression"],
        "protocols": {
            "by_study": {"kind": "grouped", "folds": 3},
            "site": {"kind": "external", "path": "theirs.csv"},
        },
        "manuscript": {"text": "paper.md", "main": ["site.table.leaderboard", "flow", "table_1"]},
    }
    snakemake(tmp_path, revised)
    scores = pd.read_csv(results / "tables/metrics.csv")
    scores = scores.query("protocol == 'by_study' and metric == 'macro_f1'").set_index("model")
    assert scores["value"].idxmax() == "logistic_regression"
    sentence = MINE.format(
        name="logistic regression", score=f"{scores['value'].max():.4f}", rows=(~theirs).sum()
    )
    generated = (results / "manuscript/results.md").read_text("utf-8").split("## Figure legends")[0]
    generated += (results / "methods.md").read_text("utf-8")
    assert "external validation" in generated
    text = rendered.read_text("utf-8")
    assert text.startswith(f"{sentence}\n\n{generated}")
    assert re.search(r"\*\*Table 1\. Test scores.*external validation", text)
    assert docx.Document(rendered.with_suffix(".docx")).paragraphs[0].text == sentence
    assert sentence in rendered.with_suffix(".tex").read_text("utf-8")
    assert paper.read_text(encoding="utf-8") == mine

    # An edit to the text redoes the text alone. A lost reference leaves all else in place.
    paper.write_text(f"New.\n\n{{{{ t.by_study.svm.macro_f1 }}}}\n\n{mine}", encoding="utf-8")
    output = snakemake(tmp_path, revised, ok=False)
    assert set(re.findall(r"rule (\w+):", output)) == {"write_report", "require_references"}
    assert "Line 3 of paper.md: there is no t.by_study.svm.macro_f1. Did you mean" in output
    assert sentence in rendered.read_text("utf-8")
    assert (results / "report.html").is_file()

    # The results folder needs nothing else to be rendered again.
    before = rendered.read_bytes()
    paper.unlink()
    rendered.unlink()
    with pytest.raises(SystemExit, match=r"Line 3 of paper\.md"):
        main(["figures", "results/s"])
    assert rendered.read_bytes() == before
