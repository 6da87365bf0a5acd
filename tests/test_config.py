import json
import re
from dataclasses import asdict

import pytest
import yaml

from builders import ROOT, keys_of, shipped
from samefold import SamefoldError, settings
from samefold.models.registry import builtin_models
from samefold.workflow.config.config_file import read_config
from samefold.workflow.config.presets import PRESETS
from samefold.workflow.config.schema import schema
from samefold.workflow.config.study import load_study, recorded_study
from samefold.workflow.device import settle_device

LEAST = {"name": "s", "data": {"path": "d.csv"}, "targets": {"t": {"column": "y"}}}


def test_the_shipped_schema_is_the_generated_one():
    assert shipped("schema.yaml") == json.loads(json.dumps(schema())), "run `make schema`"


def manual():
    """{section: {key: its row's cells}}, from the tables and the prose under each heading."""
    text = (ROOT / "config" / "README.md").read_text(encoding="utf-8")
    top, *rest = re.split(r"^## (.*)\n", text, flags=re.MULTILINE)
    pairs = zip(rest[::2], rest[1::2], strict=True)
    return {"": top} | {key: rows for head, rows in pairs for key in re.findall(r"`(\w+)`", head)}


def test_the_manual_has_every_key_and_no_other_with_its_default():
    pages, defaults_seen = manual(), 0
    assert set(builtin_models()) <= set(re.findall(r"`(\w+)`", pages["models"]))
    sections = {}
    for path, node in keys_of(schema()).items():
        section = path[0] if len(path) > 1 else ""
        sections.setdefault(section, {}).setdefault(path[-1], []).append(node)
    for section, keys in sections.items():
        page = pages.get(section, pages["models"] if "models" in section else "")
        assert set(keys) <= set(re.findall(r"\w+", page)), section
        rows = re.findall(r"^\| (`.*?) \| ?(.*?) ?\|.*\|$", page, re.MULTILINE)
        for names, defaults in rows if section != "protocols" else []:
            names = re.findall(r"`(\w+)`", names)
            if section == "search" or not names:
                continue
            assert set(names) <= {key for path in keys_of(schema()) for key in path}, section
            said = defaults.replace("`", "").split(", ", len(names) - 1)
            for name, text in zip(names, said, strict=False):
                stated = [
                    n["default"] for n in keys.get(name, []) if n.get("default", []) not in ([], {})
                ]
                if stated and section != "decision":  # whose defaults follow inner_folds
                    assert yaml.safe_load(text) in stated, (section, name)
                    defaults_seen += 1
    assert defaults_seen > 35


@pytest.mark.parametrize(
    "path", sorted((ROOT / "config").glob("examples/*.yaml")), ids=lambda p: p.stem
)
def test_the_examples_are_valid(path):
    assert load_study(shipped(f"examples/{path.name}")).name == path.stem


def test_three_keys_are_enough_and_a_group_adds_a_grouped_protocol():
    assert list(load_study(LEAST).protocols) == ["random"]
    study = load_study(LEAST | {"data": {"path": "d.csv", "group": "DOI"}, "tuning": None})
    assert [(p.kind, p.folds) for p in study.protocols.values()] == [("random", 5), ("grouped", 5)]


def test_no_models_means_the_standard_preset_and_a_users_keys_win():
    standard = load_study(LEAST)
    assert standard == load_study(LEAST | {"preset": "standard"})
    assert {"ensemble", "RealMLP"} < set(standard.models)
    assert (standard.validation.inner_folds, standard.deciding.prior_correction) == (5, True)

    edited = load_study(LEAST | {"tuning": {"trials": 7}, "search": {"MLP": {"dropout": 0.3}}})
    assert {entry.tuning.trials for entry in edited.models.values()} == {7}
    assert edited.models["MLP"].search == standard.models["MLP"].search | {"dropout": 0.3}
    budgets = [load_study(LEAST | {"preset": name}).tuning.trials for name in PRESETS]
    assert budgets == sorted(set(budgets))


