"""Every line that a finding offers works when it is pasted into the config, and does no harm."""

import re
from functools import partial
from pathlib import Path
from typing import get_args

import numpy as np
import pandas as pd
import pytest
import yaml

from samefold import SamefoldError
from samefold.core.findings import Code
from samefold.data.tables.table_file import load_table
from samefold.data.tables.times import ordered_values
from samefold.folds.audit.audit import audit
from samefold.targets.measuring import reading_findings
from samefold.targets.task import define_task
from samefold.workflow.config.config_file import read_config
from samefold.workflow.config.study import load_study

N = 120
RNG = np.random.default_rng(0)
ROW = np.arange(N)
Y = pd.Series(np.array(["benign", "polyp", "tumour"])[RNG.integers(0, 3, N)])
TUMOUR = Y == "tumour"


def noise(**cells):
    """A measurement, with these cells in every fourth row (`often`) or in two rows (`seldom`)."""
    values = pd.Series(RNG.uniform(15, 30, N).round(2).astype(str))
    values = values.mask(ROW % 4 == 2, cells["often"]) if "often" in cells else values
    return values.mask(ROW % 60 == 5, cells["seldom"]) if "seldom" in cells else values


def among(*cells):
    return pd.Series(RNG.choice(cells, N))


SOUND = pd.DataFrame({"a": noise(), "b": "1." + among("250", "375"), "ward": ROW // 4, "y": Y})
CELLS = {
    "ct": noise(often="Undetermined", seldom="NA"),
    "limit": noise(seldom="<0.5"),
    "remark": noise(seldom="14.5 (day 7)"),
    "other unit": noise(seldom="2.1 cm"),
    "mic": among("<=0.25", "0.5", "1", "2", ">2"),
    "two panels": among("1", "2", ">2", "4", ">4"),
    "mixed marks": noise(often="17,25"),
    "both marks": noise(often="17,25", seldom="1,250"),
    "thousands": among("1,250", "950"),
    "commas": among("1,5", "2,250"),
    "code": noise(often="-999", seldom="n/a"),
    "unit": noise() + " mm",
    "time": pd.Series([f"{i % 50}:{i % 40 + 10}" for i in ROW]),
    "chromosome": among(*"123456789", "X"),
    "ratio": among("50:50", "85:15"),
    "region": among("EU", "NA", "AS", "NULL"),
    "visit": among("01/02/2024", "03/04/2024"),
    "seen": among("13/02/2024", "03/04/2024"),
    "date": among("45300", "45310"),
    "age": pd.Series(20 + ROW % 45).astype(str).mask(ROW == 7, "08"),
    "height": noise(seldom="999"),
    "share": (noise() + "%").mask(ROW == 5, "0.25"),
    "cited": noise(seldom="14.5²"),
    "count": among("500", "10^4", "2×10^5"),
    "score": pd.Series(ROW % 15).astype(str).mask(ROW == 5, "10³"),
    "slip": ("1." + (100 + ROW).astype(str).astype(object)),
    "trace": noise(often="ND"),
    "two orders": among("13/02/2024", "03/04/2024", "02/13/2024"),
    "one order": among("13/02/2024", "03/04/2024").mask(ROW == 5, "02/13/2024"),
    "swapped": among("13/02/2024", "2024-04-03"),
}
CELLS["slip"][5] = "0,5"
COLUMNS = {
    "stage": np.where(TUMOUR, RNG.integers(1, 5, N), 0),
    "histology": np.where(TUMOUR, among("ductal", "lobular"), among("none", "cyst", "scar")),
    "size": noise().where(TUMOUR),
    "cells": among(*"abcdefghijklmnop").mask(TUMOUR, "no cells"),
    "tube": 100_000 + np.cumsum(RNG.integers(2, 500, N)),
    "contact": RNG.integers(2 * 10**9, 9 * 10**9, N),
    "index value": 10.0 ** RNG.uniform(0, 170, N),
    "sparse": noise().where(ROW % 3 == 0),
    "same": 1,
}
DRAGGED = "lab " + (ROW // 4).astype(str).astype(object)
DRAGGED[:4] = [f"10.1/x-{i}" for i in range(4)]
DRAGGED[50] = ""
HEAD, *BODY = SOUND.to_csv(index=False, sep=";").splitlines()
FILES = {
    "cells": SOUND.assign(**CELLS).to_csv(index=False),
    "columns": SOUND.assign(**COLUMNS).to_csv(index=False),
    "classes": SOUND.assign(
        y=Y.mask(ROW < 3, "rare")
        .mask((ROW >= 4) & (ROW < 16), "local")
        .mask(ROW % 9 == 4, "poLyp"),
        batch=np.where(ROW < 20, "first", "second"),
    ).to_csv(index=False),
    "rows": pd.concat([SOUND.assign(ward=DRAGGED), SOUND.assign(ward=DRAGGED)[-2:]]).to_csv(
        index=False
    ),
    "only a leak": SOUND[["ward", "y"]].assign(copy=Y).to_csv(index=False),
    "number": SOUND.assign(
        y=np.exp(1.5 * (LOG_DOSE := RNG.normal(size=N))).round(4),
        close=(LOG_DOSE + RNG.normal(0, 0.35, N)).round(2),
    ).to_csv(index=False),
    "layout": "\n".join(["Zürich, März", HEAD, "µm;%;;", *BODY, "Total;5;5;"]),
}
SETTINGS = {
    "defaults": {},
    "own gaps": {"missing": ["NA", "n/a", "NULL"]},
    "numbers taken": {"stray_text": "number"},
}
STUDIES = [("cells", name) for name in SETTINGS] + [(name, "defaults") for name in list(FILES)[1:]]


class Audited:
    def __init__(self, folder, file, settings, lines=()):
        (folder / "d.csv").write_text(FILES[file], encoding="cp1252")
        config = {
            "name": "s",
            "data": {"path": str(folder / "d.csv"), "group": "ward"} | SETTINGS[settings],
            "targets": {
                "t": {"column": "y"} | ({"kind": "regression"} if file == "number" else {})
            },
            "protocols": {"p": {"kind": "random", "folds": 2}},
        }
        text = "\n".join([yaml.safe_dump(config), *lines])
        (folder / "s.yaml").write_text(text, encoding="utf-8")
        study = load_study(read_config(folder / "s.yaml"))
        self.table = load_table(Path(study.source.path), study.reading)
        self.task = define_task(self.table, study.targets["t"], study.selection)
        protocols = list(study.protocols.values())
        self.findings = audit(self.table, [self.task], protocols, study.validation, 0, {})
        self.offered = [finding for finding in self.findings if finding.remedy]


def check(before, after, pasted):
    assert len(after.table) == len(before.table)
    assert len(after.task.rows) > 0.5 * len(before.task.rows)
    named = {name for finding in pasted for name in finding.columns}
    assert set(before.task.features) - set(after.task.features) <= named
    assert not {f.remedy for f in pasted if f.kind != "reading"} & {
        f.remedy for f in after.findings if f.kind != "reading"
    }
    unread = [
        {c for f in s.findings if f.kind == "unreadable" for c in f.columns}
        for s in (before, after)
    ]
    assert unread[1] <= unread[0] - {c for f in pasted if f.kind == "unreadable" for c in f.columns}
    for name, values in before.table.values.items():
        of_column = [finding for finding in pasted if name in finding.columns]
        meant = [f for f in of_column if f.kind != "reading" or f.code in CHANGING]
        kept = ~np.isin(ROW, [row for finding in meant for row in finding.rows])
        if before.table.kind(name) == after.table.kind(name) and name != "y":
            pd.testing.assert_series_equal(
                after.table.values[name][:N][kept], values[:N][kept], check_dtype=False
            )
        else:
            assert meant or name == "y"


CHANGING = ("reading.na_category", "reading.numbers_as_text", "reading.leading_zeros")
"""These offer another reading. The other notes of the reader offer to fix the present one."""


@pytest.mark.parametrize(("file", "settings"), STUDIES)
def test_each_remedy_works_alone_and_with_all_the_others(tmp_path, file, settings):
    before = Audited(tmp_path, file, settings)
    assert before.offered
    alone = [[finding] for finding in before.offered if settings == "defaults"]
    for pasted in [*alone, before.offered]:
        check(before, Audited(tmp_path, file, settings, [f.remedy for f in pasted]), pasted)


def with_lines(folder, columns, *lines, **keys):
    """A study of these columns, with lines pasted at the end of its config, as far as its task."""
    pd.DataFrame(columns).to_csv(folder / "d.csv", index=False)
    config = {"name": "s", "data": {"path": "d.csv"}, "targets": {"t": {"column": "y"} | keys}}
    study = load_study(yaml.safe_load("\n".join([yaml.safe_dump(config), *lines])))
    table = load_table(folder / "d.csv", study.reading)
    return table, define_task(table, study.targets["t"], study.selection)


def offered_by(action):
    with pytest.raises(SamefoldError) as error:
        action()
    lines = re.findall(r"^    > (.*)", str(error.value), re.MULTILINE)
    assert lines[-1].startswith("accept.unreadable")
    return lines


@pytest.mark.parametrize("name", CELLS)
def test_every_way_out_lets_a_feature_be_used_and_accepting_changes_nothing(tmp_path, name):
    columns = {"a": SOUND["a"], name: CELLS[name], "y": Y}
    before = with_lines(tmp_path, columns)[0]
    for finding in before.findings:
        outcomes = []
        for line in finding.ways_out:
            table, task = with_lines(tmp_path, columns, line)
            if finding.stops or not before.questions([name]):
                table.require_readable(task.features)
            outcomes.append((table.values[name].to_csv(), name in task.features))
        if finding.stops:
            assert outcomes[-1] == (before.values[name].to_csv(), True)
            assert len(set(outcomes[:-1])) == len(outcomes) - 1 > 1


@pytest.mark.parametrize(
    "keys", [{}, {"transform": "log"}, {"kind": "classification", "cut": [22]}]
)
@pytest.mark.parametrize("cell", ["ND", "n.d.", "<LOD", "<25", "14.5²", "999"])
def test_every_way_out_gives_a_target_its_numbers(tmp_path, cell, keys):
    columns = {"a": ROW, "y": SOUND["a"].mask(ROW % 60 == 5, cell).mask(ROW == 0, "NA")}
    study = partial(with_lines, tmp_path, columns, **{"kind": "regression"} | keys)
    lines = offered_by(study)
    used = [len(study(line)[1].rows) for line in lines]
    assert set(used) == {N - 1, N - 3}
    assert used[-1] == (N - 1 if cell == "999" else N - 3)
    table, task = study(lines[-1])
    assert [finding.accepted for finding in reading_findings(table, task.target)] == [True]


@pytest.mark.parametrize("name", ["visit", "two orders", "one order", "swapped"])
def test_every_way_out_lets_dates_order_the_rows(tmp_path, name):
    def times(*lines):
        table = with_lines(tmp_path, {name: CELLS[name], "a": ROW, "y": Y}, *lines)[0]
        return ordered_values(table, name, "protocols.p.column")

    assert all(times(line).dtype.kind == "M" for line in offered_by(times))


def test_those_files_raise_every_finding_that_has_a_remedy(tmp_path):
    offered = {f.code for study in STUDIES for f in Audited(tmp_path, *study).offered}
    with_remedies = ("unreadable", "leak", "identifier", "confounded", "rare_class", "constant")
    with_remedies += ("skewed",)
    assert {code for code in get_args(Code) if code.startswith(with_remedies)} - offered == {
        "unreadable.units",  # these three are between files
        "unreadable.recoded",
        "leak.external",
        "unreadable.spellings",  # of labels
        "leak.mass_range",  # these two are of spectra
        "unreadable.names",
        "constant.huge_values",  # this needs more than a line
    }
    assert len(offered) >= 30


def test_the_planted_columns_are_found_and_the_sound_ones_are_not(tmp_path):
    findings = Audited(tmp_path, "columns", "defaults").findings
    assert {name: f.code for f in findings[::-1] for name in f.columns if name != "ward"} == {
        **dict.fromkeys(["stage", "histology", "size"], "leak.column"),
        **dict.fromkeys(["tube", "contact"], "identifier.column"),
        "cells": "leak.one_class",
        "index value": "constant.huge_values",
        "sparse": "missing.mostly_gaps",
        "same": "constant.column",
    }


def test_the_remedies_give_the_right_values(tmp_path):
    lines = [finding.remedy for finding in Audited(tmp_path, "cells", "defaults").offered]
    values = Audited(tmp_path, "cells", "defaults", lines).table.values
    assert dict(zip(CELLS["mic"], values["mic"], strict=True)) == {
        "<=0.25": 0.25,
        "0.5": 0.5,
        "1": 1,
        "2": 2,
        ">2": 4,
    }
    assert values["two panels"].tolist() == CELLS["two panels"].tolist()
    assert values.loc[5, ["limit", "remark", "both marks"]].tolist() == [0.5, 14.5, 1.25]
    assert values.loc[[2, 5], ["ct", "code"]].isna().all(axis=None)
    assert np.isnan(values["other unit"][5])
