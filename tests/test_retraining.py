"""Which jobs an edit of the source gives another fingerprint. Stored trials are keyed by it too."""

import shutil
from contextlib import contextmanager

import pytest

from builders import ROOT
from samefold.workflow.config.study import load_study
from samefold.workflow.digests import fingerprint as fingerprints
from samefold.workflow.plan import Plan

STUDY = {
    "name": "s",
    "data": {"path": "rows.csv"},
    "targets": {"grade": {"column": "a"}, "size": {"column": "b", "kind": "regression"}},
    "models": ["knn", "MLP", "ResNet"],
    "tuning": {"metric": "mcc", "stopping_metric": "log_loss"},
}
UPSTREAM = ("read_data", "prepare_spectra", "define_task", "make_folds", "vary_folds")
UPSTREAM += ("preprocess_fold",)
FITTING = ("tune_model", "train_model", "fit_final_model")
PANEL, NETWORKS = "targets/metrics/panel.py", ("MLP", "ResNet")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy of the library, which the fingerprints are of; and those before any edit."""
    root = tmp_path_factory.mktemp("checkout")
    shutil.copytree(ROOT / "scripts", root / "scripts", ignore=shutil.ignore_patterns("*.pyc"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fingerprints, "WORKFLOW", root)
        yield root / "scripts/samefold", codes()
    forget()


def forget():
    for value in vars(fingerprints).values():
        if hasattr(value, "cache_clear"):
            value.cache_clear()


def codes():
    forget()
    plan = Plan(load_study(STUDY), "cpu")
    units = {
        (target, model): [plan.code(script, model, target) for script in FITTING]
        for target in plan.study.targets
        for model in plan.trained
    }
    others = (*UPSTREAM, "score_models", "samefold.report.templating")
    return units | {script: fingerprints.fingerprint(script) for script in others}


@contextmanager
def edited(library, edits):
    """Each edit is a file, and the text to replace in it by another."""
    before = {file: (library / file).read_text() for file, _, _ in edits}
    try:
        for file, old, new in edits:
            text = (library / file).read_text()
            assert old in text
            (library / file).write_text(text.replace(old, new, 1))
        yield
    finally:
        for file, text in before.items():
            (library / file).write_text(text)


def rerun(source, *edits):
    library, before = source
    with edited(library, edits):
        return {job for job, code in codes().items() if code != before[job]}


def test_reporting_metrics_rescore_and_retrain_nothing(source):
    entry = '    Metric("mcc", '
    added = '    Metric("worst", "worst", lambda p: reduce(np.fmin, _recall(p).T)),\n'
    assert rerun(
        source,
        (PANEL, entry, added + entry),
        (PANEL, "import partial", "import partial, reduce"),
        (PANEL, '"MCC"', '"Matthews correlation"'),
        (PANEL, "distance**power", "distance ** (2 * power)"),
        (PANEL, "ratio(p.hits, p.calls, 0.0)", "ratio(p.hits, p.calls, 1.0)"),
        ("targets/metrics/ranking.py", 'kind="stable"', 'kind="mergesort"'),
        ("targets/metrics/calibration.py", "BINS = 10", "BINS = 15"),
    ) == {"score_models"}


def test_the_report_and_the_statistics_retrain_nothing(source):
    library = source[0]
    files = [*library.glob("report/**/*.py"), *library.glob("analysis/**/*.py")]
    edits = [(file, "", "EDITED = 1\n") for file in files]
    assert rerun(source, *edits) == {"score_models", "samefold.report.templating"}


def test_a_template_reruns_only_what_is_rendered(source):
    template = min(source[0].glob("report/templates/captions/*"))
    assert rerun(source, (template, "", "Reworded.")) == {"samefold.report.templating"}


@pytest.mark.parametrize(
    ("old", "new", "target", "models"),
    [
        ("ratio(covariance, ", "ratio(-covariance, ", "grade", ("knn", *NETWORKS)),
        ("np.sqrt(p.mean(p.errors**2))", "p.mean(p.errors**2)", "size", ("knn", *NETWORKS)),
        ("tiny = np.finfo(float).eps", "tiny = 1e-7", "grade", NETWORKS),
        ("2 * p.hits", "3 * p.hits", "grade", NETWORKS),
    ],
    ids=["tuned on", "tuned on by the other target", "stopped on", "in a network's history"],
)
def test_a_metric_retrains_the_models_that_use_it(source, old, new, target, models):
    assert rerun(source, (PANEL, old, new)) == {"score_models", *((target, m) for m in models)}


def test_an_edit_to_one_network_retrains_it_alone(source):
    edit = "models/networks/resnet.py", "", "EDITED = 1\n"
    assert rerun(source, edit) == {("grade", "ResNet"), ("size", "ResNet")}


def test_moving_a_module_reruns_nothing_and_importing_another_does(source):
    library, user = source[0], "training/run.py"
    shutil.copy(library / "training/averaging.py", library / "models/means.py")
    assert not rerun(source, (user, "training.averaging import", "models.means import"))
    swapped = user, "training.averaging import", "training.stopping import"
    assert ("grade", "MLP") in rerun(source, swapped)