@pytest.mark.parametrize("asked", [{"tuning": {"trials": 7}}, {"search": {"svm": {"trials": 7}}}])
def test_trials_that_a_config_asks_for_do_not_fall_with_the_rows(asked):
    assert load_study(LEAST).models["svm"].tuning.budget_rows == 1000
    assert load_study(LEAST | asked).models["svm"].tuning.budget_rows is None


@pytest.mark.parametrize("preset", PRESETS)
def test_on_spectra_a_preset_takes_the_spectral_networks_and_the_same_forest(preset):
    table = LEAST | {"preset": preset}
    models = load_study(table | {"spectra": {"column": "file"}}).models
    assert {name[:5] for name, entry in models.items() if entry.model.family == "network"} == {
        "Maldi"
    }
    best_only = load_study(table | {"tuning": {"runners_up": 0}})
    assert models["random_forest"] == best_only.models["random_forest"]


def test_on_spectra_the_epoch_is_chosen_by_log_loss_unless_the_config_says_otherwise():
    config = LEAST | {"spectra": {"column": "file"}, "models": ["MaldiCNN"]}
    assert load_study(config).tuning.stopping_metric == "log_loss"
    edited = load_study(config | {"tuning": {"stopping_metric": "mcc"}})
    assert edited.tuning.stopping_metric == "mcc"


def test_named_models_get_the_published_budget_and_no_decision_rule():
    study = load_study(LEAST | {"models": ["MLP"]})
    assert (study.tuning.trials, study.validation.inner_folds) == (30, 1)
    assert study.deciding == settings.Deciding(temperature=False, prior_correction=False)


def test_values_that_yaml_or_the_command_line_mistyped_are_mended():
    study = load_study(
        LEAST
        | {"tuning": {"trials": "3", "pruning": "false", "validation_fraction": "2e-1"}}
        | {"models": "MLP", "search": {"MLP": {"trials": "1"}}, "targets": {"t": {"column": 2024}}}
    )
    assert (study.tuning.trials, study.tuning.pruning) == (3, False)
    assert study.validation.validation_fraction == 0.2
    assert study.models["MLP"].tuning.trials == 1
    assert study.targets["t"].column == "2024"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"modles": []}, "modles: unknown key. Did you mean 'models'?"),
        ({"tuning": {"trails": 3}}, "tuning.trails: unknown key. Did you mean 'trials'?"),
        ({"targets": {"t": {}}}, "targets.t.column: this key is required"),
        ({"targets": {"a/b": {"column": "y"}}}, "'a/b' will not do. It goes into file names"),
        ({"tuning": {"trials": -1}}, "tuning.trials: expected at least 0; got -1"),
        ({"tuning": {"trials": "many"}}, "tuning.trials: expected a whole number; got 'many'"),
        ({"tuning": {"metric": "macro-f1"}}, "Did you mean 'macro_f1'?"),
        ({"tuning": {"metric": "quadratic_kappa"}}, "Set targets.t.ordinal"),
        ({"data": {"sheet": "a"}}, "data: give a `path` or a `url`"),
        ({"data": {"path": "d", "group": {"column": "g", "pattern": "("}}}, "not a regular expr"),
        ({"models": ["resnet"]}, "models: unknown model 'resnet'. Did you mean 'ResNet'?"),
        ({"models": ["MLP", "MLP"]}, "models: MLP is listed twice"),
        ({"models": ["majority", "ensemble"]}, "an ensemble needs other models"),
        (
            {"statistics": {"test": "corrected_t"}},
            "Remove this key, and the jackknife test is used",
        ),
        ({"preset": "fast"}, "preset: unknown value 'fast'"),
        ({"search": {"MPL": {}}}, "search: unknown model 'MPL'"),
        ({"search": {"MLP": {"layers": 1}}}, "unknown setting 'layers'. Did you mean 'n_layers'?"),
        ({"search": {"MLP": {"n_layers": [3, 1]}}}, "search.MLP.n_layers: a range is two numbers"),
        ({"search": {"MLP": {"n_layers": 1.5}}}, "search.MLP.n_layers: expected a whole number"),
        ({"search": {"MLP": {"optimizer": "adamw"}}}, "Did you mean 'AdamW'?"),
        ({"protocols": {"p": {"kind": "grouped"}}}, "Name their column in data.group"),
        ({"protocols": {"p": {"kind": "given"}}}, "needs the key path, column"),
        (
            {"protocols": {"p": {"kind": "random", "column": "c"}}},
            "protocols.p.column: kind random",
        ),
        ({"protocols": {"p": {"kind": "random", "folds": 3, "test_fraction": 0.2}}}, "not both"),
        ({"preprocess": [{"impute": "mediam"}]}, "preprocess[0].impute: unknown value 'mediam'"),
        ({"custom_models": {"svm": {"class": "a.B"}}}, "a built-in model has this name"),
    ],
)
def test_a_fault_names_its_key_and_what_would_work(change, message):
    with pytest.raises(SamefoldError, match=re.escape(message)):
        load_study(LEAST | change)


def test_naming_the_jackknife_test_changes_nothing():
    assert load_study(LEAST | {"statistics": {"test": "jackknife"}}) == load_study(LEAST)


def test_a_study_that_ran_with_the_corrected_t_is_still_read():
    study = load_study(LEAST | {"models": ["majority"]})
    stored = asdict(study)
    stored["statistics"]["test"] = "corrected_t"
    assert recorded_study(stored).statistics.test == "corrected_t"


def test_auto_takes_a_gpu_that_nvidia_smi_lists(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    assert settle_device("auto") == "cpu"
    (tmp_path / "nvidia-smi").write_text("#!/bin/sh\necho 'GPU 0: Pretend'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    assert (settle_device("auto"), settle_device("cpu")) == ("cuda", "cpu")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert settle_device("auto") == "cpu"


def test_a_dotted_key_adds_to_its_section():
    config = LEAST | {"data": {"path": "d.csv", "group": "g", "ignore": ["a"]}}
    study = load_study(
        config | {"data.ignore": ["b"], "data.group.blank": "drop", "tuning.trials": 2}
    )
    assert study.selection.ignore == ["a", "b", "y"]
    assert (study.selection.group.column, study.selection.group.blank) == ("g", "drop")
    assert study.tuning.trials == 2
    assert config["data"]["ignore"] == ["a"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"data:\n  path: a\n  path: b\n", "path: this key is on lines 2 and 3"),
        (b"data:\n\tpath: a\n", "Line 2 of .* is not valid YAML"),
        ("name: µ".encode("cp1252"), "not UTF-8"),
        (b"", "has no keys"),
    ],
)
def test_a_config_file_that_yaml_would_misread_is_refused(tmp_path, content, message):
    (tmp_path / "study.yaml").write_bytes(content)
    with pytest.raises(SamefoldError, match=message):
        read_config(tmp_path / "study.yaml")


def test_remedies_with_the_same_key_add_up(tmp_path):
    (tmp_path / "s.yaml").write_text('name: s\ndata.ignore: ["a"]\ndata.ignore: ["b", "a"]\n')
    assert read_config(tmp_path / "s.yaml")["data.ignore"] == ["a", "b"]


@pytest.mark.parametrize(
    "naming",
    [
        {"final_models": ["RealMLP"]},
        {"statistics": {"reference": "RealMLP"}},
        {"importance": {"models": ["RealMLP"]}},
        {"search": {"RealMLP": {"trials": 2}}},
    ],
)
def test_on_spectra_a_preset_keeps_a_tabular_network_that_the_config_names(naming):
    config = {"name": "s", "data": {"path": "labels.csv"}, "spectra": {"matrix": "m.csv"}}
    config["targets"] = {"t": {"column": "y"}}
    assert "RealMLP" not in load_study(config).models
    assert {"RealMLP", "MaldiMLP"} <= set(load_study(config | naming).models)
